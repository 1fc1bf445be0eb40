"""What the last whole run saw, so that one with nothing to do need open no package."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from wheelmoor.venv.environment import Venv
from wheelmoor.venv.settings import Settings

Stamps = Mapping[str, list[int]]
"""For each RECORD file, what changes when its package is installed again."""


def home(venv: Venv) -> Path:
    return venv.root / ".wheelmoor"


def stamp(record: Path) -> list[int]:
    status = record.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns]


def stamps(venv: Venv) -> Stamps:
    records = (record for site in venv.sites for record in site.glob("*.dist-info/RECORD"))
    return {str(record): stamp(record) for record in records}


def _digest(venv: Venv, settings: Settings) -> str:
    # __file__ changes with every build of wheelmoor, and so with its facts.
    seen = (settings, venv.configuration, os.path.realpath(venv.python), __file__)
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def is_current(venv: Venv, settings: Settings | None = None) -> bool:
    """Whether no package has changed since; and, if they are given, no setting either."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        last = json.loads((home(venv) / "state.json").read_bytes())
        same_settings = settings is None or last["settings"] == _digest(venv, settings)
        return bool(same_settings and last["packages"] == stamps(venv))
    return False


def forget(venv: Venv) -> None:
    home(venv).mkdir(exist_ok=True)
    (home(venv) / "state.json").unlink(missing_ok=True)


def remember(venv: Venv, settings: Settings, packages: Stamps) -> None:
    """A file that a kill cuts short reads as no state."""
    state = {"settings": _digest(venv, settings), "packages": packages}
    (home(venv) / "state.json").write_text(json.dumps(state))
