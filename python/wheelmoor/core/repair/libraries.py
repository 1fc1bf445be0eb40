"""Which file provides a library name.

Directories are listed once, when first asked about, and a file is parsed only when its name is
wanted: the inputs are whole store paths, and most of what they hold is not a library.
"""

import fnmatch
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from wheelmoor.core import library_names
from wheelmoor.core.repair import elf, searchpath
from wheelmoor.core.repair.tree import LINKS, Tree

_NOT_LIBRARIES = (".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh")
_VERSIONED = re.compile(r"(.+?\.so)((?:\.\d+)+)")


class Offer(NamedTuple):
    """An offer is the file that the loader finds under a library's name in one directory.

    `elf` is None if the loader can't load that file.
    """

    directory: str
    name: str
    real: str
    elf: elf.Elf | None

    @property
    def path(self) -> str:
        return os.path.join(self.directory, self.name)

    def is_stub(self, user: str) -> bool:
        return any(
            searchpath.is_stubs(d, user) for d in (self.directory, os.path.dirname(self.real))
        )


class Directories:
    """Looks into directories as the loader does, and remembers the answers."""

    def __init__(self, tree: Tree, arch: elf.Arch) -> None:
        self._arch = arch
        self._records: dict[str, elf.Elf | None] = {p: f.elf for p, f in tree.files.items()}
        self._real: dict[str, str | None] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._holders: dict[str, list[str]] = {}
        self._offers: dict[tuple[str, str], Offer | None] = {}

    def real(self, directory: str) -> str | None:
        """The real path of a directory, or None if there is none."""
        if directory not in self._real:
            exists = directory.startswith("/") and os.path.isdir(directory)
            self._real[directory] = os.path.realpath(directory) if exists else None
        return self._real[directory]

    def listing(self, directory: str) -> frozenset[str]:
        if directory not in self._listings:
            try:
                self._listings[directory] = frozenset(os.listdir(directory))
            except OSError:
                self._listings[directory] = frozenset()
            for name in self._listings[directory]:
                self._holders.setdefault(name, []).append(directory)
        return self._listings[directory]

    def at(self, directory: str, name: str) -> Offer | None:
        """Return the offer for `name` in `directory`, or None if the loader would keep searching.

        The loader keeps searching if there is no such file, or if the file is for another
        architecture.
        """
        if (directory, name) not in self._offers:
            self._offers[directory, name] = self._look(directory, name)
        return self._offers[directory, name]

    def _look(self, directory: str, name: str) -> Offer | None:
        real = os.path.join(directory, name)
        if not os.path.exists(real):
            return None
        if os.path.islink(real):
            real = os.path.realpath(real)
        if real not in self._records:
            try:
                self._records[real] = elf.read(real, self._arch) if os.path.isfile(real) else None
            except elf.BadElf:
                self._records[real] = None
            except PermissionError:
                return None
        record = self._records[real]
        if record and record.kind == "foreign":
            return None
        return Offer(directory, name, real, record if record and record.kind == "library" else None)

    def search(self, directories: Iterable[str]) -> dict[str, int]:
        """Prepare a search path for `offers_on`, by mapping each real directory to its position."""
        places: dict[str, int] = {}
        for place, directory in enumerate(directories):
            if real := self.real(directory):
                self.listing(real)
                places.setdefault(real, place)
        return places

    def offers_on(self, places: dict[str, int], name: str) -> Iterator[Offer]:
        """Yield the offers for `name` in the order of the search path `places`.

        This loops over the search path or over the directories known to hold the name, whichever
        list is shorter.
        """
        holders = self._holders.get(name, [])
        if len(holders) < len(places):
            found = sorted((d for d in holders if d in places), key=places.__getitem__)
        else:
            found = [d for d in places if name in self._listings[d]]
        return (offer for directory in found if (offer := self.at(directory, name)))


