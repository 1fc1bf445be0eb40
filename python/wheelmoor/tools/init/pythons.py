"""The Pythons that `init` may choose."""

import re
from collections.abc import Callable
from pathlib import Path

from wheelmoor.builder.pin import documents

PYTHONS = ("3.13", "3.12", "3.11", "3.14")
"""The Python versions that nixpkgs has, in the order in which `init` tries them."""


def preferred(warn: Callable[[str], None]) -> str | None:
    """The version in .python-version, if nixpkgs has it."""
    file = Path(".python-version")
    if not file.is_file():
        return None
    documents.refuse_large(file)
    named = re.search(rb"(?m)^[^#\d\n]*(3\.\d+)", file.read_bytes())
    if not named:
        warn(f"warning: {file} is not followed: it is not UTF-8 text with a version such as 3.13.")
    elif (version := named[1].decode()) not in PYTHONS:
        have = ", ".join(sorted(PYTHONS))
        warn(f"warning: {file} is not followed: it names {version}, and nixpkgs has only {have}.")
    else:
        return version
    return None
