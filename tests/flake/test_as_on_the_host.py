"""Whatever works in a plain venv on this host either works under Nix too, or fails the build."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

# Each wheel has a `job()`, which returns 1. `extension NAME LIBRARY` links that library.
PREAMBLE = """
    extension() {
        library ../$2 'int stub;'
        library $name/$1.abi3.so 'int job(void) { return 1; }' -Wl,--no-as-needed ../$2
        patchelf --remove-rpath $name/$1.abi3.so
    }
    job() {
        printf 'import ctypes.util\\n%s\\ndef job(): return %s' "${2-}" "$1" >$name/__init__.py
    }
    opens() { job "ctypes.CDLL(__path__[0] + '/$1.abi3.so').job()"; }
    mkdir $name
"""
WHEELS = {
    "lz": "extension only liblz4.so.1; opens only",
    "acl": "extension first libc.so.6; extension second libacl.so.1; opens second",
    "idn": "extension only libidn2.so.0; opens only",
    "system": "extension only libsystemd.so.0; opens only",
    "named": "job \"int(bool(ctypes.cdll['libsqlite3.so.0']))\"",
    "sought": "job \"int(bool(ctypes.CDLL(ctypes.util.find_library('lzma')).lzma_code))\"",
    "writer": """job 1 'open(__file__ + ".log", "w")'""",
    "coy": """job 1 'ctypes.CDLL("1.os.4zlbil"[::-1])'""",
}
FAIL_THE_BUILD = ["coy", "writer"]


@pytest.fixture
def build(nix, root, tmp_path):
    """Builds a wheel, or the `environment`, in which each wheel is an indirect dependency."""
    for name, script in WHEELS.items():
        (tmp_path / f"{name}.sh").write_text(f"name={name}\n{PREAMBLE}\n{script}")
    (tmp_path / "default.nix").write_text(f"""
        {{ unchecked }}:
        let
          pkgs = import {root}/tests/nix/nixpkgs.nix <nixpkgs>;
          madeUp = import {root}/tests/nix/made-up.nix {{ inherit pkgs; }};
          names = builtins.fromJSON ''{json.dumps(list(WHEELS))}'';
          wheels = pkgs.lib.genAttrs names (name:
            madeUp.wheel name "source ${{./. + "/${{name}}.sh"}}");
        in
        wheels // {{
          environment = pkgs.python313.pkgs.buildPinnedEnv {{
            pins = madeUp.project
              (pkgs.lib.genAttrs names (_: {{ }}) // {{ app.requires = names; }});
            overrides = madeUp.sources (wheels // {{ app = madeUp.wheel "app" "touch app.py"; }});
            unchecked = builtins.fromJSON unchecked;
          }};
        }}""")

    def run(*attributes, unchecked=(), status=0):
        options = ("--no-link", "--print-out-paths", "--argstr", "unchecked", json.dumps(unchecked))
        return nix("build", *options, "--file", tmp_path, *attributes, status=status)

    return run


def working(python, names):
    def works(name):
        command = [python, "-c", f"import {name}; assert {name}.job() == 1"]
        return not subprocess.run(command, cwd="/", capture_output=True).returncode

    return set(filter(works, names))


def test_nothing_that_works_on_the_host_is_broken_in_a_build_that_passes(build, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    for wheel in build(*WHEELS).stdout.split():
        subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, site], check=True)
    assert working(tmp_path / "venv/bin/python", WHEELS) == set(WHEELS)

    last = [line for line in build("environment", status=1).stderr.splitlines() if " > " in line][
        -1
    ]
    assert last.endswith(f"unchecked = [ {' '.join(map(json.dumps, FAIL_THE_BUILD))} ];")
    environment = Path(build("environment", unchecked=FAIL_THE_BUILD).stdout.strip())
    # The writer is not run there: as root, it would write into the store.
    others = set(WHEELS) - set(FAIL_THE_BUILD)
    assert working(environment / "bin/python", others) == others
