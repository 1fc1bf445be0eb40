"""Records each source, and has uv resolve what building it takes."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.gpu_runtimes import Bundle, tool_extras
from wheelmoor.tools.pins.graph.package import Package, Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.inputs.files import blaming
from wheelmoor.tools.pins.request import GPU_RUNTIMES, Options, project
from wheelmoor.tools.pins.session import RESOLVERS
from wheelmoor.tools.pins.sources import fetch as sources
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.indexes import Indexes, in_use
from wheelmoor.tools.pins.uv.run import Failed, NoSolution, Uv
from wheelmoor.tools.pins.uv.settings import Table

_NOT_FOR_BUILDS = {"constraint-dependencies", "override-dependencies", "exclude-dependencies"}
_HEAVY = 200 << 20
"""Bytes of build requirements, such as torch, that are not installed only to ask for more."""


@dataclass
class Builds:
    records: Records
    uv: Uv
    indexes: Indexes
    tables: Sequence[Table]
    """uv's settings."""
    previous: Pin | None
    options: Options
    _requires: dict[str, list[str]] = field(default_factory=dict)
    """Each source's own build requirements."""
    _resolved: dict[tuple[object, ...], Resolution] = field(default_factory=dict)

    @functools.cached_property
    def _uv(self) -> Uv:
        """uv with the project's settings, less those that are about its own requirements."""
        variables = dict.fromkeys(("UV_OVERRIDE", "UV_EXCLUDE")) | {"UV_RESOLUTION": "highest"}
        variables["UV_CONSTRAINT"] = os.environ.get("UV_BUILD_CONSTRAINT")
        uv = replace(self.uv, variables={**self.uv.variables, **variables})
        own = self.tables[0]
        if own.keys() & _NOT_FOR_BUILDS:
            uv = replace(uv, project=(folder := self.records.session.folder()))
            kept = {key: own[key] for key in own.keys() - _NOT_FOR_BUILDS - {"workspace"}}
            (folder / "pyproject.toml").write_text(f"[tool]\nuv = {settings.as_toml(kept)}")
        return uv

    @functools.cached_property
    def _index_lines(self) -> list[str]:
        """The indexes that only the user's requirements files name."""
        configured = in_use(self.uv).lines
        return [line for line in self.indexes.lines if line not in configured]

    def of(self, solved: Mapping[Target, Resolution]) -> dict[Target, dict[str, Resolution]]:
        """For each target with sources, what builds each. A build may need further sources."""
        session, key = self.records.session, self.records.key
        found: dict[Target, dict[str, Resolution]] = {target: {} for target in solved}
        pending = [(t, p) for t in solved for p in _sources([solved[t]])]
        seen: set[tuple[Target, str]] = set()
        while pending:
            seen |= {(t, key(p)) for t, p in pending}
            new = {key(p): (t, p) for t, p in pending if key(p) not in self.records.sources}
            session.each(
                "reading sources", lambda x: self._add(*x, solved[x[0]]), new.values(), RESOLVERS
            )
            pending = [(t, p) for t, p in pending if key(p) in self._requires]
            closures = session.each(
                "resolving build requirements",
                lambda x: self._resolve(*x, self._requires[key(x[1])], solved[x[0]]),
                pending,
                RESOLVERS,
            )
            for (target, source), closure in zip(pending, closures, strict=True):
                found[target][key(source)] = closure
            self.records.add_wheels(p for closure in closures for p in closure.packages.values())
            more = {(t, key(p)): p for t in found for p in _sources(found[t].values())}
            pending = [(t, p) for (t, name), p in more.items() if (t, name) not in seen]
        return {target: closures for target, closures in found.items() if closures}

    def tools(self, target: Target, closures: Mapping[str, Resolution]) -> Record:
        """The target's `tools`: the compiler toolkit, if some build holds a wheel that has one."""
        records, previous = self.records, self.previous
        old = previous.records(pinfile.at(previous.tools, target)) if previous else {}
        entries: Record = {}
        for key, closure in sorted(closures.items()):
            root = next(filter(tool_extras, closure.packages.values()), None)
            if not root:
                continue
            bundle = Bundle(
                *(records, self._uv, self.options.for_uv, GPU_RUNTIMES, (), target, root),
                index_lines=self._index_lines,
            )
            try:
                found = bundle.tools(closure, self.options.staying(old))
            except NoSolution as error:
                records.session.say(
                    f"warning: no compiler toolkit is pinned for {key} on {target}: {error}"
                )
                continue
            more = records.entries(found)
            if any(entries.get(name, entry) != entry for name, entry in more.items()):
                raise WheelmoorError(
                    f"building {key} on {target} takes another {root.name} than the other sources "
                    "do, and a pin holds one toolkit. Give them the same build requirements with "
                    "uv's `build-constraint-dependencies`, or pin them apart."
                )
            records.add_wheels(found.packages.values())
            entries |= more
        return entries

    def _add(self, target: Target, source: Package, members: Resolution) -> None:
        if source.kind != "local" and settings.forbids("no-build", self.tables, source.name):
            raise WheelmoorError(
                f"{source.name} has no wheel for {target}, and your uv settings forbid building it "
                "(`no-build` or `no-build-package`). Use a version with a wheel, or allow that."
            )
        key = self.records.key(source)
        record: Record = {"name": source.name, "kind": source.kind, **self.records.place(source)}
        record |= {"file": source.filename} if source.kind == "sdist" else {}
        record |= {"editable": source.editable} if source.kind == "local" else {}
        record |= {k: v for k in ("ref", "subdirectory") if (v := getattr(source, k))}
        if source.filename.endswith(".whl"):
            with Path(source.location).open("rb") as file:
                found = wheel_metadata.of_wheel(source.name, source.location, file)
            record |= {"version": source.version} | found.licence | found.linking(source.filename)
        elif (old := self.records.held(source)) and "build_requires" in old:
            kept = old.keys() & {"version", "sha256", "license", "license_hints", "build_requires"}
            record |= {name: old[name] for name in kept}
            self._requires[key] = old["build_requires"]
        else:
            with blaming(f"the metadata of {source.name}"):
                record |= self._look_into(target, source, members)
        self.records.sources[key] = record

    def _look_into(self, target: Target, source: Package, members: Resolution) -> Record:
        session = self.records.session
        session.say(f"reading the source of {source.name} {source.version}".strip())
        tree = sources.fetch(self.records, source)
        found, requires = tree.stated, list(tree.build_system["requires"])
        version = source.version or found.fields.get("version")
        static = self._resolve(target, source, requires, members).packages.values()
        # An index that states no sizes may well be that of a framework.
        is_light = sum(p.size or _HEAVY // 10 for p in static) < _HEAVY
        complete = True
        if is_light or not version:
            try:
                backend = sources.Backend(session, self._uv, tree, self._index_lines)
                backend.install([*requires, *self._extra(source)])
                asked = backend.requires(editable=not source.filename and source.kind == "local")
                requires += asked
                if not found.fields.get("version"):
                    backend.install(asked)
                    found = backend.metadata()
            except WheelmoorError as error:
                if not version:
                    raise WheelmoorError(f"cannot learn {source.name}'s version: {error}") from None
                complete = False
                session.warn(
                    f"warning: {source.name} was not asked for further build requirements: {error}"
                    "\nIf its build lacks one, add it to uv's `extra-build-dependencies`."
                )
        self._requires[self.records.key(source)] = requires = sorted(set(requires))
        record = {"version": str(Version(version or found.fields["version"])), **found.licence}
        record |= {"sha256": tree.sha256} if source.kind == "sdist" else {}
        # The list only saves asking again, so one whose URLs hold a secret is not kept.
        is_public = all(urls.redact(line) == line for line in requires)
        if complete and is_public and source.kind != "local":
            record["build_requires"] = requires
        return record

    def _extra(self, source: Package) -> list[str]:
        """The user's `extra-build-dependencies` for the source."""
        return [
            _line(item)
            for table in self.tables
            for name, items in table.get("extra-build-dependencies", {}).items()
            if canonicalize_name(name) == source.name
            for item in items
        ]

    def _resolve(
        self, target: Target, source: Package, requires: Sequence[str], members: Resolution
    ) -> Resolution:
        """Sources with the same requirements and preferences get the same answer, asked once."""
        try:
            wanted = [Requirement(line) for line in (*requires, *self._extra(source))]
        except (InvalidRequirement, TypeError) as error:
            raise WheelmoorError(
                f"{source.name} has a malformed build requirement: {error}"
            ) from None
        lines = sorted({str(item) for item in wanted if target.needs(item)})
        preferred = self._earlier(target, source)
        for name, member in members.packages.items():
            if member.version and name != source.name:
                preferred[name] = {"version": member.version}
        # A member that an index of its own supplies, or none does, is found only by its link.
        for item in filter(target.needs, wanted):
            same = members.packages.get(project(item))
            if not same or same is source or self.records.session.is_default(same.index):
                continue
            if not same.version or item.specifier.contains(same.version, prereleases=True):
                lines.append(same.link(self.records.session.logins))
        limits = [_line(x) for t in self.tables for x in t.get("build-constraint-dependencies", ())]
        asked = (target, *lines, *sorted((n, r["version"]) for n, r in preferred.items()))
        if asked not in self._resolved:
            question = resolve.Question(self._uv, [*self._index_lines, *lines], constraints=limits)
            try:
                found = resolve.resolve(self.records.session, question, target, preferred)
            except Failed as error:
                raise Failed(
                    f"the build requirements of {source.name} on {target}: {error}"
                ) from None
            self._resolved[asked] = found
        return self._resolved[asked]

    def _earlier(self, target: Target, source: Package) -> dict[str, Record]:
        """The tools that the old pin builds this source with, or else its other sources."""
        if not self.previous:
            return {}
        old = {
            k: self.previous.records(b) for k, b in pinfile.at(self.previous.builds, target).items()
        }
        shared = [record for build in old.values() for record in build.values()]
        found = {r["name"]: r for r in sorted(shared, key=lambda r: Version(r["version"]))}
        found |= old.get(self.records.key(source), {})
        return self.options.staying(found)


def _line(item: str | Table) -> str:
    """A requirement in uv's settings, which may be a table with further keys."""
    return item if isinstance(item, str) else item["requirement"]


def _sources(resolutions: Iterable[Resolution]) -> list[Package]:
    return [p for found in resolutions for p in found.packages.values() if p.kind != "wheel"]
