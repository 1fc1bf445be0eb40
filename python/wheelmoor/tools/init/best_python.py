"""Finds the Python that suits a project best, with as few resolutions as it can."""

import re
from collections.abc import Sequence

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.init.pythons import PYTHONS
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.graph.project_targets import Unsolvable
from wheelmoor.tools.pins.project import ProjectPinner, Solution
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import UvError

Source = tuple[str, str | None]
"""A release to build from source, as `NAME==VERSION`, and its index."""


def allowed(pinner: ProjectPinner, system: str, pythons: Sequence[str]) -> list[str]:
    """Those of `pythons` that the project allows. Raises UsageError if there are none."""
    wanted = pinner.selector.requires_python
    fitting = [python for python in PYTHONS if targets.parse(system, python).within(wanted)]
    if not fitting:
        raise UsageError(
            f"{pinner.named} needs Python {wanted}, and nixpkgs has only "
            f"{', '.join(sorted(PYTHONS))}. Allow one of those in `requires-python`, and lock "
            "again if the project has a lock. To bring an older Python of your own, see "
            "docs/packages.md."
        )
    if not set(fitting) & set(pythons):
        raise UsageError(
            f"{pinner.named} needs Python {wanted}, which rules out {', '.join(pythons)}. "
            f"Pass --python {fitting[0]}."
        )
    return [python for python in pythons if python in fitting]


def solve(session: Session, pinner: ProjectPinner, pythons: Sequence[str]) -> Solution:
    """Resolves the project for each promising Python, and returns the best solution.

    The best one has the most variants. Ties go to the one with the fewest source builds.
    """
    system = pinner.request["systems"][0]
    pending = allowed(pinner, system, pythons)
    tried: list[str] = []
    solutions: list[Solution] = []
    errors: list[Exception] = []
    while pending:
        python, *pending = pending
        tried.append(python)
        try:
            solved = pinner.solve(python)
        except Unsolvable as error:
            errors.append(error)
            continue
        except UvError as error:
            # Another Python helps only if it has a wheel of a release whose back end failed.
            failed = re.findall(r"Failed to build `([\w.-]+==[^`]+)`", str(error))
            pending = _with_wheels(session, [(line, None) for line in failed], system, pending)
            if not pending and not solutions:
                raise
            errors.append(error)
            continue
        solutions.append(solved)
        if len(solved.variants) == len(pinner.variants.names):
            pending = _with_wheels(session, _sources(solved), system, pending)
    if not solutions:
        raise Unsolvable(f"{errors[0]}\nTried Python {', '.join(tried)}. Nothing was written.")
    return min(solutions, key=lambda one: (-len(one.variants), len(_sources(one))))


def _sources(solved: Solution) -> list[Source]:
    found = {
        (f"{package.name}=={package.version}", package.index)
        for package in solved.packages()
        if package.kind == "sdist"
    }
    return sorted(found, key=str)


def _with_wheels(
    session: Session, sources: Sequence[Source], system: str, pythons: Sequence[str]
) -> list[str]:
    """The `pythons` that have a wheel for any of `sources`. Those with the most come first."""

    def wheels(source: Source) -> list[str]:
        line, index = source
        oldest = f"{min(pythons)}.99"
        try:
            found = resolve.listing(
                session, session.uv_for_index(index), [line], oldest, resolve.ONLY_WHEELS
            )
        except UvError:
            return []
        return [filename for files in found for filename in files]

    if not pythons:
        return []
    listed = session.in_parallel("looking for wheels", wheels, sources, RESOLVERS)
    served = {}
    for python in pythons:
        target = targets.parse(system, python)
        served[python] = sum(1 for files in listed if target.best(files))
    useful = [python for python in pythons if served[python]]
    return sorted(useful, key=lambda python: -served[python])
