"""`wheelmoor verify`: import installed modules, each in a fresh process."""

import argparse
import dataclasses
import json
import signal

from wheelmoor import settings as options
from wheelmoor.cli import verify_output
from wheelmoor.errors import UsageError
from wheelmoor.plan import verdict, verifying
from wheelmoor.plan.model import Plan


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_options(parser, options.VERIFY)


def run(args: argparse.Namespace) -> int:
    if not args.site:
        raise UsageError("name the package's site-packages with --site")
    return perform(Plan(options.parsed(args)))


def perform(plan: Plan) -> int:
    # The children have sessions of their own, so no signal for us reaches them: unwind instead.
    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        checked, left_over = verifying.verify(plan)
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
    reports = [report for _, report in checked]
    failed = any(report.failures for report in reports)
    if plan.settings.json:
        print(json.dumps({"ok": not failed, **dataclasses.asdict(reports[0])}, indent=2))
    else:
        verify_output.show(checked)
        if not failed:
            print(verify_output.DEFERRED if plan.is_member else verify_output.summary(reports))
            for line in verdict.lines(left_over):
                print(line)
    return 1 if failed else 0
