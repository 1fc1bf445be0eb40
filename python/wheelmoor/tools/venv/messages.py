"""What `wheelmoor venv` has to say."""

import errno
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.remedy import Remedy

if TYPE_CHECKING:
    from wheelmoor.core.repair.findings import Finding

ADD = "to the shell's `libraries`, or pass its folder of libraries as --lib"


class NoRoom(WheelmoorError):
    """The disk was full, so the same repair may succeed later."""


def is_for_lack_of_room(error: Exception) -> bool:
    cause = error.__context__
    return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def unchecked_advice(failed: Sequence[str]) -> str:
    options = shlex.join(word for name in failed for word in ("--unchecked", name))
    return f"To make these errors warnings, pass: {options}"


def _remake(root: Path) -> str:
    return (
        f"Make it again in the Nix shell: `uv venv --clear {shlex.quote(str(root))}` "
        "(or `python -m venv --clear`), then install its packages."
    )


def not_from_nix() -> UsageError:
    return UsageError(
        "this wheelmoor was not built by Nix, so it knows no libraries of the store. "
        'Use the flake\'s: nix run "$WHEELMOOR#venv"'
    )


def bad_place(path: Path | str, reason: str) -> UsageError:
    return UsageError(
        f"{path} can't be put on a search path: {reason}. Nothing was changed. Rename it."
    )


def not_yours(folder: Path) -> WheelmoorError:
    return WheelmoorError(
        f"you may not write to {folder}. If another user has run this command there, take the "
        f"venv back: sudo chown -R $USER {shlex.quote(str(folder.parent))}"
    )


def unknown(flag: str, value: str, known: str) -> UsageError:
    return UsageError(f"{flag} {value} fits no installed package{known}. Nothing was changed.")


def not_a_venv(directory: str) -> UsageError:
    return UsageError(
        f"{directory} is not a virtual environment: it has no pyvenv.cfg. "
        "Make one with `uv sync` or `python -m venv .venv`, or name another."
    )


def in_store(root: Path) -> UsageError:
    return UsageError(
        f"{root} is in the store, which nothing may change. If uv2nix built it, add "
        "wheelmoor's lib.uv2nixOverlay to its package set."
    )


def bad_record(record: Path, error: Exception) -> WheelmoorError:
    return WheelmoorError(f"{record} is damaged: {error}. Install that package again.")


def foreign_python(root: Path, python: str) -> WheelmoorError:
    return WheelmoorError(
        f"the interpreter of {root} is {python}, which is not Nix's. It would not be able to load "
        f"Nix's libraries, so nothing was changed. If it works as it is, leave it. {_remake(root)}"
    )


def python_gone(root: Path, python: str) -> WheelmoorError:
    return WheelmoorError(
        f"the interpreter of {root}, {python}, is no longer in the store. {_remake(root)}"
    )


def python_fails(root: Path, cause: str) -> WheelmoorError:
    return WheelmoorError(f"the interpreter of {root} does not work: {cause}. {_remake(root)}")


def older_glibc(root: Path, library: str, version: str) -> WheelmoorError:
    return WheelmoorError(
        f"{library} needs {version}, and the interpreter of {root} has an older glibc. "
        f"No library was changed. {_remake(root)}"
    )


def for_venv(problem: "Finding") -> "Finding":
    """One of repair's findings, with a remedy that this command can follow."""
    if problem.kind not in ("damaged", "trailing-data"):
        return problem
    name = shlex.quote(os.path.basename(problem.file))
    return problem._replace(remedies=(Remedy.of("exclude-from-venv", name=name),))


def outside(problem: "Finding", folders: Sequence[str]) -> "Finding":
    """Adds a remedy to a problem in a file outside the venv, which this command must not change.

    `folders` hold the library that the file lacks.
    """
    options = "".join(f" --lib {shlex.quote(folder)}" for folder in folders) or " --lib DIR"
    command = f"wheelmoor repair{options} {shlex.quote(problem.file)}"
    name = shlex.quote(os.path.basename(problem.file))
    return problem._replace(remedies=(Remedy.of("repair-outside", command=command, name=name),))


def lacks(project: str, libraries: Sequence[str]) -> str:
    return (
        f"{project} lacks {', '.join(libraries)}, which most packages can do without. "
        f"If it fails without one, add that library's Nix package {ADD}."
    )


def stack_cleared(file: str) -> str:
    return (
        f"{file} asked for an executable stack, which this glibc refuses, and no longer does. "
        "If it crashes, install it again, pass --exclude for it, and run Python with "
        "GLIBC_TUNABLES=glibc.rtld.execstack=2."
    )


def wants(project: str, package: str) -> str:
    return f"{project} works only in part without nixpkgs' {package}. Add it {ADD}."


def unrooted(paths: Sequence[str]) -> str:
    return (
        f"the garbage collector may delete {len(paths)} store paths that this venv uses, such as "
        f"{paths[0]}. Put nix-store on PATH and run this again."
    )
