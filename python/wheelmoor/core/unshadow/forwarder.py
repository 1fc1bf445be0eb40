"""Stand-ins for `__init__.py` that keep in-package tests importable under their full names.

With its `__init__.py` gone, pytest imports `pkg/tests/test_a.py` as `tests.test_a`. Most tests
do not mind. For the rest, a forwarder makes the source folder a package again: importing it
yields the installed package, and only the tests themselves come from the source.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_HEADER = "# Written by `wheelmoor unshadow`; `wheelmoor unshadow --restore` removes it.\n"

_TEMPLATE = '''\
"""Imports the installed package in place of this one. Only its tests come from here."""

import importlib
import importlib.util
import os
import sys

NAME = {name!a}
INSTALLED = {installed!a}
TESTS = {tests!a}


class Tests:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        relative = name[len(__name__) + 1 :]
        if name.startswith(__name__ + ".") and relative in TESTS:
            directory = os.path.join(os.path.dirname(__file__), *relative.split(".")[:-1])
            for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
                spec = hasattr(finder, "find_spec") and finder.find_spec(name, [directory], target)
                if spec:
                    return spec
        return None


sys.meta_path.insert(0, Tests)
if __name__ == NAME:
    spec = importlib.util.spec_from_file_location(
        NAME, INSTALLED, submodule_search_locations=[os.path.dirname(INSTALLED)]
    )
    sys.modules[NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])
else:  # pytest leaves namespace packages out of the names that it gives.
    sys.modules[__name__] = importlib.import_module(NAME)
'''


def text(name: str, installed: Path, tests: list[str]) -> str:
    """The forwarder for package `name`; `tests` are the full names of the tests below it."""
    relative = sorted(test.removeprefix(f"{name}.") for test in tests)
    return _HEADER + _TEMPLATE.format(name=name, installed=str(installed), tests=relative)


def is_forwarder(file: Path) -> bool:
    if file.name != "__init__.py" or file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_HEADER)) == _HEADER.encode()


def needed(tests: Mapping[str, Path], taken: set[str]) -> bool:
    """Whether these test files and folders, by full name, break when imported by their last.

    `taken` holds the names of test packages outside any package.
    """
    importable = [
        path.stem for path in tests.values() if path.is_file() or (path / "__init__.py").exists()
    ]
    short = [name for name in importable if name != "conftest"]  # pytest allows for those.
    if len(set(short)) < len(short) or taken.intersection(short):
        return True
    full_name = re.compile(
        "|".join(
            rf"\b{re.escape(parent)}(\.|\s+import\s[\w\s,(]*?\b){re.escape(last)}\b"
            for parent, _, last in (name.rpartition(".") for name in tests)
        )
    )
    for path in tests.values():
        below = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        for file in [path, *below]:
            if file.suffix == ".py" and file.is_file() and not file.is_symlink():
                source = file.read_text("utf-8", "replace")
                depth = len(file.relative_to(path).parts)
                climbs = re.search(rf"^[ \t]*from\s+\.{{{depth + 1}}}", source, re.MULTILINE)
                if climbs or full_name.search(source):
                    return True
    return False
