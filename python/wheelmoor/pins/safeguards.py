"""What a new pin may not do to an old one."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from wheelmoor.errors import UsageError
from wheelmoor.pins import messages
from wheelmoor.pins.pinfile import Targets, Wheel


def holds_something(path: Path) -> bool:
    """Whether there is a file to replace. Only a pin is ever overwritten, an empty file aside."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a regular file. Give --output the name of a file.")
    return path.exists() and path.stat().st_size > 0


def refuse_lost_targets(new: Targets, old: Targets, path: Path) -> None:
    lost = [
        f"{system} {python}"
        for system, pythons in old.items()
        for python in pythons
        if python not in new.get(system, {})
    ]
    if lost:
        raise messages.lost_targets(path, lost)


def refuse_new_hashes(
    wheels: Mapping[str, Wheel], earlier: Iterable[tuple[Path, Mapping[str, Wheel]]]
) -> None:
    changed = {
        f"{filename}: {path} has {old.sha256}, the index has {new.sha256}"
        for path, pinned in earlier
        for filename, old in pinned.items()
        if (new := wheels.get(filename)) and new.sha256 != old.sha256
    }
    if changed:
        raise messages.new_hashes(changed)
