"""Tells a project's venvs of a new pin.

Once the pin includes an install or a removal that the user made, that no longer counts as a change
made by hand. So the package must follow the next pin, for example after a switch of branches.
"""

from pathlib import Path

from wheelmoor.tools.shell import changes, managed
from wheelmoor.tools.venv import environment, state


def note(folder: Path, pin_name: str) -> None:
    """`folder` is where the project was pinned."""
    for venv in filter(None, map(environment.at, folder.glob(".wheelmoor/venv*/"))):
        with environment.holding(venv):
            if state.load(venv, "shell.json").get("pin") == [pin_name]:
                managed.compare_anew(venv)
                changes.note(venv)
