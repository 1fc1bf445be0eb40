"""Finds the project's pin for a plain `wheelmoor pin`, and the files that it was made from."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.init import repository, survey
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.inputs import files as inputs

_USUAL = Path("wheels.json")


@dataclass(frozen=True)
class Remembered:
    folder: Path
    """The one that the pin was made in. The other paths start from it."""
    output: Path
    files: list[Path]


def is_in_project() -> bool:
    pin = pinfile.existing(_USUAL)
    return bool(pin and pin.format == pinfile.PROJECT)


def find(output: Path | None, say: Callable[[str], None]) -> Remembered | None:
    """`output` is the pin. By default it is the nearest wheels.json within the repository."""
    here = Path.cwd()
    top = repository.top() or here
    nearby = [folder / _USUAL for folder in (here, *here.parents) if folder.is_relative_to(top)]
    path = output or next(filter(os.path.exists, nearby), None)
    pin = pinfile.existing(path) if path else None
    if not path or not pin or pin.format != pinfile.PROJECT:
        return None
    home = path.absolute().parent.resolve()
    folder = (home / pin.request.get("folder", ".")).resolve()
    if "files" not in pin.request:
        files = [_guess(home, path)]
        say(f"{path.name} does not name its requirements, so they are taken from {files[0]}")
    else:
        files = [Path(os.path.relpath(home / name, folder)) for name in pin.request["files"]]
    if not files or not folder.is_dir():
        raise UsageError(
            f"{path.name} names no requirements file that can be read. Name one with -r."
        )
    return Remembered(folder, Path(os.path.relpath(home / path.name, folder)), files)


def _guess(folder: Path, pin: Path) -> Path:
    """For a pin of an earlier release: the file that `init` would take, if there is no doubt."""
    with contextlib.chdir(folder), inputs.blaming("pyproject.toml"):
        file = survey.requirements()
        lists = [path.name for path in Path().glob("*requirements*")]
    if file.name in lists and len(lists) > 1:
        raise UsageError(
            f"{pin.name} does not say whether it was made from {' or '.join(sorted(lists))}. "
            "Name the file once, as in `wheelmoor pin -r FILE`."
        )
    return file
