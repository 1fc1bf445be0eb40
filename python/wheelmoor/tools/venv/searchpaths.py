"""The search paths that the files came with. Each run starts from those.

So a file keeps what it found by itself, and loses what an earlier run added and no longer would.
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
    """For each file that was changed: the path that it came with, then its last two."""

    def __init__(self, venv: Venv, driver: str) -> None:
        self.venv, self.known = venv, state.load(venv, _FILE)
        if not (state.home(venv) / _FILE).exists():
            # An older release kept no such file. What it put on the paths, it also rooted.
            roots = list(map(os.path.realpath, state.home(venv).glob("roots/*")))
            self.known[_OLD_ROOTS] = [*roots, driver] if roots else []

    def _key(self, path: str) -> str:
        return path.removeprefix(f"{self.venv.root}/")

    def of(self, path: str, present: Sequence[str], *, was_changed: bool) -> tuple[str, ...]:
        """`was_changed`: RECORD has no hash for it. With one, it has been installed anew."""
        if not was_changed:
            return tuple(present)
        if ":".join(present) in (known := self.known.get(self._key(path), [])):
            return tuple(filter(None, known[0].split(":")))
        ours = self.known.get(_OLD_ROOTS, ())
        return tuple(entry for entry in present if not searchpath.enclosing(entry, ours))

    def note(self, edits: Iterable[Edit], originals: dict[str, tuple[str, ...]]) -> None:
        """It comes before the edits are made."""
        for edit in edits:
            present = edit.file.elf.search_path
            paths = (originals.get(edit.file.path, present), present, edit.search_path)
            self.known[self._key(edit.file.path)] = list(map(":".join, paths))
        self.save()

    def save(self) -> None:
        state.save(self.venv, _FILE, self.known)
