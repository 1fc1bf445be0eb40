"""Whether the packages of one target still fit what the project requires."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.builder.pin import layout, markers, requirements, walk
from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.pyproject import Part, Pyproject
from wheelmoor.builder.pin.requirements import package_name

_parsed = functools.cache(Requirement)


@dataclass(frozen=True)
class Mismatch:
    """One way in which a pin differs from what its project requires."""

    key: str
    """Identifies the mismatch in a pin's `overruled`. It must change only if the cause does."""
    text: str
    kind: Literal["unmet", "unneeded", "unfollowed", "other"] = "other"
    """The kind of mismatch, which decides how `wheelmoor pin` handles it:

    - "unmet": the pin does not meet a requirement.
    - "unneeded": nothing requires one of its packages.
    - "unfollowed": the pin disagrees with a file that it was not made from, such as a uv.lock
      beside the poetry.lock that was pinned.
    """


class TargetFit:
    """Walks a project's requirements over one target of one variant of its pin.

    `parts` are the extras and groups to compare, and `computed` is as for `stale.Comparison`.
    """

    def __init__(
        self,
        pin: Table,
        declared: Declared,
        parts: Sequence[Part],
        computed: Mapping[str, Sequence[Requirement]],
        variant: str,
        system: str,
        python: str,
    ) -> None:
        self._pin, self._declared, self._all_parts, self._computed = pin, declared, parts, computed
        self._variant, self._python = variant, python
        self._is_current_format = pin["format"] == layout.FORMAT
        tables = pin.get("variants", {}).get(variant, pin)
        self._entries: Table = tables["targets"][system][python]
        self._records = {name: layout.record(pin, entry) for name, entry in self._entries.items()}
        self._parts = tables.get("parts", {}).get(system, {}).get(python)
        self._builds = tables.get("builds", {}).get(system, {}).get(python, {})
        self._local = {name for name, record in self._records.items() if "location" in record}
        self._reached: set[str] = set()
        self._constraint_links: dict[str, str | None] = {}

        own, minor = self._declared.project, int(python.removeprefix("3.").removesuffix("t"))
        self._patch = markers.last_patch(minor, own.requires_python if own else SpecifierSet())
        version = f"3.{minor}.{markers.LAST_PATCH if self._patch is None else self._patch}"
        self._holds = functools.partial(markers.holds, system, version)
        folders = {
            name: declared.files.path(self._records[name]["location"])
            for name in sorted(self._local)
            if not requirements.is_archive(self._records[name]["location"])
        }
        known = pin.get("made_from", {}).get("links", {})
        self.walk = walk.ProjectWalk(
            self._declared,
            self._holds,
            {name: record["version"] for name, record in self._records.items()},
            folders,
            lambda link: known.get(requirements.digest(link)),
            self._metadata,
        )

    def used_projects(self) -> list[Pyproject]:
        """The local projects that this target installs, or whose requirements the walk follows."""
        names = {self.walk.own_name, *self._reached, *self._local}
        return [found for name, found in self.walk.projects.items() if name in names]

    def links(self) -> dict[str, str | None]:
        """The package of each path and URL in the requirements.

        Paths that a back end computes are left out, because Poetry makes them absolute.
        """
        computed = {item.url or "" for items in self._computed.values() for item in items}
        paths = {link for link in computed if "://" not in link.replace("file://", "")}
        found = self.walk.links | self._constraint_links
        return {link: name for link, name in found.items() if link not in paths}

    def mismatches(self) -> Iterator[Mismatch]:
        if self._patch is None:
            yield Mismatch(self._python, f"`requires-python` rules out Python {self._python}")
        own = Part("extras", self._variant)
        conflicts = self._declared.project.conflicts() if self._declared.project else []
        excluded = {part for conflicting in conflicts if own in conflicting for part in conflicting}
        parts = [part for part in self._all_parts if part not in excluded]
        base = self.walk.roots(BASE) + (self.walk.roots(own) if self._variant else [])
        roots = {BASE: base} | {part: base + self.walk.roots(part) for part in parts}
        walks = {part: walk.walk(roots[part], self.walk.needs) for part in roots}
        self._reached = {name for walked in walks.values() for name, _ in walked}

        local = self._local | self.walk.projects.keys()
        nodes = {node for walked in walks.values() for node in walked}
        nodes |= {(name, "") for name in self._local}
        stated = [item for items in roots.values() for item in items]
        for name, extra in sorted(nodes):
            if name in local:
                stated += self.walk.needs(name, extra)
        yield from self._unmet(stated)
        yield from self._of_builds()
        if self._is_current_format:
            yield from self._of_unknown()
            yield from self._of_constraints(parts)
            yield from self._of_pylock(parts)
            yield from self._unpinned_beside()
            for part, walked in walks.items():
                yield from self._of_part(part, {name for name, _ in walked} & self._entries.keys())

    def _metadata(self, name: str, extra: str) -> Sequence[Requirement] | None:
        if name in self._local:
            computed = self._computed.get(name)
            return None if computed is None else walk.for_extra(computed, extra, self._holds)
        entry = self._entries[name]
        lines = entry.get("declares", {"": entry["requires"]}).get(extra)
        return None if lines is None else list(map(_parsed, lines))

    def _unmet(self, stated: Iterable[Requirement]) -> Iterator[Mismatch]:
        for item in stated:
            name = package_name(item)
            if name in self._records:
                if name not in self._local:  # A folder's version may come from git.
                    yield from _wrong_version(item, self._records[name], "is required")
            elif name in self.walk.projects:
                if self._is_current_format and self._is_package(name):
                    yield Mismatch(f"package {name}", f"{name} is a package, but is not pinned")
            elif name not in self._declared.without:
                yield Mismatch(f"required {name}", f"{name} is required, but is not there", "unmet")

    def _is_package(self, name: str) -> bool:
        """Whether the local project is itself installed, and so must be in the pin.

        uv builds a workspace member that another one requires, even if it has no build system.
        """
        local = self.walk.projects[name]
        if name == self.walk.own_name:
            return local.is_package
        return bool(local.tool("uv").get("package", True))

    def _of_unknown(self) -> Iterator[Mismatch]:
        for name, extra in sorted(self.walk.unknown):
            if name in self._local:
                local = self.walk.projects.get(name)
                if local and local.document and not self._records[name].get("dynamic"):
                    yield Mismatch(f"dynamic {name}", f"{name} now computes its requirements")
            elif name in self._records:
                text = f"{name}[{extra}] is required, but that extra is not pinned"
                yield Mismatch(f"extra {name}[{extra}]", text)

    def _of_part(self, part: Part, reached: set[str]) -> Iterator[Mismatch]:
        kind, label = part
        if part == BASE:
            pinned, whom = set(self._parts["base"] if self._parts else self._entries), "the project"
        elif self._parts and label in self._parts[kind]:
            pinned, whom = set(self._parts[kind][label]), f"the {part.noun} {label}"
        else:
            # The pin does not have this group. That is no mismatch if its requirements are met,
            # since the shell then has its packages anyway.
            return
        for name in sorted(reached - pinned):
            yield Mismatch(f"{kind}.{label} needs {name}", f"{whom} now needs {name}")
        if self.walk.is_complete:
            for name in sorted(pinned - reached):
                if name not in self._reached:
                    yield Mismatch(f"unneeded {name}", f"{name} is no longer required", "unneeded")
                else:
                    yield Mismatch(f"{kind}.{label} drops {name}", f"{whom} no longer needs {name}")

    def _of_constraints(self, parts: Sequence[Part]) -> Iterator[Mismatch]:
        lists = [self._declared.listed(part) for part in (BASE, *parts)]
        constraints = [item for listed in lists for item in listed.constraints]
        for item in (*constraints, *self._declared.settings.constraints):
            name = package_name(item)
            if name in self._records and name not in self._local and self._holds(item.marker):
                self._constraint_links |= {item.url: name} if item.url else {}
                yield from _wrong_version(item, self._records[name], "is a constraint")
        for listed in lists:
            for item, hashes in listed.hashes:
                name = package_name(item)
                sha256 = self._records.get(name, {}).get("sha256")
                if sha256 and sha256 not in hashes and self._holds(item.marker):
                    yield Mismatch(f"hash {sha256}", f"the hashes of {name} rule out its file")

    def _of_builds(self) -> Iterator[Mismatch]:
        pin, limits = self._pin, self._declared.settings.build_constraints
        for name, entry in self._entries.items():
            build = self._builds.get(entry.get("source"), {})
            tools = {tool: layout.record(pin, one) for tool, one in build.items()}
            local = self.walk.projects.get(name) if name in self._local else None
            lines = local.build_system["requires"] if local and local.document else []
            for item in map(requirements.parse, lines):
                if item.name and self._holds(item.marker):
                    if (tool := package_name(item)) in tools:
                        yield from _wrong_version(item, tools[tool], f"is to build {name}")
                    else:
                        yield Mismatch(
                            f"build {tool}", f"{tool} is to build {name}, but is not pinned"
                        )
            for item in limits:
                if package_name(item) in tools and self._holds(item.marker):
                    yield from _wrong_version(
                        item, tools[package_name(item)], "is a build constraint"
                    )

    def _of_pylock(self, parts: Sequence[Part]) -> Iterator[Mismatch]:
        """Reports each package that a pylock.toml selects but the pin lacks.

        A pylock.toml comes with no list of requirements, so all that it selects must be pinned.
        """
        lock = self._declared.lock
        if not lock or not lock.is_pylock:
            return
        known = {*self._entries, *self._declared.without}
        for entry in lock.document.get("packages", ()):
            name = package_name(requirements.parse(entry["name"]))
            marker = Marker(entry["marker"]) if "marker" in entry else None
            if name not in known and self._holds(marker, **lock.chosen(parts)):
                yield Mismatch(
                    f"locked {name}", f"{lock.path.name} has {name}, which is not pinned"
                )

    def _unpinned_beside(self) -> Iterator[Mismatch]:
        """Reports unpinned requirements in a pyproject.toml that the pin was not made from.

        `uv add` writes to that file even if the project is pinned from a requirements.txt.
        """
        if self._declared.project or not self._declared.requirements_files:
            return
        path = self._declared.folder / "pyproject.toml"
        beside = Pyproject(self._declared.files, path)
        for item in (*beside.requirements(), *(beside.group("dev") or ())):
            name = package_name(item)
            is_known = name in self._entries or name in self._declared.without
            if name and not is_known and self._holds(item.marker, extra=""):
                text = f"{self._declared.files.name(path)} requires {name}, which is not pinned"
                yield Mismatch(f"passed over {name}", text, "unfollowed")


def _wrong_version(item: Requirement, record: Table, role: str) -> Iterator[Mismatch]:
    if not item.specifier.contains(record["version"], prereleases=True):
        wanted = f"{package_name(item)}{item.specifier}"
        text = f"{wanted} {role}, but it has {record['version']}"
        yield Mismatch(f"version {wanted}", text, "unmet" if role == "is required" else "other")
