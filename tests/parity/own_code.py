"""Compares the project's own code: where its modules come from, and its installed files."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from environment import Distribution, Environment
from report import Section, unequal

_ELF = b"\x7fELF"
_ADDED = "_wheelmoor_"
"""So begin the modules that wheelmoor puts beside a package, for its libraries and the GPU."""
_STANDARD_LIBRARY = {*sys.stdlib_module_names, "test"}
"""These hide a project's module of the same name on both sides, from two different folders."""


def compare(plain: Environment, built: Environment, checkout: Path) -> Section:
    sources = {path.read_bytes() for path in checkout.rglob("*.py") if path.is_file()}
    differences = []
    for own in plain.own:
        other = built.find(own.name)
        if other is None:
            differences.append(f"{own.name}: installed in the venv, absent under Nix")
            continue
        differences += unequal(_origins(own, sources), _origins(other, sources), "not found")
        differences += _files(own, other)
        differences += _links(own, other)
    names = ", ".join(own.name for own in plain.own)
    count = sum(len(own.files) for own in plain.own)
    summary = f"{count} files of {names}" if names else "the venv has no code of the project's"
    return Section("own code", summary, differences)


def _origins(own: Distribution, sources: set[bytes]) -> dict[str, str]:
    described = {}
    for module, origin in own.origins.items():
        path = Path(origin)
        place = path.relative_to(own.site) if path.is_relative_to(own.site) else path
        if module.startswith(_ADDED) or (module in _STANDARD_LIBRARY and place.is_absolute()):
            continue
        is_foreign = path.suffix == ".py" and path.read_bytes() not in sources
        described[f"import {module}"] = f"{place}{' (not from the checkout)' if is_foreign else ''}"
    return described


def _path(own: Distribution, name: str) -> Path:
    return Path(os.path.normpath(Path(own.site, name)))


def _present(own: Distribution) -> set[str]:
    return {
        name for name in own.files if _path(own, name).is_file() and not name.startswith(_ADDED)
    }


def _shown(name: str) -> str:
    return name.replace("../", "")


def _files(own: Distribution, other: Distribution) -> Iterator[str]:
    in_venv, under_nix = _present(own), _present(other)
    for name in sorted(in_venv | under_nix):
        if name not in under_nix:
            yield f"{_shown(name)}: only in the venv"
        elif name not in in_venv:
            yield f"{_shown(name)}: only under Nix"
        elif _content(own, name) != _content(other, name):
            yield f"{_shown(name)}: other bytes"


def _content(own: Distribution, name: str) -> bytes:
    """The part of a file that must not depend on the installer or the compiler."""
    path = _path(own, name)
    content = path.read_bytes()
    if name.startswith("../") and path.parent.name == "bin":
        # Each installer has its own template for the script of an entry point.
        if path.name in own.entry_points:
            return own.entry_points[path.name].encode()
        if content.startswith(b"#!"):
            return content.partition(b"\n")[2]
    return _ELF if content.startswith(_ELF) else content


def _is_real(own: Distribution, name: str) -> bool:
    """Web servers such as Starlette refuse a file whose resolved path leaves its folder."""
    path = _path(own, name)
    top, _, below = name.partition("/")
    folder = Path(own.site, top) if below and top != ".." else path.parent
    return not path.is_symlink() and path.resolve().is_relative_to(folder.resolve())


def _links(own: Distribution, other: Distribution) -> Iterator[str]:
    """One line for each top-level folder, since a merger treats all of its files alike."""
    linked: dict[str, list[str]] = {}
    for name in sorted(_present(own) & _present(other)):
        if _is_real(own, name) and not _is_real(other, name):
            linked.setdefault(_shown(name).partition("/")[0], []).append(name)
    for top, names in linked.items():
        example = f"{_shown(names[0])} -> {_path(other, names[0]).resolve()}"
        yield f"{top}: real files in the venv, but {len(names)} linked under Nix, as {example}"
