"""Which uv pins, and what happens when it does not accept the user's settings."""

import importlib.metadata
import os
import sys
import tomllib
from pathlib import Path

import pytest
from loopback_index import PURE
from uv import find_uv_bin
from wheelmoor.tools.pins.uv import programs

ROOT = Path(__file__).parents[4]
PROJECT = ("-r", "pyproject.toml", "--system", "x86_64-linux", "--python", "3.13")
NEEDS_CORP = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["corp"]\n'


@pytest.fixture(autouse=True)
def projects(index, other_index):
    index.add("corp", "99.0", PURE)
    other_index.add("corp", "1.0", PURE)


@pytest.fixture
def made_up_uv(pin, tmp_path):
    """Writes a uv that claims this version, and otherwise runs the real one with no settings."""

    def write(version):
        program = tmp_path / version / "uv"
        program.parent.mkdir()
        program.write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && echo "uv {version}" && exit\n'
            f'exec {find_uv_bin()} --no-config "$@"\n'
        )
        program.chmod(0o755)
        return str(program.parent)

    return write


def test_the_uv_that_is_held_for_the_tests_is_the_one_that_is_shipped():
    (shipped,) = ROOT.glob("pkgs/uv/pins/*.json")
    assert f"uv=={shipped.stem}" in (ROOT / "tests/versions/tools.txt").read_text().split()


def test_pip_is_told_the_same_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["pin"] == [f"uv>={programs.OLDEST}"]


def test_uv_on_path_is_used_unless_it_is_too_old(pin, made_up_uv, monkeypatch):
    monkeypatch.setitem(sys.modules, "uv", None)
    monkeypatch.setenv("PATH", "")
    assert "found none" in pin("corp", status=1)
    monkeypatch.setenv("PATH", made_up_uv("0.11.21"))
    said = pin("corp", status=1)
    assert "found only uv 0.11.21" in said and "pip install --upgrade uv" in said
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.path.dirname(find_uv_bin())}")
    pin("corp")


def test_required_version_takes_the_users_own_uv(pin, made_up_uv, monkeypatch):
    Path("pyproject.toml").write_text(NEEDS_CORP + '[tool.uv]\nrequired-version = ">=99"')
    said = pin(*PROJECT, status=1)
    assert f"`>=99` rules out uv {importlib.metadata.version('uv')}" in said and "on PATH" in said
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{made_up_uv('99.0.0')}")
    assert pin(*PROJECT).count("using uv 99.0.0") == 1


@pytest.mark.parametrize(
    ("files", "quoted"),
    [
        ({"pyproject.toml": "[tool.uv]\nfrom-a-later-uv = true\nINDEX"}, "from-a-later-uv"),
        ({"pyproject.toml": '[[tool.uv.indx]]\nurl = "URL"'}, "indx"),
        ({"pyproject.toml": '[tool.uv]\noffline = "perhaps"\nINDEX'}, "perhaps"),
        ({"pyproject.toml": "INDEX", "uv.toml": "offline = false"}, "- index"),
    ],
    ids=["unknown key", "misspelt index", "wrong type", "hidden by uv.toml"],
)
def test_settings_that_uv_ignores_stop_the_pin(pin, index, other_index, files, quoted):
    for name, text in files.items():
        text = text.replace("INDEX", '[[tool.uv.index]]\nurl = "URL"')
        start = NEEDS_CORP if name == "pyproject.toml" else ""
        Path(name).write_text(start + text.replace("URL", other_index.url))
    said = pin(*PROJECT, status=1)
    assert "warning: " in said and quoted in said and "Correct the settings" in said
    assert index.log == [] and not Path("wheels.json").exists()


def test_another_warning_is_passed_on_whole(pin):
    Path("pyproject.toml").write_text(NEEDS_CORP + "[tool.uv]\nconcurrent-downloads = 3")
    Path("uv.toml").write_text("offline = false")
    assert "\n- concurrent-downloads\n" in pin(*PROJECT)
