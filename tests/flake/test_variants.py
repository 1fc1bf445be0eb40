"""Conflicting extras that take torch from different indexes: each has its shell and its package."""

import os
import secrets
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, File, LoopbackIndex

PROJECT = """
[project]
name = "mine"
version = "1"
requires-python = ">=3.11"
dependencies = ["mdurl==0.1.2"]
optional-dependencies = {{ cpu = ["{name}"], gpu = ["{name}"] }}

[tool.uv]
conflicts = [[{{ extra = "cpu" }}, {{ extra = "gpu" }}]]
sources.{name} = [{{ index = "cpu", extra = "cpu" }}, {{ index = "gpu", extra = "gpu" }}]
index = [
    {{ name = "cpu", url = "{cpu.url}", explicit = true }},
    {{ name = "gpu", url = "{gpu.url}", explicit = true }},
]
"""


@pytest.fixture
def indexes():
    servers = {"cpu": LoopbackIndex(), "gpu": LoopbackIndex()}
    yield servers
    for server in servers.values():
        server.close()


def test_each_has_its_outputs_and_they_share_the_rest(new_project, indexes):
    for name, index in indexes.items():
        code = f"ON = {name!r}  # {secrets.token_hex()}"
        index.add("engine", f"1.0+{name}", PURE, files={"engine.py": code})
    project = new_project({"pyproject.toml": PROJECT.format(name="engine", **indexes)})
    assert "The default is cpu" in project.init()

    code = "import engine, mdurl, os; print(engine.ON, os.path.realpath(mdurl.__file__))"
    default, shared = project.python(code).split()
    assert default == "cpu"
    assert project.nix("run", ".#gpu", "--", "-c", code).stdout.split() == ["gpu", shared]
    for name in indexes:
        said = project.nix("develop", f".#{name}", "-c", "python", "-c", code).stdout
        assert said.split() == [name, shared]
    project.nix("build", "--no-link", ".#gpu")
    project.nix("flake", "check")
    project.give('variant = "tpu";')
    assert "has only cpu, gpu" in project.fails("build", "--no-link")


@pytest.mark.full
def test_with_the_real_cpu_torch(new_project, indexes):
    folders = map(Path, os.environ.get("PIP_FIND_LINKS", "").split())
    wheels = [path for folder in folders for path in folder.glob("torch-*+cpu-cp311-*.whl")]
    if not wheels:
        pytest.skip("no folder in PIP_FIND_LINKS has torch's CPU wheel for Python 3.11")
    with zipfile.ZipFile(wheel := wheels[0]) as archive:
        metadata = archive.read("-".join(wheel.name.split("-")[:2]) + ".dist-info/METADATA")
    indexes["cpu"].files[wheel.name] = File(
        "torch", wheel.name, wheel.read_bytes(), metadata, False, None
    )
    indexes["gpu"].add("torch", "2.13.0+cu130", "cp311-cp311-manylinux_2_28_x86_64")
    project = new_project({"pyproject.toml": PROJECT.format(name="torch", **indexes)})
    assert "3.11  (--python)" in project.init()
    code = "import torch; print(torch.__version__, int(torch.ones(3).sum()))"
    assert project.python(code) == f"{wheel.name.split('-')[1]} 3"
