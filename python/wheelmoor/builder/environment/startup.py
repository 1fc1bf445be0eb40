"""The `.pth` files of an environment, and the modules that they import as Python starts.

One gives Python code its libraries and the GPU driver, as core/fallback describes. One sets
environment variables, and one is for a project's shell. Each is written only where it is needed.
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
    files |= _shell_files(settings.site, environment)
    if not files:
        return
    site = Path(settings.site)
    libraries.make_real_folders(Path(settings.prefix), [site / "__pycache__"])
    for path, content in files.items():
        journal.replace_file(path, content)
    # The modules are compiled now, or a Python run by root would write bytecode into the store.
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
    return _runtime_files(site, "variables", search_paths=search_paths, data_folders=data_folders)


def _shell_files(site: str, environment: Environment) -> dict[str, bytes]:
    if environment.shell is None:
        return {}
    # Packages that are not among the project's requirements are reached through `sys.path`, because
    # uv would remove them if they were installed in the venv.
    below = os.path.join(*Path(site).parts[-3:])
    others = [
        f"{path}/{below}" for name, path in environment.packages if name not in environment.requires
    ]
    return _runtime_files(site, "shell", **environment.shell, other_sites=others)


def _runtime_files(site: str, name: str, **arguments: object) -> dict[str, bytes]:
    """A copy of NAME_runtime.py that calls its `start`, and the `.pth` file that imports it."""
    module = f"{fallback.PREFIX}{name}"
    source = Path(__file__).with_name(f"{name}_runtime.py").read_text()
    return {
        f"{site}/{module}.py": f"{source}\n\nstart(**{arguments!a})\n".encode(),
        f"{site}/{module}.pth": f"import {module}\n".encode(),
    }
