"""Puts the files of built packages into a venv, where an installer would have put them.

A package folder that one wheel owns, such as `numpy`, becomes one link. So does each native file,
as those are large. Everything else is copied, because programs treat a link to a single file
differently: Starlette refuses a file whose resolved path leaves its folder, tarfile stores the
link, and code that resolves `__file__` finds only its own wheel's files. The user's own packages
are copied whole.
"""

import filecmp
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.environment import scripts
from wheelmoor.builder.environment.description import Environment, StorePackage

PLACED = "nix-support/wheelmoor-placed.json"
"""The file that lists each package's files and links. Only a shell's environment has it."""

_NATIVE = (b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
"""How ELF files, static libraries and Mach-O files begin."""


@dataclass(frozen=True)
class Collision:
    """Two packages have different files at one path."""

    path: str
    """The file's path, relative to the venv's root."""
    winner: str
    loser: str


@dataclass(frozen=True)
class _Source:
    """A package's file or folder."""

    package: StorePackage
    entry: os.DirEntry[str]


class Merger:
    def __init__(self, environment: Environment, prefix: Path, site: Path) -> None:
        self._prefix, self._site = prefix, site
        self._base_python, self._own = environment.base_python, environment.own
        self._base, self._in_base = environment.base, set(environment.in_base)
        self.collisions: list[Collision] = []
        self.placed: dict[Path, str] = {}
        """Each file and link, with the name of its package."""
        self.rewritten: dict[str, list[Path]] = {}
        """The scripts whose content has changed, by their package's path."""

    def merge(self, packages: Sequence[StorePackage]) -> None:
        """Places the packages' files in the venv, and keeps any file that is there already.

        If two packages have a file at the same path, the earlier package's is used.
        """
        self._site.mkdir(parents=True, exist_ok=True)
        sources = _children([(package, package.path) for package in packages])
        sources.pop("nix-support", None)
        for name, found in sources.items():
            self._place(self._prefix / name, found, in_package=False)

    def _place(self, target: Path, sources: Sequence[_Source], *, in_package: bool) -> None:
        """Places the file or folder `target`, given each package's entry for that path.

        `in_package` says whether a folder above `target` has an `__init__.py`.
        """
        winner = sources[0]
        if not winner.entry.is_dir():
            if not os.path.lexists(target):
                self._place_file(target, winner)
                self.placed[target] = winner.package.name
            self._note_collisions(target, winner, sources[1:])
            return
        folders = [source for source in sources if source.entry.is_dir()]
        if len(folders) == 1 and not in_package and self._may_be_a_link(target, winner):
            target.symlink_to(winner.entry.path)
            self.placed[target] = winner.package.name
            return
        if self._base and self._is_merged_in_base(target, folders):
            target.symlink_to(self._base / target.relative_to(self._prefix))
            return
        target.mkdir(exist_ok=True)
        children = _children([(source.package, source.entry.path) for source in folders])
        in_package = in_package or ("__init__.py" in children and target != self._site)
        for name, found in children.items():
            self._place(target / name, found, in_package=in_package)

    def _may_be_a_link(self, target: Path, folder: _Source) -> bool:
        """Whether a folder that only one package has may become a link instead of a copy."""
        if folder.package.name in self._own:
            return False
        if target.parent == self._site:
            # Metadata folders are copied because uv ignores a dist-info folder that is a link.
            # __pycache__ is copied because more bytecode may be written into it.
            return not target.name.endswith((".dist-info", ".egg-info", "__pycache__"))
        # A package inside a namespace may be a link too. It either has an __init__.py, as
        # google/cloud/storage does, or lies directly in the namespace, as nvidia/nccl does.
        is_package = os.path.exists(f"{folder.entry.path}/__init__.py")
        in_namespace = target.parent.parent == self._site and target.name != "__pycache__"
        return (is_package and target.is_relative_to(self._site)) or in_namespace

    def _is_merged_in_base(self, target: Path, folders: Sequence[_Source]) -> bool:
        """Whether the base environment has already merged this top-level package.

        If so, a link to it is enough, and a build after an edit of the user's code need not copy a
        folder such as `nvidia` again.
        """
        is_package = target.parent == self._site and target.name.isidentifier()
        are_all_in_base = all(folder.package.name in self._in_base for folder in folders)
        return is_package and target.name != "__pycache__" and are_all_in_base

    def _place_file(self, target: Path, source: _Source) -> None:
        path = source.entry.path
        if not source.entry.is_file():  # A link that leads nowhere.
            target.symlink_to(path)
            return
        with open(path, "rb") as file:
            start = file.read(8)
        if start.startswith(_NATIVE) and source.package.name not in self._own:
            target.symlink_to(path)
            return
        if start.startswith(b"#!") and target.parent == self._prefix / "bin":
            old = Path(path).read_bytes()
            new = scripts.for_venv(old, source.package.path, self._prefix, self._base_python)
            target.write_bytes(new)
            if new != old:
                self.rewritten.setdefault(source.package.path, []).append(target)
        else:
            shutil.copyfile(path, target)
        if source.entry.stat().st_mode & 0o100:
            target.chmod(0o755)

    def _note_collisions(self, target: Path, winner: _Source, losers: Sequence[_Source]) -> None:
        for loser in losers:
            are_files = winner.entry.is_file() and loser.entry.is_file()
            if not (are_files and filecmp.cmp(winner.entry.path, loser.entry.path, shallow=False)):
                path = str(target.relative_to(self._prefix))
                self.collisions.append(Collision(path, winner.package.name, loser.package.name))


def _children(folders: Sequence[tuple[StorePackage, str]]) -> dict[str, list[_Source]]:
    """The entries of some folders by name, in the order of the folders."""
    children: dict[str, list[_Source]] = {}
    for package, folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                children.setdefault(entry.name, []).append(_Source(package, entry))
    return dict(sorted(children.items()))
