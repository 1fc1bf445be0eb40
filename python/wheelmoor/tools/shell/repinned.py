"""Tells a project's venvs of a new pin.

What the user had installed or removed, and has now pinned, is no longer a change made by hand. So
it must follow the next pin, as after a switch of branches.
"""

from pathlib import Path

from wheelmoor.tools.shell import changes
from wheelmoor.tools.venv import environment, state


def note(folder: Path, pin_name: str) -> None:
    """`folder` is where the project was pinned."""
    for venv in filter(None, map(environment.at, folder.glob(".wheelmoor/venv*/"))):
        with environment.holding(venv):
            if state.load(venv, "shell.json").get("pin") == [pin_name]:
                changes.note(venv)
