"""Writes the options for the `uv sync` commands that run when the shell is entered.

The shell's scripts run those commands, so that uv has the user's own settings and indexes. The
syncs are inexact, because an exact sync would remove what was installed by hand.
"""

import os
from collections.abc import Iterable

from wheelmoor.tools.shell import pin
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

OPTIONS = "sync-options"
"""This file in `.wheelmoor` asks enter-shell.sh for a sync, until one has succeeded."""
LOCAL_OPTIONS = "local-sync-options"
"""With this file, install-local.sh installs the project's own packages by a sync."""


def request(venv: Venv, pin_file: str, *, without: Iterable[str]) -> None:
    _write(venv, OPTIONS, pin_file, [f"--no-install-package={name}" for name in without])


def request_local(venv: Venv, pin_file: str, names: Iterable[str]) -> None:
    only = [f"--only-install-package={name}" for name in names]
    _write(venv, LOCAL_OPTIONS, pin_file, ["--all-packages", *only])


def _write(venv: Venv, name: str, pin_file: str, options: list[str]) -> None:
    # Without --python, uv would delete the venv for a lock that requires another Python.
    usual = ["--frozen", "--inexact", f"--python={venv.python}", *pin.sync_options(pin_file, venv)]
    text = "".join(f"{option}\0" for option in [*usual, *options])
    (state.home(venv) / name).write_bytes(os.fsencode(text))
