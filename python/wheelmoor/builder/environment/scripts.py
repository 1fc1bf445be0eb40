"""A venv's commands are ordinary scripts, whose first line names the venv's Python."""

import os
import re
from pathlib import Path

from wheelmoor.builder.shebang import shebang


def for_venv(script: bytes, package: str, prefix: Path, base_python: str) -> bytes:
    """A script from the `bin` folder of `package`, as the venv at `prefix` is to have it."""
    # nixpkgs' packages have a shell wrapper, which starts the script `.NAME-wrapped` beside it.
    script = script.replace(os.fsencode(f"{package}/bin/"), os.fsencode(f"{prefix}/bin/"))
    return with_python(script, base_python, prefix)


def with_python(script: bytes, base_python: str, prefix: Path) -> bytes:
    """Points the script's `#!` line at the venv's Python, if it names `base_python`.

    Any `python*` program in the folder of `base_python` counts as that interpreter.
    """
    folder = re.escape(os.fsencode(os.path.dirname(base_python)))
    ours = re.escape(shebang(base_python))
    found = re.match(rb"%b|#! *%b/python[\w.]* *(.*)\n" % (ours, folder), script)
    if not found:
        return script
    option = os.fsdecode(found[1] or b"").strip()
    return shebang(f"{prefix}/bin/python", option) + script[found.end() :]
