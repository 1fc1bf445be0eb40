"""One release on one target: the dependencies that are pinned with it, and who requires whom."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from packaging.requirements import Requirement

from wheelmoor.builder.pin import walk
from wheelmoor.builder.pin.requirements import project
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.facts import facts_for
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import NoSolution, Uv


@dataclass(frozen=True)
class Resolution:
    packages: Chosen
    requires: dict[str, set[str]]
    """Each package's direct requirements, also those that the Python set supplies."""


@dataclass(frozen=True)
class Bundle:
    records: Records
    uv: Uv
    uv_options: Sequence[str]
    globs: Sequence[str]
    added: Sequence[Requirement]
    target: Target
    root: Package
    index_lines: Sequence[str] = ()
    """The indexes that uv's settings do not name."""

    def members(self, preferred: Mapping[str, Record]) -> Resolution:
        """Raises uv.NoSolution."""
        added = [item for item in self.added if self.target.needs(item)]
        return self._closure([Requirement(self.root.name), *added], preferred)

    def tools(self, members: Chosen, preferred: Mapping[str, Record]) -> Resolution:
        """The further wheels that compiling against the members takes. Raises uv.NoSolution."""
        wanted = [
            requirement
            for member in members.values()
            for extra in tool_extras(member)
            for requirement in self.records.metadata(member).requires
            if self.target.needs(requirement, extra)
        ]
        pinned = {name: self.records.brief(p) for name, p in members.items() if p.version}
        found = self._closure(wanted, {**preferred, **pinned})
        known = {member.filename for member in members.values()}
        further = {name: p for name, p in found.packages.items() if p.filename not in known}
        return replace(found, packages=further)

    def _bundles(self, name: str) -> bool:
        """Whether the project is pinned, as opposed to left to the Python set."""
        is_matched = any(fnmatchcase(name, glob) for glob in self.globs)
        return name != self.root.name and (is_matched or name in map(project, self.added))

    def _walk(
        self, wanted: Sequence[Requirement], chosen: Mapping[str, Package]
    ) -> dict[str, list[Requirement]]:
        """What the wanted projects require, as far as the chosen wheels tell."""
        wheels = {n: p for n, p in chosen.items() if self._bundles(n)} | {self.root.name: self.root}

        def needs(name: str, extra: str) -> list[Requirement]:
            declared = self.records.metadata(wheels[name]).requires if name in wheels else []
            return walk.under(declared, extra, self.target.holds)

        found: dict[str, list[Requirement]] = {}
        for (name, _), needed in walk.walk(wanted, needs).items():
            found.setdefault(name, []).extend(needed)
        return found

    def _closure(
        self, wanted: Sequence[Requirement], preferred: Mapping[str, Record]
    ) -> Resolution:
        """uv must leave out what the Python set supplies, and only the wheels can name that.

        So it is asked again whenever its answer, or a look at the next wheels after a failure,
        shows more such names.
        """
        own = self._walk(wanted, {}).get(self.root.name, [])
        direct = [_line(item) for item in (*wanted, *own) if self._bundles(project(item))]
        chosen: dict[str, Package] = {}
        ordinary: set[str] = set()
        while direct:
            walked = self._walk(wanted, chosen)
            ordinary |= {name for name in walked if not self._bundles(name)}
            try:
                chosen = self._ask(direct, preferred, sorted(ordinary))
                if all(self._bundles(n) or n in ordinary for n in self._walk(wanted, chosen)):
                    break
            except NoSolution:
                needed = {
                    project(r): r for r in (*(r for rs in walked.values() for r in rs), *wanted)
                }
                unread = [
                    _line(r) for n, r in needed.items() if self._bundles(n) and n not in chosen
                ]
                more = {}
                with contextlib.suppress(NoSolution):
                    more = self._ask(unread, preferred, (), "--no-deps") if unread else {}
                if not more:
                    raise
                chosen |= more
        walked = self._walk(wanted, chosen)
        wheels = chosen | {self.root.name: self.root}
        kept = [n for n in walked if n in wheels and (self._bundles(n) or n == self.root.name)]
        requires = {name: set(map(project, walked[name])) for name in kept}
        return Resolution({name: wheels[name] for name in kept}, requires)

    def _ask(
        self,
        lines: Sequence[str],
        preferred: Mapping[str, Record],
        excludes: Sequence[str],
        *options: str,
    ) -> dict[str, Package]:
        options = (resolve.ONLY_WHEELS, *self.uv_options, *options)
        question = resolve.Question(
            self.uv, [*self.index_lines, *lines], (), options, excludes=[*excludes, self.root.name]
        )
        return resolve.resolve(self.records.session, question, self.target, preferred)


def tool_extras(package: Package) -> Sequence[str]:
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
    return f"{project(requirement)}{extras}{requirement.specifier}"