class Libraries(Directories):
    """This class also knows what the tree and the input directories hold, at any depth."""

    def __init__(
        self, tree: Tree, arch: elf.Arch, inputs: Sequence[str], flat: Container[str] = ()
    ) -> None:
        """An input that is listed in `flat` is searched without its subdirectories."""
        super().__init__(tree, arch)
        self._tree, self._flat = tree, flat
        self._inputs = list(dict.fromkeys(map(os.path.realpath, inputs)))
        self._input_set = set(self._inputs)
        self._own: dict[str, list[str]] = {}
        self._by_soname: dict[str, list[str]] = {}
        for path in sorted([*tree.files, *tree.links, *tree.skipped], key=_shallow_first):
            self._own.setdefault(os.path.basename(path), []).append(os.path.dirname(path))
        for path, file in tree.files.items():
            if file.elf.soname:
                self._by_soname.setdefault(file.elf.soname, []).append(path)
        self._near: dict[str, dict[str, list[str]]] = {}
        self._ranked: dict[str, list[Offer]] = {}
        self._globs: dict[str, list[str]] = {}

    def in_tree(self, name: str, near: str) -> Iterator[Offer]:
        """Yield the tree's offers for `name`, beginning with those closest to `near`.

        The more leading folders an offer's directory shares with `near`, the closer it is.
        """
        if name not in self._near:
            self._near[name] = {}
            for directory in self._own.get(name, []):
                for above in searchpath.ancestors(directory):
                    self._near[name].setdefault(above, []).append(directory)
        seen: set[str] = set()
        for above in searchpath.ancestors(near) if self._near[name] else []:
            for directory in self._near[name].get(above, []):
                if directory not in seen and (offer := self.at(directory, name)):
                    seen.add(directory)
                    yield offer

    def copies_in_tree(self, name: str) -> int:
        return len(self._own.get(name, []))

    def with_soname(self, name: str) -> list[Offer]:
        """Return the tree's files whose soname is `name`.

        Once such a file is loaded, the loader knows it by that name.
        """
        return [o for path in self._by_soname.get(name, []) if (o := self.at(*os.path.split(path)))]

    def in_inputs(self, name: str) -> list[Offer]:
        """The inputs' offers: first those at the top of an input or of its `lib`, then in order."""
        if name not in self._ranked:
            offers = (
                self.at(directory, name) for _, directory in sorted(self._index.get(name, []))
            )
            self._ranked[name] = [self._in_real_directory(offer) for offer in offers if offer]
        return self._ranked[name]

    def _in_real_directory(self, offer: Offer) -> Offer:
        """Prefer the same file in its real directory to a link in another directory.

        A library that is loaded through such a link would get the wrong `$ORIGIN`.
        """
        home = self.at(os.path.dirname(offer.real), offer.name)
        return home if home and home.real == offer.real and "/stubs" not in offer.path else offer

    def is_input(self, directory: str) -> bool:
        """Whether a real directory belongs to the inputs, directly or through their links."""
        if searchpath.enclosing(directory, self._input_set):
            return True
        return os.path.isdir(directory) and any(
            offer.directory == directory
            for name in self.listing(directory)
            for offer in self.in_inputs(name)
        )

    def names(self, glob: str) -> list[str]:
        """The names in the tree and the inputs that match."""
        if glob not in self._globs:
            names = (name for name in self._own.keys() | self._index.keys())
            self._globs[glob] = sorted(fnmatch.filter(names, glob))
        return self._globs[glob]

    def versioned_names(self, name: str) -> list[str]:
        """Return the versioned forms of `name`, with the newest first and then the shortest.

        For `libx.so`, the order is `libx.so.9`, `libx.so.9.1`, `libx.so.8`.
        """
        found = [m for n in self.names(name + ".*") if (m := _VERSIONED.fullmatch(n))]
        numbered = [([-int(part) for part in m[2][1:].split(".")], m[0]) for m in found]
        return [versioned for _, versioned in sorted(numbered)]

    def alike(self, name: str) -> list[str]:
        """Return this library's file names in the tree and the inputs, in any version."""
        return self._by_stem.get(library_names.stem(name), [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in sorted(
            filter(library_names.is_file_name, self._own.keys() | self._index.keys())
        ):
            found.setdefault(library_names.stem(name), []).append(name)
        return found

    @cached_property
    def _index(self) -> dict[str, list[tuple[tuple[bool, int, int], str]]]:
        index: dict[str, list[tuple[tuple[bool, int, int], str]]] = {}
        seen = set(self._inputs) | self._tree.roots
        for order, top in enumerate(self._inputs):
            level, depth = [top], 0
            shallow = (top, *(self.real(os.path.join(top, name)) for name in ("lib", "lib64")))
            while level:
                below: list[str] = []
                for directory in sorted(level):
                    rank = (directory not in shallow, order, depth)
                    for name in self._list_input(directory, below):
                        index.setdefault(name, []).append((rank, directory))
                if top in self._flat:
                    break
                level, depth = list(set(below) - seen), depth + 1
                seen.update(level)
        return index

    @staticmethod
    def _list_input(directory: str, below: list[str]) -> Iterator[str]:
        try:
            with os.scandir(directory) as listing:
                entries = [e for e in listing if not e.name.endswith(_NOT_LIBRARIES)]
        except PermissionError:
            return
        for entry in entries:
            if entry.name in ("__pycache__", LINKS):
                continue
            if entry.is_dir(follow_symlinks=False):
                below.append(entry.path)
            elif not entry.is_symlink() or not os.path.isdir(entry.path):
                yield entry.name
            elif (real := os.path.realpath(entry.path)) not in searchpath.ancestors(directory):
                below.append(real)  # An input may be a tree of links, as `buildEnv` makes.


def _shallow_first(path: str) -> tuple[int, str]:
    return path.count("/"), path
