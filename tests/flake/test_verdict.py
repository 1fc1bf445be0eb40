"""The verdict in real builds. tests/unit/builder/verdict/test_verdict_table.py has its rules."""

import json
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

# Shell functions for making a wheel, beside those of made-up.nix.
PREAMBLE = """
    needing() { library ../$2 'int gone;'; library $1 'int x;' -Wl,--no-as-needed ../$2; }
    touch $name.py
"""
LACKS = "needing main.abi3.so libportaudio.so.2; rm $name.py; mkdir $name; mv main* $name"
LACKS += "; touch $name/__init__.py"


@pytest.fixture
def build(nix, root, tmp_path):
    """Builds wheels, given as {name: script}. Each requires the next, unless `loose`.

    The result is the environment or the package, or else the log.
    """

    def run(wheels, status=0, *, release=False, pasted="", asked=(), loose=False):
        names = list(wheels)
        for name, script in wheels.items():
            (tmp_path / f"{name}.sh").write_text(PREAMBLE + textwrap.dedent(script))
        requires = {name: [] if loose else names[at + 1 : at + 2] for at, name in enumerate(names)}
        described = {n: {"requires": requires[n], "asked": n in asked} for n in names}
        (tmp_path / "wheels.json").write_text(json.dumps(described))
        (tmp_path / "default.nix").write_text(f"""
            let
              pkgs = import {root}/tests/nix/nixpkgs.nix <nixpkgs>;
              madeUp = import {root}/tests/nix/made-up.nix {{ inherit pkgs; }};
              described = pkgs.lib.importJSON ./wheels.json;
              wheels = builtins.mapAttrs (name: _:
                madeUp.wheel name "name=${{name}}; source ${{./. + "/${{name}}.sh"}}") described;
              pasted = {{ {pasted} }};
              with' = wheels: pasted // {{ overrides = pkgs.lib.composeManyExtensions [
                (madeUp.sources wheels) pasted.overrides or (_: _: {{ }}) ]; }};
              root = "{names[0]}";
            in
            with pkgs.python313.pkgs;
            if {json.dumps(release)} then
              buildPinnedWheel (with' (removeAttrs wheels [ root ]) // {{
                pins = madeUp.release root described; src = wheels.${{root}}; }})
            else buildPinnedEnv (with' wheels // {{ pins = madeUp.project described; }})""")
        options = "--no-link", "--print-out-paths", "--log-lines", "60"
        done = nix("build", *options, "--file", tmp_path, status=status)
        if status:
            return "\n".join(re.findall(r"^ +> (.*)", done.stderr, re.MULTILINE))
        return Path(done.stdout.strip())

    return run


def advice(log):
    remedies = re.split(r"To follow that advice, .*:\n", log)[1]
    return remedies.partition("\nTo make these errors warnings")[0]


def warnings(environment):
    found = json.loads((environment / "nix-support/wheelmoor-leftovers.json").read_text())
    return [f"{one['project']}: {one['problem']}. {one['remedy']}" for one in found]


def output(environment, code):
    command = [environment / "bin/python", "-c", code]
    return subprocess.check_output(command, cwd="/", env={"PATH": ""}, text=True).strip()


def test_warnings_are_listed_once(build):
    wheels = {
        "app": """
            needing libone.so libzbar.so.0; needing libtwo.so libzbar.so.0
            printf '\\177ELF\\2\\1\\1' >damaged.so
            echo 'raise RuntimeError("only on Windows")' >side.py
            echo 'import os; os.abort()' >stray.py
            mkdir -p app-1.0.data/scripts
            printf '#!python\\nprint "two"\\n' >app-1.0.data/scripts/old
        """,
        "helper": "echo 'import absent_host' >helper.py",
    }
    listed = warnings(build(wheels))
    expected = ("libone.so, libtwo.so: no libzbar.so.0. Add nixpkgs' zbar to `libraries.app`",)
    expected += (
        "SIGABRT",
        "damaged.so",
        "only on Windows",
        "bin/old",
        "absent_host to your requirements",
    )
    assert [sum(text in line for line in listed) for text in expected] == [1] * len(listed)


def test_a_release_allows_only_the_helper(build):
    build({"app": "", "helper": "echo 'import absent_host' >helper.py"}, release=True)
    command = "printf '[console_scripts]\\ntool = absent:main' >$info/entry_points.txt"
    build({"app": "", "helper": command}, release=True)
    assert "FAILED: command bin/tool" in build({"app": command}, 1, release=True)
    log = build({"app": "", "part": "needing libone.so libzbar.so.0"}, 1, release=True)
    assert "libone.so: it lacks libzbar.so.0" in log


