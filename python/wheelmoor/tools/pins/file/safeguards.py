"""What a new pin may not do to an old one."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.request import PinOptions


def refuse(*faults: Iterable[str]) -> None:
    if found := sorted({line for lines in faults for line in lines}):
        raise WheelmoorError("\n".join([*found, "Nothing was written."]))


def lost_targets(new: Pin, old: Pin, path: Path) -> Iterator[str]:
    kept = dict(pinfile.each(new.targets))
    if lost := [where for where, _ in pinfile.each(old.targets) if where not in kept]:
        yield (
            f"{path} would lose {', '.join(lost)}: they are not asked for, or wheels that they "
            "need are gone or yanked. To keep them, name them with --system and --python too. "
            "To drop them, pass --prune."
        )


def new_hashes(new: Pin, old: Pin, path: Path) -> Iterator[str]:
    now = new.wheels | new.sources
    for file, record in (old.wheels | old.sources).items():
        before, after = record.get("sha256", "").lower(), now.get(file, {}).get("sha256")
        if before and after and before != after:
            yield (
                f"{file} has new bytes: {path} has sha256 {before}, the index has {after}. Find "
                f"out why from its publisher. To accept them, delete {path} and pin it again."
            )


def new_model_hashes(new: Pin, old: Pin, path: Path) -> Iterator[str]:
    for name in new.models.keys() & old.models.keys():
        before, after = old.models[name], new.models[name]
        for file in before["files"].keys() & after["files"].keys():
            is_changed = before["files"][file]["sha256"] != after["files"][file]["sha256"]
            if is_changed and before["commit"] == after["commit"]:
                yield (
                    f"{file} of {name} has other bytes than {path} has for the same commit. Find "
                    "out why. To accept them, pin once without that model."
                )


def lost_indexes(new: Pin, old: Pin, path: Path, options: PinOptions) -> Iterator[str]:
    """A forgotten setting must not swap a private package for a public one of the same name."""
    if options.index is not None:  # The user has asked for another index.
        return
    now = dict(pinfile.each(new.targets))
    for where, entries in pinfile.each(old.targets):
        for name, after in new.records(now.get(where, {})).items():
            before = old.record(entries[name]) if name in entries else {}
            is_same = before.get("sha256") == after.get("sha256")
            is_swapped = "index" in before and "path" in after and not is_same
            if is_swapped and name not in options.upgrade_packages:
                yield (
                    f"{path} has {name} from {before['index']}, but uv now takes it from the "
                    "default index. Give that index again, or accept the change with "
                    f"`--upgrade-package {name}`."
                )
