"""Chooses what decides a project's versions: its lock, if it has one, or else uv's resolution."""

import os
from pathlib import Path

from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.pyproject import Pyproject
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.inputs import exporters
from wheelmoor.tools.pins.inputs.poetry_pdm import ExportSelector
from wheelmoor.tools.pins.inputs.project_inputs import ProjectInputs
from wheelmoor.tools.pins.inputs.pylock import PylockSelector
from wheelmoor.tools.pins.inputs.requirements import ResolvingSelector
from wheelmoor.tools.pins.inputs.selector import Selector
from wheelmoor.tools.pins.inputs.uv_lock import UvLockSelector
from wheelmoor.tools.pins.request import PinOptions

_UPGRADES = {
    "uv.lock": ("uv lock --upgrade", "uv lock --upgrade-package {}"),
    "poetry.lock": ("poetry update --lock", "poetry update --lock {}"),
    "pdm.lock": ("pdm update --no-sync", "pdm update --no-sync {}"),
}


def selector_for(
    recorder: Recorder, inputs: ProjectInputs, previous: Pin | None, options: PinOptions
) -> Selector:
    given, declared, uv = inputs.given, inputs.declared, inputs.setup.uv
    followed: Selector | None = None
    has_lists = given.files or "group_files" in inputs.request
    if lock := declared.lock:
        if options.for_uv and not has_lists:
            _refuse_upgrade(lock.path, options)
        if lock.path.name == "uv.lock":
            followed = UvLockSelector(recorder, uv, declared, lock)
            followed.require_fresh(inputs.setup.indexes.urls[0])
        elif lock.path.name in exporters.FOR_LOCK:
            tool = exporters.FOR_LOCK[lock.path.name](declared, lock)
            followed = ExportSelector(recorder, uv, tool, declared.without)
        else:
            followed = PylockSelector(recorder, declared, lock)
        if not has_lists:
            return followed
    for_uv = [*options.for_uv, *_asking_back_ends_again(declared, previous)]
    return ResolvingSelector(recorder, uv, given, declared, for_uv, followed)


def _asking_back_ends_again(declared: Declared, previous: Pin | None) -> list[str]:
    """uv's options to forget the requirements that a local project's back end once gave it.

    uv keeps them until pyproject.toml or setup.py changes, though they may come from other files.
    """
    if os.environ.get("UV_OFFLINE"):  # uv refuses the two together.
        return []
    # A project that uv knows only by its path is refreshed together with any name.
    folders = {"unnamed": declared.project.folder if declared.project else declared.folder}
    sources = previous.sources if previous else {}
    for source in sources.values():
        if source["kind"] == "local":
            folders[source["name"]] = declared.files.path(source["location"])
    return [
        f"--refresh-package={name}"
        for name, folder in folders.items()
        if Pyproject(declared.files, folder / "pyproject.toml").is_dynamic
    ]


def _refuse_upgrade(lock: Path, options: PinOptions) -> None:
    if lock.name not in _UPGRADES:
        remedy = "Write it again with the tool that made it"
    elif options.upgrade:
        remedy = f"Run `{_UPGRADES[lock.name][0]}`"
    else:
        commands = map(_UPGRADES[lock.name][1].format, options.upgrade_packages)
        remedy = f"Run `{' && '.join(commands)}`"
    raise UsageError(f"{lock.name} decides the versions. {remedy}, then `wheelmoor pin`.")
