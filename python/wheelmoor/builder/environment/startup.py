"""The `.pth` files of an environment, and the modules that they import as Python starts.

One gives Python code its libraries and the GPU driver, as core/fallback describes. The other sets
environment variables. Each is written only where it is needed.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.builder.environment import libraries
from wheelmoor.builder.environment.description import Environment
from wheelmoor.builder.wheel.install import bytecode
from wheelmoor.builder.wheel.manifest import Manifest
from wheelmoor.builder.wheel.startup import pth_files
from wheelmoor.core import fallback, library_names
from wheelmoor.core.repair import journal
from wheelmoor.core.settings import Settings
from wheelmoor.core.target import interpreter


def write(settings: Settings, environment: Environment, wheels: Sequence[Manifest]) -> None:
    offered = libraries.offered_libraries(wheels)
    wanted = {library_names.stem(n) for wheel in wheels for n in wheel.survey.unfound_for_python}
    more = {
        name: path
        for name, path in offered.items()
        if library_names.is_file_name(name)
        and (environment.folders or library_names.stem(name) in wanted)
    }
    surveys = {wheel.name: wheel.survey for wheel in wheels}
    files = pth_files(settings.site, "environment", surveys, more, environment.folders)
    files |= _variables_files(settings.site, environment, list(offered))
    if not files:
        return
    site = Path(settings.site)
    libraries.unfold(Path(settings.prefix), [site / "__pycache__"])
    for path, content in files.items():
        journal.replace_file(path, content)
    # Without bytecode, root's Python would write its own into the store.
    modules = [os.path.basename(path) for path in files if path.endswith(".py")]
    bytecode.compile_files(site, modules, interpreter.inspect(settings.python), 1, is_final=True)


def _variables_files(
    site: str, environment: Environment, bundled: Sequence[str]
) -> dict[str, bytes]:
    """`bundled` are the file names of the wheels' libraries."""
    search_paths = {
        name: os.pathsep.join(existing)
        for name, folders in environment.search_paths.items()
        if (existing := list(filter(os.path.isdir, dict.fromkeys(folders))))
    }
    data_folders = {}
    # nixpkgs' libxkbcommon knows where its layouts are. A wheel's own copy looks only in /usr.
    if environment.keyboard_layouts and any(name.startswith("libxkbcommon") for name in bundled):
        data_folders["XKB_CONFIG_ROOT"] = ("/usr/share/X11/xkb", environment.keyboard_layouts)
    if not (search_paths or data_folders):
        return {}
    module = f"{fallback.PREFIX}variables"
    source = Path(__file__).with_name("variables_runtime.py").read_text()
    call = f"\n\nset_variables({search_paths!a}, {data_folders!a})\n"
    return {
        f"{site}/{module}.py": (source + call).encode(),
        f"{site}/{module}.pth": f"import {module}\n".encode(),
    }
