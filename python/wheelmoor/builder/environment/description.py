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
    """The packages to merge. If two have a file at the same path, the earlier package's is used."""
    route: Literal["project", "uv2nix"] = "project"
    base_python: str = ""
    """The interpreter that the venv is made from."""
    requires: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The direct requirements of each of the project's packages, even one not in `packages`."""
    named: Sequence[str] = ()
    """The packages that the project's own requirements name."""
    own: Sequence[str] = ()
    """The packages that are the user's own code."""
    unchecked: Sequence[str] = ()
    from_python_set: Sequence[str] = ()
    """The packages that come from the Python set.

    uv did not choose their versions, so the requirements on them are checked.
    """
    not_imported: Sequence[str] = ()
    """The packages whose import check is skipped here, because another environment makes it."""
    base: str | None = None
    """The path of a smaller environment that has been checked already.

    This one repeats its warnings.
    """
    in_base: Sequence[str] = ()
    """The names of the packages in `base`."""
    search_paths: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Variables such as PATH, each with the folders to put first."""
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The pinned models: the argument of `pin` in models_runtime.py."""
    tkinter: str | None = None
    """The package that has tkinter."""
    keyboard_layouts: str | None = None
    """The folder of keyboard layouts, which other distributions have at /usr/share/X11/xkb."""
    folders: Sequence[str] = ()
    """The library folders of a development shell.

    Any library in them can be found at run time, because the shell runs code that no build has
    scanned for library names.
    """
    shell: Mapping[str, Any] | None = None
    """For a development shell: the arguments of `start` in shell_runtime.py."""


def read(file: str) -> Environment:
    fields = json.loads(Path(file).read_bytes())["environment"]
    packages = [StorePackage(**package) for package in fields["packages"]]
    return Environment(**fields | {"packages": packages})
