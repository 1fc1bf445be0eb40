"""Repairs the build requirements that pip has installed for one build.

pip puts them in a temporary prefix, which is laid out like a venv but has no Python of its own.
"""

import os
import sys
from pathlib import Path

from wheelmoor.tools.venv import needs, settings
from wheelmoor.tools.venv.environment import Venv


def main(prefix: str, python_home: str) -> int:
    """`python_home` is the folder of the interpreter that will run the build."""
    venv, store = Venv(Path(os.path.realpath(prefix)), {"home": python_home}), settings.built_in()
    if not needs.is_repair_needed(venv, store):
        return 0
    # These are slow to import, and most build back ends are pure.
    from wheelmoor.core.errors import WheelmoorError
    from wheelmoor.tools.venv import run

    try:
        run.repair_for_a_build(venv, store)
    except (WheelmoorError, OSError) as error:
        print(f"wheelmoor: could not repair pip's build requirements: {error}", file=sys.stderr)
    return 0
