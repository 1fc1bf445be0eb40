"""A project's files. Each that is read or looked for is noted, so that Nix can copy just those."""

import glob
import os
from collections.abc import Callable
from pathlib import Path

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table, Unreadable


class Missing(Unreadable):
    """A file that the project needs is not there. `name` is its path from the pin's folder."""

    def __init__(self, name: str) -> None:
        super().__init__(f"cannot read {name}: there is no such file. Restore it.")
        self.name = name


class Files:
    """Reads files by their paths from `folder`, which is where the pin lies.

    `is_hidden` returns true for a path that a flake can't see, such as a file that git ignores.

    `download` gets a requirements file that is included by its URL.
    """

    def __init__(
        self,
        folder: Path,
        is_hidden: Callable[[Path], bool] = lambda _: False,
        download: Callable[[str], bytes] | None = None,
    ) -> None:
        self.folder, self.is_hidden, self.download = folder.resolve(), is_hidden, download
        self.read: set[str] = set()
        self.watched: set[str] = set()
        """Paths and patterns where a new file would matter."""
        self._tables: dict[Path, Table] = {}

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(self.folder / name))

    def name(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def has(self, path: Path) -> bool:
        """Whether an optional file is there."""
        if self.is_hidden(path):
            return False
        self.watched.add(self.name(path))
        return path.is_file()

    def matching(self, folder: Path, pattern: str) -> list[Path]:
        self.watched.add(self.name(folder / pattern))
        paths = (self.path(str(folder / name)) for name in glob.glob(pattern, root_dir=folder))
        return sorted(path for path in paths if path.is_file() and not self.is_hidden(path))

    def require(self, path: Path) -> bool:
        """Records that the file is needed, and returns False if it is hidden.

        Raises Missing if it is not hidden and does not exist.
        """
        self.read.add(self.name(path))
        if self.is_hidden(path):
            return False
        if not path.is_file():
            raise Missing(self.name(path))
        return True

    def content(self, path: Path) -> bytes:
        self.read.add(self.name(path))
        return documents.content(path)

    def toml(self, path: Path, shape: object = dict) -> Table:
        """The file's table, which is empty if there is no such file."""
        if path not in self._tables:
            if not self.has(path):
                return {}
            self._tables[path] = documents.parse_toml(self.content(path), self.name(path))
        documents.require_shape(self._tables[path], shape, self.name(path))
        return self._tables[path]
