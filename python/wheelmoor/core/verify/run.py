"""Runs the checks of a package's files, and has the context managers that checks run under."""

import contextlib
import os
import signal
import stat
from collections.abc import Iterator

from wheelmoor.core.verify import native, scripts
from wheelmoor.core.verify.observations import Report
from wheelmoor.core.verify.package import Package


def check_files(package: Package) -> Report:
    """Checks the package's native files and the scripts in its `bin`. python.py checks the rest."""
    if package.settings.shallow:
        return Report()
    return native.check(package) + scripts.check(package)


@contextlib.contextmanager
def ending_children_on_signals() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP raise KeyboardInterrupt during the block.

    The children run in their own sessions, so those signals do not reach them. The exception runs
    the cleanup code that kills them.
    """
    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def read_only(prefix: str) -> Iterator[None]:
    """Makes the package read-only during the block, as it will be in the store."""
    paths = (
        os.path.join(folder, name)
        for folder, _, files in os.walk(prefix)
        for name in (".", *files)
        # Headers and bytecode are skipped: they are most of torch's files, and hold no data.
        if not name.endswith((".h", ".pyc"))
    )
    modes = {path: mode for path in paths if not stat.S_ISLNK(mode := os.lstat(path).st_mode)}
    try:
        for path, mode in modes.items():
            os.chmod(path, mode & ~0o222)
        yield
    finally:
        for path, mode in modes.items():
            os.chmod(path, mode)
