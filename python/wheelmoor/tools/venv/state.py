"""The venv's `.wheelmoor` folder, as in docs/maintainers/formats.md.

A damaged file counts as empty.
"""

import contextlib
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


def save(venv: Venv, name: str, content: Mapping[str, object]) -> None:
    scratch = home(venv) / "new.json"
    scratch.unlink(missing_ok=True)
    scratch.write_text(json.dumps(content))
    scratch.replace(home(venv) / name)


def stamp(record: Path) -> str:
    """Returns a text that identifies this RECORD, and changes when the package is reinstalled."""
    status = record.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {record}"


def records(venv: Venv) -> list[Path]:
    sites = map(Path.resolve, venv.sites)
    return sorted(record for site in sites for record in site.glob("*.dist-info/RECORD"))


def digest(venv: Venv, settings: object) -> str:
    import hashlib  # Slow to import, and a pure wheel does without.

    # __file__ changes with every build of wheelmoor, and so with its facts.
    seen = (settings, venv.configuration, os.path.realpath(venv.python), __file__)
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def is_current(venv: Venv, settings: object = None) -> bool:
    """Whether the packages are unchanged since the last complete run.

    If `settings` are given, they must be unchanged too.
    """
    last = load(venv, "state.json")
    same_settings = settings is None or last.get("settings") == [digest(venv, settings)]
    outside = [line.split(" ", 3)[-1] for line in last.get("outside", ())]
    same_outside = last.get("outside", []) == _stamps(outside)
    same_packages = last.get("packages") == list(map(stamp, records(venv)))
    return same_settings and same_outside and same_packages


def is_seen(venv: Venv) -> bool:
    """Whether site-packages is as at the last `mark_seen`. pkgs/wheelmoor makes the same test."""
    seen = home(venv) / "seen"
    return seen.exists() and seen.stat().st_mtime_ns in _times_of_sites(venv)


def mark_seen(venv: Venv) -> None:
    seen = home(venv) / "seen"
    home(venv).mkdir(exist_ok=True)
    seen.touch()
    caches = [site / "__pycache__" for site in venv.sites]
    # Python would make __pycache__ next, which would count as a change to site-packages.
    for cache in caches:
        cache.mkdir(exist_ok=True)
    time = max(_times_of_sites(venv), default=0)
    os.utime(seen, ns=(time, time))
    give_to_owner(venv, caches)


def give_to_owner(venv: Venv, made: Iterable[Path] = ()) -> None:
    """If root is working in another user's venv, gives that user the files that root made.

    Files that belong to root would be in that user's way.
    """
    root, owner = venv.root, venv.root.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        paths = [*made, *home(venv).glob("*"), *home(venv).glob("roots/*")]
        for path in {above for one in paths for above in (one, *one.parents)}:
            is_inside = path.parent.resolve().is_relative_to(root) and os.path.lexists(path)
            if is_inside and (path.is_dir() or path.lstat().st_nlink == 1):
                os.lchown(path, owner.st_uid, owner.st_gid)


def _times_of_sites(venv: Venv) -> list[int]:
    return [site.stat().st_mtime_ns for site in venv.sites]


def begin(venv: Venv) -> None:
    try:
        home(venv).mkdir(exist_ok=True)
        save(venv, "state.json", {})
    except PermissionError:
        raise messages.not_yours(home(venv)) from None


def finish(venv: Venv, settings: object, seen: Mapping[Path, str], outside: Iterable[str]) -> None:
    """Records a complete run in state.json.

    `seen` has the stamps of the RECORDs as the run knew them. They are preferred to the current
    stamps, because pip may have changed a package meanwhile. `outside` are the native files of
    editable installs, which can change while no RECORD does.
    """
    stamps = [seen.get(record) or stamp(record) for record in records(venv)]
    last = {"settings": [digest(venv, settings)], "packages": stamps, "outside": _stamps(outside)}
    save(venv, "state.json", last)


def _stamps(files: Iterable[str]) -> list[str]:
    return [stamp(Path(file)) for file in files if os.path.exists(file)]
