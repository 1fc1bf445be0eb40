"""Has uv resolve what building each source takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.bundle import Bundle, tool_extras
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.request import GPU_RUNTIMES, PinOptions
from wheelmoor.tools.pins.session import RESOLVERS, UvSetup
from wheelmoor.tools.pins.sources.inspector import SourceInspector
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.run import NoSolution, UvError

_HEAVY = 200 << 20
"""From this size on, as with torch, a back end is not installed just to ask what else it needs."""
_UNSTATED_SIZE = _HEAVY // 10
"""What a wheel of unknown size counts as. PyTorch's indexes state none, and have large wheels."""


@dataclass(frozen=True)
class BuildRequirements:
    """What builds one source on one target."""

    roots: Sequence[Requirement]
    packages: PackagesByName


@dataclass
class BuildResolver:
    recorder: Recorder
    setup: UvSetup
    """From `Session.for_builds`."""
    sources: SourceInspector
    previous: Pin | None
    options: PinOptions
    _resolved: dict[tuple[object, ...], PackagesByName] = field(default_factory=dict)

    def resolve_all(
        self, solved: Mapping[PinTarget, PackagesByName]
    ) -> dict[PinTarget, dict[str, BuildRequirements]]:
        """For each target with sources, what builds each. A build may need further sources."""
        session, key = self.recorder.session, self.recorder.key
        requires = self.sources.build_requires

        def add(job: tuple[PinTarget, ResolvedPackage]) -> None:
            target, source = job
            self._add(target, source, solved[target])

        def resolve_build(job: tuple[PinTarget, ResolvedPackage]) -> BuildRequirements:
            target, source = job
            return self._resolve(target, source, requires[key(source)], solved[target])

        found: dict[PinTarget, dict[str, BuildRequirements]] = {target: {} for target in solved}
        pending = [(target, source) for target in solved for source in _sources([solved[target]])]
        seen: set[tuple[PinTarget, str]] = set()
        while pending:
            seen |= {(target, key(source)) for target, source in pending}
            by_source = {key(source): (target, source) for target, source in pending}
            new = [job for name, job in by_source.items() if name not in self.recorder.sources]
            session.in_parallel("reading sources", add, new, RESOLVERS)
            # A local wheel is among the sources too, but is not built.
            pending = [(target, source) for target, source in pending if key(source) in requires]
            builds = session.in_parallel(
                "resolving build requirements", resolve_build, pending, RESOLVERS
            )
            for (target, source), build in zip(pending, builds, strict=True):
                found[target][key(source)] = build
            self.recorder.add_wheels(p for build in builds for p in build.packages.values())
            further = {
                (target, key(source)): (target, source)
                for target in found
                for source in _sources(build.packages for build in found[target].values())
            }
            pending = [job for identity, job in further.items() if identity not in seen]
        return {target: builds for target, builds in found.items() if builds}

    def tools(self, target: PinTarget, builds: Mapping[str, BuildRequirements]) -> Record:
        """The target's `tools`: the compiler toolkit, if some build holds a wheel that has one."""
        recorder, previous = self.recorder, self.previous
        old = previous.records(pinfile.at(previous.tools, target)) if previous else {}
        entries: Record = {}
        for key, build in sorted(builds.items()):
            root = next(filter(tool_extras, build.packages.values()), None)
            if not root:
                continue
            bundle = Bundle(
                recorder,
                self.setup.uv,
                self.options.for_uv,
                GPU_RUNTIMES,
                (),
                target,
                root,
                index_lines=self.setup.index_lines,
            )
            try:
                found = bundle.tools(build.packages, self.options.not_upgraded(old))
            except NoSolution as error:
                recorder.session.say(
                    f"warning: no compiler toolkit is pinned for {key} on {target}: {error}"
                )
                continue
            more = recorder.entries(found.packages, found.requires)
            if any(entries.get(name, entry) != entry for name, entry in more.items()):
                raise WheelmoorError(
                    f"building {key} on {target} takes another {root.name} than the other sources "
                    "do, and a pin holds one toolkit. Give them the same build requirements with "
                    "uv's `build-constraint-dependencies`, or pin them apart."
                )
            recorder.add_wheels(found.packages.values())
            entries |= more
        return entries

    def _add(self, target: PinTarget, source: ResolvedPackage, installed: PackagesByName) -> None:
        if source.kind != "local" and settings.forbids("no-build", self.setup.tables, source.name):
            raise WheelmoorError(
                f"{source.name} has no wheel for {target}, and your uv settings forbid building it "
                "(`no-build` or `no-build-package`). Use a version with a wheel, or allow that."
            )
        is_light = False
        if not self.sources.is_described(source):
            requires = self.sources.backend(source).tree.build_system["requires"]
            static = self._resolve(target, source, requires, installed).packages.values()
            is_light = sum(package.size or _UNSTATED_SIZE for package in static) < _HEAVY
        self.sources.add(source, asks_backend=is_light)

    def _resolve(
        self,
        target: PinTarget,
        source: ResolvedPackage,
        requires: Sequence[str],
        installed: PackagesByName,
    ) -> BuildRequirements:
        """Sources with the same requirements and preferences get the same answer, asked once."""
        session, setup = self.recorder.session, self.setup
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
        # An extension must be compiled against the numpy or torch that it will run with, so the
        # project's versions are preferred. Not so for a pure tool that the build names: the newest
        # setuptools said what the build needs, but a project's setuptools 68 needs `wheel` too.
        named = set(map(package_name, wanted))
        for name, package in installed.items():
            is_tool = name in named and package.filename.endswith("-none-any.whl")
            if package.version and name != source.name and not is_tool:
                preferred[name] = {"version": package.version}
        # uv finds a package that is not from the default index, such as torch+cpu, only by its URL.
        for item in wanted:
            same = installed.get(package_name(item))
            if not same or same is source or session.is_default(same.index):
                continue
            if not same.version or item.specifier.contains(same.version, prereleases=True):
                lines.append(same.link(session.logins))
        asked = (target, *lines, *sorted((n, r["version"]) for n, r in preferred.items()))
        if asked not in self._resolved:
            limits = settings.build_constraints(setup.tables)
            request = resolve.CompileRequest(
                setup.uv, [*setup.index_lines, *lines], constraints=limits
            )
            try:
                self._resolved[asked] = resolve.resolve(session, request, target, preferred)
            except UvError as error:
                raise UvError(
                    f"the build requirements of {source.name} on {target}: {error}"
                ) from None
        return BuildRequirements(wanted, self._resolved[asked])

    def _earlier(self, target: PinTarget, source: ResolvedPackage) -> dict[str, Record]:
        """The tools that the previous pin builds this source with, or else its other sources."""
        if not self.previous:
            return {}
        old = {
            k: self.previous.records(b) for k, b in pinfile.at(self.previous.builds, target).items()
        }
        shared = [record for build in old.values() for record in build.values()]
        found = {r["name"]: r for r in sorted(shared, key=lambda r: Version(r["version"]))}
        found |= old.get(self.recorder.key(source), {})
        return self.options.not_upgraded(found)


def _sources(chosen: Iterable[PackagesByName]) -> list[ResolvedPackage]:
    return [package for found in chosen for package in found.values() if package.kind != "wheel"]
