"""Finds the copies of uv on this machine that are new enough to pin with."""

import contextlib
import functools
import importlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from wheelmoor.core.errors import WheelmoorError

OLDEST = Version("0.11.26")
"""The `pin` extra in pyproject.toml has the same bound."""


@dataclass(frozen=True)
class UvProgram:
    path: str
    version: Version

    def __str__(self) -> str:
        return f"uv {self.version} ({self.path})"


def usable() -> Iterator[UvProgram]:
    """Each uv that is new enough, the preferred one first. Raises WheelmoorError if none is."""
    too_old, is_found = [], False
    for path in dict.fromkeys(_paths()):
        version = _version(path)
        if version and version >= OLDEST:
            is_found = True
            yield UvProgram(path, version)
        elif version:
            too_old.append(str(UvProgram(path, version)))
    if not is_found:
        found = f"found only {', '.join(too_old)}" if too_old else "found none"
        raise WheelmoorError(
            f"wheelmoor needs uv {OLDEST} or later, and {found}. Run `pip install --upgrade uv` "
            "beside wheelmoor, put a newer uv on PATH, or use `nix run .#pin`, which brings one."
        )


def _paths() -> Iterator[str]:
    """That of the Python package `uv`, then each on PATH. Under Nix, ours is first there."""
    with contextlib.suppress(ImportError, AttributeError, FileNotFoundError):
        yield os.path.realpath(importlib.import_module("uv").find_uv_bin())
    for folder in os.get_exec_path():
        if os.path.isabs(folder) and (found := shutil.which("uv", path=folder)):
            yield found


@functools.cache
def _version(path: str) -> Version | None:
    """None if the program does not run, as one from a wheel does not on NixOS."""
    try:
        done = subprocess.run([path, "--version"], capture_output=True, errors="replace")
    except OSError:
        return None
    match = re.match(r"uv (\d+\.\d+\.\d+)", done.stdout)
    return Version(match[1]) if match else None
