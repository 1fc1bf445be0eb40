"""Chooses what decides a project's versions: its lock, if it has one, or else uv's resolution."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.environment import declared
from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import made_from
from wheelmoor.tools.pins.graph.dependencies import Edges
from wheelmoor.tools.pins.graph.package import Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.inputs import exporters
from wheelmoor.tools.pins.inputs.files import Inputs, blaming, lock_in
from wheelmoor.tools.pins.inputs.poetry_pdm import Exported
from wheelmoor.tools.pins.inputs.pylock import Pylock
from wheelmoor.tools.pins.inputs.reader import LockBehind, Reader
from wheelmoor.tools.pins.inputs.requirements import Unlocked
from wheelmoor.tools.pins.inputs.uv_lock import UvLock
from wheelmoor.tools.pins.request import Options, project
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Uv

_UPGRADES = {
    "uv.lock": ("uv lock --upgrade", "uv lock --upgrade-package {}"),
    "poetry.lock": ("poetry update --lock", "poetry update --lock {}"),
    "pdm.lock": ("pdm update --no-sync", "pdm update --no-sync {}"),
}


def lock_of(given: Inputs, workspace: Path) -> Path | None:
    if given.lock or not given.project:
        return given.lock
    if workspace != given.project.parent.resolve() and (workspace / "uv.lock").is_file():
        return workspace / "uv.lock"
    return lock_in(given.project.parent)


def needs_lock(workspace: Path) -> bool:
    """Only `uv lock` gives an override its source. Without one, we would get a namesake."""
    with blaming(workspace / "pyproject.toml"):
        table = settings.tool(workspace, "uv")
        lines = [line for line in table.get("override-dependencies", ()) if isinstance(line, str)]
        sources = set(map(canonicalize_name, table.get("sources", ())))
        return any(project(Requirement(line)) in sources for line in lines)


def make_lock(session: Session, uv: Uv, workspace: Path, options: Options) -> Path:
    reason = "uv applies tool.uv.sources to an override only in a lock"
    if not options.may_write:
        raise WheelmoorError(f"{reason}. Run `uv lock`.")
    session.say(f"{reason}, so it is writing uv.lock, as `uv sync` would")
    uv.run("lock", INTERPRETER)
    return workspace / "uv.lock"


def opened(
    edges: Edges, given: Inputs, lock: Path | None, default_index: str, options: Options
) -> Reader:
    session, uv = edges.records.session, edges.uv
    followed: Reader | None = None
    if lock:
        if options.for_uv and not given.files:
            _refuse_upgrade(lock, options)
        if lock.name == "uv.lock":
            followed = UvLock(edges, lock, (given.project or lock).parent)
            followed.require_fresh(default_index)
        elif lock.name in exporters.FOR_LOCK:
            followed = Exported(edges, exporters.FOR_LOCK[lock.name](lock))
        else:
            followed = Pylock(edges, lock)
        if not given.files:
            return followed
    for_uv = [*options.for_uv, *_asking_back_ends_again(edges, given)]
    return Unlocked(session, uv, replace(given, lock=None), edges.without, for_uv, followed)


def _asking_back_ends_again(edges: Edges, given: Inputs) -> list[str]:
    """uv's options to forget the requirements that a local project's back end once gave it.

    uv keeps them until pyproject.toml or setup.py changes, though they may come from other files.
    """
    # A project that uv knows only by its path is refreshed together with any name.
    folders = {"unnamed": given.project.parent if given.project else Path()}
    for source in edges.previous.sources.values() if edges.previous else ():
        if source["kind"] == "local":
            folders[source["name"]] = edges.records.folder / source["location"]
    if os.environ.get("UV_OFFLINE"):  # uv refuses the two together.
        return []
    dynamic = [name for name in folders if made_from.has_dynamic_requirements(folders[name])]
    return [f"--refresh-package={name}" for name in dynamic]


def _refuse_upgrade(lock: Path, options: Options) -> None:
    if lock.name not in _UPGRADES:
        remedy = "Write it again with the tool that made it"
    elif options.upgrade:
        remedy = f"Run `{_UPGRADES[lock.name][0]}`"
    else:
        commands = map(_UPGRADES[lock.name][1].format, options.upgrade_packages)
        remedy = f"Run `{' && '.join(commands)}`"
    raise UsageError(f"{lock.name} decides the versions. {remedy}, then `wheelmoor pin`.")


def require_met(
    lock: Path,
    folder: Path,
    target: Target,
    parts: Sequence[Part],
    found: Resolution,
    without: Sequence[str],
) -> None:
    """Compares a lock with the project in `folder`, which the lock's tool may be unable to do.

    uv needs a Python that the project allows, and a pylock.toml does not name its tool.
    """
    if lock.name in exporters.FOR_LOCK:
        return
    with blaming(folder / "pyproject.toml"):
        document = settings.toml(folder / "pyproject.toml")
        aside = declared.set_aside(document) | set(without)
        stated = [
            one for one in declared.in_pyproject(document, parts) if project(one) not in aside
        ]
    # A workspace member that is no package is among the edges alone.
    versions = dict.fromkeys(found.requires, "") | {n: p.version for n, p in found.packages.items()}
    faults = declared.unmet(stated, versions, target.holds)
    table = document.get("project", {})
    if lock.name == "uv.lock" and table and "dependencies" not in table.get("dynamic", ()):
        still = set(map(project, declared.in_pyproject(document))) | aside
        gone = found.requires.get(canonicalize_name(table["name"]), set()) - still
        faults += [f"{name} is no longer required" for name in sorted(gone)]
    if faults:
        command = "uv lock" if lock.name == "uv.lock" else f"uv export --output-file {lock.name}"
        raise LockBehind(lock, f"{'; '.join(faults)}.", command)
