"""`wheelmoor run` and `wheelmoor x` are the uv of pkgs/wheelmoor/uv.nix, on wheelmoor's Python."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from wheelmoor.tools.venv import messages, settings


def become(arguments: Sequence[str]) -> NoReturn:
    """Replaces this process by uv, so the program that uv runs gets our signals and streams."""
    program = settings.built_in().uv
    if not program:
        raise messages.not_from_nix()
    # Under Nix, our launcher has put the real uv and patchelf first on PATH. The user's program
    # must get the PATH from before that.
    path = getattr(sys.modules["__main__"], "CALLERS_PATH", os.environ.get("PATH", ""))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [program, *arguments], os.environ | {"PATH": path})
