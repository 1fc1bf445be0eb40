"""Imports point one way: tools -> builder -> core."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python/wheelmoor"
MAY_IMPORT = {"core": {"core"}, "builder": {"builder", "core"}}


def imported_layers(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("wheelmoor."))


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_no_layer_imports_one_above_it(layer):
    files = sorted((PACKAGE / layer).rglob("*.py"))
    assert len(files) > 10
    upwards = {file.name: set(imported_layers(file)) - MAY_IMPORT[layer] for file in files}
    assert {name: layers for name, layers in upwards.items() if layers} == {}


def test_the_core_knows_no_route():
    words = re.compile(r"\b(pip|pins?|pinned|uv2nix|venv|route|facts?|members?)\b")
    found = {
        f"{file.name}: {line.strip()}"
        for file in (PACKAGE / "core").rglob("*.py")
        for line in file.read_text().splitlines()
        if words.search(line)
    }
    assert found == set()
