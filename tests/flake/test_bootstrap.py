import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest


def test_builds_are_sandboxed(nix):
    probe = """(import <nixpkgs> { }).runCommand "probe" { } ''
      [[ ! -e /usr && ! -e /etc/ld.so.cache ]] && echo sealed >$out
    ''"""
    built = nix("build", "--impure", "--no-link", "--print-out-paths", "--expr", probe)
    assert Path(built.stdout.strip()).read_text() == "sealed\n"


def test_an_existing_configuration_is_not_read(nix, tmp_path, monkeypatch):
    (tmp_path / "nix").mkdir()
    (tmp_path / "nix/nix.conf").write_text("sandbox = false\n")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert nix("config", "show", "sandbox").stdout == "true\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.skipif(
    Path("/nix/var/nix/daemon-socket/socket").exists(), reason="a daemon serves every user"
)
def test_without_privileges_it_says_what_it_needs(nix, root):
    nix("--version")  # Makes sure that /nix exists, and belongs to root.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copytree(root / "tests/bootstrap", f"{folder}/bootstrap")
        result = subprocess.run(
            [f"{folder}/bootstrap/nix", "--version"],
            user="nobody",
            cwd=folder,
            env={"PATH": "/usr/bin:/bin", "HOME": folder},
            capture_output=True,
            text=True,
        )
    assert result.returncode == 1
    assert "sudo install -d -o nobody /nix" in result.stderr


@pytest.mark.full
def test_setup_can_be_repeated_after_a_kill(nix, root, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELMOOR_BOOTSTRAP_DIR", str(tmp_path))
    for moment in ("downloading packages", "[2/3]", "[3/3]"):
        command = [root / "tests/bootstrap/nix", "--version"]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as process:
            assert any(moment in line for line in process.stderr)
            os.killpg(process.pid, signal.SIGKILL)
    assert "torch-2.16.0" in nix("eval", ".#pytorch-bin.drvPath").stdout


def test_a_venv_made_from_an_environment_is_its_own_prefix(nix, tmp_path):
    """Otherwise pip, run by root, would install into the store."""
    expression = "(import <nixpkgs> { }).python313.withPackages (ps: [ ps.packaging ])"
    env = nix("build", "--impure", "--no-link", "--print-out-paths", "--expr", expression).stdout
    env = env.strip()
    create = [f"{env}/bin/python", "-m", "venv", "--system-site-packages", "--without-pip"]
    subprocess.run([*create, tmp_path], check=True)
    ask = "import packaging, sys, sysconfig; print(sys.prefix, sysconfig.get_path('purelib'))"
    answer = subprocess.check_output([tmp_path / "bin/python", "-c", ask], text=True)
    assert answer.split() == [str(tmp_path), f"{tmp_path}/lib/python3.13/site-packages"]


def test_the_stand_in_builds_as_nixpkgs_does(nix, root):
    nix("build", "--no-link", "--keep-going", "--file", root / "tests/bootstrap/likeness.nix")
