"""Gives the Python of pkgs/wheelmoor/python.nix the module that finds the common libraries."""

import os
from pathlib import Path

from wheelmoor.builder.wheel import startup
from wheelmoor.tools.venv import settings


def write(folder: str) -> int:
    store = settings.built_in()
    folders = list(filter(os.path.isdir, [*store.libraries, *store.usual]))
    for path, content in startup.pth_files(folder, "python", {}, folders=folders).items():
        if not path.endswith(".pth"):  # sitecustomize imports the module.
            Path(path).write_bytes(content)
    return 0
