"""Which of a package's modules to import."""

import fnmatch
import functools
import os
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.core import essential, fallback
from wheelmoor.core.target import contents
from wheelmoor.core.verify.package import Package


def to_import(package: Package, projects: Sequence[str]) -> tuple[list[str], set[str]]:
    """Returns the modules to import, and the `skip_extensions` globs that matched a module."""
    if package.files is None:
        roots = contents.import_roots(package.site, package.prefix)
        modules = contents.modules(roots, top_level_only=not package.settings.extensions)
    else:
        modules = top_level_modules_in(package, package.files)
    used = set()
    names = list(package.settings.modules)
    for module in modules:
        if module.name.startswith(fallback.PREFIX) or is_stray(module.name, projects):
            continue
        path = os.path.relpath(module.file, package.site)
        skips = {
            glob
            for glob in package.settings.skip_extensions
            if module.is_extension and fnmatch.filter([module.name, path], glob)
        }
        used |= skips
        # Importing a namespace package runs no code. So if the user names one, the modules inside
        # it are imported too.
        implied = module.top_level and (
            not package.settings.modules
            or any(module.name.startswith(f"{n}.") for n in package.settings.modules)
        )
        if not skips and (implied or (package.settings.extensions and module.is_extension)):
            names.append(module.name)
    if not names and package.files is None:
        # Empty folders are imported so that the check fails and reports them as empty.
        names = contents.empty_folders(package.site)
    return list(dict.fromkeys(names)), used


def is_stray(module: str, projects: Sequence[str]) -> bool:
    """Whether the module is in a repository folder that wheels often include by mistake.

    Nobody imports such a folder, unless the module is named like the project.
    """
    return module.partition(".")[0] in contents.STRAY_FOLDERS and not essential.is_named_like(
        module, projects
    )


def top_level_modules_in(package: Package, files: frozenset[str]) -> list[contents.Module]:
    """The top-level modules among `files`, which are one package's files in a shared site."""
    found = _top_level(package.site, package.prefix)
    return [found[file] for file in sorted(files) if file in found]


@functools.cache
def _top_level(site: Path, prefix: Path) -> dict[str, contents.Module]:
    modules = contents.modules(contents.import_roots(site, prefix), top_level_only=True)
    return {os.path.join(os.path.realpath(m.file.parent), m.file.name): m for m in modules}
