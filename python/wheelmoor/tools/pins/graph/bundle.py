"""One release on one target: the dependencies that are pinned with it, and who requires whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from packaging.requirements import Requirement

from wheelmoor.builder.pin import walk
from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.facts import facts_for
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import NoSolution, Uv


@dataclass(frozen=True)
class Resolution:
    packages: PackagesByName
    requires: dict[str, set[str]]
    """Each package's direct requirements, also those that the Python set supplies."""


@dataclass(frozen=True)
class Bundle:
    """The wheels that are pinned with `root`, as NVIDIA's are with torch.

    They are the dependencies that match `globs` (--bundle), and the `added` ones (--with).
    """

    recorder: Recorder
    uv: Uv
    uv_options: Sequence[str]
    globs: Sequence[str]
    added: Sequence[Requirement]
    target: PinTarget
    root: ResolvedPackage
    index_lines: Sequence[str] = ()
    """The indexes that uv's settings do not name."""

    def resolve(self, preferred: Mapping[str, Record]) -> Resolution:
        """The root and the wheels that are bundled with it. Raises NoSolution."""
        added = [item for item in self.added if self.target.needs(item)]
        return self._closure([Requirement(self.root.name), *added], preferred)

    def tools(self, packages: PackagesByName, preferred: Mapping[str, Record]) -> Resolution:
        """The further wheels, such as nvcc's, for compiling against these. Raises NoSolution."""
        wanted = [
            requirement
            for package in packages.values()
            for extra in tool_extras(package)
            for requirement in self.recorder.metadata(package).requires
            if self.target.needs(requirement, extra)
        ]
        pinned = {name: self.recorder.preference(p) for name, p in packages.items() if p.version}
        found = self._closure(wanted, {**preferred, **pinned})
        known = {package.filename for package in packages.values()}
        further = {name: p for name, p in found.packages.items() if p.filename not in known}
        return replace(found, packages=further)

    def _is_bundled(self, name: str) -> bool:
        """Whether the project is pinned, as opposed to left to the Python set."""
        is_matched = any(fnmatchcase(name, glob) for glob in self.globs)
        return name != self.root.name and (is_matched or name in map(package_name, self.added))

    def _walk(
        self, wanted: Sequence[Requirement], chosen: Mapping[str, ResolvedPackage]
    ) -> dict[str, list[Requirement]]:
        """What the wanted projects require, as far as the chosen wheels tell."""
        wheels = {n: p for n, p in chosen.items() if self._is_bundled(n)} | {
            self.root.name: self.root
        }

        def needs(name: str, extra: str) -> list[Requirement]:
            declared = self.recorder.metadata(wheels[name]).requires if name in wheels else []
            return walk.for_extra(declared, extra, self.target.holds)

        found: dict[str, list[Requirement]] = {}
        for (name, _), needed in walk.walk(wanted, needs).items():
            found.setdefault(name, []).extend(needed)
        return found

    def _closure(
        self, wanted: Sequence[Requirement], preferred: Mapping[str, Record]
    ) -> Resolution:
        """Resolves `wanted` and the bundled wheels that they lead to.

        uv must be told to leave out each dependency that the Python set supplies, such as torch's
        sympy, and only the wheels' metadata names those. So uv is asked again whenever the wheels
        that have been read show more such names.
        """
        own = self._walk(wanted, {}).get(self.root.name, [])
        direct = [_line(item) for item in (*wanted, *own) if self._is_bundled(package_name(item))]
        chosen: dict[str, ResolvedPackage] = {}
        from_python_set: set[str] = set()
        while direct:
            walked = self._walk(wanted, chosen)
            from_python_set |= {name for name in walked if not self._is_bundled(name)}
            try:
                chosen = self._ask(direct, preferred, sorted(from_python_set))
                if all(
                    self._is_bundled(n) or n in from_python_set for n in self._walk(wanted, chosen)
                ):
                    break
            except NoSolution:
                # The cause may be a dependency to leave out, which only an unread wheel names.
                required = [item for items in walked.values() for item in items]
                more = self._next_wheels([*required, *wanted], chosen, preferred)
                if not more:
                    raise
                chosen |= more
        walked = self._walk(wanted, chosen)
        wheels = chosen | {self.root.name: self.root}
        kept = [n for n in walked if n in wheels and (self._is_bundled(n) or n == self.root.name)]
        requires = {name: set(map(package_name, walked[name])) for name in kept}
        return Resolution({name: wheels[name] for name in kept}, requires)

    def _next_wheels(
        self,
        required: Sequence[Requirement],
        chosen: PackagesByName,
        preferred: Mapping[str, Record],
    ) -> PackagesByName:
        """The bundled wheels that are required and not yet chosen, without their dependencies."""
        by_name = {package_name(item): item for item in required}
        lines = [
            _line(item)
            for name, item in by_name.items()
            if self._is_bundled(name) and name not in chosen
        ]
        if not lines:
            return {}
        try:
            return self._ask(lines, preferred, (), "--no-deps")
        except NoSolution:
            return {}

    def _ask(
        self,
        lines: Sequence[str],
        preferred: Mapping[str, Record],
        excludes: Sequence[str],
        *options: str,
    ) -> dict[str, ResolvedPackage]:
        options = (resolve.ONLY_WHEELS, *self.uv_options, *options)
        request = resolve.CompileRequest(
            self.uv, [*self.index_lines, *lines], (), options, excludes=[*excludes, self.root.name]
        )
        return resolve.resolve(self.recorder.session, request, self.target, preferred)


def tool_extras(package: ResolvedPackage) -> Sequence[str]:
    """The extras of a wheel that make a compiler toolkit."""
    facts = facts_for(package.name, package.version) if package.kind == "wheel" else {}
    return list(facts.get("toolExtras", ()))


def _line(requirement: Requirement) -> str:
    """The requirement with no marker: that is known to hold."""
    if requirement.url:
        raise WheelmoorError(
            f"{requirement.name} is required by URL, which a release's pin cannot hold. "
            "Leave it out with --bundle, or pin a project with -r."
        )
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{package_name(requirement)}{extras}{requirement.specifier}"
