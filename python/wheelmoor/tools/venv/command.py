"""Repairs one venv from start to end, with the options that it remembers."""

import os

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.repair import searchpath
from wheelmoor.tools.shell import changes
from wheelmoor.tools.venv import environment, messages, settings, state
from wheelmoor.tools.venv.environment import Venv
from wheelmoor.tools.venv.settings import Choices, Store


def repair(
    venv: Venv,
    store: Store,
    given: Choices,
    *,
    forget: bool = False,
    quiet: bool = False,
    shows_warnings: bool = True,
) -> Choices:
    """Returns the options that were in force. `given` are those of the command line."""
    with environment.holding(venv):
        choices = repair_held(
            venv, store, given, forget=forget, quiet=quiet, shows_warnings=shows_warnings
        )
        changes.note(venv)
        state.mark_seen(venv)
    return choices


def repair_held(
    venv: Venv,
    store: Store,
    given: Choices,
    *,
    forget: bool = False,
    quiet: bool = False,
    shows_warnings: bool = True,
) -> Choices:
    """Does the repair of `repair`, for a caller that already holds the venv's lock."""
    folders = [*_listed("WHEELMOOR_LIBS"), *state.load(venv, "shell.json").get("libraries", ())]
    of_shell = {
        "libraries": list(map(library_folder, filter(os.path.isdir, folders))),
        "allow_missing": _listed("WHEELMOOR_ALLOW_MISSING"),
    }
    earlier = settings.merged(state.load(venv, "options.json"))
    remembered = settings.merged(given, {} if forget else earlier)
    choices = settings.merged(remembered, of_shell)
    if remembered != earlier or not state.is_current(venv, (store, choices)):
        _repair(venv, store, choices, given, remembered, shows_warnings=shows_warnings)
    elif not quiet:
        print(f"wheelmoor venv: nothing to do in {venv.root}")
    return choices


def _listed(variable: str) -> list[str]:
    return list(filter(None, os.environ.get(variable, "").split(":")))


def library_folder(given: str) -> str:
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
    # These modules are imported late, because that takes longer than a run with nothing to do.
    from wheelmoor.core.verify import log
    from wheelmoor.tools.venv.plans import Planner
    from wheelmoor.tools.venv.renderer import VenvRenderer
    from wheelmoor.tools.venv.run import repair_all

    outcome = repair_all(Planner(venv, store, choices), given, remembered)
    for note in outcome.notes:
        print(f"note: {note}")
    if outcome.copied:
        size = sum(outcome.copied) / 1e6
        print(f"note: copied {len(outcome.copied)} files ({size:.0f} MB) that had other links")
    summary = f"changed {outcome.changed.total()} files of {len(outcome.changed)} packages"
    print(f"wheelmoor venv: {summary} in {venv.root}")
    renderer = VenvRenderer()
    warnings = log.warnings_of(outcome.verdicts, renderer) if shows_warnings else []
    log.show(outcome.verdicts, warnings, renderer)
    if outcome.lacked_room:
        raise messages.NoRoom(f"there is no room to repair {', '.join(outcome.failed)}. Free some.")
    if failed := outcome.failed:
        names = ", ".join(failed)
        raise WheelmoorError(
            f"could not repair all of {names}\n{messages.unchecked_advice(failed)}"
        )
