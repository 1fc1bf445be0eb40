"""What an image is made of. The stand-in's dockerTools describes an image, and builds none."""

import json
import re
import subprocess
from pathlib import Path

from conftest import ROOT
from test_working_day import HATCH

SERVICE = {
    "pyproject.toml": HATCH
    + '[project]\nname = "service"\nversion = "1"\nscripts.serve = "service:main"\n'
    + 'dependencies = ["idna"]\n[dependency-groups]\ndev = ["pytest"]',
    "service.py": "import idna\ndef main(): print('serving')",
}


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

    user = config["User"]
    assert f"app:x:{user}::{variables['HOME']}:" in (image / "root/etc/passwd").read_text()
    assert (image / "owners").read_text() == f"chmod 1777 tmp\nchown {user} .{variables['HOME']}\n"
    for path in (variables["SSL_CERT_FILE"], f"{variables['TZDIR']}/Europe/Oslo", "/bin/sh"):
        assert (image / f"root{path}").is_file()
    assert "pytest" not in project.nix("path-info", "--recursive", image).stdout

    project.give_outputs(re.search(r"```nix\n(.*?)```", page, re.S)[1])
    changed = described(project)[1]
    assert changed["tag"] == "v1" and changed["config"]["User"] == user
    assert changed["config"]["ExposedPorts"] == {"8000/tcp": {}}


def test_an_environment_that_uses_a_gpu_asks_for_the_driver(new_project):
    project = new_project({"requirements.txt": "nvidia-ml-py"})
    project.init()
    assert "NVIDIA_VISIBLE_DEVICES=all" in described(project)[1]["config"]["Env"]
