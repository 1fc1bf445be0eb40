"""Makes the code that runs while pinning work on Nix's Python.

To learn what a source requires, uv installs the source's build requirements into a temporary venv
and runs its back end there. On Nix's Python, wheels in that venv find no libstdc++, and on NixOS
their programs find no loader. uv has no hook between installing and running. So we put a
`sitecustomize` module on PYTHONPATH, and the back end's Python repairs its own venv as it starts.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.venv import environment, settings, state

_CALL_REPAIR = f"""import sys
venv, *sys.path[:] = sys.argv[1:]
from {__name__} import repair
repair(venv)
"""


def variables(folder: Path) -> dict[str, str | None]:
    """The changes to the environment of uv and of back ends. `folder` is an empty one to use."""
    if sys.platform != "linux" or not settings.BUILT_IN.exists():
        return {"PYTHONPATH": None}  # A back end is to see only its build requirements.
    shutil.copy(Path(__file__).with_name("build_venv_child.py"), folder / "sitecustomize.py")
    how = {"command": [sys.executable, "-I", "-S", "-c", _CALL_REPAIR], "modules": sys.path}
    (folder / "repair.json").write_text(json.dumps(how))
    # NixOS has no compiler on PATH, and some back ends compile to learn a version.
    compilers = os.path.dirname(settings.built_in().toolchain["cc"])
    return {"PYTHONPATH": str(folder), "PATH": os.pathsep.join([*os.get_exec_path(), compilers])}


def repair(root: str) -> None:
    from wheelmoor.tools.venv import run  # Slow to import, and most pins do without.

    store = settings.built_in()
    try:
        venv = environment.find(root, store.store)
        if not state.is_current(venv):
            run.repair_for_a_build(venv, store)
    except WheelmoorError as error:
        print(f"wheelmoor: the build requirements were not repaired: {error}", file=sys.stderr)
