"""A lock of Poetry or PDM decides the versions. The real tools write and export the locks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from uv import find_uv_bin
from wheelmoor.builder.pin import layout
from wheelmoor.tools.cli import main

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex

PART = """
[project]
name = "part"
version = "1"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
PROJECTS = {
    "poetry": """
        [tool.poetry]
        package-mode = false
        [tool.poetry.dependencies]
        python = "^3.11"
        app = { version = ">=1", extras = ["fast"] }
        linked = { url = "LINK" }
        part = { path = "part", develop = true }
        [tool.poetry.group.lint.dependencies]
        tester = "*"
        [[tool.poetry.source]]
        name = "corp"
        url = "INDEX"
    """,
    "pdm": """
        [project]
        name = "mine"
        version = "1"
        requires-python = ">=3.11"
        dependencies = ["app[fast]>=1", "linked @ LINK", "part @ file:///${PROJECT_ROOT}/part"]
        [dependency-groups]
        lint = ["tester"]
        [tool.pdm]
        distribution = false
        [[tool.pdm.source]]
        name = "pypi"
        url = "INDEX"
    """,
}


@pytest.fixture
def index():
    server = LoopbackIndex()
    server.add("app", "1.0", PURE, requires=["core", "speed; extra == 'fast'"])
    for name in ("core", "linked", "speed", "tester"):
        server.add(name, "1.0", PURE)
    yield server
    server.close()


def lock(tool):
    held = ROOT / f"python/wheelmoor/tools/pins/inputs/exporters/{tool}.txt"
    command = [find_uv_bin(), "run", "--no-project", "--isolated", f"--with-requirements={held}"]
    command += [f"--python={sys.executable}", "python", "-m", tool, "lock"]
    quiet = {"POETRY_VIRTUALENVS_CREATE": "false", "POETRY_KEYRING_ENABLED": "false"}
    quiet |= {"PDM_CHECK_UPDATE": "false", "UV_CONSTRAINT": ""}
    subprocess.run(command, env=os.environ | quiet, check=True)


@pytest.fixture
def wheelmoor(tmp_path, monkeypatch, capfd):
    def run(*words, status=0):
        actual = main(words)
        said = "".join(capfd.readouterr())
        assert actual == status, said
        return said

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHEELMOOR", "github:someone/wheelmoor")
    monkeypatch.setenv("POETRY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PDM_CACHE_DIR", str(tmp_path / "cache"))
    return run


@pytest.mark.parametrize("tool", PROJECTS)
def test_the_lock_decides(tool, index, wheelmoor):
    Path("part").mkdir()
    Path("part/part.py").touch()
    Path("part/pyproject.toml").write_text(PART)
    project = Path("pyproject.toml")
    link = index.link(index.files[f"linked-1.0-{PURE}.whl"])
    project.write_text(PROJECTS[tool].replace("INDEX", index.url).replace("LINK", link))
    lock(tool)
    for name in ("app", "core", "tester"):
        index.add(name, "2.0", PURE)
    file = Path(f"{tool}.lock")
    locked, before = file.read_text(), set(os.listdir())

    wheelmoor("init", "--system", "x86_64-linux")
    assert file.read_text() == locked
    assert set(os.listdir()) - before == {".envrc", "flake.nix", "wheels.json"}
    pin = layout.from_file(json.loads(Path("wheels.json").read_text()))
    target = pin["targets"]["x86_64-linux"]["3.13"]
    wheels = {entry["wheel"] for entry in target.values() if "wheel" in entry}
    names = ("app", "core", "linked", "speed", "tester")
    assert wheels == {f"{name}-1.0-{PURE}.whl" for name in names}
    assert target["app"]["requires"] == ["core", "speed"]
    assert {name for name in target if target[name].get("asked")} == {"app", "linked", "tester"}
    parts = pin["parts"]["x86_64-linux"]["3.13"]
    assert parts["base"] == ["app", "core", "linked", "part", "speed"]
    assert "tester" in parts["groups"]["lint"]
    assert "overruled" not in pin["made_from"]
    assert "unchanged" in wheelmoor("pin", "-r", file.name)
    assert f"`{tool} update" in wheelmoor("pin", "--upgrade", status=2)

    for name in ("core", "linked"):
        file.write_text(locked.replace(index.files[f"{name}-1.0-{PURE}.whl"].sha256, "0" * 64))
        assert "Nothing was written" in wheelmoor("pin", status=1)
    file.write_text(locked)
    project.write_text(project.read_text().replace(">=1", ">=2"))
    said = wheelmoor("pin", "-r", "pyproject.toml", status=1)
    command = {"pdm": "pdm lock --update-reuse", "poetry": "poetry lock"}[tool]
    assert f"Run `{command}`, then `wheelmoor pin`" in said


def private_project(tool, url):
    if tool == "poetry":
        text = "[tool.poetry]\npackage-mode = false\ndependencies = {python = '^3.11', core = '*'}"
        source = "corp"
    else:
        text = "[project]\nrequires-python = '>=3.11'\ndependencies = ['core']\n"
        text += "name = 'mine'\nversion = '1'\n[tool.pdm]\ndistribution = false"
        source = "pypi"
    text += f"\n[[tool.{tool}.source]]\nname = '{source}'\nurl = '{url}'"
    Path("pyproject.toml").write_text(text)


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_source_with_a_login(tool, index, wheelmoor, monkeypatch):
    if tool == "poetry":
        private_project(tool, index.url)
        monkeypatch.setenv("UV_INDEX_CORP_USERNAME", "alice")
        monkeypatch.setenv("UV_INDEX_CORP_PASSWORD", "rosebud")
        lock(tool)
        index.login = "alice:rosebud"
    else:
        private_project(tool, index.url.replace("//", "//alice:${TOKEN}@"))
        monkeypatch.setenv("TOKEN", "rosebud")
        index.login = "alice:rosebud"
        lock(tool)
    said = wheelmoor("init", "--system", "x86_64-linux")
    pinned = Path("wheels.json").read_text()
    assert "core-1.0" in pinned and "rosebud" not in said + pinned


def test_a_variable_in_the_path_of_pdms_source(index, wheelmoor, monkeypatch):
    monkeypatch.setenv("CORP_ENTITLEMENT", "rosebud")
    index.redirects["/rosebud/simple/"] = "/simple/"
    private_project("pdm", f"http://{index.host}/${{CORP_ENTITLEMENT}}/simple")
    lock("pdm")
    said = wheelmoor("init", "--system", "x86_64-linux", status=1)
    assert "value of CORP_ENTITLEMENT" in said and "rosebud" not in said
    assert not Path("wheels.json").exists()


def test_a_poetry_project_that_has_only_groups(index, wheelmoor):
    text = "[project]\nname = 'mine'\nversion = '1'\nrequires-python = '>=3.11'\n"
    text += "[tool.poetry]\npackage-mode = false\ngroup.dev.dependencies.tester = '*'\n"
    text += f"source = [{{name = 'corp', url = '{index.url}'}}]"
    Path("pyproject.toml").write_text(text)
    lock("poetry")
    wheelmoor("init", "--system", "x86_64-linux")
    pin = json.loads(Path("wheels.json").read_text())
    assert pin["targets"]["x86_64-linux"]["3.13"]["tester"]["only_for"] == ["groups.dev"]
