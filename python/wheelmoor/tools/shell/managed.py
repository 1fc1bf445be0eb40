"""Tells the packages that came from the project's pin or uv.lock from those installed by hand.

`uv add six` and `uv pip install six` leave the same files. But after a switch to a branch that
lacks six, it must be removed only if `uv add` installed it. So each install is compared with the
pin and the lock as it is made, and managed.json keeps the entry that it matched. An install that
matched neither is kept in by-hand.json. It stays the user's, even if another branch's pin has it.
"""

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from wheelmoor.tools.shell import installed
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_FILE = "managed.json"
_BY_HAND_FILE = "by-hand.json"
_ABSENT = ""
"""The entry and the install time of a package that is not there."""

# uv.lock is read with a regular expression, because it is read after every install, and tomllib
# takes a tenth of a second for torch's lock.
_PACKAGE = re.compile(
    r'\[\[package]]\nname = "(.+)"\n(?:version = "(.+)"\n)?source = \{ (\w+) = ("(?:[^"\\]|\\.)*")'
)

Entries = dict[str, list[str]]
"""Each package's entries in uv.lock, by name.

An entry is the version for a package from an index. For any other, it is the version, the kind of
source and the origin, with a space between them. The version is empty if it is dynamic.
"""


def lock_entries(venv: Venv) -> Entries | None:
    """None if the project has no uv.lock, or uv does not manage it."""
    for file in state.load(venv, "entered.json").get("lock", ()):
        with contextlib.suppress(OSError, ValueError):
            entries: Entries = {}
            for name, version, kind, source in _PACKAGE.findall(Path(file).read_text("utf-8")):
                entry = version
                if kind != "registry":
                    entry += f" {kind} {_origin(kind, json.loads(source), Path(file).parent)}"
                entries.setdefault(name, []).append(entry)
            return entries
    return None


def _origin(kind: str, source: str, lock_folder: Path) -> str:
    """What `installed.origin` gives for a package that was installed from this source."""
    if kind == "git":
        return source.rpartition("#")[2]
    if kind == "url":
        return installed.place(source)
    return installed.local_origin(lock_folder / source, is_editable=kind == "editable")


def is_local(lock: Entries, name: str) -> bool:
    """Whether the lock takes this package from a folder."""
    return any(re.match(r"\S* (editable|directory) ", entry) for entry in lock.get(name, ()))


def load(venv: Venv, present: Mapping[str, Distribution]) -> state.Lists:
    """Returns the records in managed.json, by package name.

    A record has the install time, the word `pin` or `lock`, and the entry that matched in that
    file. A package that has since been installed again, or removed, is left out.
    """
    return {
        name: record
        for name, record in state.load(venv, _FILE).items()
        if len(record) == 3 and record[0] == _install_time(present.get(name))
    }


def last_installed(venv: Venv) -> list[str]:
    """The packages that were installed for the pin or the lock, when `note` last ran."""
    return [name for name, record in state.load(venv, _FILE).items() if any(record[:1])]


def note(
    venv: Venv,
    present: Mapping[str, Distribution],
    filled_with: Collection[str],
    pinned: Mapping[str, str],
    lock: Entries | None,
) -> state.Lists:
    """Records in managed.json which packages match the pin or the lock, and returns the records.

    `filled_with` are the packages of the pin that last filled the venv, and `pinned` are those of
    the pin as it is now.
    """
    earlier, earlier_by_hand, records = load(venv, present), state.load(venv, _BY_HAND_FILE), {}
    for name in {*filled_with, *present}:
        package = present.get(name)
        if package and package.is_from_store:
            continue
        if earlier_by_hand.get(name) == [_install_time(package)]:
            continue
        if _is_as_pinned(package, pinned.get(name)):
            records[name] = [_install_time(package), "pin", pinned.get(name, _ABSENT)]
        elif name in earlier:
            records[name] = earlier[name]
        elif lock is not None:
            for entry in lock.get(name, [_ABSENT]):
                if _is_as_locked(package, entry):
                    records[name] = [_install_time(package), "lock", entry]
    if records != state.load(venv, _FILE):
        state.save(venv, _FILE, records)
    now_by_hand = {name: [_install_time(present[name])] for name in by_hand(present, records)}
    if now_by_hand != earlier_by_hand:
        state.save(venv, _BY_HAND_FILE, now_by_hand)
    return records


def compare_anew(venv: Venv) -> None:
    """Has the next `note` compare the installs by hand with the pin and the lock again."""
    state.save(venv, _BY_HAND_FILE, {})


def as_locked(
    present: Mapping[str, Distribution], records: state.Lists, lock: Entries | None
) -> list[str]:
    """The packages that followed the lock, or that were tried by hand and are now in it."""
    tried = [
        name
        for name in by_hand(present, records)
        if any(_is_as_locked(present[name], entry) for entry in (lock or {}).get(name, ()))
    ]
    return [name for name, (_, file, _) in records.items() if file == "lock"] + tried


def by_hand(present: Mapping[str, Distribution], records: state.Lists) -> list[str]:
    return [n for n, package in present.items() if not (package.is_from_store or n in records)]


def outdated(
    venv: Venv, present: Mapping[str, Distribution], pinned: Mapping[str, str]
) -> list[str]:
    """Names the packages installed or removed for an entry that the pin or lock no longer has."""
    pin_entries = {name: [identity] for name, identity in pinned.items()}
    lock = lock_entries(venv) or pin_entries
    return [
        name
        for name, (_, file, entry) in load(venv, present).items()
        if entry not in (lock if file == "lock" else pin_entries).get(name, [_ABSENT])
    ]


def _install_time(package: Distribution | None) -> str:
    return _ABSENT if package is None else str(package.install_time)


def _is_as_pinned(package: Distribution | None, identity: str | None) -> bool:
    if package is None:
        return identity is None
    return identity is not None and package.matches(identity)


def _is_as_locked(package: Distribution | None, entry: str) -> bool:
    if package is None:
        return entry == _ABSENT
    if package.is_from_index:
        return entry == package.version
    version, _, source = entry.partition(" ")
    origin = source.partition(" ")[2]
    return origin == installed.origin(package.direct_url) and version in ("", package.version)
