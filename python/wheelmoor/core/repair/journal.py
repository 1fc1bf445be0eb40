"""Change files so that a kill or a full disk can be recovered from.

An edit in place first records how to undo it, in a file beside its target. A file that is replaced
is built under a scratch name and renamed. `recover` deals with whatever a dead run left behind.
"""

import glob
import json
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from wheelmoor.core.repair.rewrite import Rewrite

_UNDO, _NEW, _READ_ONLY = ".wheelmoor-undo-", ".wheelmoor-new-", ".wheelmoor-read-only"
LEFTOVERS = (_UNDO, _NEW, _READ_ONLY)


def _beside(path: str, prefix: str) -> str:
    directory, name = os.path.split(path)
    if len(os.fsencode(name)) > 200:
        name = f"{name[:40]}{zlib.crc32(os.fsencode(name)):x}"
    return os.path.join(directory, prefix + name)


def scratch_name(path: str) -> str:
    """Where to build the replacement of `path`."""
    return _beside(path, _NEW)


@contextmanager
def writable(directories: Iterable[str]) -> Iterator[None]:
    """Lend write permission to those of the directories that lack it."""
    with ExitStack() as stack:
        for directory in sorted(set(directories)):
            mode = stat.S_IMODE(os.stat(directory).st_mode)
            if not mode & stat.S_IWUSR:
                os.chmod(directory, mode | stat.S_IWUSR)
                stack.callback(os.chmod, directory, mode)
                mark = os.path.join(directory, _READ_ONLY)
                os.close(os.open(mark, os.O_CREAT | os.O_NOFOLLOW, 0o600))
                stack.callback(os.unlink, mark)
        yield


def _write(descriptor: int, offset: int, data: bytes) -> None:
    while data:
        done = os.pwrite(descriptor, data, offset)
        offset, data = offset + done, data[done:]


@contextmanager
def _opened(path: str, final_mode: int) -> Iterator[int]:
    if not os.access(path, os.W_OK):
        os.chmod(path, final_mode | stat.S_IWUSR)
    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    try:
        yield descriptor
        if stat.S_IMODE(os.fstat(descriptor).st_mode) != final_mode:
            os.fchmod(descriptor, final_mode)
    finally:
        os.close(descriptor)


def write(path: str, rewrite: Rewrite, mode: int) -> None:
    """Carry out a rewrite with no record: for scratch files."""
    with _opened(path, mode) as descriptor:
        for target, source, length in rewrite.copies:
            for at in range(0, length, 1 << 20):
                data = os.pread(descriptor, min(1 << 20, length - at), source + at)
                _write(descriptor, target + at, data)
        for offset, data in rewrite.writes:
            _write(descriptor, offset, data)


@contextmanager
def edited(path: str, rewrite: Rewrite, mode: int) -> Iterator[None]:
    """Carry out a rewrite in place. It is undone if it, or the body, does not finish."""
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        ranges = [
            (offset, os.pread(file.fileno(), len(data), offset).hex(), data.hex())
            for offset, data in rewrite.writes
            if offset < status.st_size
        ]
    record = [os.path.basename(path), status.st_size, stat.S_IMODE(status.st_mode), ranges]
    undo = _beside(path, _UNDO)
    try:
        with open(undo, "x", encoding="ascii") as log:
            log.write(json.dumps(record))
        write(path, rewrite, mode)
        yield
    except BaseException:
        with suppress(OSError):  # The record then stays, for the next run.
            _undo(undo)
        raise
    os.unlink(undo)


def _undo(undo: str) -> None:
    try:
        with open(undo, encoding="ascii") as log:
            name, size, mode, rows = json.load(log)
        path = os.path.join(os.path.dirname(undo), os.path.basename(name))
        ranges = [(int(at), bytes.fromhex(old), bytes.fromhex(new)) for at, old, new in rows]
        ours = _is_half_edited(path, int(size), ranges)
    except (ValueError, TypeError, FileNotFoundError):
        ours = False  # The record was cut short, so the edit never began; or the file is gone.
    if ours:
        with _opened(path, int(mode)) as descriptor:
            for offset, old, _ in ranges:
                _write(descriptor, offset, old)
            os.ftruncate(descriptor, int(size))
    os.unlink(undo)


def _is_half_edited(path: str, size: int, ranges: list[tuple[int, bytes, bytes]]) -> bool:
    """False if the file has been replaced since: undoing would then damage it."""
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1 or status.st_size < size:
        return False
    with open(path, "rb", buffering=0) as file:
        return all(
            byte in (was, becomes)
            for at, old, new in ranges
            for byte, was, becomes in zip(
                os.pread(file.fileno(), len(old), at), old, new, strict=True
            )
        )


def recover(leftovers: Iterable[str]) -> None:
    """Undo half-made edits, remove scratch files and give directories their modes back."""
    # The files that mark a directory as read-only are handled last, because the directory must stay
    # writable until its other leftovers are gone.
    for path in sorted(leftovers, key=lambda path: path.endswith(_READ_ONLY)):
        directory, name = os.path.split(path)
        if name.startswith(_UNDO):
            _undo(path)
            continue
        os.unlink(path)
        if name == _READ_ONLY:
            os.chmod(directory, stat.S_IMODE(os.stat(directory).st_mode) & ~stat.S_IWUSR)


def leftovers_of(path: str) -> list[str]:
    """What a dead run left beside one file."""
    mark = os.path.join(os.path.dirname(path), _READ_ONLY)
    return [p for p in (_beside(path, _UNDO), _beside(path, _NEW), mark) if os.path.isfile(p)]


def replace_file(path: str, content: bytes) -> None:
    """Write a file anew, so that whatever is linked to the old one keeps its bytes.

    A module's bytecode is deleted first, because Python may use it without checking the source.
    """
    directory, name = os.path.split(path)
    os.makedirs(directory, exist_ok=True)
    cache = os.path.join(directory, "__pycache__")
    stale = glob.glob(f"{glob.escape(os.path.join(cache, name.removesuffix('.py')))}.*.pyc")
    with writable([directory, *map(os.path.dirname, stale)]):
        for bytecode in stale:
            os.unlink(bytecode)
        scratch = scratch_name(path)
        with open(scratch, "wb") as file:
            file.write(content)
            if os.path.exists(path):
                os.fchmod(file.fileno(), os.stat(path).st_mode & 0o7777)
        os.replace(scratch, path)
