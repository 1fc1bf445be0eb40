"""Whether the interpreter is that of a virtual environment which `wheelmoor venv` must repair."""

import os
import shlex
import sys
from pathlib import Path

from wheelmoor.tools.doctor.finding import DoctorFinding
from wheelmoor.tools.venv import environment, state


def examine(python: str | None) -> list[DoctorFinding]:
    venv = environment.at(Path(python).absolute().parent.parent) if python else None
    store = os.environ.get("NIX_STORE", "/nix/store")
    if sys.platform != "linux" or not venv or not venv.is_on(store):
        return []
    if venv.root.is_relative_to(store):  # An environment, which its build has repaired.
        return []
    if state.is_current(venv):
        return [DoctorFinding.ok("venv", f"{venv.root} has been repaired by `wheelmoor venv`")]
    if not any(b".so" in record.read_bytes() for record in state.records(venv)):
        return []
    message = f"{venv.root} has native packages that have not been repaired for Nix's Python"
    remedy = f"Run `wheelmoor venv {shlex.quote(str(venv.root))}`."
    return [DoctorFinding.problem("venv", message, remedy, fatal=True)]
