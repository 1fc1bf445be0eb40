"""The log of `wheelmoor verify`: what passed, what was excused, what failed and what to do."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wheelmoor.core import wording
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.remedies import Judged

_SHOWN_LINES = 40


class WarningLine(NamedTuple):
    """One warning, for all the files of a package that share its remedy."""

    project: str
    problem: str
    remedy: str


def show(results: Sequence[Judged], warnings: Sequence[WarningLine], renderer: Renderer) -> None:
    """The errors come last, as Nix shows only the end of a log."""
    for result in results:
        show_passes(result.report)
    show_warnings(warnings)
    sys.stdout.flush()
    for result in results:
        _show_errors(result, renderer)


def warnings_of(results: Iterable[Judged], renderer: Renderer) -> list[WarningLine]:
    groups: dict[tuple[str, str], list[Observation]] = {}
    for result in results:
        for warning in result.warnings:
            remedy = renderer.remedies(warning.remedies, result.package)
            groups.setdefault((result.package, remedy), []).append(warning)
    lines = []
    for (package, remedy), alike in sorted(groups.items()):
        tried = [f"import {one.name}" if one.kind == "import" else one.name for one in alike]
        lacking = sorted({name for one in alike for name in one.libraries})
        problem = f"no {', '.join(lacking)}" if lacking else _problem(alike[0])
        lines.append(WarningLine(package, f"{wording.some(tried, 3)}: {problem}", remedy))
    return lines


def show_warnings(warnings: Iterable[WarningLine]) -> None:
    for package, problem, remedy in warnings:
        print(f"warning: {package}: {problem}" if package else f"warning: {problem}")
        print(f"  remedy: {remedy}")


def summary(results: Sequence[Judged]) -> str:
    """The log's last line, which counts the checks and names those that ended in an error."""
    kinds = [one.kind for result in results for one in result.report.observations]
    counts = {kind: kinds.count(kind) for kind in ("import", "script", "command")}
    counts["requirement"] = sum(result.report.requirements_checked for result in results)
    shown = [kind for kind in counts if counts[kind] or kind == "import"]
    checked = ", ".join(wording.count(counts[kind], kind) for kind in shown)
    if failed := [error.name for result in results for error in result.errors]:
        return f"checked {checked}; failed: {wording.some(failed, 8)}"
    return f"verified {checked}"


def _problem(failure: Observation) -> str:
    if failure.tried_network:
        return f"{failure.problem} (it had tried to reach the network)"
    return failure.problem


def show_passes(report: Report) -> None:
    for one in report.observations:
        if not one.cause:
            print(f"ok: {one.kind} {one.name} ({one.seconds:.1f} s)")
    reasons: dict[str, list[str]] = {}
    for name, reason in sorted(report.excused.items()):
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        print(f"excused ({reason}): {', '.join(names)}")
    if report.loaded:
        loaded = wording.count(report.loaded, "native file")
        print(f"loaded {loaded}, and excused {len(report.excused)}")


def _show_errors(result: Judged, renderer: Renderer) -> None:
    """Prints the errors. Native files with the same problem and remedy share one paragraph."""
    groups: dict[tuple[str, ...], list[Observation]] = {}
    for error in result.errors:
        remedy = renderer.remedies(error.remedies, result.package)
        apart = "" if error.kind in ("library", "program") else error.name
        groups.setdefault((error.kind, _problem(error), remedy, apart), []).append(error)
    for (kind, problem, remedy, _), alike in groups.items():
        names = wording.some([error.name for error in alike], 3)
        print(f"FAILED: {kind} {names}: {problem}", file=sys.stderr)
        _quote(alike[0].output)
        _quote(alike[0].traceback)
        print(f"  remedy: {remedy}", file=sys.stderr)


def _quote(text: str) -> None:
    """Print the end of `text`, indented, with nothing in it that a terminal would act on."""
    lines = text.strip("\n").splitlines()
    if len(lines) > _SHOWN_LINES:
        lines = ["[...]", *lines[-_SHOWN_LINES:]]
    for line in lines:
        safe = "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line[:1000])
        print(f"    {safe}", file=sys.stderr)
