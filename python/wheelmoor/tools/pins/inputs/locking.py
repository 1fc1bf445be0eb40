"""Which lock a project follows."""

from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import locks, requirements
from wheelmoor.builder.pin.files import Files
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.inputs.files import Inputs
from wheelmoor.tools.pins.request import Options
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Uv


def lock_in(folder: Path) -> Path | None:
    present = [folder / name for name in locks.LOCKS if (folder / name).is_file()]
    if len(present) > 1:
        return folder / locks.beside(Files(folder), folder.resolve())[0].path.name
    return present[0] if present else None


def lock_of(given: Inputs, workspace: Path) -> Path | None:
    if given.lock or not given.project:
        return given.lock
    if workspace != given.project.parent.resolve() and (workspace / "uv.lock").is_file():
        return workspace / "uv.lock"
    return lock_in(given.project.parent)


def needs_lock(workspace: Path) -> bool:
    """Only `uv lock` gives an override its source. Without one, we would get a namesake."""
    table = settings.tool(workspace, "uv")
    lines = [line for line in table.get("override-dependencies", ()) if isinstance(line, str)]
    sources = set(map(canonicalize_name, table.get("sources", ())))
    return any(requirements.project(requirements.parse(line)) in sources for line in lines)


def make_lock(session: Session, uv: Uv, workspace: Path, options: Options) -> Path:
    reason = "uv applies tool.uv.sources to an override only in a lock"
    if not options.may_write:
        raise WheelmoorError(f"{reason}. Run `uv lock`.")
    session.say(f"{reason}, so it is writing uv.lock, as `uv sync` would")
    uv.run("lock", INTERPRETER)
    return workspace / "uv.lock"
