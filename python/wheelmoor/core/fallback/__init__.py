"""Lets Python code find a library that it opens by name, with ctypes or cffi.

Nix's loader has no system-wide folders, so `CDLL("libmagic.so.1")` fails. We change no such call.
A small module, made of runtime.py and a table of paths, makes ctypes and cffi try the table after
their own lookup has failed. Something must import that module first: a `.pth` file, or a line at
the start of the package, which also works on a plain PYTHONPATH.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelmoor.core.fallback import first_line

PREFIX = "_wheelmoor_"
"""The name of every module that we add begins with this. They are top-level, in no package."""


def module(
    paths: Mapping[str, str],
    folders: Sequence[str] = (),
    imports_first: Mapping[str, str] = {},
) -> bytes:
    """The source of such a module. runtime.py's `register` describes the arguments."""
    arguments = dict(sorted(paths.items())), list(folders), dict(sorted(imports_first.items()))
    call = "\n\nregister({!a}, {!a}, {!a})\n".format(*arguments)
    return Path(__file__).with_name("runtime.py").read_bytes() + call.encode()


def for_one_module(path: str, paths: Mapping[str, str]) -> dict[str, bytes]:
    """The files to write, so that the module at `path` finds these libraries."""
    root = _import_root(Path(path))
    parts = Path(path).with_suffix("").relative_to(root).parts
    name = f"{PREFIX}for_{'_'.join(parts)}".replace(".", "_")
    return {
        str(root / f"{name}.py"): module(paths),
        path: first_line.importing(Path(path).read_bytes(), name),
    }


def changed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those of the files that do not have that content yet."""
    return {
        path: content
        for path, content in files.items()
        if not (os.path.isfile(path) and Path(path).read_bytes() == content)
    }


def _import_root(file: Path) -> Path:
    """The folder that must be on sys.path to import this module."""
    for folder in file.parents:
        if folder.name in ("site-packages", "dist-packages"):
            return folder
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())
