"""Sorts the files given to `pin -r` by kind."""

import contextlib
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.inputs import other_locks
from wheelmoor.tools.pins.uv import settings

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
"""The locks that belong to the project beside them. Of several, the first is followed."""
_ALL_LOCKS = (*LOCKS, "pylock*.toml", "requirements*.lock")
_KINDS = "requirements.txt, pyproject.toml, setup.py, pylock.toml or lock of uv, Poetry or PDM"


@dataclass
class Inputs:
    files: list[str] = field(default_factory=list)
    """Requirements files. "-" stands for `stdin`, which is read once and given to each uv."""
    stdin: bytes = b""
    has_hashes: bool = False
    must_have_hashes: bool = False
    project: Path | None = None
    """A pyproject.toml, setup.py or setup.cfg."""
    renamed: Path | None = None
    """The user's file, where `project` is a copy of it under the name that uv expects."""
    lock: Path | None = None


def lock_in(folder: Path) -> Path | None:
    """The lock of the project in this folder."""
    present = [folder / name for name in LOCKS if (folder / name).is_file()]
    # `uv run` leaves an empty uv.lock even in a project whose requirements uv can't read.
    if present[1:] and not settings.toml(present[0]).get("package"):
        return present[1]
    return present[0] if present else None


def locks_passed_over(folder: Path, followed: Collection[str]) -> Iterator[str]:
    """A sentence on each lock in the folder that is not among the `followed` file names."""
    names = {path.name for path in folder.iterdir()} - set(followed)
    if "Pipfile.lock" in names:
        names.discard("Pipfile")
    for name in sorted(names):
        if sentence := other_locks.advice(folder / name):
            yield sentence
        elif any(fnmatchcase(name, pattern) for pattern in _ALL_LOCKS):
            yield f"{name} is not followed. To use its versions, pin with `-r {name}`."


def sort(paths: Sequence[Path], scratch: Path) -> Inputs:
    """Tells the kinds of file apart, TOML by its content: people rename them."""
    inputs = Inputs()
    for path in paths:
        try:
            with Path("/dev/stdin" if str(path) == "-" else path).open("rb") as file:
                content = file.read(settings.LARGEST_FILE + 1)
        except OSError as error:
            raise UsageError(
                f"cannot read {path}: {error.strerror}. -r takes a {_KINDS}."
            ) from None
        if len(content) > settings.LARGEST_FILE:
            raise UsageError(f"{path} is larger than 64 MiB. -r takes a {_KINDS}.")
        if advice := other_locks.advice(path):
            raise UsageError(advice)
        is_toml = path.suffix in (".toml", ".lock") or re.search(rb"(?m)^\[+\w", content)
        if path.name in PROJECT_FILES or is_toml or path.suffix in (".json", ".yaml", ".yml"):
            _add_project(inputs, path, scratch, is_toml=bool(is_toml))
            continue
        inputs.has_hashes |= b"--hash" in content
        inputs.must_have_hashes |= bool(re.search(rb"(?m)^--require-hashes", content))
        if path.is_file() and path.parts[:2] != ("/", "dev"):
            inputs.files.append(str(path) if path.is_absolute() else f"./{path}")
        else:
            inputs.files.append("-")
            inputs.stdin = content
    if inputs.lock and paths[1:]:
        raise UsageError(f"{inputs.lock} is followed exactly, so it takes no second -r.")
    return inputs


def _add_project(inputs: Inputs, path: Path, scratch: Path, *, is_toml: bool) -> None:
    document = settings.toml(path) if is_toml and path.name not in PROJECT_FILES[1:] else {}
    if "lock-version" in document or path.name in LOCKS:
        inputs.lock = path
    elif inputs.project:
        raise UsageError(f"-r takes one project. Require {path.parent} in a requirements file.")
    elif path.name in PROJECT_FILES:
        inputs.project = path.absolute()
    elif document.keys() & {"project", "dependency-groups"}:  # uv goes by the name.
        inputs.project = Path(shutil.copy(path, scratch / "pyproject.toml"))
        inputs.renamed = path
        if (beside := path.with_name("uv.toml")).is_file():
            shutil.copy(beside, scratch)
    else:
        raise UsageError(f"{path} is not a {_KINDS}. Have its own tool export one of those.")


@contextlib.contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """A missing or mistyped value within is the file's fault."""
    try:
        yield
    except (KeyError, ValueError, TypeError, AttributeError, StopIteration) as error:
        fault = f"an entry lacks {error}" if isinstance(error, KeyError) else str(error)
        fault = fault.partition("\n")[0] or "an entry is missing"
        raise WheelmoorError(f"{path} is malformed: {fault}. Correct or restore it.") from None
