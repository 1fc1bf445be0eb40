"""What a project's file asks for, whichever kind of file it is."""

import codecs
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.pins import urls
from wheelmoor.pins.index import Link
from wheelmoor.pins.project import messages

LARGEST = 64 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Source:
    """Where one project comes from, on the targets where `marker` holds."""

    name: str
    marker: Marker | None = None
    index: urls.Address | None = None
    file: Link | None = None


@dataclass(frozen=True)
class Locked:
    name: str
    version: str
    marker: Marker | None
    index: urls.Address | None
    wheels: Sequence[Link]


@dataclass
class Wants:
    requirements: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    overrides: list[Requirement] = field(default_factory=list)
    hashes: list[tuple[Requirement, frozenset[str]]] = field(default_factory=list)
    index: urls.Address | None = None
    """None is the default one."""
    no_index: bool = False
    extra_indexes: list[urls.Address] = field(default_factory=list)
    first_index: bool = False
    """Take a project from the first extra index that has it, as uv does. pip looks at them all."""
    pages: list[urls.Address] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    prereleases: bool = False
    requires_python: SpecifierSet = field(default_factory=SpecifierSet)

    locked: list[Locked] | None = None
    """If set, nothing is resolved."""
    environments: list[Marker] = field(default_factory=list)
    """Those for which the lock holds; none means all."""
    choices: dict[str, frozenset[str]] = field(default_factory=dict)
    """The `extras` and `dependency_groups` of a lock's markers."""

    unbuilt: dict[str, str] = field(default_factory=dict)
    """Requirements that are no wheels, each with what it is instead."""


def text_of(path: Path) -> str:
    """In whatever encoding an editor or a shell has saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise messages.unreadable(path, error.strerror) from None
    if len(data) > LARGEST:
        raise messages.unreadable(path, f"it is larger than {LARGEST >> 20} MiB")
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    # A stray byte of another code page can only be in a comment.
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def toml_of(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise messages.malformed(path, f"it is not valid TOML ({error})") from None
