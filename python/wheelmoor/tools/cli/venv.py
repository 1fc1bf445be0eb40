"""`wheelmoor venv`: repair a virtual environment, and say what could not be repaired."""

import argparse
import os
import re
import sys

from wheelmoor.core import wording
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.repair import searchpath
from wheelmoor.core.settings import Settings, add_options, parsed
from wheelmoor.tools.venv import environment, messages, settings, state
from wheelmoor.tools.venv.environment import Venv
from wheelmoor.tools.venv.settings import Choices, Store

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
        ("unchecked", "--unchecked NAME", "make this package's errors warnings"),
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
        print("wheelmoor venv: wheels need no repair on this system")
        return 0
    wording.reader = messages.VenvReader()
    given = {name: getattr(args, name) for name in settings.REMEMBERED}
    given["unchecked"] = [re.sub(r"[-_.]+", "-", name).lower() for name in args.unchecked]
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
            _repair(venv, store, choices, given, remembered, shows_warnings=not args.verify)
        elif not args.quiet:
            print(f"wheelmoor venv: nothing to do in {venv.root}")
    if args.verify:
        from wheelmoor.tools.venv.plans import Planner
        from wheelmoor.tools.venv.verifying import verify

        verify(Planner(venv, store, choices), parsed(args, Settings))
    return 0


def _listed(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(":")))


def _library_folder(given: str) -> str:
    if not os.path.isdir(given):
        raise UsageError(f"--lib {given} is not a directory")
    if reason := searchpath.unwritable(real := os.path.realpath(given)):
        raise messages.bad_place(real, reason)
    return real


def _repair(
    venv: Venv,
    store: Store,
    choices: Choices,
    given: Choices,
    remembered: Choices,
    *,
    shows_warnings: bool,
) -> None:
    # These take longer to import than a run with nothing to do.
    from wheelmoor.core.verify import log
    from wheelmoor.tools.venv.plans import Planner
    from wheelmoor.tools.venv.run import repair_all

    outcome = repair_all(Planner(venv, store, choices), given, remembered)
    for note in outcome.notes:
        print(f"note: {note}")
    if outcome.copied:
        size = sum(outcome.copied) / 1e6
        print(f"note: copied {len(outcome.copied)} files ({size:.0f} MB) that had other links")
    summary = f"changed {outcome.changed.total()} files of {len(outcome.changed)} packages"
    print(f"wheelmoor venv: {summary} in {venv.root}")
    log.show(outcome.verdicts, log.warnings_of(outcome.verdicts) if shows_warnings else [])
    if failed := outcome.failed:
        names = ", ".join(failed)
        raise WheelmoorError(f"could not repair all of {names}\n{messages.to_uncheck(failed)}")
