"""Keeps two commands from changing the same files at once, with no lock file to leave behind."""

import contextlib
import fcntl
import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

# Each lock takes a file descriptor. With more directories than this, their common parent is locked
# instead.
_MOST = 64


@contextlib.contextmanager
def holding(paths: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Wait until no other command holds these directories, or any inside or around them.

    A file stands for its directory. Where the file system has no locks, nothing is waited for.
    """
    reals = map(os.path.realpath, paths)
    folders = {real if os.path.isdir(real) else os.path.dirname(real) for real in reals}
    if len(folders) > _MOST:
        folders = {os.path.commonpath(list(folders))}
    modes = {str(above): fcntl.LOCK_SH for path in folders for above in PurePath(path).parents}
    modes |= dict.fromkeys(folders, fcntl.LOCK_EX)
    with contextlib.ExitStack() as stack:
        # Every command takes its locks in the same order, which prevents a deadlock.
        for directory in sorted(modes):
            with contextlib.suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, modes[directory])
        yield
