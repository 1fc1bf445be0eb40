"""Choose, among the files that offer a library name, the one that a file is to load."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from wheelmoor.core.repair import messages, searchpath
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.libraries import Libraries, Offer
from wheelmoor.core.repair.tree import File, Tree

_NONE: frozenset[str] = frozenset()


def usable(offer: Offer, file: File) -> bool:
    """Whether the loader would accept the offer, and it is no stub."""
    versions = file.elf.versions_needed.get(offer.name, _NONE)
    return offer.elf is not None and not offer.elf.lacks(versions) and not offer.is_stub(file.path)


class Chooser:
    """The chooser decides which file provides each library that a file needs.

    It prefers the library that the file would load without repair, then one in the tree, then one
    in the inputs, and then one on the `fallback` path.
    """

    def __init__(self, tree: Tree, libraries: Libraries, fallback: Sequence[str]) -> None:
        self._tree, self._libraries = tree, libraries
        self._fallback = libraries.search(fallback)
        self._versions: dict[str, set[str]] = {}
        for file in tree.files.values():
            for name, versions in file.elf.versions_needed.items():
                self._versions.setdefault(name, set()).update(versions)
        self.loader_counts: dict[str, int] = {}
        """This maps a file to the number of files that load it, directly or not, counting itself.

        A file is listed only if its choice among copies of a library depends on the search paths of
        the files that load it.
        """

    def choose(self, file: File, own: dict[str, int], name: str) -> Offer | None:
        """The provider of `name` for a file whose own search path is `own`."""
        libraries = self._libraries
        first = next(libraries.offers_on(own, name), None)
        if first and usable(first, file):
            return first
        # A part of glibc is taken only from the fallback path here, because a library from another
        # glibc would not match the loader.
        if searchpath.is_glibc(name):
            return self._best(file, libraries.offers_on(self._fallback, name))
        inherited: Iterable[Offer] = ()
        if not file.elf.runpath and libraries.copies_in_tree(name) > 1:
            inherited = self._inherited(file, name)
        offers = chain(libraries.offers_on(own, name), inherited, self._offers(file, name))
        return self._best(file, offers)

    def substitute(self, file: File, name: str, by_dlopen: bool) -> Offer | None:
        """A file that can serve for `name` through a link, when none has that name."""
        versions = file.elf.versions_needed.get(name, _NONE)
        offers = self._libraries.with_soname(name)
        if by_dlopen and name.endswith(".so"):
            names = self._libraries.versioned_names(name)
            # Versions that the tree already needs or holds come first, because loading a second
            # major version into the process is worse than using an older one.
            names.sort(key=lambda n: (n not in self._users, not self._libraries.copies_in_tree(n)))
            offers += [offer for versioned in names for offer in self._offers(file, versioned)]
        return next(
            (o for o in offers if usable(o, file) and o.elf and not o.elf.lacks(versions)), None
        )

    def explain(self, file: File, own: dict[str, int], name: str, verb: str) -> Finding:
        """Why there is no provider."""
        libraries = self._libraries
        rest = libraries.offers_on(self._fallback, name)
        offers = [
            *libraries.offers_on(own, name),
            *(rest if searchpath.is_glibc(name) else self._offers(file, name)),
        ]
        versions = file.elf.versions_needed.get(name, _NONE)
        for offer in offers:
            if offer.elf and not offer.is_stub(file.path):
                lacking, is_glibc = offer.elf.lacks(versions), searchpath.is_glibc(name)
                return messages.missing_version(
                    file.path, name, verb, lacking, offer.path, is_glibc=is_glibc
                )
        if offers and offers[0].elf:
            return messages.only_a_stub(file.path, name, verb, offers[0].path)
        return messages.missing_library(file.path, name, verb, offers[0].path if offers else None)

    def _offers(self, file: File, name: str) -> Iterator[Offer]:
        yield from self._libraries.in_tree(name, file.directory)
        offers = self._libraries.in_inputs(name)
        if len(offers) > 1:
            # An entry such as `$ORIGIN/../../other/lib` leads nowhere, but it says which wheel
            # upstream meant. So offers in a directory with the same ending come first.
            steps = (searchpath.from_origin(entry) or "." for entry in file.elf.search_path)
            hints = tuple("/" + s.replace("../", "") for s in steps if "/" in s.replace("../", ""))
            if hints:
                yield from (offer for offer in offers if offer.directory.endswith(hints))
        yield from offers
        yield from self._libraries.offers_on(self._fallback, name)

    def _best(self, file: File, offers: Iterable[Offer]) -> Offer | None:
        """Return the best usable offer, or None.

        A process loads only one file for each name, so an offer that defines the symbol versions
        that the whole tree needs is preferred.
        """
        second = third = None
        for offer in offers:
            if offer.elf and usable(offer, file):
                defined = offer.elf.versions_defined
                if defined >= self._versions.get(offer.name, _NONE):
                    return offer
                if defined >= file.elf.versions_needed.get(offer.name, _NONE):
                    if offer.real in self._tree.files:
                        return offer
                    second = second or offer
                third = third or offer
        return second or third

    @cached_property
    def _users(self) -> dict[str, list[File]]:
        users: dict[str, list[File]] = {}
        for file in self._tree.files.values():
            for name in file.elf.needed:
                users.setdefault(name, []).append(file)
        return users

    def _inherited(self, file: File, name: str) -> list[Offer]:
        """The tree's offers on the DT_RPATH of the files that load this one, nearest first."""
        libraries = self._libraries
        offers: list[Offer] = []
        seen, pending = {file.path}, deque([file])
        while pending:
            child = pending.popleft()
            for called in sorted({os.path.basename(child.path), child.elf.soname or ""}):
                for user in self._users.get(called, []):
                    if user.path in seen:
                        continue
                    path = (searchpath.expand(e, user.directory) for e in user.elf.search_path)
                    places = libraries.search(path)
                    found = next(libraries.offers_on(places, called), None)
                    if found and found.real != child.path:
                        continue
                    seen.add(user.path)
                    pending.append(user)
                    if not user.elf.runpath:
                        offers += libraries.offers_on(places, name)
        self.loader_counts[file.path] = len(seen)
        return [
            offer for offer in offers if searchpath.enclosing(offer.directory, self._tree.roots)
        ]
