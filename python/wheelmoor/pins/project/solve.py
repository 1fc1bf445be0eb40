"""One target's wheels for a project: those that its lock names, or those that uv chooses."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement

from wheelmoor.pins import closure, uv
from wheelmoor.pins.closure import Member
from wheelmoor.pins.index import Link
from wheelmoor.pins.project import messages
from wheelmoor.pins.project.sources import Sources
from wheelmoor.pins.project.wants import Locked, Wants
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.request import Request, project
from wheelmoor.pins.session import Session
from wheelmoor.pins.targets import Target
from wheelmoor.pins.view import View, unmarked


class Unpinnable(uv.NoSolution):
    """`lacking` are the projects that have no wheel for the target."""

    def __init__(self, reason: str, lacking: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.lacking = set(lacking)


@dataclass(frozen=True)
class Solver:
    session: Session
    wants: Wants
    sources: Sources
    without: Collection[str]
    warn: Callable[[str], None]

    def solve(self, target: Target, preferred: Mapping[str, str]) -> dict[str, Member]:
        """Raises Unpinnable."""
        if self.wants.locked is not None:
            return self._locked(target, self.wants.locked)
        return self._resolved(target, preferred)

    def _locked(self, target: Target, packages: list[Locked]) -> dict[str, Member]:
        wants = self.wants
        if wants.environments and not any(map(target.holds, wants.environments)):
            raise Unpinnable("the lock is not for this environment")
        wanted = [
            package
            for package in packages
            if package.name not in self.without and target.holds(package.marker, **wants.choices)
        ]
        best = [(package, target.best(package.wheels)) for package in wanted]
        if lacking := [package for package, link in best if link is None]:
            names = ", ".join(f"{package.name} {package.version}".strip() for package in lacking)
            raise Unpinnable(f"the lock has no wheel of {names}", (p.name for p in lacking))

        def confirm(pair: tuple[Locked, Link | None]) -> Link:
            assert pair[1] is not None
            link = self.sources.confirmed(pair[0], pair[1])
            self.session.wheels.metadata(link)
            return link

        links = list(self.session.pool.map(confirm, best))
        chosen = {link.name: link for link in links}
        if len(chosen) < len(links):
            raise Unpinnable("the lock has two versions of one project for it")
        wheels = self.session.wheels
        asked = [(name, "") for name in chosen]
        members = closure.members(chosen, wheels, target, asked)
        return closure.members(chosen, wheels, target, [*asked, *_extras(members, wheels, target)])

    def _resolved(self, target: Target, preferred: Mapping[str, str]) -> dict[str, Member]:
        wants, wheels = self.wants, self.session.wheels

        def applying(requirements: list[Requirement]) -> list[Requirement]:
            return [r for r in requirements if target.needs(r) and project(r) not in self.without]

        direct = applying(wants.requirements)
        request = Request(bundle=("*",), left_out=tuple(self.without))
        view = View(_ForTarget(self.sources, target), wheels, request, target, None)
        try:
            chosen = closure.choose(
                view,
                [unmarked(requirement) for requirement in direct],
                target,
                preferred,
                constraints=[unmarked(requirement) for requirement in applying(wants.constraints)],
                overrides=[unmarked(requirement) for requirement in applying(wants.overrides)],
                prereleases=wants.prereleases,
            )
        except uv.NoSolution as error:
            raise self._explained(str(error), view, target) from None
        for requirement, allowed in wants.hashes:
            link = chosen.get(project(requirement))
            if link and target.needs(requirement) and wheels.sha256(link) not in allowed:
                # pip would take another wheel of the release that fits, if it has an allowed hash.
                files = self.sources.wheels(link.name, target) or ()
                other = target.best(
                    f for f in files if f.version == link.version and f.sha256 in allowed
                )
                if other is None:
                    raise messages.hash_disagrees(link.filename, wheels.sha256(link), allowed)
                chosen[link.name] = other
        for requirement in direct:
            self._warn_if_held(requirement, chosen[project(requirement)], view, target)
        asked = [pair for requirement in direct for pair in closure.asks(requirement)]
        return closure.members(chosen, wheels, target, [*asked, *((name, "") for name in chosen)])

    def _explained(self, reason: str, view: View, target: Target) -> Unpinnable:
        """uv sees only wheels, so it says "no version" of a release that is source only."""
        lacking = set(uv.unavailable(reason))
        absent = sorted(name for name in lacking if self.sources.wheels(name, target) is None)
        if absent:
            return Unpinnable(f"no index has a project named {', '.join(absent)}. {reason}")
        named = f"no wheel of {', '.join(sorted(lacking))} fits. " if lacking else ""
        return Unpinnable(named + reason, lacking)

    def _warn_if_held(self, wanted: Requirement, link: Link, view: View, target: Target) -> None:
        """uv goes back through the releases until it needs no source-only project."""
        releases = view.releases(link.name)
        newest = max(wanted.specifier.filter(releases), default=link.version)
        if newest <= link.version:
            return
        for requirement in self.session.wheels.metadata(releases[newest]).requires:
            name = project(requirement)
            if (
                target.needs(requirement)
                and name not in self.without
                and not any(requirement.specifier.filter(view.releases(name), prereleases=True))
            ):
                self.warn(messages.held_back(link.name, link.version, newest, name))


@dataclass(frozen=True)
class _ForTarget:
    sources: Sources
    target: Target
    url = "the project's index"

    def wheels(self, project: str) -> tuple[Link, ...]:
        return self.sources.wheels(project, self.target) or ()


def _extras(members: Mapping[str, Member], wheels: Wheels, target: Target) -> list[tuple[str, str]]:
    """A lock does not say which extras it was asked for. These explain otherwise stray wheels."""
    required = {name for member in members.values() for name in member.requires}
    found = []
    for name, member in members.items():
        metadata = wheels.metadata(member.link)
        for extra in metadata.extras:
            more = {project(r) for r in metadata.requires if target.needs(r, extra)}
            more -= {name, *member.requires}
            if more <= members.keys() and more - required:
                found.append((name, extra))
    return found
