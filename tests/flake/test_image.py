"""What an image is made of. The stand-in's dockerTools describes an image, and builds none."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from test_working_day import HATCH

SERVICE = {
    "pyproject.toml": HATCH
    + '[project]\nname = "service"\nversion = "1"\nscripts.serve = "service:main"\n'
    + 'dependencies = ["idna"]\n[dependency-groups]\ndev = ["pytest"]',
    "service.py": "import idna\ndef main(): print('serving')",
}

WHAT_A_SERVICE_DOES = """
import datetime, os, pathlib, pwd, ssl, subprocess, zoneinfo

assert os.getuid() != 0 and pwd.getpwuid(os.getuid()).pw_dir == os.environ["HOME"]
pathlib.Path.home().joinpath(".cache").mkdir()
pathlib.Path("/tmp/scratch").touch()
assert ssl.create_default_context().get_ca_certs()
with open(os.environ["TZDIR"] + "/Europe/Oslo", "rb") as file:
    oslo = zoneinfo.ZoneInfo.from_file(file)
assert oslo.utcoffset(datetime.datetime(2020, 1, 1)) == datetime.timedelta(hours=1)
subprocess.run("/usr/bin/env true", shell=True, check=True)
"""
ENTER = """
root=$1 user=$2
shift 2
mkdir -p "$root/nix/store"
mount --bind -o ro /nix/store "$root/nix/store"
exec chroot --userspec="$user" "$root" "$@"
"""


def described(project, attribute=".#image"):
    image = Path(project.nix("build", "--no-link", "--print-out-paths", attribute).stdout.strip())
    return image, json.loads((image / "config.json").read_text())


def test_the_image_of_a_project(new_project):
    project = new_project(SERVICE)
    project.init()
    page = (ROOT / "docs/tasks/build-an-image.md").read_text()
    project.nix(*re.search(r"```sh\nnix (.*)", page)[1].split())
    image, description = described(project)
    assert (project.folder / "result").resolve() == image
    config = description["config"]
    variables = dict(line.split("=", 1) for line in config["Env"])
    assert subprocess.check_output(config["Entrypoint"], env=variables) == b"serving\n"
    assert description["name"] == "service" and "NVIDIA_VISIBLE_DEVICES" not in variables

    assert "pytest" not in project.nix("path-info", "--recursive", image).stdout

    project.give_outputs(re.search(r"```nix\n(.*?)```", page, re.S)[1])
    changed = described(project)[1]
    assert changed["tag"] == "v1" and changed["config"]["User"] == config["User"]
    assert changed["config"]["ExposedPorts"] == {"8000/tcp": {}}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become the image's user")
def test_the_images_user_has_what_a_service_needs(new_project, tmp_path):
    """Unpacks the image's files as dockerTools would, and runs its Python there with chroot."""
    project = new_project({"requirements.txt": "idna"})
    project.init()
    image, description = described(project)
    root = tmp_path / "root"
    subprocess.run(["cp", "-r", "--no-preserve=mode", image / "root", root], check=True)
    subprocess.run(["sh", "-e", image / "owners"], cwd=root, check=True)

    config = description["config"]
    enter = ["unshare", "--mount", "sh", "-ec", ENTER, "-", root, config["User"]]
    python = ["/usr/bin/env", "-i", *config["Env"], "python", "-c", WHAT_A_SERVICE_DOES]
    done = subprocess.run([*enter, *python], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_environment_that_uses_a_gpu_asks_for_the_driver(new_project):
    project = new_project({"requirements.txt": "nvidia-ml-py"})
    project.init()
    assert "NVIDIA_VISIBLE_DEVICES=all" in described(project)[1]["config"]["Env"]
