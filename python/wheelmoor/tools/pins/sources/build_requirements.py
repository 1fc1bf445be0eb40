"""Has uv resolve what building each source takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from wheelmoor.builder.pin.requirements import project
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.gpu_runtimes import Bundle, tool_extras
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.request import GPU_RUNTIMES, Options
from wheelmoor.tools.pins.session import RESOLVERS, Setup
from wheelmoor.tools.pins.sources.described import Sources
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.run import Failed, NoSolution

_HEAVY = 200 << 20
"""Bytes of build requirements, such as torch, that are not installed only to ask for more."""
_UNSTATED_SIZE = _HEAVY // 10
"""PyTorch's indexes state no sizes, and their wheels are large."""


@dataclass(frozen=True)
class Build:
    """What builds one source on one target."""

    roots: Sequence[Requirement]
    packages: Chosen


@dataclass
class Builds:
    records: Records
    setup: Setup
    """From `Session.for_builds`."""
    sources: Sources
    previous: Pin | None
    options: Options
    _resolved: dict[tuple[object, ...], Chosen] = field(default_factory=dict)

    def of(self, solved: Mapping[Target, Chosen]) -> dict[Target, dict[str, Build]]:
        """For each target with sources, what builds each. A build may need further sources."""
        session, key = self.records.session, self.records.key
        requires = self.sources.build_requires
        found: dict[Target, dict[str, Build]] = {target: {} for target in solved}
        pending = [(t, p) for t in solved for p in _sources([solved[t]])]
        seen: set[tuple[Target, str]] = set()
        while pending:
            seen |= {(t, key(p)) for t, p in pending}
            new = {key(p): (t, p) for t, p in pending if key(p) not in self.records.sources}
            session.each(
                "reading sources", lambda x: self._add(*x, solved[x[0]]), new.values(), RESOLVERS
            )
            pending = [(t, p) for t, p in pending if key(p) in requires]
            builds = session.each(
                "resolving build requirements",
                lambda x: self._resolve(*x, requires[key(x[1])], solved[x[0]]),
                pending,
                RESOLVERS,
            )
            for (target, source), build in zip(pending, builds, strict=True):
                found[target][key(source)] = build
            self.records.add_wheels(p for build in builds for p in build.packages.values())
            more = {
                (target, key(source)): source
                for target in found
                for source in _sources(build.packages for build in found[target].values())
            }
            pending = [(t, p) for (t, name), p in more.items() if (t, name) not in seen]
        return {target: builds for target, builds in found.items() if builds}

    def tools(self, target: Target, builds: Mapping[str, Build]) -> Record:
        """The target's `tools`: the compiler toolkit, if some build holds a wheel that has one."""
        records, previous = self.records, self.previous
        old = previous.records(pinfile.at(previous.tools, target)) if previous else {}
        entries: Record = {}
        for key, build in sorted(builds.items()):
            root = next(filter(tool_extras, build.packages.values()), None)
            if not root:
                continue
            bundle = Bundle(
                *(records, self.setup.uv, self.options.for_uv, GPU_RUNTIMES, (), target, root),
                index_lines=self.setup.index_lines,
            )
            try:
                found = bundle.tools(build.packages, self.options.staying(old))
            except NoSolution as error:
                records.session.say(
                    f"warning: no compiler toolkit is pinned for {key} on {target}: {error}"
                )
                continue
            more = records.entries(found.packages, found.requires)
            if any(entries.get(name, entry) != entry for name, entry in more.items()):
                raise WheelmoorError(
                    f"building {key} on {target} takes another {root.name} than the other sources "
                    "do, and a pin holds one toolkit. Give them the same build requirements with "
                    "uv's `build-constraint-dependencies`, or pin them apart."
                )
            records.add_wheels(found.packages.values())
            entries |= more
        return entries

    def _add(self, target: Target, source: Package, members: Chosen) -> None:
        if source.kind != "local" and settings.forbids("no-build", self.setup.tables, source.name):
            raise WheelmoorError(
                f"{source.name} has no wheel for {target}, and your uv settings forbid building it "
                "(`no-build` or `no-build-package`). Use a version with a wheel, or allow that."
            )
        is_light = False
        if not self.sources.is_described(source):
            requires = self.sources.backend(source).tree.build_system["requires"]
            static = self._resolve(target, source, requires, members).packages.values()
            is_light = sum(package.size or _UNSTATED_SIZE for package in static) < _HEAVY
        self.sources.add(source, asks_backend=is_light)

    def _resolve(
        self, target: Target, source: Package, requires: Sequence[str], members: Chosen
    ) -> Build:
        """Sources with the same requirements and preferences get the same answer, asked once."""
        session, setup = self.records.session, self.setup
        extra = settings.extra_build_requirements(setup.tables, source.name)
        try:
            wanted = list(filter(target.needs, map(Requirement, (*requires, *extra))))
        except InvalidRequirement as error:
            raise WheelmoorError(
                f"{source.name} has a malformed build requirement: {error}"
            ) from None
        if wanted:
            setup.require_pips_indexes()
        lines = sorted(set(map(str, wanted)))
        preferred = self._earlier(target, source)
        # An extension must be compiled against the numpy or torch that it will run with. But the
        # back end is the one that was asked: setuptools 68 would need `wheel` too.
        named = set(map(project, wanted))
        for name, member in members.items():
            is_tool = name in named and member.filename.endswith("-none-any.whl")
            if member.version and name != source.name and not is_tool:
                preferred[name] = {"version": member.version}
        # A member that an index of its own supplies, or none does, is found only by its link.
        for item in wanted:
            same = members.get(project(item))
            if not same or same is source or session.is_default(same.index):
                continue
            if not same.version or item.specifier.contains(same.version, prereleases=True):
                lines.append(same.link(session.logins))
        asked = (target, *lines, *sorted((n, r["version"]) for n, r in preferred.items()))
        if asked not in self._resolved:
            limits = settings.build_constraints(setup.tables)
            question = resolve.Question(setup.uv, [*setup.index_lines, *lines], constraints=limits)
            try:
                self._resolved[asked] = resolve.resolve(session, question, target, preferred)
            except Failed as error:
                raise Failed(
                    f"the build requirements of {source.name} on {target}: {error}"
                ) from None
        return Build(wanted, self._resolved[asked])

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


def _sources(chosen: Iterable[Chosen]) -> list[Package]:
    return [package for found in chosen for package in found.values() if package.kind != "wheel"]
