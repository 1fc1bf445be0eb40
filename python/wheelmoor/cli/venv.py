"""`wheelmoor venv`: mend a virtual environment, and say what could not be mended."""

import argparse
import os
import sys

from wheelmoor.errors import UsageError
from wheelmoor.repair import searchpath
from wheelmoor.settings import add_options
from wheelmoor.venv import environment, messages, settings, state
from wheelmoor.venv.environment import Venv
from wheelmoor.venv.settings import Choices, Store

_FOR_VERIFY = ("allow_mapped", "environment", "jobs", "timeout")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", nargs="?", metavar="DIR", help="default: $VIRTUAL_ENV, else .venv")
    for name, usage, summary in (
        ("libraries", "--lib DIR", "look for libraries here too, as in $WHEELMOOR_LIBS"),
        ("allow_missing", "--allow-missing GLOB", "a library that may be absent"),
        ("exclude", "--exclude GLOB", "a native file or a script to leave alone"),
        ("dlopen", "--dlopen FILE=NAME", "these files open the library NAME at run time"),
        ("skip_edits", "--skip-edit NAME", "leave out the edit of this name"),
    ):
        flag, value = usage.split()
        summary += "; repeatable, and remembered"
        add(flag, dest=name, action="append", default=[], metavar=value, help=summary)
    add("--forget", action="store_true", help="drop the options that the venv remembers")
    add("--verify", action="store_true", help="then load and import everything: it runs their code")
    add_options(parser, _FOR_VERIFY)
    add("--quiet", action="store_true", help="say nothing when there is nothing to do")


def run(args: argparse.Namespace) -> int:
    if sys.platform != "linux":
        print("wheelmoor venv: wheels need no mending on this system")
        return 0
    given = {name: getattr(args, name) for name in settings.REMEMBERED}
    given["libraries"] = list(map(_library_folder, args.libraries))
    of_shell = {
        "libraries": list(map(_library_folder, filter(os.path.isdir, _listed("WHEELMOOR_LIBS")))),
        "allow_missing": _listed("WHEELMOOR_ALLOW_MISSING"),
    }
    store = settings.built_in()
    venv = environment.find(args.directory, store.store)

    with environment.holding(venv):
        earlier = settings.merged(state.load(venv, "options.json"))
        remembered = settings.merged(given, {} if args.forget else earlier)
        choices = settings.merged(remembered, of_shell)
        if remembered != earlier or not state.is_current(venv, (store, choices)):
            if not _mend(venv, store, choices, given, remembered, lists=not args.verify):
                return 1
        elif not args.quiet:
            print(f"wheelmoor venv: nothing to do in {venv.root}")
    return 0 if not args.verify or _verify(venv, store, choices, args) else 1


def _listed(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(":")))


def _library_folder(given: str) -> str:
    if not os.path.isdir(given):
        raise UsageError(f"--lib {given} is not a directory")
    if reason := searchpath.unwritable(real := os.path.realpath(given)):
        raise messages.bad_place(real, reason)
    return real


def _mend(
    venv: Venv, store: Store, choices: Choices, given: Choices, remembered: Choices, *, lists: bool
) -> bool:
    """`lists`: whether to list what is left over."""
    # These take longer to import than a run with nothing to do.
    from wheelmoor.plan import verdict
    from wheelmoor.repair.findings import render
    from wheelmoor.venv.plans import Planner
    from wheelmoor.venv.run import mend

    report = mend(Planner(venv, store, choices), given, remembered)
    for note in report.notes:
        print(f"note: {note}")
    if report.copied:
        size = sum(report.copied) / 1e6
        print(f"note: copied {len(report.copied)} files ({size:.0f} MB) that had other links")
    summary = f"changed {report.changed.total()} files of {len(report.changed)} packages"
    print(
        f"wheelmoor venv: {summary} in {venv.root}",
        *verdict.lines(report.left_over if lists else []),
        sep="\n",
        flush=True,
    )
    for name, problems in sorted(report.problems.items()):
        print(*render(f"error: {name}", problems, 2), sep="\n", file=sys.stderr)
    if report.problems:
        names = ", ".join(sorted(report.problems))
        print(f"wheelmoor venv: could not mend all of {names}", file=sys.stderr)
    return not report.problems


def _verify(venv: Venv, store: Store, choices: Choices, args: argparse.Namespace) -> bool:
    from wheelmoor.cli import verify_output
    from wheelmoor.plan import verdict, verifying
    from wheelmoor.venv.plans import Planner

    members = Planner(venv, store, choices).members()
    for own in (member.plan.settings for member in members):
        own.allow_mapped = [*own.allow_mapped, *args.allow_mapped]
        own.environment, own.jobs, own.timeout = args.environment, args.jobs, args.timeout
    checked = verifying.verify_installed(
        [(member.plan, frozenset(member.project.rows), member.standing) for member in members]
    )
    verify_output.show(checked)
    left_over = verdict.leftovers(checked)
    verdict.keep(venv.root / state.LEFTOVERS, left_over)
    if passed := not any(report.failures for _, report in checked):
        summary = verify_output.summary([report for _, report in checked])
        print(summary, *verdict.lines(left_over), sep="\n")
    return passed
