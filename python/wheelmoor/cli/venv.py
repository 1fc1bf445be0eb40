"""`wheelmoor venv`: mend a virtual environment, and say what could not be mended."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from wheelmoor.errors import UsageError
from wheelmoor.venv import environment, settings, state
from wheelmoor.venv.environment import Venv
from wheelmoor.venv.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", nargs="?", metavar="DIR", help="default: $VIRTUAL_ENV, else .venv")
    for option, metavar, summary in (
        ("--lib", "DIR", "look for libraries here too, as in the folders of $WHEELMOOR_LIBS"),
        ("--allow-missing", "GLOB", "a library that may be absent; also $WHEELMOOR_ALLOW_MISSING"),
        ("--exclude", "GLOB", "a native file to leave alone"),
        ("--skip-edit", "NAME", "leave out the edit of this name"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=f"{summary}; repeatable")
    add("--verify", action="store_true", help="then load and import everything: it runs their code")
    add("--quiet", action="store_true", help="say nothing when there is nothing to do")
    add("--settings", type=Path, default=settings.BUILT_IN, metavar="FILE", help="for testing")


def run(args: argparse.Namespace) -> int:
    if sys.platform != "linux":
        print("wheelmoor venv: wheels need no mending on this system")
        return 0
    if absent := [directory for directory in args.lib if not os.path.isdir(directory)]:
        raise UsageError(f"--lib {absent[0]} is not a directory")
    given = [*args.lib, *filter(os.path.isdir, _listed("WHEELMOOR_LIBS"))]
    known = settings.read(args.settings, list(map(os.path.realpath, given)))
    optional = [*args.allow_missing, *_listed("WHEELMOOR_ALLOW_MISSING")]
    known = replace(known, skip_edits=args.skip_edit, allow_missing=optional, exclude=args.exclude)
    venv = environment.find(args.directory, known.store)

    with environment.holding(venv):
        if not state.is_current(venv, known):
            if not _mend(venv, known):
                return 1
        elif not args.quiet:
            print(f"wheelmoor venv: nothing to do in {venv.root}")
    return 0 if not args.verify or _verify(venv, known, args) else 1


def _listed(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(":")))


def _mend(venv: Venv, known: Settings) -> bool:
    # These take longer to import than a run with nothing to do.
    from wheelmoor.repair.findings import render
    from wheelmoor.venv.run import mend

    report = mend(venv, known)
    for note in report.notes:
        print(f"note: {note}")
    if report.copied:
        size = sum(report.copied) / 1e6
        print(f"note: copied {len(report.copied)} files ({size:.0f} MB) that had other links")
    summary = f"changed {report.changed.total()} files of {len(report.changed)} packages"
    print(f"wheelmoor venv: {summary} in {venv.root}", flush=True)
    for name, problems in sorted(report.problems.items()):
        print(*render(f"error: {name}", problems, 2), sep="\n", file=sys.stderr)
    if report.problems:
        names = ", ".join(sorted(report.problems))
        print(f"wheelmoor venv: could not mend all of {names}", file=sys.stderr)
    return not report.problems


def _verify(venv: Venv, known: Settings, args: argparse.Namespace) -> bool:
    from wheelmoor.cli import verify_output
    from wheelmoor.plan.model import Plan
    from wheelmoor.settings import Settings as Given
    from wheelmoor.venv.check import check

    report = check(venv, known)
    verify_output.show([(Plan(Given()), report)])
    if not report.failures:
        print(verify_output.summary([report]))
    return not report.failures
