"""Remembers the packages that the user has added by hand, so that no entry removes them.

Another branch's pin may have such a package too. It then follows that pin, but is still the user's
on the way back. It stops being so when the user pins it, removes it or resets the venv.
"""

from collections.abc import Collection

from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_FILE = "added.json"


def names(venv: Venv) -> set[str]:
    return set(state.load(venv, _FILE).get("names", ()))


def note(venv: Venv, new: Collection[str], present: Collection[str]) -> None:
    """`new` were installed by hand, and are in neither the pin nor the lock."""
    _save(venv, names(venv).intersection(present).union(new))


def forget(venv: Venv, pinned: Collection[str]) -> None:
    _save(venv, names(venv).difference(pinned))


def _save(venv: Venv, now: set[str]) -> None:
    if now != names(venv):
        state.save(venv, _FILE, {"names": sorted(now)})
