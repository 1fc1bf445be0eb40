"""Updates the state files of a project's venv after its packages have changed."""

from wheelmoor.tools.shell import differences, installed, managed, pin, preload, removed
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv


def note(venv: Venv) -> str | None:
    """Returns the line on how the venv differs from its pin, if there is a new difference."""
    shell = state.load(venv, "shell.json")
    if "pin" not in shell:  # It is no project's venv.
        return None
    present, lock = installed.in_venv(venv), managed.lock_entries(venv)
    filled_with, pinned = installed.pinned_identities(shell), pin.identities(venv, shell)
    preload.note(venv, shell, present, filled_with)
    were_present = {*filled_with, *managed.last_installed(venv)}
    records = managed.note(venv, present, filled_with, pinned, lock)
    gone = were_present - {*present, *records}
    removed.note(venv, gone, present, removed.wanted(lock, pinned))
    from_lock = managed.as_locked(present, records, lock)
    return differences.note(venv, shell["pin"][0], present, pinned, from_lock)
