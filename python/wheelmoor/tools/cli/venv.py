"""`wheelmoor venv`: repair virtual environments, and say what could not be repaired."""

import argparse
import functools
import re
import sys

from wheelmoor.core.command import guarded
from wheelmoor.core.settings import Settings, add_options, parsed
from wheelmoor.tools.venv import command, environment, settings
from wheelmoor.tools.venv.renderer import VenvRenderer
from wheelmoor.tools.venv.settings import Choices

_FOR_VERIFY = ("allow_mapped", "environment", "jobs", "timeout")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "directories",
        nargs="*",
        metavar="DIR",
        help="the venvs to repair (default: $VIRTUAL_ENV, or else .venv)",
    )
    for name, usage, summary in (
        ("libraries", "--lib DIR", "look for libraries here too, as in $WHEELMOOR_LIBS"),
        ("allow_missing", "--allow-missing GLOB", "a library that may be absent"),
        ("exclude", "--exclude GLOB", "a native file or a script to leave alone"),
        (
            "dlopen",
            "--dlopen FILE=NAME",
            "the files that match FILE open the library NAME at run time",
        ),
        ("skip_edits", "--skip-edit NAME", "do not apply wheelmoor's edit of this name"),
        ("unchecked", "--unchecked NAME", "turn this package's errors into warnings"),
    ):
        flag, value = usage.split()
        summary += "; repeatable. The venv remembers it"
        add(flag, dest=name, action="append", default=[], metavar=value, help=summary)
    add("--reset", action="store_true", help="in a project's shell: go back to the pinned packages")
    add("--forget", action="store_true", help="drop the options that the venv remembers")
    add(
        "--verify",
        action="store_true",
        help="afterwards, import every package. This runs their code, with no sandbox",
    )
    add_options(parser, _FOR_VERIFY)
    add("--quiet", action="store_true", help="say nothing when there is nothing to do")


def run(args: argparse.Namespace) -> int:
    if args.reset:
        from wheelmoor.tools.shell import enter

        for directory in args.directories or [None]:
            enter.reset(environment.find(directory, settings.built_in().store))
        return 0
    if sys.platform != "linux":
        print("wheelmoor venv: wheels need no repair on this system")
        return 0
    given = {name: getattr(args, name) for name in settings.REMEMBERED}
    given["unchecked"] = [re.sub(r"[-_.]+", "-", name).lower() for name in args.unchecked]
    given["libraries"] = list(map(command.library_folder, args.libraries))
    # One venv's error does not keep the others from being repaired.
    return max(
        guarded("venv", functools.partial(_repair, directory, given, args), VenvRenderer())
        for directory in args.directories or [None]
    )


def _repair(directory: str | None, given: Choices, args: argparse.Namespace) -> int:
    store = settings.built_in()
    venv = environment.find(directory, store.store)
    choices = command.repair(
        venv, store, given, forget=args.forget, quiet=args.quiet, shows_warnings=not args.verify
    )
    if args.verify:
        from wheelmoor.tools.venv.plans import Planner
        from wheelmoor.tools.venv.verifying import verify

        verify(Planner(venv, store, choices), parsed(args, Settings))
    return 0
