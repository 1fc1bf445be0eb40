"""A copy of the user's folders to pin in, since a setup.py may write where it runs.

Only uv knows which folders the requirements lead to, so the copy shows the whole file system:
/a/b is at `root`/a/b. The project's repository is copied, and all else is a link to the original.
"""

import contextlib
import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.inputs import PROJECT_FILES

MOST_FILES = 20_000
_MOST_BYTES, _LARGEST_FILE = 512 << 20, 16 << 20
"""Beyond these limits, links keep a data set from being copied."""
_NO_SOURCES = {"pyvenv.cfg", "CACHEDIR.TAG"}
"""A folder with one of these is a virtual environment or a cache."""


class WorkCopy:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._bytes_left = _MOST_BYTES

    def original(self, path: Path) -> Path:
        """The user's own file or folder, with no link in its path."""
        path = path.resolve()
        return "/" / path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def unmentioned(self, text: str) -> str:
        """The text with the user's own paths in place of the copy's."""
        return text.replace(f"{self.root}/", "/")

    @contextlib.contextmanager
    def entered(self, files: Sequence[Path]) -> Iterator[list[Path]]:
        """Makes the copy the current folder, and gives the `files` as they are named there.

        The copy is made once, and only if there is a project whose back end could run.
        """
        here = Path.cwd()
        plain = {f: f.parent.resolve() for f in files if f.is_file() and f.parts[1:2] != ("dev",)}
        if not self.root.exists():
            self._make([*plain.values(), here])
        if not self.root.exists():
            yield list(files)
            return
        moved = {f: self._twin(folder / f.name) for f, folder in plain.items() if f.is_absolute()}
        try:
            with contextlib.chdir(self._twin(here)):
                yield [moved.get(file, file) for file in files]
        except WheelmoorError as error:
            error.args = (self.unmentioned(str(error)),)
            raise

    def _twin(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _make(self, starts: Sequence[Path]) -> None:
        copied = _listings([*starts, *map(_top, starts)])
        if not any(name in names for names in copied.values() for name in PROJECT_FILES):
            return
        above = {folder for start in starts for folder in (start, *start.parents)} - copied.keys()
        try:
            for folder in (*copied, *above):
                self._twin(folder).mkdir(parents=True, exist_ok=True)
            for folder, names in (copied | {folder: _names(folder) for folder in above}).items():
                for name in names:
                    self._add(folder / name, is_copied=folder in copied)
        except OSError as error:
            raise WheelmoorError(
                f"cannot make a copy of the project to pin in: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None

    def _add(self, path: Path, *, is_copied: bool) -> None:
        twin = self._twin(path)
        if os.path.lexists(twin):
            return
        with contextlib.suppress(PermissionError, FileNotFoundError):
            if is_copied and path.is_symlink():
                twin.symlink_to(path.readlink())
                return
            is_file = is_copied and path.is_file()
            if is_file and (size := path.stat().st_size) <= min(_LARGEST_FILE, self._bytes_left):
                self._bytes_left -= size
                shutil.copy2(path, twin)
                return
        twin.symlink_to(path)


def _top(folder: Path) -> Path:
    """The folder's git repository; or else the outermost project around it, such as a workspace."""
    upwards = [folder, *folder.parents]
    repositories = [place for place in upwards if os.path.exists(place / ".git")]
    projects = [place for place in upwards if os.path.exists(place / "pyproject.toml")]
    return [*repositories, *reversed(projects), folder][0]


def _listings(starts: Iterable[Path]) -> dict[Path, list[str]]:
    """The folders to copy, and the names in each. Those nearest to the first start come first."""
    found: dict[Path, list[str]] = {}
    left = MOST_FILES
    for start in starts:
        pending = deque([start])
        while pending and left:
            folder = pending.popleft()
            if folder in found:
                continue
            names = _names(folder)
            is_source = folder == start or not _NO_SOURCES.intersection(names)
            if is_source and len(names) <= left:
                found[folder], left = names, left - len(names)
                if folder.name != ".git":  # Looking at a checkout may write git's index, no more.
                    inner = (folder / name for name in names)
                    pending += [p for p in inner if os.path.isdir(p) and not os.path.islink(p)]
    return found


def _names(folder: Path) -> list[str]:
    """Nothing, if the folder can't be read."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
