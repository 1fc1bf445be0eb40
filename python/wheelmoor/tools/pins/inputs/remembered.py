"""Finds the project's pin for a plain `wheelmoor pin`, and the files that it was made from."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.pin import migrations
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.file import pinfile

_USUAL = Path("wheels.json")


@dataclass(frozen=True)
class RememberedPaths:
    folder: Path
    """The folder that the pin was made in. The other paths start from it."""
    output: Path
    files: list[Path]


def is_in_project() -> bool:
    pin = pinfile.existing(_USUAL)
    return bool(pin and pin.format != pinfile.RELEASE)


def find(output: Path | None, say: Callable[[str], None]) -> RememberedPaths | None:
    """`output` is the pin. By default it is the nearest wheels.json within the repository."""
    here = Path.cwd()
    top = repository.top() or here
    nearby = [folder / _USUAL for folder in (here, *here.parents) if folder.is_relative_to(top)]
    path = output or next(filter(os.path.exists, nearby), None)
    pin = pinfile.existing(path) if path else None
    if not path or not pin or pin.format == pinfile.RELEASE:
        return None
    home = path.absolute().parent.resolve()
    folder = (home / pin.request.get("folder", ".")).resolve()
    if "files" not in pin.request:
        files = migrations.possible_inputs(pin.request, home)
        if len(files) != 1:
            raise UsageError(
                f"{path.name} does not say which file it was made from. "
                "Name the file once, as in `wheelmoor pin -r FILE`."
            )
        say(f"{path.name} does not name its requirements, so they are taken from {files[0]}")
    else:
        files = [Path(os.path.relpath(home / name, folder)) for name in pin.request["files"]]
    if (
        len(files) == 1
        and files[0].suffix in (".lock", ".toml")
        and not (folder / files[0]).exists()
    ):
        project = files[0].with_name("pyproject.toml")
        if (folder / project).is_file():
            say(
                f"{files[0]} is gone, so {project} is pinned, with the same versions where they fit"
            )
            files = [project]
    if not files or not folder.is_dir():
        raise UsageError(
            f"{path.name} names no requirements file that can be read. Name one with -r."
        )
    return RememberedPaths(folder, Path(os.path.relpath(home / path.name, folder)), files)
