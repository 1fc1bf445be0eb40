"""Reads the requirements.txt that uv writes. Its `# via` comments say who requires each package."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheelmoor.tools.pins.graph.package import Package
from wheelmoor.tools.pins.index import urls


@dataclass(frozen=True)
class Note:
    """What the file says of one package."""

    requirement: str
    marker: Marker | None
    extras: set[str]
    required_by: set[str]
    """The user's files are the project with no name."""
    hashes: set[str]
    """Those that the user's files allow, or else those that the index lists."""
    index: str | None


def read(text: str) -> Iterator[Note]:
    for first, rest in re.findall(r"^([^\s#].*)((?:\n +.*)*)", text, re.MULTILINE):
        requirement, _, marker = first.removesuffix(" \\").partition(" ; ")
        extras = re.match(r"[\w.-]+\[(.*?)\]", first)
        index = re.search(r"# from (http\S+)", rest)
        required_by = set(re.findall(r"# (?:via|) +([\w.-]+)$", rest, re.MULTILINE))
        if re.search(r"# (?:via|) +(-r |\w.* \(.*\)$|\(.*\)$)", rest, re.MULTILINE):
            required_by.add("")
        yield Note(
            requirement=requirement,
            marker=Marker(marker) if marker else None,
            extras=set(extras[1].replace(" ", "").split(",")) if extras else set(),
            required_by=required_by,
            hashes=set(re.findall(r"--hash=sha256:(\w+)", rest.lower())),
            index=urls.public(urls.expand(index[1])) if index else None,
        )


def named(requirement: str) -> str | None:
    """The project of `NAME==1` or `NAME @ URL`."""
    match = re.match(r"([\w.-]+)(\[.*?\])?(==| ?@ )", requirement)
    return canonicalize_name(match[1]) if match else None


def package_of(requirement: str, packages: Mapping[str, Package], folder: Path) -> str | None:
    """Which of the packages a line is about. A local one is given by its path from `folder`."""
    if name := named(requirement):
        return name if name in packages else None
    written = unquote(urls.expand(requirement).removeprefix("-e ").removeprefix("file://"))
    path = os.path.abspath(folder / written)
    local = [package for package in packages.values() if package.kind == "local"]
    exact = [package for package in local if package.location == path]
    alike = [package for package in local if Path(package.location).name == Path(path).name]
    return next((package.name for package in exact + alike), None)
