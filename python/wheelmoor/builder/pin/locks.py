"""Reads uv.lock, poetry.lock, pdm.lock and pylock.toml through one interface."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import Part

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
"""The lock files that sit beside a pyproject.toml, in order of preference."""
_NAME = functools.partial(canonicalize_name, validate=True)
_SHAPE = {
    "default-groups": [str],
    "metadata": {"groups": [str]},
    "package": [{"!name": _NAME, "version": Version}],
    "packages": [{"!name": _NAME, "version": Version, "marker": Marker}],
}


class Lock:
    def __init__(self, files: Files, path: Path) -> None:
        self.path, self.document = path, files.toml(path, _SHAPE)
        self.is_pylock = path.name not in LOCKS
        self._entries: dict[str, list[Table]] = {}
        for entry in self.document.get("packages" if self.is_pylock else "package", ()):
            self._entries.setdefault(canonicalize_name(entry["name"]), []).append(entry)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    @property
    def is_empty(self) -> bool:
        return not self._entries

    @property
    def pdm_groups(self) -> set[str]:
        """The extras and groups in a pdm.lock. PDM calls both "groups"."""
        return set(map(canonicalize_name, self.document.get("metadata", {}).get("groups", ())))

    def chosen(self, parts: Sequence[Part]) -> dict[str, frozenset[str]]:
        """The values that a pylock.toml's markers are evaluated with."""
        groups = {name for kind, name in parts if kind == "groups"}
        return {
            "extras": frozenset(name for kind, name in parts if kind == "extras"),
            "dependency_groups": frozenset({*groups, *self.document.get("default-groups", ())}),
        }

    def differs(self, record: Table) -> str | None:
        """How a pinned file or commit differs from the lock's, if it does."""
        name, entries = record["name"], self._entries.get(record["name"], [])
        if not entries:
            return f"has no {name}"
        if "rev" in record:
            return None if record["rev"] in str(entries) else f"has another commit of {name}"
        versions = [str(entry.get("version", record["version"])) for entry in entries]
        if Version(record["version"]) not in map(Version, versions):
            return f"has {name} {' and '.join(versions)}, but the pin has {record['version']}"
        hashes = re.findall(r"sha256\W+([0-9a-f]{64})", str(entries).lower())
        if hashes and record["sha256"].lower() not in hashes:
            return f"has other files of {name}"
        return None


def beside(files: Files, folder: Path) -> list[Lock]:
    """The lock files in `folder`, in order of preference.

    Empty ones come last, because `uv run` leaves an empty uv.lock even in a Poetry project.
    """
    found = [Lock(files, folder / name) for name in LOCKS if files.has(folder / name)]
    return sorted(found, key=lambda lock: lock.is_empty)
