"""Solves a project or a release for each of its targets."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.uv.run import NoSolution

T = TypeVar("T")


def for_each(
    session: Session, targets: Sequence[PinTarget], solve: Callable[[PinTarget], T]
) -> tuple[dict[PinTarget, T], dict[PinTarget, str]]:
    """The solutions, and uv's reason for each target that has none."""
    solved: dict[PinTarget, T] = {}
    reasons: dict[PinTarget, str] = {}

    def attempt(target: PinTarget) -> None:
        try:
            solved[target] = solve(target)
        except NoSolution as error:
            reasons[target] = str(error)

    session.in_parallel("resolving", attempt, targets, RESOLVERS)
    return (
        {target: solved[target] for target in targets if target in solved},
        {target: reasons[target] for target in targets if target in reasons},
    )
