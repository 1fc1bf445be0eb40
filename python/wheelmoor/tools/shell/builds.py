"""Has uv build the user's own packages with their pinned build tools, whenever it builds them.

uv takes such settings for single packages only from a file. The project's and the user's files are
not ours to change, so the shell's uv finds this one in the place of the system's.
"""

import contextlib
import json
import os
import tomllib
from pathlib import Path

from wheelmoor.tools.shell.description import Shell


def write(shell: Shell, top: Path, home: Path) -> None:
    """`top` is the project's top folder, and `home` the venv's `.wheelmoor`."""
    (home / "uv").mkdir(exist_ok=True)
    (home / "uv/uv.toml").write_text(_with_system_settings(_settings(shell)))
    lines = [
        f"{'--editable ' if package.is_editable else ''}{package.name} @ "
        + Path(os.path.normpath(top / package.location)).as_uri()
        for package in shell.local
    ]
    (home / "local.txt").write_text("".join(f"{line}\n" for line in lines))


def _settings(shell: Shell) -> str:
    tools = {one.name: f"{one.build_tools}/{shell.site}" for one in shell.local if one.build_tools}
    lines = [f"no-build-isolation-package = {json.dumps(list(tools))}"]
    for name, site in tools.items():
        lines.append(f"extra-build-variables.{json.dumps(name)}.PYTHONPATH = {json.dumps(site)}")
    return "".join(f"{line}\n" for line in lines)


def _with_system_settings(ours: str) -> str:
    """uv reads only the first such file, and the system's may name a company's index."""
    folders = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    files = (Path(folder, "uv/uv.toml") for folder in folders if ".wheelmoor" not in folder)
    theirs = next((file.read_text() for file in files if file.is_file()), "")
    with contextlib.suppress(tomllib.TOMLDecodeError):  # It may set the same keys, and then wins.
        tomllib.loads(ours + theirs)
        return ours + theirs
    return theirs
