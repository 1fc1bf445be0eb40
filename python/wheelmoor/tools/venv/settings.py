"""The settings of a run: what the Nix package says about the store, and the user's options."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wheelmoor.tools.venv import messages

BUILT_IN = Path(__file__).with_name("settings.json")
REMEMBERED = ("libraries", "allow_missing", "exclude", "dlopen", "skip_edits", "unchecked")

Choices = dict[str, list[str]]
"""The user's value for each of the options in REMEMBERED."""


class Store(NamedTuple):  # Importing dataclasses would slow every install.
    """What the Nix package knows of the store, from pkgs/wheelmoor/venv-settings.nix."""

    store: str
    system: str
    libraries: Sequence[str]
    """Directories, those that are preferred first."""
    usual: Sequence[str]
    """Further directories, which a headless wheel does not get."""
    driver: str
    shell: str
    toolchain: Mapping[str, str]
    """The programs that facts name as @cc@, @cxx@ and @ninja@."""
    edited: Sequence[str] = ()
    """Globs of the projects whose facts change their files."""
    uv: str | None = None
    """The uv that `wheelmoor run` and `wheelmoor x` start."""


def built_in() -> Store:
    if not BUILT_IN.exists():
        raise messages.not_from_nix()
    return Store(**json.loads(BUILT_IN.read_bytes()))


def merged(*choices: Choices) -> Choices:
    """Joins the lists of each option in the order of the arguments, without duplicates."""
    return {
        name: list(dict.fromkeys(value for one in choices for value in one.get(name, ())))
        for name in REMEMBERED
    }
