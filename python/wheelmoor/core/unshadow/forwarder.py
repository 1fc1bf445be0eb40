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

_TEMPLATE = """\
# It turns itself into the installed package. Only the package's tests come from here.


def _forward(name, installed, tests):
    import importlib.util, os, sys

    own_name, folder, module = __name__, os.path.dirname(__file__), sys.modules[__name__]

    class Tests:
        @classmethod
        def find_spec(cls, wanted, path=None, target=None):
            relative = wanted[len(own_name) + 1 :]
            if wanted.startswith(own_name + ".") and relative in tests:
                directory = os.path.join(folder, *relative.split(".")[:-1])
                for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
                    find = getattr(finder, "find_spec", None)
                    spec = find and find(wanted, [directory], target)
                    if spec:
                        return spec
            return None

    sys.meta_path.insert(0, Tests)
    if own_name != name:  # pytest leaves namespace packages out of the names that it gives.
        sys.modules[own_name] = importlib.import_module(name)
        return
    spec = importlib.util.spec_from_file_location(
        name, installed, submodule_search_locations=[os.path.dirname(installed)]
    )
    fresh = importlib.util.module_from_spec(spec)
    if installed.endswith(".py"):  # pytest may look for doctests in this very module.
        vars(module).update(vars(fresh))
    else:
        sys.modules[name] = module = fresh
    spec.loader.exec_module(module)


globals().pop("_forward")({name!a}, {installed!a}, {tests!a})
"""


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
