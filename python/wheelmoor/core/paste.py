"""The lines of Nix that end a failed build's log, and that fix it when they are pasted."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from wheelmoor.core import nix
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.settings import Settings, options_of

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def for_package(settings: Settings, suggestions: Sequence[Suggestion]) -> list[str]:
    lines = inputs(settings.site, suggestions) + attributes(settings, suggestions)
    return under("give the package", lines)


def inputs(site: str, suggestions: Sequence[Suggestion], *, adds_to_old: bool = False) -> list[str]:
    """The suggested libraries and Python packages, for the package that is installed in `site`.

    With `adds_to_old`, the lines are for an override, which calls the present attributes `old`.
    """
    wanted = {
        "buildInputs": packages(suggestions),
        "dependencies": _python_packages(site, suggestions),
    }
    lines = []
    for name, values in wanted.items():
        lines += binding(f"{name} = old.{name} ++" if adds_to_old else f"{name} =", values)
    return lines


def packages(suggestions: Iterable[Suggestion]) -> list[str]:
    """The packages of nixpkgs that are suggested, as Nix expressions."""
    return [f"pkgs.{value}" for setting, value in suggestions if setting == "libraries"]


def _python_packages(site: str, suggestions: Iterable[Suggestion]) -> list[str]:
    """The suggested dependencies, from the package set of the Python that `site` is for."""
    from packaging.utils import canonicalize_name  # Slow to import, and seldom needed.

    python = "python3"
    if version := re.search(r"/python3\.(\d+)(t?)/site-packages$", site):
        python += version[1] + ("FreeThreading" if version[2] else "")
    names = [canonicalize_name(name) for setting, name in suggestions if setting == "dependencies"]
    return [f"pkgs.{python}.pkgs.{nix.key(name)}" for name in names]


def attributes(settings: "DataclassInstance", suggestions: Iterable[Suggestion]) -> list[str]:
    """The lines for all suggestions other than `libraries` and `dependencies`.

    Each line repeats the setting's present values, so that it can replace the user's own line.
    """
    lists: dict[str, list[str]] = {}
    for setting, value in suggestions:
        if setting not in ("libraries", "dependencies"):
            lists.setdefault(setting, list(getattr(settings, setting))).append(value)
    return [
        line
        for setting, values in sorted(lists.items())
        for line in binding(
            f"{options_of(type(settings))[setting].attribute} =", map(nix.string, values)
        )
    ]


def binding(start: str, values: Iterable[str]) -> list[str]:
    """`start [ values ];`, or no line if there is no value."""
    items = list(dict.fromkeys(values))
    line = f"{start} [ {' '.join(items)} ];"
    if len(line) > 90:
        return [f"{start} [", *indented(items), "];"]
    return [line] if items else []


def under(instruction: str, lines: Sequence[str]) -> list[str]:
    return [f"To follow that advice, {instruction}:", *indented(lines)] if lines else []


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
