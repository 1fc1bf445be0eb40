"""A project's shell, as pkgs/builder/environment/shell.nix describes it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Pinned:
    """A package that the venv takes from the store."""

    path: str
    """Where it was built."""
    direct_url: Mapping[str, Any] | None
    """What an installer would record of it, if it is not from an index."""


@dataclass(frozen=True)
class Local:
    """A package that uv installs from the user's own files."""

    name: str
    location: str
    """The package's path, relative to the project's top folder."""
    is_editable: bool
    build_tools: str | None
    """A venv with its pinned build requirements, if it has to be built."""


@dataclass(frozen=True)
class Shell:
    environment: str
    """A venv in the store, with the pinned packages."""
    python: str
    """The interpreter that the project's venv is made from."""
    site: str
    """The path of site-packages, relative to a venv's root."""
    markers: Mapping[str, str]
    """Those variables of dependency markers that differ between Pythons."""
    folder: str
    """The folder where the project was pinned, relative to its top folder."""
    pin: str
    """The pin's name, for messages."""
    pin_file: str | None
    """The pin's path relative to the project's top folder, or None if the pin lies elsewhere."""
    pinned: Mapping[str, Pinned]
    local: Sequence[Local]
    install_local: str
    """A program that makes uv install the `local` packages into the venv that it is given."""
    left_to_uv: Sequence[str]
    """The pinned packages that Nix can't build, and the local wheels and archives."""
    libraries: Sequence[str]
    """The folders of the project's `libraries`, for packages installed in place of pinned ones."""


def read(file: str) -> Shell:
    fields = json.loads(Path(file).read_bytes())
    pinned = {name: Pinned(**package) for name, package in fields["pinned"].items()}
    return Shell(
        **fields | {"pinned": pinned, "local": [Local(**package) for package in fields["local"]]}
    )
