"""Prints why a pin is stale, and nothing if it is not. pkgs/builder/pin/stale.nix runs this."""

import json
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.metadata import parse_email

from wheelmoor.builder.pin import layout
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files, Missing
from wheelmoor.builder.pin.stale import Comparison
from wheelmoor.core.errors import WheelmoorError

_REMEDY = "Run `wheelmoor pin` in the project's shell, or `nix run .#pin`."
_FOR_SUBMODULES = (
    "Run `git submodule update --init`. Then add `inputs.self.submodules = true;` to flake.nix "
    "(Nix 2.27 or later), or name the flake as in `nix build '.?submodules=1'`."
)
_FOR_COMPUTED = (
    "If that changes nothing, a build back end computes other requirements in the sandbox than on "
    "your machine. State them with environment markers instead."
)
_MOST_SHOWN = 8


@dataclass(frozen=True)
class Job:
    name: str
    """The pin's name, for messages."""
    top: str
    """A copy of the project, with only the files that the pin reads or watches."""
    folder: str
    """The pin's folder, relative to `top`."""
    wheels: Mapping[str, str]
    """The built wheel of each local package whose build back end computes its requirements."""


def report(job: Job, document: Table) -> str:
    pin = layout.from_file(document)
    states = pin.get("made_from", {}).get("files", {})
    top = Path(job.top).resolve()

    def is_hidden(path: Path) -> bool:
        return not path.is_relative_to(top) or states.get(files.name(path)) == "ignored"

    files = Files(top / job.folder, is_hidden)
    built = _requirements({name: Path(wheel) for name, wheel in job.wheels.items()})
    try:
        computed = _requirements(_local_wheels(pin, files)) | built
        faults = [fault.text for fault in Comparison(pin, files, computed).not_overruled()]
    except Missing as error:
        if states.get(error.name) == "submodule":
            return f"{error.name} is in a git submodule, which Nix leaves out. {_FOR_SUBMODULES}"
        if error.name in states or error.name in pin.get("inputs", {}):
            faults = [f"{error.name} is gone, or git does not track it"]
        else:
            faults = [f"it was not made from {error.name}"]
    except WheelmoorError as error:
        return f"{job.name} can't be compared with the project: {error}"
    if not faults:
        return ""
    if len(faults) > _MOST_SHOWN:
        faults[_MOST_SHOWN:] = [f"and {len(faults) - _MOST_SHOWN} more"]
    is_computed = any(source.get("dynamic") for source in pin.get("sources", {}).values())
    remedy = f"{_REMEDY} {_FOR_COMPUTED}" if built and is_computed else _REMEDY
    return f"{job.name} is out of date: {'; '.join(faults)}. {remedy}"


def _local_wheels(pin: Table, files: Files) -> dict[str, Path]:
    sources = pin.get("sources", {}).values()
    paths = {one["name"]: files.path(one["location"]) for one in sources if "location" in one}
    return {name: path for name, path in paths.items() if path.suffix == ".whl" and files.has(path)}


def _requirements(wheels: Mapping[str, Path]) -> dict[str, list[str]]:
    """The requirements in each wheel's metadata, by the package's name.

    A path that is no zip file is skipped, because an override may have replaced the wheel.
    """
    found = {}
    for name, wheel in wheels.items():
        if zipfile.is_zipfile(wheel):
            for info in zipfile.Path(wheel).iterdir():
                if info.name.endswith(".dist-info") and (info / "METADATA").exists():
                    fields, _ = parse_email((info / "METADATA").read_bytes())
                    found[name] = fields.get("requires_dist", [])
    return found


def main() -> int:
    job, pin = (json.loads(Path(file).read_bytes()) for file in sys.argv[1:])
    print(report(Job(**job), pin), end="")
    return 0
