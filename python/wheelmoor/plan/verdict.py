"""Which failures count, and what the user can do about each. docs/checks.md has the rules."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wheelmoor import advice, wording
from wheelmoor.plan.model import Plan
from wheelmoor.verify.request import Report, Result

LEFTOVERS = "nix-support/wheelmoor-leftovers.json"
"""Where an environment keeps them."""


class Standing(NamedTuple):
    """A wheel's place among those that are checked together."""

    pip_judges: bool
    """It is in a project or a venv, and is not the user's own code."""
    is_asked: bool = False
    """The user's own requirements name it."""
    is_helper: bool = False
    """Another wheel requires it."""


class Leftover(NamedTuple):
    project: str
    problem: str
    remedy: str


def is_left_over(failure: Result, standing: Standing) -> bool:
    under_pip_too = failure.under_pip == "fails"
    if failure.missing and under_pip_too and (standing.is_helper or not failure.is_main):
        return True  # A module for a host that is not installed.
    if not standing.pip_judges:
        return False
    if not failure.is_main:
        # Wheels hold stray modules that nobody imports, and that may do anything if one does.
        return under_pip_too or (failure.kind == "import" and failure.under_pip == "unknown")
    return under_pip_too and standing.is_helper and not standing.is_asked


def weighed(plan: Plan, report: Report, standing: Standing) -> Report:
    """The report with its advice, and with the failures that do not count set apart."""
    lacking = {name for failure in report.failures for name in failure.libraries}
    main = {name for failure in report.failures if failure.is_main for name in failure.libraries}
    counted, left_over = list[Result](), list[Result]()
    for result in report.results:
        if result.libraries:
            libraries = main if result.is_main else lacking - main or main
            supply = advice.for_libraries(libraries, plan.name, plan.settings.site)
            remedy = f"{result.remedy} {supply.remedy}".strip()
            remedy += "" if plan.wheel else f" Then {wording.repairing()}."
            result = replace(result, remedy=remedy, settings=[*supply.settings, *result.settings])
        if result.problem and plan.wheel and is_left_over(result, standing):
            left_over.append(result)
        else:
            counted.append(_with_its_excuse(result, standing))
    return replace(report, results=counted, left_over=left_over)


def _with_its_excuse(result: Result, standing: Standing) -> Result:
    """Advice offers one only for what the project can do without."""
    settings, more = result.settings, ""
    if result.is_main and (result.libraries or standing.pip_judges):
        settings = [(name, value) for name, value in settings if name != "skip_extensions"]
    elif result.libraries and result.kind in ("library", "program"):
        settings = [("allow_missing", name) for name in result.libraries]
        more = f" To do without, use {wording.option('allow_missing')}."
    elif "skip_extensions" in dict(settings):
        more = f" If nobody needs it, excuse it with {wording.option('skip_extensions')}."
    elif "modules" in dict(settings) and wording.reader != "venv":
        more = " If this module is optional, name the others (`pythonImportsCheck` in Nix)."
    return replace(result, remedy=result.remedy + more, settings=settings)


def leftovers(checked: Iterable[tuple[Plan, Report]]) -> list[Leftover]:
    """One for all the files of a project that share a remedy."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for plan, report in checked:
        for result in report.left_over:
            groups.setdefault((plan.name, result.remedy), []).append(result)
    found = []
    for (project, remedy), results in sorted(groups.items()):
        names = wording.some([result.name for result in results], 3)
        lacking = sorted({name for result in results for name in result.libraries})
        cause = f"no {', '.join(lacking)}" if lacking else results[0].problem
        found.append(Leftover(project, f"{names}: {cause}", remedy))
    return found


def keep(file: Path, found: Sequence[Leftover]) -> None:
    """For `wheelmoor doctor`."""
    file.write_text(json.dumps([leftover._asdict() for leftover in found]))


def kept(file: Path) -> list[Leftover]:
    return [Leftover(**fields) for fields in json.loads(file.read_bytes())]


def lines(found: Sequence[Leftover]) -> list[str]:
    heading = ["left over, as these would not work under pip either:"] if found else []
    return heading + [f"  {one.project}: {one.problem}\n    remedy: {one.remedy}" for one in found]