def test_the_main_module_counts_whatever_the_project_is_called(build):
    script = "rm $name.py; echo 'import cgi' >foo.py; touch second.py"
    log = build({"python-foo": script}, 1)
    assert "FAILED: import foo" in log and "pythonImportsCheck" not in log


def test_no_extension_loads(build):
    assert "libportaudio" in warnings(build({"app": "", "sound": LACKS}))[0]
    log = build({"app": "", "sound": LACKS}, 1, asked=["sound"])
    assert advice(log).split() == ["libraries.sound", "=", "[", "pkgs.portaudio", "];"]
    assert warnings(build({"app": "", "sound": LACKS}, asked=["sound"], pasted=advice(log))) == []


def test_one_variant_of_an_extension_is_enough(build):
    variants = "needing MPI.mpich.abi3.so libmpi.so.12; needing MPI.openmpi.abi3.so libmpi.so.40"
    wheels = {"user": variants, "holder": "library libmpi.so.40 'int gone;'"}
    assert warnings(build(wheels, loose=True)) == []
    assert "mpich or openmpi" in build({"user": variants}, 1)


@pytest.mark.parametrize("release", [False, True])
@pytest.mark.parametrize("first", [{}, {"app": "echo 'import scan' >app.py"}], ids=["own", "other"])
def test_pasting_brings_every_library_that_is_opened_by_name(build, release, first):
    wheels = first | {
        "scan": """
            cat >scan.py <<'EOF'
            import ctypes
            def first(*names):
                for name in names:
                    try: return ctypes.CDLL(name)
                    except OSError: pass
                return ctypes.CDLL(names[0])
            odbc = first("libodbc-2", "libodbc.so.2")
            zbar = first("libzbar-0", "libzbar.so.0")
            EOF
        """
    }
    log = build(wheels, 1, release=release)
    assert "opens libodbc.so.2, libzbar.so.0 by name" in log
    assert "pythonImportsCheck" not in log
    build(wheels, release=release, pasted=advice(log))


def test_a_package_that_reports_its_missing_library_in_its_own_words(build):
    script = """
        cat >scan.py <<'EOF'
        import ctypes.util
        optional = ctypes.util.find_library("odbc")
        if not ctypes.util.find_library("zbar"): raise ValueError("Unable to find libzbar")
        EOF
    """
    pasted = advice(build({"scan": script}, 1))
    assert pasted.strip() == "libraries.scan = [ pkgs.zbar ];"
    build({"scan": script}, pasted=pasted)


def test_the_advice_is_for_the_member_whose_extension_lacks_a_library(build):
    wheels = {"app": "echo 'import fast' >app.py", "fast": "needing fast.abi3.so libzbar.so.0"}
    assert advice(build(wheels, 1)).strip() == "libraries.fast = [ pkgs.zbar ];"


def test_tkinter_is_there_for_those_who_import_it(build):
    code = "import importlib.util as u; print(bool(u.find_spec('tkinter')))"
    assert output(build({"app": ""}), code) == "False"
    assert output(build({"app": "echo 'import tkinter' >app.py"}), code) == "True"


def test_a_release_names_what_it_needs_apart_from_what_plugins_need(build):
    wheels = {"sound": f"{LACKS}; needing libplugin.so libgone.so.1"}
    log = build(wheels, 1, release=True)
    assert advice(log).split("\n") == [
        "  buildInputs = [ pkgs.portaudio ];",
        '  wheelRepairAllowMissing = [ "libgone.so.1" ];',
    ]
    build(wheels, release=True, pasted=advice(log))


def test_the_extra_that_brings_a_library_is_named(build):
    script = """
        needing libprovider.so libcudnn.so.9
        echo 'Requires-Dist: nvidia-cudnn-cu13~=9.0; extra == "cudnn"' >>$info/METADATA
    """
    assert "Add runtime[cudnn] to your requirements" in warnings(build({"runtime": script}))[0]


