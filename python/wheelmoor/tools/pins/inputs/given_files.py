"""Sorts the files given to `pin -r` by kind."""

import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.locks import LOCKS
from wheelmoor.builder.pin.pyproject import PROJECT_FILES
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.inputs import other_locks

_ALL_LOCKS = (*LOCKS, "pylock*.toml", "requirements*.lock")
_KINDS = "requirements.txt, pyproject.toml, setup.py, pylock.toml or lock of uv, Poetry or PDM"


@dataclass
class GivenFiles:
    files: list[str] = field(default_factory=list)
    """Requirements files. "-" stands for `stdin`, which is read once and given to each uv."""
    stdin: bytes = b""
    pipe: Path | None = None
    """The user's name for `stdin`."""
    project: Path | None = None
    """A pyproject.toml, setup.py or setup.cfg."""
    renamed: Path | None = None
    """The user's file, where `project` is a copy of it under the name that uv expects."""
    lock: Path | None = None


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


def classify(paths: Sequence[Path], scratch: Path) -> GivenFiles:
    """Tells the kinds of file apart, TOML by its content: people rename them."""
    inputs = GivenFiles()
    for path in paths:
        try:
            with Path("/dev/stdin" if str(path) == "-" else path).open("rb") as file:
                content = file.read(documents.LARGEST_FILE + 1)
        except OSError as error:
            raise UsageError(
                f"cannot read {path}: {error.strerror}. -r takes a {_KINDS}."
            ) from None
        if len(content) > documents.LARGEST_FILE:
            raise UsageError(f"{path} is larger than 64 MiB. -r takes a {_KINDS}.")
        if advice := other_locks.advice(path):
            raise UsageError(advice)
        is_toml = path.suffix in (".toml", ".lock") or re.search(rb"(?m)^\[+\w", content)
        if path.name in PROJECT_FILES or is_toml or path.suffix in (".json", ".yaml", ".yml"):
            _add_project(inputs, path, scratch, is_toml=bool(is_toml))
            continue
        if path.is_file() and path.parts[:2] != ("/", "dev"):
            inputs.files.append(str(path) if path.is_absolute() else f"./{path}")
        else:
            inputs.files.append("-")
            inputs.stdin, inputs.pipe = content, path
    if inputs.lock and len(paths) > 1:
        raise UsageError(f"{inputs.lock} is followed exactly, so it takes no second -r.")
    return inputs


def _add_project(inputs: GivenFiles, path: Path, scratch: Path, *, is_toml: bool) -> None:
    is_setuptools_file = path.name in ("setup.py", "setup.cfg")
    document = documents.toml(path) if is_toml and not is_setuptools_file else {}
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
