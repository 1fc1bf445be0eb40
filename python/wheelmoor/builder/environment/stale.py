"""Compares a pin that has no fingerprint with the requirements beside it.

Such a pin does not say which file it was made from. The file that names most of the packages that
the pin was asked for is taken to be that one. pkgs/builder/pin/stale.nix runs this.
"""

import json
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.environment import declared


@dataclass(frozen=True)
class OldPin:
    files: Mapping[str, str]
    """The name and the path of each file that it may have been made from."""
    versions: Mapping[str, str]
    """Empty for a local package, and for one that is left to the Python set."""
    asked: Sequence[str]
    extras: Sequence[str]
    groups: Sequence[str]
    python: str
    """The full version of the environment's Python."""


def fault(pin: OldPin) -> str:
    """Which requirements the pin does not meet. Empty if it meets them all."""
    environment = {
        "python_full_version": pin.python,
        "python_version": pin.python.rpartition(".")[0],
    }

    def holds(marker: Marker | None) -> bool:
        return marker is None or marker.evaluate(environment)

    stated = {name: _requirements(pin, name) for name in pin.files}
    overlap = {
        name: len({canonicalize_name(one.name) for one in requirements} & set(pin.asked))
        for name, requirements in stated.items()
    }
    most = max(overlap.values(), default=0)
    faults = {
        name: declared.unmet(stated[name], pin.versions, holds)
        for name in stated
        if overlap[name] == most
    }
    if not most or not all(faults.values()):
        return ""
    name = min(faults)
    return f"it does not meet {name}: {'; '.join(faults[name])}"


def _requirements(pin: OldPin, name: str) -> list[Requirement]:
    text = Path(pin.files[name]).read_text("utf-8-sig", errors="replace")
    if name != "pyproject.toml":
        return declared.in_requirements_file(text)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return []  # The project's own build reports that.
    parts = [("extras", extra) for extra in pin.extras]
    parts += [("groups", group) for group in pin.groups]
    aside = declared.set_aside(document)
    found = declared.in_pyproject(document, parts)
    return [one for one in found if canonicalize_name(one.name) not in aside]


def main() -> int:
    print(fault(OldPin(**json.loads(Path(sys.argv[1]).read_bytes()))), end="")
    return 0
