"""The steps that put a wheel's files in place: first `unpack`, and after repair `compile_site`."""

import os
from pathlib import Path

from wheelmoor.builder.wheel.install import bytecode, edits
from wheelmoor.builder.wheel.install.settings import InstallSettings
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.settings import Settings
from wheelmoor.core.target import interpreter


def unpack(plan: Plan, how: InstallSettings) -> None:
    from wheelmoor.builder.wheel.install import wheel  # Slow to import, and compiling does without.

    settings = plan.settings
    own_edits, own_files = edits.read(list(map(Path, how.changes)))
    changes = edits.Changes(
        edits=edits.without([*plan.wheel.edits, *own_edits], how.skip_edits),
        files=plan.wheel.files | own_files,
        relax=settings.relax,
        remove=how.remove_requirements,
    )
    summary = wheel.install(
        Path(how.wheel),
        Path(settings.prefix),
        os.path.relpath(settings.site, settings.prefix),
        interpreter.inspect(settings.python),
        leave_out=how.leave_out,
        leave_out_if_present=[*plan.wheel.leave_out, *how.leave_out_if_present],
        jobs=settings.jobs,
        changes=changes,
    )
    excluded = f"; excluded {summary.excluded}" if summary.excluded else ""
    print(f"installed {summary.files} files ({summary.size / 1e6:.1f} MB){excluded}")


def compile_site(settings: Settings, *, is_final: bool) -> None:
    """`is_final`: no source will change, as in the store."""
    python = interpreter.inspect(settings.python)
    count = bytecode.compile_site(Path(settings.site), python, settings.jobs, is_final=is_final)
    print(f"compiled the bytecode of {count} source files")