def test_a_library_is_found_wherever_it_is_in_the_pin(build):
    wheels = {
        "user": """
            rm user.py; mkdir user; touch user/__init__.py
            echo 'import ctypes; far = ctypes.CDLL("libfar.so.1").far' >user/by_name.py
            echo 'import ctypes.util as u; path = u.find_library("far")' >user/finder.py
            library ../libfar.so.1 'int far(void) { return 0; }'
            library user/main.abi3.so 'int far(); int entry() { return far(); }' ../libfar.so.1
            library user/libopener.so '#include <dlfcn.h>
              int entry(void) { return ((int (*)(void))dlsym(dlopen("libfar.so.1", 2), "far"))(); }'
        """,
        "holder": """
            mkdir -p deep/down stubs
            library stubs/libfar.so.1 'int far() { return -1; }'
            library deep/libnear.so 'int near(void) { return 5; }'
            library deep/down/libfar.so.1 'int near(); int far() { return near(); }' deep/libnear.so
        """,
    }
    environment = build(wheels, loose=True)
    assert warnings(environment) == []
    for name in ("main.abi3.so", "libopener.so"):
        code = f"import ctypes, user; print(ctypes.CDLL(user.__path__[0] + '/{name}').entry())"
        assert output(environment, code) == "5"
    assert list(environment.glob("lib/*/site-packages/__pycache__/_wheelmoor_environment.*.pyc"))
    assert output(environment, "from user.by_name import far; print(far())") == "5"
    assert output(environment, "from user.finder import path; print(path)").endswith("/libfar.so.1")


def test_another_wheels_library_that_is_too_old_is_an_error(build):
    define = "echo 'V%s { global: *; };' >../map"
    define += "; library %s 'int far() { return 0; }' -Wl,--version-script=../map"
    wheels = {
        "user": define % (2, "../libfar.so.1")
        + "; library libplugin.so 'int far(); int entry() { return far(); }' ../libfar.so.1",
        "holder": define % (1, "libfar.so.1"),
    }
    assert "A library is too old" in build(wheels, 1, loose=True)


@pytest.mark.parametrize("release", [False, True])
def test_an_extension_alone_gets_the_driver_finder(build, release):
    script = """
        rm kernel.py
        library kernel.abi3.so '#include <dlfcn.h>
          void *PyModuleDef_Init(void *);
          struct { void *head[5]; const char *name; void *rest[7]; } def = {{(void *)1}, "kernel"};
          void *PyInit_kernel(void) { dlopen("libcuda.so.1", 2); return PyModuleDef_Init(&def); }'
    """
    built = build({"kernel": script}, release=release)
    assert list(built.glob("lib/*/site-packages/_wheelmoor_driver_kernel.py"))
    assert release or output(built, "import kernel; print(kernel.__file__)").endswith(".abi3.so")


@pytest.mark.parametrize("release", [False, True])
def test_the_check_cannot_write_into_the_package(build, release):
    log = build({"app": "echo \"open(__file__ + '.log', 'w')\" >app.py"}, 1, release=release)
    assert "It writes into its own folder" in log


def test_the_check_has_what_every_host_has_and_no_more(build):
    script = """
        cat >app.py <<'EOF'
        import shutil, ssl, subprocess
        assert ssl.create_default_context().get_ca_certs()
        assert b"libc.so.6" in subprocess.check_output(["ldd", shutil.which("sed")])
        assert not any(map(shutil.which, ["cc", "git", "ld", "patchelf", "which"]))
        EOF
    """
    assert warnings(build({"app": script})) == []


def test_a_crash_is_an_error_in_a_direct_dependency_unless_it_is_for_want_of_sys(build):
    def dying(words):
        return f"echo 'import os; print(\"{words}\"); os.abort()' >$name.py"

    assert "killed by SIGABRT" in build({"app": dying("no reason")}, 1)
    assert "killed by SIGABRT" in warnings(build({"app": "", "part": dying("no reason")}))[0]
    build({"app": dying("Error in cpuinfo: cannot parse /sys/devices/system/cpu/possible")})


def test_the_last_line_unchecks_every_package_that_failed(build):
    needs_display = "echo 'import os; os.environ[\"DISPLAY\"]' >$name.py"
    wheels = {"keys": needs_display, "sound": LACKS, "tray": needs_display}
    log = build(wheels, 1, loose=True)
    assert "libraries.sound = [ pkgs.portaudio ];" in advice(log)
    last = log.splitlines()[-1].strip()
    assert last == 'unchecked = [ "keys" "sound" "tray" ];'
    assert len(warnings(build(wheels, loose=True, pasted=last))) == 3


def test_two_wheels_hold_one_file_and_the_other_copy_wins(build):
    shared = "rm $name.py; mkdir space; touch space/__init__.py"
    opener = "echo 'import ctypes; ctypes.CDLL(\"libcuda.so.1\")' >space/gpu.py"
    environment = build({"winner": shared, "opener": f"{shared}; {opener}"})
    assert (environment / "lib/python3.13/site-packages/space/__init__.py").read_text() == ""
    assert (
        output(environment, "import space, sys; print(hasattr(sys, '_wheelmoor_driver'))") == "True"
    )
