import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize("source", ["folder", "git"])
def test_installed_command_works_outside_the_checkout(root, tmp_path, source):
    if source == "git":
        requirement = f"git+file://{root}"
    else:  # A copy, as setuptools leaves a build folder in the source.
        ignore = shutil.ignore_patterns(".*", "build", "result*")
        requirement = shutil.copytree(root, tmp_path / "copy", symlinks=True, ignore=ignore)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", requirement], check=True)

    def wheelmoor(*arguments):
        command = [tmp_path / "venv/bin/wheelmoor", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)

    (tmp_path / "site").mkdir()
    (tmp_path / "site/fine.py").write_text("")
    assert wheelmoor("verify", "fine", "--site", "site").returncode == 0

    (tmp_path / "tree").mkdir()
    compile_ = ["gcc", "-shared", "-xc", "-", "-o", tmp_path / "tree/libx.so"]
    subprocess.run(compile_, input=b"int x;", check=True)
    result = wheelmoor(
        "repair", "tree", "--append-rpath", "/opt/x", "--use-patchelf", "--patchelf", "absent"
    )
    assert result.returncode != 0
    assert "patchelf" in result.stderr and "install" in result.stderr
    assert "Traceback" not in result.stderr
