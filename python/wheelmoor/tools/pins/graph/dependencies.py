"""Which package requires which, and what each extra and group needs: one walk of the metadata."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import walk
from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.builder.pin.requirements import project
from wheelmoor.builder.pin.walk import ProjectWalk, Walked
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs.reader import Reader
from wheelmoor.tools.pins.session import REQUESTS

Declares = dict[str, list[str]]
"""What a package requires by itself, under "", and under each extra that is asked of it."""


class Dependencies:
    """The walks on one target. `read` gives a package's Requires-Dist.

    What the `previous` pin says of the same file is not read again.
    """

    def __init__(
        self,
        records: Records,
        target: Target,
        read: Callable[[Package], Sequence[Requirement]],
        previous: Pin | None,
    ) -> None:
        self._records, self._target, self._read = records, target, read
        self._earlier: dict[str, Declares] = {}
        self._declares: dict[tuple[str, str], list[str]] = {}
        if previous and previous.format == pinfile.PROJECT:
            builds = pinfile.at(previous.builds, target).values()
            for entries in (*builds, pinfile.at(previous.targets, target)):
                for entry in entries.values():
                    known = self._earlier.setdefault(entry.get("wheel") or entry["source"], {})
                    known |= entry.get("declares", {"": entry["requires"]})

    def of_build(self, packages: Chosen, roots: Sequence[Requirement]) -> Record:
        """The entries of the packages that build a source."""

        def needs(name: str, extra: str) -> Sequence[Requirement]:
            return self._needs(packages[name], extra) if name in packages else ()

        walked = walk.walk([*roots, *map(Requirement, packages)], needs)
        requires = {name: found & packages.keys() for name, found in walk.edges(walked).items()}
        return self._entries(packages, requires, walked)

    def of_project(
        self,
        packages: Chosen,
        declared: Declared,
        reader: Reader,
        always: Sequence[Part],
        optional: Sequence[Part],
    ) -> tuple[Record, dict[Part, set[str]]]:
        """The entries of the project's packages, and those that the base and each part need."""
        target = self._target
        self._read_ahead(packages, declared)
        walker = ProjectWalk(
            declared,
            target.holds,
            {name: package.version for name, package in packages.items()},
            {name: Path(p.location) for name, p in packages.items() if p.is_folder},
            lambda link: linked(link, packages, declared.folder),
            lambda name, extra: self._needs(packages[name], extra),
        )
        roots = {
            part: [*walker.roots(part), *reader.roots(target, part, packages)]
            for part in (BASE, *always, *optional)
        }
        base = [item for part in (BASE, *always) for item in roots[part]]
        needed = {
            part: {name for name, _ in walk.walk([*base, *roots[part]], walker.needs)}
            for part in (BASE, *optional)
        }
        if not walker.is_complete or packages.keys() - set().union(*needed.values()):
            # Only the project's tool knows all the roots, as with Poetry's own tables.
            briefs = {n: self._records.brief(p) for n, p in packages.items() if p.version}
            for part in needed:
                parts = [*always, *({part} - {BASE})]
                is_whole = len(parts) == len(always) + len(optional)
                needed[part] = set(packages if is_whole else reader.choose(target, parts, briefs))

        every_root = [item for items in roots.values() for item in items]
        walked = walk.walk([*every_root, *map(Requirement, packages)], walker.needs)
        edges = walk.edges(walked) | {"": set(map(project, every_root))}
        virtual = walker.projects.keys() - packages.keys()
        known = {*packages, *reader.without}
        requires = {name: _through(virtual, edges, name) & known for name in ("", *packages)}
        entries = self._entries(packages, requires, walked)
        local = {name for name, package in packages.items() if package.kind == "local"}
        for name in (
            set().union(*(requires[name] for name in ("", *local))) & packages.keys() - local
        ):
            entries[name]["asked"] = True
        return entries, {
            part: (needed[BASE] | found) & packages.keys() for part, found in needed.items()
        }

    def _read_ahead(self, packages: Chosen, declared: Declared) -> None:
        """The walk would read one package after another."""
        unread = [
            package
            for package in packages.values()
            if not package.is_folder and "" not in self._held(package)
            if declared.settings.metadata(package.name, package.version) is None
        ]
        self._records.session.each("reading requirements", self._read, unread, REQUESTS)

    def _held(self, package: Package) -> Declares:
        is_same = self._earlier and self._records.held(package)
        return self._earlier.get(self._records.key(package), {}) if is_same else {}

    def _needs(self, package: Package, extra: str) -> list[Requirement]:
        lines = self._held(package).get(extra)
        if lines is None:
            stated = walk.under(self._read(package), extra, self._target.holds)
            self._records.session.linked.update(item.url for item in stated if item.url)
            lines = sorted({_short(item) for item in stated if item.name})
        self._declares[self._records.key(package), extra] = lines
        return list(map(Requirement, lines))

    def _entries(
        self, packages: Chosen, requires: Mapping[str, set[str]], walked: Walked
    ) -> Record:
        entries = self._records.entries(packages, requires)
        declares: dict[str, Declares] = {n: {} for n, p in packages.items() if p.kind != "local"}
        for name, extra in walked:
            if name in declares:
                lines = self._declares.get((self._records.key(packages[name]), extra))
                declares[name] |= {} if lines is None else {extra: lines}
        for name, found in declares.items():
            if found != {"": entries[name]["requires"]}:
                entries[name]["declares"] = found
        return entries


def linked(link: str, packages: Chosen, folder: Path) -> str | None:
    """The package that a bare path or URL stands for. uv reads a path from `folder`."""
    link = urls.expand(link.replace("${PROJECT_ROOT}", str(folder))).removeprefix("git+")
    is_path = "://" not in link or link.startswith("file:")
    path = unquote(link.removeprefix("file:").partition("#")[0]) if "file:" in link else link
    for name, package in packages.items():
        if package.kind == "local":
            if is_path and os.path.realpath(folder / path) == os.path.realpath(package.location):
                return name
        elif "://" in link and not package.index:
            address, _, subdirectory = link.partition("subdirectory=")
            place = unquote(urls.public(package.location))
            is_there = f"{unquote(urls.public(address))}@".startswith(f"{place}@")
            if is_there and subdirectory.partition("&")[0] == package.subdirectory:
                return name
    return None


def _short(requirement: Requirement) -> str:
    """With its extras, and with no version or marker."""
    extras = ",".join(sorted(map(canonicalize_name, requirement.extras)))
    return f"{project(requirement)}[{extras}]" if extras else project(requirement)


def _through(virtual: Collection[str], edges: Mapping[str, Iterable[str]], name: str) -> set[str]:
    """A project that is no package, such as a workspace's root, passes its requirements on."""
    found: set[str] = set()
    pending = list(edges.get(name, ()))
    while pending:
        if (other := pending.pop()) not in found:
            found.add(other)
            pending += edges.get(other, ()) if other in virtual else ()
    return found
