"""The `sitecustomize` module that build_venvs.py describes. Any Python may come to import it."""

import os
import sys

_FOLDER = os.path.dirname(__file__)
_STARTED = "WHEELMOOR_BUILD_VENV"
"""Names the venv that a parent process has seen to, so that its children don't wait again."""


def _is_temporary_venv() -> bool:
    """Whether this is a venv that was made after pinning began. Any other is the user's own."""
    configuration = os.path.join(sys.prefix, "pyvenv.cfg")
    began = os.stat(__file__).st_mtime
    return os.path.exists(configuration) and os.stat(configuration).st_mtime >= began


def _has_native_wheels() -> bool:
    import glob

    for file in glob.glob(glob.escape(sys.prefix) + "/lib/*/site-packages/*.dist-info/WHEEL"):
        with open(file, "rb") as fields:
            if b"-none-any" not in fields.read():
                return True
    return False


def _repair() -> None:
    import json
    import subprocess

    with open(os.path.join(_FOLDER, "repair.json"), "rb") as file:
        how = json.load(file)
    subprocess.call([*how["command"], sys.prefix, *how["modules"]], stdin=subprocess.DEVNULL)


if os.environ.get(_STARTED) != sys.prefix and _is_temporary_venv() and _has_native_wheels():
    os.environ[_STARTED] = sys.prefix
    _repair()
