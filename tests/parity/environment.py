"""An installed environment, as its own Python sees it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from isolation import HERE, Isolation
from report import CannotJudge, with_log


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    requires: list[str]
    site: str
    """The folder that holds its dist-info."""
    folder_url: str | None
    """The local folder that it was installed from. In the venv, this marks the project's code."""
    editable: bool
    entry_points: dict[str, str]
    commands: dict[str, bool]
    """Its names in bin, and whether the file there is recognisably this distribution's."""
    files: list[str]
    """Relative to `site`. Only the project's own code has these, and `origins`."""
    origins: dict[str, str]
    """The file that importing each top-level module would run."""


@dataclass(frozen=True)
class Environment:
    folder: Path
    distributions: list[Distribution]

    @property
    def own(self) -> list[Distribution]:
        return [found for found in self.distributions if found.folder_url]

    def find(self, name: str) -> Distribution | None:
        return next((found for found in self.distributions if found.name == name), None)


class BrokenPython(CannotJudge):
    """In the built environment this is a difference."""


def inspect(folder: Path, isolation: Isolation, own: Iterable[str] = ()) -> Environment:
    # With -c, the judge's folder stays off sys.path, where it could hide the project's modules.
    output = isolation.new_folder("probe") / "found.json"
    code = (HERE / "probe.py").read_text()
    done = isolation.offline([folder / "bin/python", "-c", code, output, folder, *own])
    if done.failed:
        message = f"{folder}/bin/python can't list its packages ({done.ending})"
        raise BrokenPython(with_log(message, done.log))
    return Environment(folder, [Distribution(**found) for found in json.loads(output.read_text())])
