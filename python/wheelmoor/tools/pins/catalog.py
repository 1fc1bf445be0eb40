"""The pin files of the checkout that the command runs in: `pkgs/<folder>/pins/*.json`."""

import difflib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin


@dataclass(frozen=True)
class Stored:
    path: Path
    pin: Pin


def paths() -> list[Path]:
    """The pin files at or above the current directory, within its repository."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        found = [path for path in folder.glob("pkgs/*/pins/*.json") if path.name[0] != "."]
        if found or (folder / ".git").exists():
            return sorted(Path(os.path.relpath(path)) for path in found)
    return []


def load(files: list[Path], complain: Callable[[str], None]) -> list[Stored]:
    """The files that can be read. `complain` hears about each of the others."""
    stored = []
    for path in files:
        try:
            stored.append(Stored(path, pinfile.read(path)))
        except WheelmoorError as error:
            complain(str(error))
    return stored


def beside(path: Path, catalog: list[Stored]) -> list[Stored]:
    """The pins in the same folder as this file."""
    return [item for item in catalog if item.path.resolve().parent == path.resolve().parent]


def folder_name(stored: Stored) -> str:
    return stored.path.resolve().parent.parent.name


def named(name: str, catalog: list[Stored]) -> list[Stored]:
    """The pins of this project; failing that, those in the package folder of this name."""
    return [item for item in catalog if item.pin.name == name] or [
        item for item in catalog if folder_name(item) == name
    ]


def suggestion(name: str, catalog: list[Stored]) -> str:
    """A sentence on what may have been meant. It asks no index."""
    if match := re.fullmatch(r"(.+?)-v?(\d+(?:-\d+)+)", name):
        return f"For a version, write {match[1]}=={match[2].replace('-', '.')}"
    known = {folder_name(item): item.pin.name for item in catalog}
    known |= {item.pin.name: item.pin.name for item in catalog}
    close = [known[match] for match in difflib.get_close_matches(name, known, n=1, cutoff=0.7)]
    if close and close != [name]:
        return f"Did you mean {close[0]}?"
    advice = "Give the name that `pip install` takes"
    bare = name.removeprefix("python-") if name.startswith("python-") else name.removeprefix("py")
    if bare != name and len(bare) > 2 and bare[0] != "-":
        return f"{advice}, which may be {bare}."
    return f"{advice}."
