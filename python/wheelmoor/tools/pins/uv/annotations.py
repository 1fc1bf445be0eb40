"""Reads the requirements.txt that uv writes. Its comments say which index has each package."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin.requirements import expand_variables
from wheelmoor.tools.pins.index import urls


@dataclass(frozen=True)
class AnnotatedLine:
    """What the file says of one package."""

    requirement: str
    marker: Marker | None
    extras: set[str]
    hashes: set[str]
    index: str | None


def read(text: str) -> Iterator[AnnotatedLine]:
    for first, rest in re.findall(r"^([^\s#].*)((?:\n +.*)*)", text, re.MULTILINE):
        requirement, _, marker = first.removesuffix(" \\").partition(" ; ")
        extras = re.match(r"[\w.-]+\[(.*?)\]", first)
        index = re.search(r"# from (http\S+)", rest)
        yield AnnotatedLine(
            requirement=requirement,
            marker=Marker(marker) if marker else None,
            extras=set(extras[1].replace(" ", "").split(",")) if extras else set(),
            hashes=set(re.findall(r"--hash=sha256:(\w+)", rest.lower())),
            index=urls.public(expand_variables(index[1])) if index else None,
        )


def named(requirement: str) -> str | None:
    """The project of `NAME==1` or `NAME @ URL`."""
    match = re.match(r"([\w.-]+)(\[.*?\])?(==| ?@ )", requirement)
    return canonicalize_name(match[1]) if match else None
