"""Which package requires which, and what each extra and group needs: one walk of the metadata."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import layout, walk
from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.builder.pin.requirements import expand_variables, package_name
from wheelmoor.builder.pin.walk import ProjectWalk, Walked
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs.selector import Selector
from wheelmoor.tools.pins.session import REQUESTS

Declares = dict[str, list[str]]
"""What a package requires by itself, under "", and under each extra that is asked of it."""


class Dependencies:
    """The walks on one target. `read` gives a package's Requires-Dist.

    What the `previous` pin says of the same file is not read again.
    """

    def __init__(
        self,
        recorder: Recorder,
        target: PinTarget,
        read: Callable[[ResolvedPackage], Sequence[Requirement]],
        previous: Pin | None,
    ) -> None:
        self._recorder, self._target, self._read = recorder, target, read
        self._earlier: dict[str, Declares] = {}
        self._declares: dict[tuple[str, str], list[str]] = {}
        if previous and previous.format == pinfile.PROJECT:
            builds = pinfile.at(previous.builds, target).values()
            for entries in (*builds, pinfile.at(previous.targets, target)):
                for entry in entries.values():
                    known = self._earlier.setdefault(layout.record_key(entry), {})
                    known |= entry.get("declares", {"": entry["requires"]})

    def of_build(self, packages: PackagesByName, roots: Sequence[Requirement]) -> Record:
        """The entries of the packages that build a source."""

        def needs(name: str, extra: str) -> Sequence[Requirement]:
            return self._needs(packages[name], extra) if name in packages else ()

        walked = walk.walk([*roots, *map(Requirement, packages)], needs)
        requires = {name: found & packages.keys() for name, found in walk.edges(walked).items()}
        return self._entries(packages, requires, walked)

    def of_project(
        self,
        packages: PackagesByName,
        declared: Declared,
        selector: Selector,
        always: Sequence[Part],
        optional: Sequence[Part],
    ) -> tuple[Record, dict[Part, set[str]]]:
        """The entries of the project's packages, and the names that the base and each part need.

        The `always` parts count as the base, as the extra `cpu` does in the variant of that name.
        """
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
            part: [*walker.roots(part), *selector.roots(target, part, packages)]
            for part in (BASE, *always, *optional)
        }
        base = [item for part in (BASE, *always) for item in roots[part]]
        needed = {
            part: {name for name, _ in walk.walk([*base, *roots[part]], walker.needs)}
            for part in (BASE, *optional)
        }
        if not walker.is_complete or packages.keys() - set().union(*needed.values()):
            # Only the project's tool knows all the roots, as with Poetry's own tables.
            preferred = {n: self._recorder.preference(p) for n, p in packages.items() if p.version}
            for part in needed:
                parts = list(always) if part == BASE else [*always, part]
                if len(parts) == len(always) + len(optional):  # `packages` were chosen for these.
                    needed[part] = set(packages)
                else:
                    needed[part] = set(selector.choose(target, parts, preferred))

        every_root = [item for items in roots.values() for item in items]
        walked = walk.walk([*every_root, *map(Requirement, packages)], walker.needs)
        # The name "" stands for the roots.
        edges = walk.edges(walked) | {"": set(map(package_name, every_root))}
        virtual = walker.projects.keys() - packages.keys()
        known = {*packages, *selector.without}
        requires = {name: _through(virtual, edges, name) & known for name in ("", *packages)}
        entries = self._entries(packages, requires, walked)
        local = {name for name, package in packages.items() if package.kind == "local"}
        direct = {name for dependant in ("", *local) for name in requires[dependant]}
        for name in direct & (packages.keys() - local):
            entries[name]["asked"] = True
        return entries, {
            part: (needed[BASE] | found) & packages.keys() for part, found in needed.items()
        }

    def _read_ahead(self, packages: PackagesByName, declared: Declared) -> None:
        """Reads the metadata in parallel. The walk would wait for one package after another."""
        unread = [
            package
            for package in packages.values()
            if not package.is_folder and "" not in self._previously_declared(package)
            if declared.settings.metadata(package.name, package.version) is None
        ]
        self._recorder.session.in_parallel("reading requirements", self._read, unread, REQUESTS)

    def _previously_declared(self, package: ResolvedPackage) -> Declares:
        """What the previous pin says that the same file requires."""
        if not self._earlier or not self._recorder.previous_record(package):
            return {}
        return self._earlier.get(self._recorder.key(package), {})

    def _needs(self, package: ResolvedPackage, extra: str) -> list[Requirement]:
        lines = self._previously_declared(package).get(extra)
        if lines is None:
            stated = walk.for_extra(self._read(package), extra, self._target.holds)
            self._recorder.session.linked.update(item.url for item in stated if item.url)
            lines = sorted({_short(item) for item in stated if item.name})
        self._declares[self._recorder.key(package), extra] = lines
        return list(map(Requirement, lines))

    def _entries(
        self, packages: PackagesByName, requires: Mapping[str, set[str]], walked: Walked
    ) -> Record:
        entries = self._recorder.entries(packages, requires)
        declares: dict[str, Declares] = {n: {} for n, p in packages.items() if p.kind != "local"}
        for name, extra in walked:
            if name in declares:
                lines = self._declares.get((self._recorder.key(packages[name]), extra))
                if lines is not None:
                    declares[name][extra] = lines
        for name, found in declares.items():
            if found != {"": entries[name]["requires"]}:
                entries[name]["declares"] = found
        return entries


def linked(link: str, packages: PackagesByName, folder: Path) -> str | None:
    """The package that a bare path or URL stands for. uv reads a path from `folder`."""
    link = expand_variables(link.replace("${PROJECT_ROOT}", str(folder))).removeprefix("git+")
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
    """Such as `jax[cuda13]`: the requirement without its version and its marker."""
    extras = ",".join(sorted(map(canonicalize_name, requirement.extras)))
    return f"{package_name(requirement)}[{extras}]" if extras else package_name(requirement)


def _through(virtual: Collection[str], edges: Mapping[str, Iterable[str]], name: str) -> set[str]:
    """A project that is no package, such as a workspace's root, passes its requirements on."""
    found: set[str] = set()
    pending = list(edges.get(name, ()))
    while pending:
        if (other := pending.pop()) not in found:
            found.add(other)
            if other in virtual:
                pending += edges.get(other, ())
    return found
