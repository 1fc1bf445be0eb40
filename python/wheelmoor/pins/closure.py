"""One target's wheels: the release, what uv chooses beside it, and who requires whom."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.facts import facts_for
from wheelmoor.pins import uv
from wheelmoor.pins.index import Index, Link
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.request import Request, project
from wheelmoor.pins.targets import Target
from wheelmoor.pins.view import View, serve, unmarked


@dataclass(frozen=True)
class Member:
    link: Link
    requires: tuple[str, ...]


def resolve(
    index: Index,
    wheels: Wheels,
    request: Request,
    target: Target,
    root: Link,
    preferred: Mapping[str, str],
) -> dict[str, Member]:
    """The target's members by name. Raises `uv.NoSolution` if its wheels do not add up."""
    view = View(index, wheels, request, target, root)
    added = [item for item in map(Requirement, request.added) if target.needs(item)]
    # uv accepts a yanked release or a pre-release more readily from a direct requirement.
    direct = [line for line in view.requirements(root) if ";" not in line]
    direct += map(unmarked, added)
    chosen = {root.name: root}
    if direct:
        chosen = choose(view, [f"{root.name}=={root.version}", *direct], target, preferred)
    asked = [(root.name, ""), *(pair for item in added for pair in asks(item))]
    return members(chosen, wheels, target, asked)


def tools(
    index: Index, wheels: Wheels, request: Request, target: Target, pinned: Mapping[str, Member]
) -> dict[str, Member]:
    """The further wheels that compiling against the `pinned` ones takes, if all can be had."""
    wanted = [
        requirement
        for name, member in pinned.items()
        for extra in facts_for(name, str(member.link.version)).get("toolExtras", ())
        for requirement in wheels.metadata(member.link).requires
        if target.needs(requirement, extra)
    ]
    if not wanted or not all(index.wheels(project(requirement)) for requirement in wanted):
        return {}
    view = View(index, wheels, request, target, None)
    preferred = {name: str(member.link.version) for name, member in pinned.items()}
    try:
        chosen = choose(view, list(map(unmarked, wanted)), target, preferred)
    except uv.NoSolution:
        return {}
    found = members(chosen, wheels, target, [pair for item in wanted for pair in asks(item)])
    known = {member.link for member in pinned.values()}
    return {name: member for name, member in found.items() if member.link not in known}


def choose(
    view: View, direct: list[str], target: Target, preferred: Mapping[str, str], **options: Any
) -> dict[str, Link]:
    """Has uv pick a wheel of each project. `options` are those of `uv.resolve`."""
    with serve(view) as url:
        try:
            versions = uv.resolve(direct, url, target.full_version, preferred, **options)
        finally:
            # Also after a success: uv may have settled for less because of the failure.
            if view.failures:
                raise view.failures[0]
    return {name: view.releases(name)[version] for name, version in versions.items()}


def members(
    chosen: Mapping[str, Link], wheels: Wheels, target: Target, asked: list[tuple[str, str]]
) -> dict[str, Member]:
    """Who requires whom, starting from these projects, each with an extra or with ""."""
    requires: dict[str, set[str]] = defaultdict(set)
    pending = list(asked)
    seen = set()
    while pending:
        name, extra = pair = pending.pop()
        if pair in seen or name not in chosen:
            continue
        seen.add(pair)
        for requirement in wheels.metadata(chosen[name]).requires:
            if target.needs(requirement, extra):
                requires[name].add(project(requirement))
                pending += asks(requirement)
    return {
        name: Member(link, tuple(sorted(requires[name] - {name}))) for name, link in chosen.items()
    }


def asks(requirement: Requirement) -> list[tuple[str, str]]:
    """The project itself, and each extra that the requirement asks of it."""
    extras = ["", *map(canonicalize_name, requirement.extras)]
    return [(project(requirement), extra) for extra in extras]
