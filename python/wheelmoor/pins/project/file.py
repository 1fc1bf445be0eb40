"""The pin file of a whole project, format 2. Its wheels and targets are as in format 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.pins import pinfile
from wheelmoor.pins.pinfile import Targets, Wheel

FORMAT = 2
_LISTS = ("extras", "groups", "pythons", "systems", "without")


@dataclass(frozen=True)
class ProjectPin:
    request: Mapping[str, tuple[str, ...]]
    """The options that a later run repeats, by the names in _LISTS."""
    wheels: Mapping[str, Wheel]
    targets: Targets


def render(pin: ProjectPin) -> str:
    request = {key: pin.request.get(key, ()) for key in _LISTS}
    return pinfile.dump({"format": FORMAT, "request": request}, pin.wheels, pin.targets)


def holds_project(path: Path) -> bool:
    return bool(pinfile.document(path)["format"] == FORMAT)


def read(path: Path) -> ProjectPin:
    document = pinfile.document(path)
    with pinfile.blaming(path):
        record = pinfile.get(document, "request", dict, "the file")
        request = {key: pinfile.strings(record, key, "request") for key in _LISTS}
        return ProjectPin(request, *pinfile.contents(document))
