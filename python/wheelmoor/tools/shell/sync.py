"""Prepares the `uv sync` that enter-shell.sh runs while the pin is stale.

uv then has the user's own settings and indexes. An exact sync would remove what was installed by
hand, so it is an inexact one, and what the lock has dropped is removed here.
"""

import os
from pathlib import Path

from wheelmoor.builder.pin import documents
from wheelmoor.tools.shell import installed, managed, pin, removal
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

OPTIONS = "sync-options"
"""This file in the venv's `.wheelmoor` folder asks for the sync, and goes once that succeeds."""


def prepare(shell: Shell, venv: Venv, pin_file: str, lock: managed.Entries) -> None:
    present = installed.in_venv(venv)
    records = managed.load(venv, present)
    by_hand = [n for n, package in present.items() if not (package.is_from_store or n in records)]
    dropped = present.keys() - {*by_hand, *lock}
    dropped -= removal.required_by(by_hand, dropped, present, shell)
    if dropped and _is_lock_readable(venv):
        removal.remove(venv, [present[name] for name in sorted(dropped)])
    options = pin.sync_options(pin_file, venv)
    options += [f"--no-install-package={name}" for name in by_hand if name in lock]
    (state.home(venv) / OPTIONS).write_bytes(b"".join(os.fsencode(f"{o}\0") for o in options))


def _is_lock_readable(venv: Venv) -> bool:
    """A lock with conflict markers seems to lack packages. uv reports it."""
    (file,) = state.load(venv, "entered.json")["lock"]
    try:
        documents.toml(Path(file))
    except documents.Unreadable:
        return False
    return True
