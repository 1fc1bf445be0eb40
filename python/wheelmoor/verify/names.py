"""Which of a package's modules to import."""

import fnmatch
import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.target import contents
from wheelmoor.verify.request import Request


def to_import(request: Request) -> tuple[list[str], set[str]]:
    """The modules, and the --skip-extension settings that kept one out."""
    if request.files is None:
        roots = contents.import_roots(request.site, request.prefix)
        modules = contents.modules(roots, top_level_only=not request.extensions)
    else:
        modules = among(request, request.files)
    used = set()
    names = list(request.modules)
    for module in modules:
        path = os.path.relpath(module.file, request.site)
        skips = {
            glob
            for glob in request.skip_extensions
            if module.is_extension and fnmatch.filter([module.name, path], glob)
        }
        used |= skips
        # Importing a namespace package runs no code, so its name stands for its members.
        implied = module.top_level and (
            not request.modules or any(module.name.startswith(f"{n}.") for n in request.modules)
        )
        if not skips and (implied or (request.extensions and module.is_extension)):
            names.append(module.name)
    if not names and request.files is None:
        names = contents.empty_folders(request.site)  # They will fail, and say why.
    return list(dict.fromkeys(names)), used


def main_modules(request: Request, projects: Sequence[str], modules: Sequence[str]) -> set[str]:
    """Those that a project is used through: the ones called like it, or else its largest."""

    def plain(name: str) -> str:
        return re.sub(r"[-_.]", "", name.lower())

    def size(module: str) -> int:
        files = request.site.joinpath(*module.split(".")).rglob("*.py")
        return sum(1 for _ in files)

    public = [name for name in modules if not name.startswith("_")] or modules
    same = {name for name in public if plain(name) in map(plain, projects)}
    alike = {name for name in public if any(plain(name) in plain(own) for own in projects)}
    rest = [name for name in public if name not in ("test", "tests")] or public
    return same or alike or set(sorted(rest, key=size)[-1:])


def among(request: Request, files: frozenset[str]) -> list[contents.Module]:
    """The top-level modules of one of the packages that share the request's site."""
    found = _top_level(request.site, request.prefix)
    return [found[file] for file in sorted(files) if file in found]


@functools.cache
def _top_level(site: Path, prefix: Path) -> dict[str, contents.Module]:
    modules = contents.modules(contents.import_roots(site, prefix), top_level_only=True)
    return {os.path.join(os.path.realpath(m.file.parent), m.file.name): m for m in modules}
