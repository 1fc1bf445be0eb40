"""Looks up in libraries.toml which package or wheel provides a missing library."""

import functools
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from wheelmoor.core import library_names
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.remedy import Remedies, Remedy
from wheelmoor.core.repair import searchpath


class Advice(NamedTuple):
    remedies: Remedies
    suggestions: list[Suggestion]
    """A `libraries` setting for each attribute of nixpkgs to add."""


@functools.cache
def _table() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("libraries.toml").read_text("utf-8"))


def _look_up(kind: str, library: str) -> str | None:
    for spelling in (library, library_names.stem(library)):
        for holder, globs in _table()[kind].items():
            if searchpath.matches(spelling, globs):
                return holder
    return None


def nixpkgs_package(library: str) -> str | None:
    return _look_up("nixpkgs", library)


def _wheel(library: str) -> str | None:
    """The wheel that provides the library, if one is known.

    NVIDIA's wheels for CUDA 11 and 12 end in `-cu11` and `-cu12`. The library's major version shows
    which of the two is needed.
    """
    wheel, major = _look_up("wheels", library), library.partition(".so.")[2].partition(".")[0]
    if wheel and wheel.startswith("nvidia-"):
        cuda = _table()["cuda"].get(wheel, ["11", "12"])
        if cuda.count(major) == 1:
            return f"{wheel}-cu{11 + cuda.index(major)}"
    return wheel


def is_known(library: str) -> bool:
    return any(_look_up(kind, library) for kind in ("nixpkgs", "retired", "wheels"))


def for_libraries(libraries: Iterable[str], project: str, site: str) -> Advice:
    """How to provide all these libraries to `project`, which is installed in `site`."""
    # Wheels are grouped by the library's name without its version. Those in one group are offered
    # as alternatives.
    wheels: dict[str, list[str]] = {}
    packages, retired, unknown = dict[str, None](), set(), []
    for library in sorted(libraries):
        if product := _look_up("retired", library):
            retired.add(product)
        elif wheel := _wheel(library):
            wheels.setdefault(library_names.stem(library), []).append(wheel)
        elif package := _look_up("nixpkgs", library):
            packages[package] = None
        else:
            unknown.append(library)

    remedies = []
    if wheels:
        extras = _extras_with([name for names in wheels.values() for name in names], project, site)
        choices = sorted({" or ".join(sorted(set(names))) for names in wheels.values()})
        if extras:
            what = f"{project}[{','.join(extras)}]"
        elif len(choices) == 1:
            what = f"the wheel {choices[0]}"
        else:
            what = f"the wheels {', '.join(choices)}"
        remedies.append(Remedy.of("add-wheels", wheels=what))
    if packages:
        remedies.append(Remedy.of("add-nixpkgs", attributes=", ".join(packages)))
    for product in sorted(retired):
        user = project or "this package"
        remedies.append(Remedy.of("retired-library", product=product, project=user))
    if unknown:
        remedies.append(Remedy.of("locate-libraries", names=", ".join(unknown), first=unknown[0]))
    return Advice(tuple(remedies), [("libraries", package) for package in packages])


def _extras_with(wheels: list[str], project: str, site: str) -> list[str]:
    """The project's own extras that require one of these wheels, ignoring the `-cuNN` suffix."""
    # This module is slow to import, and a build with no missing library does not need it.
    from importlib import metadata

    families = tuple(re.sub(r"-cu\d+$", "", wheel) for wheel in wheels)
    found = set()
    for own in metadata.distributions(name=project, path=[site]) if project else ():
        for text in own.requires or ():
            extra = re.search(r"""extra == ["'](.+?)["']""", text)
            if extra and text.replace("_", "-").startswith(families):
                found.add(extra[1])
    return sorted(found)
