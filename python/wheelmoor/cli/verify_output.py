"""The log of `wheelmoor verify`: what passed, what was excused, what failed and what to do."""

import sys
from collections.abc import Iterable, Sequence

from wheelmoor import wording
from wheelmoor.cli import paste
from wheelmoor.plan.model import Plan
from wheelmoor.verify.request import Report, Result

DEFERRED = "verified its files; its modules are imported with the rest of the pin"
_SHOWN_LINES = 40


def show(reports: Sequence[tuple[Plan, Report]]) -> None:
    for _, report in reports:
        _show_passes(report)
    sys.stdout.flush()
    for _, report in reports:
        _show_faults(report.failures)

    if failed := [result.name for _, report in reports for result in report.failures]:
        checked = _checked([report for _, report in reports])
        print(
            f"wheelmoor verify: checked {checked}; failed: {wording.some(failed, 8)}",
            file=sys.stderr,
        )
        for line in paste.lines((plan, _settings(report)) for plan, report in reports):
            print(line, file=sys.stderr)


def summary(reports: Sequence[Report]) -> str:
    return f"verified {_checked(reports)}"


def _checked(reports: Sequence[Report]) -> str:
    kinds = [result.kind for report in reports for result in report.results]
    counts = {
        "import": kinds.count("import"),
        "script": kinds.count("script"),
        "command": kinds.count("command"),
        "requirement": sum(report.requirements_checked for report in reports),
    }
    return ", ".join(_count(number, kind) for kind, number in counts.items())


def _settings(report: Report) -> list[tuple[str, str]]:
    return [setting for result in report.failures for setting in result.settings]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _show_passes(report: Report) -> None:
    for result in report.results:
        if not result.problem:
            print(f"ok: {result.kind} {result.name} ({result.seconds:.1f} s)")
    reasons: dict[str, list[str]] = {}
    for name, reason in sorted(report.excused.items()):
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        print(f"excused ({reason}): {', '.join(names)}")
    if report.loaded:
        print(f"loaded {_count(report.loaded, 'native file')}, and excused {len(report.excused)}")
    for setting in report.unused:
        print(f"note: {setting} matches nothing")


def _show_faults(results: Iterable[Result]) -> None:
    """Files that fail alike share a paragraph."""
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        apart = "" if result.kind in ("library", "program") else result.name
        groups.setdefault((result.kind, result.problem, result.remedy, apart), []).append(result)
    for (kind, problem, remedy, _), alike in groups.items():
        names = wording.some([result.name for result in alike], 3)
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
