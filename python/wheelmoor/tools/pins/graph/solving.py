"""Solves a project or a release for each of its targets."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.uv.run import NoSolution

T = TypeVar("T")


def for_each(
    session: Session, targets: Sequence[Target], solve: Callable[[Target], T]
) -> tuple[dict[Target, T], dict[Target, str]]:
    """The solutions, and uv's reason for each target that has none."""
    solved: dict[Target, T] = {}
    reasons: dict[Target, str] = {}

    def attempt(target: Target) -> None:
        try:
            solved[target] = solve(target)
        except NoSolution as error:
            reasons[target] = str(error)

    session.each("resolving", attempt, targets, RESOLVERS)
    return (
        {target: solved[target] for target in targets if target in solved},
        {target: reasons[target] for target in targets if target in reasons},
    )
