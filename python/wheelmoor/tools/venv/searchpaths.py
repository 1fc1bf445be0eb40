"""Remembers the search path that each file was installed with. Each run starts from that path.

So a file keeps the entries that it came with, and loses any that an earlier run added and this run
would not add.
"""

import os
from collections.abc import Iterable, Sequence

from wheelmoor.core.repair import searchpath
from wheelmoor.core.repair.plan import Edit
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_FILE = "search-paths.json"
_OLD_ROOTS = "/"  # No file has this key.


class Originals:
    """For each edited file, keeps its original search path, and those before and after the edit."""

    def __init__(self, venv: Venv, driver: str) -> None:
        self.venv, self.known = venv, state.load(venv, _FILE)
        if not (state.home(venv) / _FILE).exists():
            # An older release of wheelmoor kept no such file. But it made a garbage-collector root
            # for what it added to a search path, so the roots show which entries it added.
            roots = list(map(os.path.realpath, state.home(venv).glob("roots/*")))
            self.known[_OLD_ROOTS] = [*roots, driver] if roots else []

    def _key(self, path: str) -> str:
        return path.removeprefix(f"{self.venv.root}/")

    def of(self, path: str, present: Sequence[str], *, was_changed: bool) -> tuple[str, ...]:
        """Returns the search path that the file was installed with. `present` is its path now.

        `was_changed` means that RECORD has no hash for the file. A file with a hash has been
        installed anew.
        """
        if not was_changed:
            return tuple(present)
        if ":".join(present) in (known := self.known.get(self._key(path), [])):
            return tuple(filter(None, known[0].split(":")))
        ours = self.known.get(_OLD_ROOTS, ())
        return tuple(entry for entry in present if not searchpath.enclosing(entry, ours))

    def note(self, edits: Iterable[Edit], originals: dict[str, tuple[str, ...]]) -> None:
        """Saves the search paths of the files in `edits`. Call this before making the edits."""
        for edit in edits:
            present = edit.file.elf.search_path
            paths = (originals.get(edit.file.path, present), present, edit.search_path)
            self.known[self._key(edit.file.path)] = list(map(":".join, paths))
        self.save()

    def save(self) -> None:
        state.save(self.venv, _FILE, self.known)
