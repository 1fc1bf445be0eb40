"""Remembers the packages that the user has removed by hand, so that no entry installs them again.

A removal counts for as long as the lock, or else the pin, has the same entries for that package.
"""

from collections.abc import Collection, Mapping

from wheelmoor.tools.shell.managed import Entries
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_FILE = "removed.json"


def wanted(lock: Entries | None, pinned: Mapping[str, str]) -> Entries:
    """The entries that a removal is compared with."""
    return {name: [identity] for name, identity in pinned.items()} if lock is None else lock


def note(venv: Venv, gone: Collection[str], present: Collection[str], entries: Entries) -> None:
    """Records the removals.

    `gone` are the packages that were installed, and that the pin or the lock still wants.
    """
    earlier = state.load(venv, _FILE)
    now = {name: entries[name] for name in gone if name in entries}
    now |= {name: old for name, old in earlier.items() if name not in present}
    if now != earlier:
        state.save(venv, _FILE, now)


def by_hand(venv: Venv, entries: Entries) -> set[str]:
    return {name for name, old in state.load(venv, _FILE).items() if old == entries.get(name)}
