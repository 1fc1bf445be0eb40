"""Put files into a prefix so that neither a kill nor a second command loses anything.

They are written to a staging directory and then renamed, whole directories at a time. So a file
in its place is complete, and one that is there already with the same bytes counts as done.
"""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.builder.wheel.install import messages, unzip
from wheelmoor.builder.wheel.install.layout import WheelFile
from wheelmoor.core import lock

STAGING = ".wheelmoor-staging"


def place(
    files: Sequence[WheelFile], prefix: Path, wheel: Path, reader: unzip.Reader, jobs: int
) -> None:
    """Write the files into `prefix`, and move the last of `files` into place after the others.

    A failure leaves the prefix as it was.
    """
    directories = _directories(files, wheel)
    prefix.mkdir(parents=True, exist_ok=True)
    staging = prefix / STAGING
    with lock.holding([prefix]):
        shutil.rmtree(staging, ignore_errors=True)  # A killed run may have left this folder.
        new = _new_directories(directories, prefix)
        files = [f for f in files if _parent(f.path) in new or _is_absent(f, prefix, reader)]
        moves = [path for path in (*new, *(f.path for f in files)) if _parent(path) not in new]
        moves.sort(key=lambda path: f"{files[-1].path}/".startswith(f"{path}/"))
        moved = []
        try:
            _stage(files, directories, staging, reader, jobs)
            for path in moves:
                os.rename(staging / path, prefix / path)
                moved.append(path)
        except BaseException:
            for path in moved:
                with contextlib.suppress(OSError):
                    os.rename(prefix / path, staging / path)
            raise
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _directories(files: Sequence[WheelFile], wheel: Path) -> list[str]:
    """Return the directories that hold the files, with parents first.

    A wheel whose paths clash with each other is refused.
    """
    paths: set[str] = set()
    directories: set[str] = set()
    for file in files:
        paths.add(file.path)
        parent = file.path
        while (parent := _parent(parent)) and parent not in directories:
            directories.add(parent)
    if both := paths & directories:
        raise messages.invalid(wheel, f"{min(both)} is both a file and a directory")
    if STAGING in paths or STAGING in directories:
        raise messages.invalid(wheel, f"it holds {STAGING}, a name that we need")
    return sorted(directories)


def _new_directories(directories: Sequence[str], prefix: Path) -> set[str]:
    new = {name for name in directories if not os.path.lexists(prefix / name)}
    for path in (prefix / name for name in directories if name not in new):
        if not path.is_dir() or not path.resolve().is_relative_to(prefix.resolve()):
            raise messages.not_a_directory(path)
    return new


def _is_absent(file: WheelFile, prefix: Path, reader: unzip.Reader) -> bool:
    """False if the very same file is in its place. Anything else there is an error."""
    path = prefix / file.path
    if not os.path.lexists(path):
        return True
    if not path.is_symlink() and path.is_file() and path.stat().st_size == file.size:
        with path.open("rb") as present:
            if all(present.read(len(chunk)) == chunk for chunk in file.chunks(reader)):
                return False
    raise messages.taken(path)


def _stage(
    files: Sequence[WheelFile],
    directories: Sequence[str],
    top: Path,
    reader: unzip.Reader,
    jobs: int,
) -> None:
    for directory in ("", *directories):
        os.mkdir(f"{top}/{directory}")
    members = [
        (file.content, f"{top}/{file.path}", file.executable)
        for file in files
        if not isinstance(file.content, bytes)
    ]
    reader.extract(members, jobs)
    for file in files:
        if isinstance(file.content, bytes):
            unzip.create(f"{top}/{file.path}", [file.content], file.executable)
