"""Which lock a project follows, and whether that lock is up to date."""

from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import locks, requirements
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.fit import Mismatch
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.inputs import exporters
from wheelmoor.tools.pins.inputs.given_files import GivenFiles
from wheelmoor.tools.pins.inputs.selector import OutdatedLock, Selector
from wheelmoor.tools.pins.request import PinOptions
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Uv


def lock_in(folder: Path) -> Path | None:
    present = [folder / name for name in locks.LOCKS if (folder / name).is_file()]
    if len(present) > 1:
        return folder / locks.beside(Files(folder), folder.resolve())[0].path.name
    return present[0] if present else None


def lock_of(given: GivenFiles, workspace: Path) -> Path | None:
    if given.lock or not given.project:
        return given.lock
    if workspace != given.project.parent.resolve() and (workspace / "uv.lock").is_file():
        return workspace / "uv.lock"
    return lock_in(given.project.parent)


def needs_lock(workspace: Path) -> bool:
    """Whether an override has an entry in `tool.uv.sources`, which only `uv lock` applies.

    `uv pip compile` would take a package of the same name from the index.
    """
    table = settings.tool(workspace, "uv")
    lines = [line for line in table.get("override-dependencies", ()) if isinstance(line, str)]
    sources = set(map(canonicalize_name, table.get("sources", ())))
    return any(requirements.package_name(requirements.parse(line)) in sources for line in lines)


def make_lock(session: Session, uv: Uv, workspace: Path, options: PinOptions) -> Path:
    reason = "uv applies tool.uv.sources to an override only in a lock"
    if not options.may_write:
        raise WheelmoorError(f"{reason}. Run `uv lock`.")
    session.say(f"{reason}, so it is writing uv.lock, as `uv sync` would")
    uv.run("lock", INTERPRETER)
    return workspace / "uv.lock"


def require_up_to_date(
    declared: Declared, selector: Selector, mismatches: Sequence[Mismatch]
) -> None:
    """Raises OutdatedLock if a new pin's mismatches show that its lock is out of date.

    Poetry and PDM have already checked their own locks. No tool checks a pylock.toml. uv's check
    needs a Python that the project allows, and misses requirements that a back end computes.
    """
    lock = declared.lock
    if not lock or lock.path.name in exporters.FOR_LOCK:
        return
    kinds = ("unmet",) if selector.is_confirmed else ("unmet", "unneeded")
    if causes := [mismatch.text for mismatch in mismatches if mismatch.kind in kinds]:
        if lock.is_pylock:
            command = f"uv export --output-file {lock.path.name}"
        else:
            command = "uv lock --refresh" if selector.is_confirmed else "uv lock"
        raise OutdatedLock(lock.path, f"{'; '.join(causes)}.", command)
