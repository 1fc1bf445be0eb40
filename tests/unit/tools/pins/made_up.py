"""Writes made-up projects into the current folder, and judges their pins as a build does."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin
from wheelmoor.builder.environment.stale import Job, report

ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")
MINE = '[project]\nname = "mine"\nversion = "1"\nrequires-python = ">=3.11"\n'


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def needs(*requirements, more=""):
    write({"pyproject.toml": f"{MINE}dependencies = {list(requirements)}\n{more}"})


def setup_py(arguments):
    return (
        f"import setuptools\nsetuptools.setup(name='mine', version='1', py_modules=[], {arguments})"
    )


def uv(*arguments):
    subprocess.run([find_uv_bin(), *arguments, f"--python={sys.executable}", "-q"], check=True)


def git(*words, check=True):
    command = ["git", "-c", "user.name=T", "-c", "user.email=", *words]
    return subprocess.run(command, check=check, capture_output=True, text=True)


def staleness():
    """What a build says of wheels.json, from the files that stale.nix would copy."""
    pin = json.loads(Path("wheels.json").read_text())
    top = Path(git("rev-parse", "--show-toplevel").stdout.strip())
    listed = git("-C", top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    visible = {top / name for name in listed.split("\0")}
    patterns = [*pin["made_from"].get("files", ()), *pin["made_from"].get("watched", ())]
    with tempfile.TemporaryDirectory() as copy:
        for pattern in patterns:
            for match in Path.cwd().glob(pattern):
                if (path := match.parent.resolve() / match.name) in visible:
                    target = copy / path.relative_to(top)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.unlink(missing_ok=True)
                    shutil.copy(path, target, follow_symlinks=False)
        folder = str(Path.cwd().relative_to(top))
        return report(Job("wheels.json", copy, folder, {}), pin)
