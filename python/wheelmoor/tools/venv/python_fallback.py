"""Gives the Python of pkgs/wheelmoor/python.nix the module that finds the common libraries."""

import os
from pathlib import Path

from wheelmoor.builder.wheel import startup
from wheelmoor.tools.venv import environment, settings


def write(folder: str, python: str) -> int:
    """Writes into `folder` the module that finds the common libraries.

    find_library may be asked for glibc's libraries too, so the folder of `python`'s loader, which
    holds them, is included.
    """
    glibc = os.path.dirname(environment.loader(python) or "")
    store = settings.built_in()
    folders = list(filter(os.path.isdir, [*store.libraries, *store.usual, glibc]))
    for path, content in startup.pth_files(folder, "python", {}, folders=folders).items():
        if not path.endswith(".pth"):  # sitecustomize imports the module.
            Path(path).write_bytes(content)
    return 0
