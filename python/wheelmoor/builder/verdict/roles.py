"""A package's role among those that are checked together. Every route asks this module."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Role:
    policy: Literal["strict", "project"]
    """`strict` is for a pinned release. `project` is for an environment, uv2nix and a venv."""
    place: Literal["own", "direct", "indirect"]
    """`own` is the release itself, or the project's own code."""
    is_required: bool = False
    """Whether another dependency requires this package.

    A direct dependency can be required too, as most entries of a `pip freeze` are.
    """
    is_unchecked: bool = False


RELEASE = Role("strict", "own")
RELEASE_DEPENDENCY = Role("strict", "indirect", is_required=True)


def in_project(
    requires: Mapping[str, Collection[str]],
    *,
    named: Collection[str],
    own: Collection[str],
    unchecked: Collection[str],
) -> dict[str, Role]:
    """The role of each package. `requires` maps each package to its direct requirements.

    A dependency is direct if the project's requirements or its `own` packages name it, or if no
    other package requires it. Requirements within a cycle are ignored for that last test, because
    any package of the cycle may be the one that the user wants.
    """
    leads_to = {name: reach(name, requires) for name in requires}
    required = {
        other
        for name in requires.keys() - set(own)
        for other in requires[name]
        if other in requires and name not in leads_to[other]
    }
    named = {*named, *(other for name in own for other in requires.get(name, ()))}

    def role(name: str) -> Role:
        is_required, is_unchecked = name in required, name in unchecked
        if name in own:
            return Role("project", "own", is_unchecked=is_unchecked)
        if name in named or not is_required:
            return Role("project", "direct", is_required, is_unchecked)
        return Role("project", "indirect", is_required, is_unchecked)

    return {name: role(name) for name in requires}


def reach(name: str, edges: Mapping[str, Iterable[str]]) -> set[str]:
    """The package itself, and all that its edges lead to."""
    found, pending = {name}, [name]
    while pending:
        new = {other for other in edges[pending.pop()] if other in edges} - found
        found |= new
        pending += new
    return found
