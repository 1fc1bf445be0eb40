"""Whether a package that uv has installed or removed for the lock makes the pin stale.

One that belongs to an extra or a group that is not pinned does not.
"""

import contextlib
import json
import os
import re
from pathlib import Path

from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_DEPENDENCIES = re.compile(r'\nsource = \{ \w+ = "\." }\ndependencies = \[\n((?:    .*\n)*)')
"""The project's own dependencies in uv.lock."""


def is_stale_for(venv: Venv, name: str) -> bool:
    entered = state.load(venv, "entered.json")
    with contextlib.suppress(OSError, ValueError, LookupError):
        # The whole comparison would take longer than `uv add` itself. Every pin has the project's
        # own dependencies, so the usual `uv add` does without it.
        own = _DEPENDENCIES.search(Path(entered["lock"][0]).read_text("utf-8"))
        if own and f'{{ name = "{name}"' in own[1]:
            return True

        from wheelmoor.builder.environment import stale

        top, file = entered["arguments"][1], Path(entered["pin"][0])
        job = stale.Job(file.name, top, os.path.relpath(file.parent, top), wheels={})
        return bool(stale.report(job, json.loads(file.read_bytes())))
    return True  # In the middle of a merge, the files have conflict markers.
