"""`wheelmoor audit`: report, and change nothing."""

import argparse
import json
import sys
from collections.abc import Sequence

from wheelmoor import settings as options
from wheelmoor import wording
from wheelmoor.cli import paste
from wheelmoor.errors import Setting
from wheelmoor.plan import repairing
from wheelmoor.plan.model import Plan
from wheelmoor.repair.findings import Finding, render


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a directory or a file")
    options.add_options(parser, options.AUDIT)


def run(args: argparse.Namespace) -> int:
    return perform(Plan(options.parsed(args)))


def perform(plan: Plan) -> int:
    found, report = repairing.audit(plan)
    problems, settings = repairing.advised(plan, found, report.problems)
    count = len(problems)
    if plan.settings.json:
        result = {
            "files": len(found.files),
            "skipped": dict(sorted(found.skipped.items())),
            "warnings": [warning._asdict() for warning in report.warnings],
            "problems": [problem._asdict() for problem in problems],
        }
        print(json.dumps(result, indent=2))
    else:
        summary = f"{count or 'no'} problem{'s' * (count != 1)} in {len(found.files)} files"
        for line in lines("warning", report.warnings, limit=3):
            print(line, file=sys.stderr if count else None)
        if count:
            complain(plan, problems, settings, f"wheelmoor audit: {summary}")
        else:
            print(f"wheelmoor audit: {summary}")
    return 1 if count else 0


def lines(label: str, findings: Sequence[Finding], limit: int | None = None) -> list[str]:
    """A build's log gets one file for each finding, as Nix shows only its end."""
    return list(render(label, findings, 1 if wording.in_nix() else limit))


def complain(
    plan: Plan, problems: Sequence[Finding], settings: Sequence[Setting], summary: str
) -> None:
    advice = paste.lines([(plan, settings)])
    print(*lines("error", problems), summary, *advice, sep="\n", file=sys.stderr)
