"""Decides how to make a package's source equal to the installed package, and changes nothing.

The result is the tree that an editable install would have, so coverage, doctests and type checkers
need no setting. But each file in it is the installed one: compiled extensions are there, and what
the wheel lacks is not. Tests, and a few other files that they read, stay as they are.
"""

import filecmp
import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.core.repair import elf, searchpath
from wheelmoor.core.target import contents
from wheelmoor.core.unshadow.search import Shadow, real

_FOR_TESTS = re.compile(
    r"(\w+_|unit)?tests?|testing|test_\w+|test(data|suite)|conftest|__snapshots__"
)
"""This matches the names of test files and test folders, without their endings."""


@dataclass
class Removal:
    moves: list[Path] = field(default_factory=list)
    copies: dict[Path, Path] = field(default_factory=dict)
    """The installed file for each place in the source."""
    roots: list[Path] = field(default_factory=list)
    """The folders from which the tests are to import the copies."""
    immovable: dict[str, Path] = field(default_factory=dict)
    """The packages that get no copy, each with a native file that would not load in one."""


def make(source: Path, shadows: Sequence[Shadow], *, keep: Sequence[str], copy: bool) -> Removal:
    """`keep` has globs of files to leave. Without `copy`, the source's modules are only moved."""
    plan = Removal()
    for shadow in shadows:
        folder = shadow.sources[0].parent
        installed = {
            folder / file.relative_to(top.parent): file
            for top in shadow.installed
            for file in _files(sorted(top.iterdir()) if top.is_dir() else [top])
        }
        replaceable = [
            file
            for file in _files(shadow.sources)
            if not _stays(file.relative_to(shadow.root))
            and not any(fnmatch.fnmatchcase(str(file.relative_to(source)), glob) for glob in keep)
        ]
        anchored = _file_with_outside_library(shadow, installed.values())
        if anchored and copy:
            plan.immovable[shadow.name] = anchored
        if anchored or not copy:
            # A folder with no `__init__.py` hides nothing, so its data can stay.
            plan.moves += [
                file
                for file in replaceable
                if contents.module_stem(file.name) or file in shadow.sources
            ]
            continue
        moves = {file for file in replaceable if not _is_same(file, installed.get(file))}
        plan.moves += sorted(moves)
        plan.copies |= {
            place: file for place, file in installed.items() if _is_free(place, folder, moves)
        }
        if installed and shadow.root not in plan.roots:
            plan.roots.append(shadow.root)
    return plan


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files and links at and below these paths."""
    for path in paths:
        if path.is_symlink() or not path.is_dir():
            yield path
        elif path.name != "__pycache__":
            yield from _files(sorted(path.iterdir()))


def _stays(file: Path) -> bool:
    """Say whether a file of the source stays in place. `file` is relative to its import root.

    Tests, `setup` and the stray folders stay. So do `.pyi` stubs, because tests often read a
    package's stubs by their path.
    """
    names = [part.partition(".")[0] for part in file.parts]
    is_stray = names[0] in contents.STRAY_FOLDERS or names[0] == "setup"
    return is_stray or file.suffix == ".pyi" or any(map(_FOR_TESTS.fullmatch, names))


def _is_same(file: Path, installed: Path | None) -> bool:
    if installed is None:
        return False
    if file.is_symlink() and real(file) == real(installed):
        return True
    return (
        os.path.isfile(file) and os.path.isfile(installed) and filecmp.cmp(file, installed, False)
    )


def _is_free(place: Path, folder: Path, moves: set[Path]) -> bool:
    """Whether a file can be written there, below `folder`, once `moves` have gone."""
    path = folder
    for part in place.relative_to(folder).parts:
        path /= part
        if path in moves or not os.path.lexists(path):
            return True
        if path.is_symlink() or not path.is_dir():
            return False
    return moves.issuperset(_files([place]))


def _file_with_outside_library(shadow: Shadow, files: Iterable[Path]) -> Path | None:
    """A native file that finds a library outside its package by a path like `$ORIGIN/../x.libs`."""
    for file in filter(Path.is_file, files):
        try:
            architecture = elf.architecture(str(file))
            native = elf.read(str(file), architecture) if architecture else None
        except elf.BadElf:  # Packages that parse ELF files ship damaged ones as samples.
            continue
        if native is None:
            continue
        for entry in filter(None, map(searchpath.from_origin, native.search_path)):
            folder = Path(os.path.normpath(file.parent / entry))
            is_inside = any(folder.is_relative_to(top) for top in shadow.installed)
            if not is_inside and any((folder / name).exists() for name in native.needed):
                return file
    return None
