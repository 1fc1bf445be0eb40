"""Checks repair's settings, and makes their directories absolute."""

import os
import sys
from collections.abc import Collection
from dataclasses import replace

from wheelmoor.core.errors import UsageError
from wheelmoor.core.repair import elf, searchpath
from wheelmoor.core.settings import OPTIONS, Settings


def settings(given: Settings, neighbours: Collection[str] = ()) -> Settings:
    """Check the settings, and return them with absolute directories.

    Inputs in `neighbours` are not checked. They are reached through `$ORIGIN`, so their names need
    not be fit for a search path.
    """
    if given.jobs < 0:
        raise UsageError(OPTIONS["jobs"], " must be a number of workers, or 0 for one on each core")
    return replace(
        given,
        interpreter=given.interpreter and os.path.abspath(given.interpreter),
        libc=given.libc and _directory("libc", given.libc),
        driver_dir=given.driver_dir and _directory("driver_dir", given.driver_dir),
        append_rpath=[_directory("append_rpath", path) for path in given.append_rpath],
        libraries=[d if d in neighbours else _directory("libraries", d) for d in given.libraries],
        jobs=given.jobs or os.cpu_count() or 1,
    )


def _directory(setting: str, given: str) -> str:
    option = OPTIONS[setting]
    if not given:
        raise UsageError(option, " is empty; name a directory")
    relative = setting == "append_rpath" and searchpath.from_origin(given)
    directory = given if relative else os.path.abspath(given)
    if reason := searchpath.unwritable(relative or directory):
        raise UsageError(option, f" {given} can't be put on a search path: {reason}")
    if setting == "libraries" and not os.path.isdir(directory):
        raise UsageError(option, f" {given} is not a directory")
    return directory


def dlopen_edge(text: str) -> tuple[str, str]:
    """The two halves of FILE=NAME."""
    pattern, _, name = text.rpartition("=")
    if not pattern or not name or "/" in name:
        example = "write FILE_GLOB=NAME, such as 'libapp.so=libz.so.1'"
        raise UsageError(OPTIONS["dlopen"], f" {text}: {example}")
    return pattern, name


def architecture(settings: Settings) -> elf.Arch:
    """Return the architecture of the given loader, or else of the given libc or this Python."""
    libc, loader = settings.libc, settings.interpreter
    if libc is not None and not os.path.isdir(libc):
        raise UsageError(OPTIONS["libc"], f" {libc} is not a directory")
    if loader is not None:
        if not os.path.isfile(loader) or not (arch := elf.architecture(loader)):
            raise UsageError(
                OPTIONS["interpreter"], f" {loader} is not an ELF file; name glibc's loader"
            )
        return arch
    for path in (libc and os.path.join(libc, "libc.so.6"), sys.executable, "/proc/self/exe"):
        if path and os.path.isfile(path) and (arch := elf.architecture(path)):
            return arch
    raise UsageError("this system does not use ELF files; name a glibc with ", OPTIONS["libc"])
