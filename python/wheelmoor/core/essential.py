"""Which failures leave a package unusable: it can't be imported, or no extension of it loads."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from wheelmoor.core.repair.tree import Tree
from wheelmoor.core.target import contents


def entry_files(tree: Tree) -> set[str]:
    """The native files that a package is used through.

    Those are its extensions; or, if it has none, its programs in `bin`. A package with neither,
    and with no Python module, exists only for its libraries, so there they all count.
    """
    extensions = {path for path in tree.files if contents.is_extension(Path(path))}
    programs = {
        path
        for path, file in tree.files.items()
        if file.elf.kind == "program" and os.path.dirname(path).endswith("/bin")
    }
    libraries = set() if tree.python_modules else set(tree.files)
    return extensions or programs or libraries


def files(tree: Tree, broken: Collection[str], unused: Collection[str] = ()) -> set[str]:
    """The native files whose failure makes the package unusable.

    These are the entry files that are not `unused`, and all that they link, but only if all those
    entry files are `broken`. Otherwise the set is empty.
    """
    entries = entry_files(tree).difference(unused)
    return tree.linked_by(entries) if entries.issubset(broken) else set()


def modules(projects: Collection[str], has_failed: Mapping[str, bool]) -> set[str]:
    """The top-level modules without which the package is unusable.

    These are the modules named like the project. If there is none, all modules count when every
    import failed, and none counts otherwise. A private module, such as pyyaml's `_yaml`, is
    considered only if there is no public one.
    """
    public = {name for name in has_failed if not re.search(r"(^|\.)_", name)} or set(has_failed)
    if namesakes := {name for name in public if is_named_like(name, projects)}:
        return namesakes
    return public if all(has_failed[name] for name in public) else set()


def is_named_like(module: str, projects: Collection[str]) -> bool:
    """`foo` is named like foo, python-foo, foo-python and pyfoo; and `a.b` like a-b and b."""

    def plain(name: str) -> str:
        return re.sub(r"[-_.]", "", name.lower())

    spellings = {plain(module), plain(module.rpartition(".")[2])}
    return any(
        re.fullmatch(f"(py|python)?{re.escape(spelling)}(py|python)?", plain(project))
        for project in projects
        for spelling in spellings
    )
