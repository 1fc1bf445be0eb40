"""The lines of Nix that end a failed build's log, and that fix it when they are pasted."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from wheelmoor.core import nix
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.settings import Settings, options_of

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def for_package(settings: Settings, suggestions: Sequence[Suggestion]) -> list[str]:
    lines = binding("buildInputs =", packages(suggestions)) + attributes(settings, suggestions)
    return under("give the package", lines)


def packages(suggestions: Iterable[Suggestion]) -> list[str]:
    """The packages of nixpkgs that are suggested, as Nix expressions."""
    return [f"pkgs.{value}" for setting, value in suggestions if setting == "libraries"]


def attributes(settings: "DataclassInstance", suggestions: Iterable[Suggestion]) -> list[str]:
    """The other suggestions. Each list repeats its present values, so it can replace them."""
    lists: dict[str, list[str]] = {}
    for setting, value in suggestions:
        if setting != "libraries":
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
