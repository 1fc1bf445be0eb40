"""What a project's venv notes once its packages have changed."""

from wheelmoor.tools.shell import differences, installed, preload
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv


def note(venv: Venv) -> str | None:
    """Returns the line on how the venv differs from its pin, if that line is new."""
    shell = state.load(venv, "shell.json")
    if "pin" not in shell:  # It is no project's venv.
        return None
    versions = installed.pinned_versions(shell)
    present = installed.in_venv(venv)
    preload.note(venv, shell, present, versions)
    return differences.note(venv, shell, present, versions)
