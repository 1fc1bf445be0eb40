"""A uv.lock or a pylock.toml, which is followed exactly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import locks, pinfile, resolve, settings, urls
from wheelmoor.tools.pins.inputs import blaming
from wheelmoor.tools.pins.locks import BASE, Part
from wheelmoor.tools.pins.package import Package, Resolution, names, walk
from wheelmoor.tools.pins.pinfile import Pin, Record
from wheelmoor.tools.pins.records import Records, other_hash
from wheelmoor.tools.pins.request import project
from wheelmoor.tools.pins.session import REQUESTS
from wheelmoor.tools.pins.targets import Target
from wheelmoor.tools.pins.uv import Failed, Uv


class Locked:
    """`member` is the folder of the workspace member to follow; by default, the lock's own."""

    def __init__(
        self,
        records: Records,
        uv: Uv,
        path: Path,
        parts: Sequence[Part],
        without: Sequence[str],
        previous: Pin | None,
        member: Path | None = None,
    ) -> None:
        self._records, self._uv, self._path = records, uv, path
        self._parts, self._without, self._previous = parts, without, previous
        self._folder = path.absolute().parent.resolve()
        self.root = member.resolve() if member else self._folder
        self._lock = lock = settings.toml(path)
        self._is_pylock = "lock-version" in lock
        with blaming(path):
            if str(lock.get("lock-version") or lock["version"]).partition(".")[0] != "1":
                raise WheelmoorError(f"{path} is of a newer format than 1. Update wheelmoor.")
            self.requires_python = SpecifierSet(lock.get("requires-python", ""))
            self.environments = list(lock.get("environments") or lock.get("supported-markers", ()))
            self._roots = [] if self._is_pylock else self._find_roots()
            self._check_parts()

    def _find_roots(self) -> list[settings.Table]:
        """The project; or all members, where the workspace's root is none."""
        places = {
            (self._folder / place).resolve(): package
            for package in self._lock.get("package", ())
            if (place := package["source"].get("editable") or package["source"].get("virtual"))
        }
        members = self._lock.get("manifest", {}).get("members", ())
        if self.root in places:
            return [places[self.root]]
        return [package for package in places.values() if package["name"] in members]

    def _check_parts(self) -> None:
        for kind, name in self._parts:
            listed = self._lock.get("extras" if kind == "extras" else "dependency-groups", ())
            known = locks.uv_lock_choices(self._lock, self._roots, kind).keys()
            if name not in (choices := {*known, *map(canonicalize_name, listed)}):
                have = ", ".join(sorted(choices)) or "none"
                raise UsageError(f"{self._path} has no {kind[:-1]} {name}. It has: {have}.")
        asked = {(root["name"], *part) for root in self._roots for part in self._parts}
        for rivals in self._lock.get("conflicts", ()):
            clash = [
                f"--{kind} {rival[kind]}"
                for rival in rivals
                for kind in ("extra", "group")
                if (rival["package"], f"{kind}s", rival.get(kind)) in asked
            ]
            if clash[1:]:
                raise UsageError(
                    f"the project declares that {' and '.join(clash)} conflict, and one pin is "
                    "one resolution. Give each a pin of its own, with --output."
                )

    def _chosen(self, target: Target) -> Resolution:
        """What the lock alone says. Raises uv.NoSolution."""
        lock, folder = self._lock, self._folder
        with blaming(self._path):
            if not self._is_pylock:
                roots, parts = self._roots, self._parts
                return locks.from_uv_lock(lock, folder, target, roots, parts, self._without)

            def select(parts: Sequence[Part]) -> dict[str, Package]:
                extras = frozenset(name for kind, name in parts if kind == "extras")
                groups = frozenset(name for kind, name in parts if kind == "groups")
                groups |= frozenset(lock.get("default-groups", ()))
                return locks.from_pylock(
                    kept, folder, target, extras=extras, dependency_groups=groups
                )

            kept = {
                "packages": [p for p in lock.get("packages", ()) if p["name"] not in self._without]
            }
            needs = {part: set(select([part])) for part in (BASE, *self._parts)}
            return Resolution(select(self._parts), {}, parts=needs)

    def solve(
        self, target: Target, preferred: Mapping[str, Record], options: Sequence[str]
    ) -> Resolution:
        found = self._chosen(target)
        found = replace(found, packages=self._confirmed(target, found.packages))
        if self._is_pylock:
            found = replace(found, requires=self._edges(target, found.packages))
        return found

    def _confirmed(self, target: Target, packages: dict[str, Package]) -> dict[str, Package]:
        """Compares the lock's hashes with its indexes', and finds out what the default one has.

        A pylock need not name indexes. One that can't be asked is no fault: Nix checks the hashes.
        """
        session, result = self._records.session, dict(packages)
        groups: dict[tuple[str | None, str], list[Package]] = {}
        for package in packages.values():
            if package.index or urls.content_path(package.location):
                place = package.location.partition("/packages/")[0] if not package.index else ""
                groups.setdefault((package.index, place), []).append(package)
        for (index, _), group in groups.items():
            wheels = [p for p in group if p.kind == "wheel"]
            lines = [
                f"{p.name}=={p.version}" for p in wheels if not (index and self._records.held(p))
            ]
            if not lines:
                continue
            try:
                asking, python = session.only(index), target.full_version
                releases = resolve.listing(session, asking, lines, python, resolve.ONLY_WHEELS)
            except Failed:
                continue
            listed = {file: twin for release in releases for file, twin in release.items()}
            twins = [(p, listed[p.filename]) for p in wheels if p.filename in listed]
            if not index and any(p.location == twin.location for p, twin in twins):
                index = session.site[1].urls[0]
                result |= {p.name: replace(p, index=index) for p in group}
            for package, twin in twins if index else ():
                for algorithm in package.hashes.keys() & twin.hashes.keys():
                    if package.hashes[algorithm] != twin.hashes[algorithm]:
                        raise other_hash(package, algorithm, twin.hashes[algorithm])
        return result

    def _edges(self, target: Target, packages: dict[str, Package]) -> dict[str, set[str]]:
        """A pylock has none, so they come from each wheel's metadata, and for a source from uv."""
        records, session = self._records, self._records.session
        old = pinfile.at(self._previous.targets, target) if self._previous else {}
        is_alike = self._previous and self._previous.request["without"] == list(self._without)
        known = {
            name: set(old[name]["requires"])
            for name, package in packages.items()
            if is_alike and old.keys() == packages.keys() and records.held(package)
        }

        def declared(package: Package) -> list[Requirement]:
            if package.name in known:
                return list(map(Requirement, known[package.name]))
            if package.kind == "wheel":
                return records.metadata(package).requires
            others = [
                p.link(session.logins) for p in packages.values() if not session.is_default(p.index)
            ]
            question = resolve.Question(
                self._uv, [package.link(session.logins)], constraints=others
            )
            found = resolve.notes(session, question, target, packages)
            return [Requirement(name) for name in found if package.name in found[name].required_by]

        lists = session.each("reading requirements", declared, packages.values(), REQUESTS)
        requirements = dict(zip(packages, lists, strict=True))
        asked = [(name, "") for name in packages]
        edges = names(walk(asked, target, lambda name: requirements.get(name, ())))
        # A lock does not say which extras it was asked for. These explain otherwise stray wheels.
        required = set[str]().union(*edges.values())
        for name, package in packages.items():
            is_read = package.kind == "wheel" and name not in known
            for extra in (
                records.metadata(package).fields.get("provides_extra", ()) if is_read else ()
            ):
                more = {project(r) for r in requirements[name] if target.needs(r, extra)}
                more -= {name, *edges[name]}
                if more <= packages.keys() and more - required:
                    asked.append((name, extra))
        edges = names(walk(asked, target, lambda name: requirements.get(name, ())))
        return {name: edges[name] & {*packages, *self._without} for name in packages}
