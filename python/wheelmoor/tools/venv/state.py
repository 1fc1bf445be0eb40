"""The venv's `.wheelmoor` folder, as in docs/formats.md. A damaged file counts as empty."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from wheelmoor.tools.venv import messages
from wheelmoor.tools.venv.environment import Venv

_HOME = ".wheelmoor"
WARNINGS = f"{_HOME}/leftovers.json"

Lists = dict[str, list[str]]
"""What each of the files holds."""


def home(venv: Venv) -> Path:
    return venv.root / _HOME


def load(venv: Venv, name: str) -> Lists:
    with contextlib.suppress(OSError, ValueError, RecursionError, AttributeError):
        return {
            key: values
            for key, values in json.loads((home(venv) / name).read_bytes()).items()
            if isinstance(values, list) and all(isinstance(value, str) for value in values)
        }
    return {}


def save(venv: Venv, name: str, lists: Lists) -> None:
    scratch = home(venv) / "new.json"
    scratch.unlink(missing_ok=True)
    scratch.write_text(json.dumps(lists))
    scratch.replace(home(venv) / name)


def stamp(record: Path) -> str:
    """It changes when the package is installed again."""
    status = record.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {record}"


def records(venv: Venv) -> list[Path]:
    sites = map(Path.resolve, venv.sites)
    return sorted(record for site in sites for record in site.glob("*.dist-info/RECORD"))


def _digest(venv: Venv, settings: object) -> str:
    # __file__ changes with every build of wheelmoor, and so with its facts.
    seen = (settings, venv.configuration, os.path.realpath(venv.python), __file__)
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def is_current(venv: Venv, settings: object = None) -> bool:
    """Whether no package has changed since the last whole run; nor, if given, the settings."""
    last = load(venv, "state.json")
    same_settings = settings is None or last.get("settings") == [_digest(venv, settings)]
    outside = [line.split(" ", 3)[-1] for line in last.get("outside", ())]
    same_outside = last.get("outside", []) == _stamps(outside)
    same_packages = last.get("packages") == list(map(stamp, records(venv)))
    return same_settings and same_outside and same_packages


def begin(venv: Venv) -> None:
    try:
        home(venv).mkdir(exist_ok=True)
        save(venv, "state.json", {})
    except PermissionError:
        raise messages.not_yours(home(venv)) from None


def finish(venv: Venv, settings: object, seen: Mapping[Path, str], outside: Iterable[str]) -> None:
    """`seen` has the stamps of the RECORDs as the run knew them: pip may have been at work.

    `outside` are the native files of editable installs, which change while no RECORD does.
    """
    stamps = [seen.get(record) or stamp(record) for record in records(venv)]
    digest = _digest(venv, settings)
    save(
        venv, "state.json", {"settings": [digest], "packages": stamps, "outside": _stamps(outside)}
    )


def _stamps(files: Iterable[str]) -> list[str]:
    return [stamp(Path(file)) for file in files if os.path.exists(file)]
