"""Finds where in a source tree the installed packages came from."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.core.target import contents
from wheelmoor.core.unshadow import messages, pytest_settings

# Where projects keep their packages, besides the top and what pytest's `pythonpath` names.
USUAL_ROOTS = ("src", "lib", "python")

_SITE_OF_PREFIX = re.compile(r"(lib(64)?/)?((python|pypy)[^/]*/)?(site|dist)-packages")


@dataclass(frozen=True)
class Shadow:
    """The source of a top-level package or module, which would hide the installed one."""

    name: str
    """Dotted, if it is in a namespace package."""
    root: Path
    """The folder of the source from which that name is imported."""
    sources: list[Path]
    """Its folder, or its files, such as `name.py` and `name.abi3.so`."""
    installed: list[Path]
    """The same in site-packages. Empty if nothing is to take the place of `sources`."""


@dataclass
class Found:
    shadows: list[Shadow] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    """Import roots that are links out of the source: they may still hide the package."""


def find(source: Path, site: Path, more_roots: Sequence[Path]) -> Found:
    """`source` and `site` are resolved. `more_roots` are further folders that hold packages."""
    _refuse_installed_tree(source, site)
    found = Found()
    tops = [source, *(real(source / root) for root in more_roots)]
    roots = _roots(source, [top for top in tops if top.is_relative_to(source)], site, found)
    for module in contents.modules(contents.import_roots(site, site), top_level_only=True):
        if real(module.file).is_relative_to(source) and not real(module.file).is_relative_to(site):
            raise messages.linked_install(module.file, real(module.file))
        for root in roots:
            found.shadows += [new for new in _shadows(module, root) if new not in found.shadows]

    # A link to the installed package hides nothing. Nor does one such as `pkg -> src/pkg`.
    places = {path for shadow in found.shadows for path in shadow.sources if not path.is_symlink()}
    found.shadows = [
        shadow
        for shadow in found.shadows
        if not all(
            real(path).is_relative_to(site) or (path.is_symlink() and real(path) in places)
            for path in shadow.sources
        )
    ]
    return found


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve(), it puts up with looping links.


def _shadows(module: contents.Module, root: Path) -> Iterator[Shadow]:
    *namespaces, last = module.name.split(".")
    folder = root
    for depth, part in enumerate(namespaces, start=1):
        folder /= part
        if not os.path.isdir(folder):
            return
        namespace = ".".join(namespaces[:depth])
        if folder.is_symlink():
            yield Shadow(namespace, root, [folder], [])
            return
        # If the source's folder has an `__init__.py` that was not installed, the folder would hide
        # the rest of the namespace package.
        if initialisers := _named("__init__", folder):
            yield Shadow(namespace, root, initialisers, [])
    if sources := _named(last, folder):
        is_package = contents.module_stem(module.file.name) == "__init__"
        installed_in = module.file.parents[1] if is_package else module.file.parent
        yield Shadow(module.name, root, sources, _named(last, installed_in))


def _named(name: str, folder: Path) -> list[Path]:
    """The package and the modules in `folder` that are imported by this name."""
    return [
        path
        for path in sorted(folder.iterdir())
        if contents.module_stem(path.name) == name
        or (path.name == name and os.path.isdir(path) and contents.is_package(path))
    ]


def _refuse_installed_tree(source: Path, site: Path) -> None:
    is_prefix = site.is_relative_to(source) and _SITE_OF_PREFIX.fullmatch(
        site.relative_to(source).as_posix()
    )
    is_site = source.name in ("site-packages", "dist-packages")
    if source.is_relative_to(site) or is_prefix or is_site:
        raise messages.not_a_source(source)


def _roots(source: Path, tops: list[Path], site: Path, found: Found) -> list[Path]:
    """The real directories of the source that may be on the tests' path."""
    roots: list[Path] = []
    for top in tops:
        for name in (".", *USUAL_ROOTS, *pytest_settings.words(top, "pythonpath")):
            named, root = Path(os.path.normpath(top / name)), real(top / name)
            if not os.path.isdir(root) or root.is_relative_to(site) or root in roots:
                continue
            if root.is_relative_to(source):
                roots.append(root)
            elif named.is_relative_to(source) and named not in found.skipped:
                found.skipped.append(named)
    return roots
