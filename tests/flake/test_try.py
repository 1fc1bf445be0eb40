"""./try, with and without a Nix of the user's own."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def attempt(root, tmp_path):
    """Runs ./try from another folder, with some programs replaced by lines of shell."""

    def run(*arguments, before=(), **programs):
        for name, script in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = [*before, root / "try", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


def assert_trained(done, packages):
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("This downloads") and "/nix/store" in done.stdout
    version, device, loss, used = done.stdout.splitlines()[-4:]
    assert "2.16.0" in version and device.startswith("device:")
    before, after = map(float, re.findall(r"\d+\.\d+", loss))
    assert after < before / 2 and used.startswith(f"package set:  {packages}")


def test_with_the_bootstrap(attempt):
    assert_trained(attempt("--stand-in"), "the stand-in")


def test_with_the_users_nix(attempt, root):
    wrapper = f'exec {shlex.quote(str(root))}/tests/bootstrap/nix "$@"'
    assert_trained(attempt(nix=wrapper), "nixpkgs")


def test_a_nix_that_has_flakes_off_and_cannot_fetch_nixpkgs(attempt, nix, tmp_path):
    offline = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*offline, "true"]).returncode:
        pytest.skip("the kernel refuses a network namespace")
    settings = "experimental-features =\ndownload-attempts = 1"
    settings_folder = nix("eval", "--impure", "--raw", "--expr", 'builtins.getEnv "NIX_CONF_DIR"')
    program = Path(settings_folder.stdout).with_name("usr") / "bin/nix"
    bare = shlex.join([str(program), "--store", str(tmp_path / "store")])
    done = attempt(before=offline, nix=f'NIX_CONFIG="{settings}" exec {bare} "$@"')
    assert done.returncode == 1 and "NixOS/nixpkgs" in done.stderr
    assert "route to GitHub" in done.stderr and "./try --stand-in" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "programs", "advice"),
    [
        (["--stand-in"], {"uname": "echo Linux aarch64"}, "Install Nix"),
        ([], {"uname": "echo Darwin x86_64", "nix": ""}, "no wheel for Darwin x86_64"),
        ([], {"nix": "echo 'nix (Nix) 2.8.0'"}, "Nix 2.18 or later"),
        ([], {"nix": "[ $1 = --version ] && echo 'nix (Nix) 2.24.1'"}, "nix-users"),
        (["--help"], {}, "usage"),
    ],
)
def test_what_it_cannot_serve_gets_a_way_out(attempt, arguments, programs, advice):
    done = attempt(*arguments, **programs)
    assert done.returncode == 1 and advice in done.stderr
