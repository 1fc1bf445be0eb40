"""Chooses what decides a project's versions: its lock, if it has one, or else uv's resolution."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.fit import Fault
from wheelmoor.builder.pin.pyproject import Pyproject
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.inputs import exporters
from wheelmoor.tools.pins.inputs.opening import Opened
from wheelmoor.tools.pins.inputs.poetry_pdm import Exported
from wheelmoor.tools.pins.inputs.pylock import Pylock
from wheelmoor.tools.pins.inputs.reader import LockBehind, Reader
from wheelmoor.tools.pins.inputs.requirements import Unlocked
from wheelmoor.tools.pins.inputs.uv_lock import UvLock
from wheelmoor.tools.pins.request import Options

_UPGRADES = {
    "uv.lock": ("uv lock --upgrade", "uv lock --upgrade-package {}"),
    "poetry.lock": ("poetry update --lock", "poetry update --lock {}"),
    "pdm.lock": ("pdm update --no-sync", "pdm update --no-sync {}"),
}


def reader(records: Records, opened: Opened, previous: Pin | None, options: Options) -> Reader:
    given, declared, uv = opened.given, opened.declared, opened.setup.uv
    followed: Reader | None = None
    has_lists = given.files or "group_files" in opened.request
    if lock := declared.lock:
        if options.for_uv and not has_lists:
            _refuse_upgrade(lock.path, options)
        if lock.path.name == "uv.lock":
            followed = UvLock(records, uv, declared, lock)
            followed.require_fresh(opened.setup.indexes.urls[0])
        elif lock.path.name in exporters.FOR_LOCK:
            tool = exporters.FOR_LOCK[lock.path.name](declared, lock)
            followed = Exported(records, uv, tool, declared.without)
        else:
            followed = Pylock(records, declared, lock)
        if not has_lists:
            return followed
    for_uv = [*options.for_uv, *_asking_back_ends_again(declared, previous)]
    return Unlocked(records, uv, given, declared, for_uv, followed)


def _asking_back_ends_again(declared: Declared, previous: Pin | None) -> list[str]:
    """uv's options to forget the requirements that a local project's back end once gave it.

    uv keeps them until pyproject.toml or setup.py changes, though they may come from other files.
    """
    if os.environ.get("UV_OFFLINE"):  # uv refuses the two together.
        return []
    # A project that uv knows only by its path is refreshed together with any name.
    folders = {"unnamed": declared.project.folder if declared.project else declared.folder}
    for source in previous.sources.values() if previous else ():
        if source["kind"] == "local":
            folders[source["name"]] = declared.files.path(source["location"])
    return [
        f"--refresh-package={name}"
        for name, folder in folders.items()
        if Pyproject(declared.files, folder / "pyproject.toml").is_dynamic
    ]


def _refuse_upgrade(lock: Path, options: Options) -> None:
    if lock.name not in _UPGRADES:
        remedy = "Write it again with the tool that made it"
    elif options.upgrade:
        remedy = f"Run `{_UPGRADES[lock.name][0]}`"
    else:
        commands = map(_UPGRADES[lock.name][1].format, options.upgrade_packages)
        remedy = f"Run `{' && '.join(commands)}`"
    raise UsageError(f"{lock.name} decides the versions. {remedy}, then `wheelmoor pin`.")


def require_met(declared: Declared, followed: Reader, faults: Sequence[Fault]) -> None:
    """Raises LockBehind for the faults of a new pin that show its lock to be out of date.

    A pylock.toml does not name its tool. uv needs a Python that the project allows, and does not
    ask a back end again. Poetry and PDM have compared their locks themselves.
    """
    lock = declared.lock
    if not lock or lock.path.name in exporters.FOR_LOCK:
        return
    kinds = ("unmet",) if followed.is_confirmed else ("unmet", "unneeded")
    if causes := [fault.text for fault in faults if fault.kind in kinds]:
        if lock.is_pylock:
            command = f"uv export --output-file {lock.path.name}"
        else:
            command = "uv lock --refresh" if followed.is_confirmed else "uv lock"
        raise LockBehind(lock.path, f"{'; '.join(causes)}.", command)


def undecided(fault: Fault, paths: Sequence[Path]) -> UsageError:
    """For a file that disagrees with those that the pin is made from."""
    same = shlex.join(word for path in paths for word in ("-r", str(path)))
    if fault.key.endswith(".lock"):
        remedy = f"To follow it, pass `-r {shlex.quote(fault.key)}`"
    else:
        remedy = f"To pin that too, pass `-r pyproject.toml {same}`"
    return UsageError(
        f"{fault.text}. {remedy}. To pass it over, pass `{same}`. Nothing was written."
    )
