"""Runs the checks of a package, whatever fails on the way."""

import contextlib
import os
import signal
import stat
from collections.abc import Iterator

from wheelmoor.core.verify import native, scripts
from wheelmoor.core.verify.observations import Report
from wheelmoor.core.verify.package import Package


def check_files(package: Package) -> Report:
    """Its native files, and the scripts in its `bin`. python.py has the other checks."""
    if package.settings.shallow:
        return Report()
    return native.check(package) + scripts.check(package)


@contextlib.contextmanager
def ending_children_on_signals() -> Iterator[None]:
    """The children have sessions of their own, so a signal for us must unwind us to reach them."""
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
    """Meanwhile nothing can be written into the package, as nothing can once it is in the store."""
    paths = (
        os.path.join(folder, name)
        for folder, _, files in os.walk(prefix)
        for name in (".", *files)
        if not name.endswith((".h", ".pyc"))  # Most of torch's files, and nobody's data.
    )
    modes = {path: mode for path in paths if not stat.S_ISLNK(mode := os.lstat(path).st_mode)}
    try:
        for path, mode in modes.items():
            os.chmod(path, mode & ~0o222)
        yield
    finally:
        for path, mode in modes.items():
            os.chmod(path, mode)
