"""The steps that put a wheel's files in place: first `install`, and after repair `compile_site`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from wheelmoor.install import bytecode, edits
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.target import interpreter

if TYPE_CHECKING:
    from wheelmoor.install.wheel import Summary


def install(plan: Plan) -> "Summary":
    from wheelmoor.install import wheel  # Slow to import, and compiling does without.

    settings, actions = plan.settings, Actions(plan.wheel)
    own_edits, own_files = edits.read(list(map(Path, settings.changes)))
    changes = edits.Changes(
        edits=edits.without([*actions.edits, *own_edits], settings.skip_edits),
        files=actions.files | own_files,
        relax=[*actions.relax, *settings.relax],
        remove=settings.remove_requirements,
    )
    return wheel.install(
        Path(settings.wheel),
        Path(settings.prefix),
        os.path.relpath(settings.site, settings.prefix),
        interpreter.inspect(settings.python),
        exclude=settings.leave_out,
        exclude_if_present=[*actions.leave_out, *settings.leave_out_if_present],
        jobs=settings.jobs,
        changes=changes,
    )


def compile_site(plan: Plan, *, is_final: bool) -> int:
    """`is_final`: no source will change, as in the store. Returns how many there are."""
    settings = plan.settings
    python = interpreter.inspect(settings.python)
    return bytecode.compile_site(Path(settings.site), python, settings.jobs, is_final=is_final)
