"""An environment, as Nix describes it in pkgs/builder/environment and pkgs/builder/uv2nix.nix."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple


class StorePackage(NamedTuple):
    """A built wheel, or a package of the Python set."""

    name: str
    path: str


@dataclass(frozen=True)
class Environment:
    packages: Sequence[StorePackage]
    """Of two that have a file at the same path, the earlier one wins."""
    route: Literal["project", "uv2nix"] = "project"
    base_python: str = ""
    """The interpreter that the venv is made from."""
    requires: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The direct requirements of each package of the project, also of those that are not here."""
    named: Sequence[str] = ()
    """The packages that the project's own requirements name."""
    own: Sequence[str] = ()
    """The packages that are the user's own code."""
    unchecked: Sequence[str] = ()
    from_python_set: Sequence[str] = ()
    """The packages that uv did not choose, so that the bounds on them are checked."""
    not_imported: Sequence[str] = ()
    """The packages that are imported in another environment."""
    base: str | None = None
    """A smaller environment, whose warnings this one takes over."""
    in_base: Sequence[str] = ()
    """The packages of that one."""
    search_paths: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Variables such as PATH, each with the folders to put first."""
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The pinned models: the argument of `pin` in models_runtime.py."""
    tkinter: str | None = None
    """The package that has tkinter."""
    keyboard_layouts: str | None = None
    """What other distributions have at /usr/share/X11/xkb."""
    folders: Sequence[str] = ()
    """For a development shell: libraries for code that no build has seen."""
    shell: Mapping[str, Any] | None = None
    """For a development shell: the arguments of `start` in shell_runtime.py."""


def read(file: str) -> Environment:
    fields = json.loads(Path(file).read_bytes())["environment"]
    packages = [StorePackage(**package) for package in fields["packages"]]
    return Environment(**fields | {"packages": packages})
