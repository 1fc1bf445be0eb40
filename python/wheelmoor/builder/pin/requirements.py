"""Parses requirement lines and requirements files."""

import contextlib
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urljoin

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.files import Files

VARIABLE = re.compile(r"\$\{(\w+)\}")
"""How a requirements file refers to an environment variable."""
_LOGIN = re.compile(r'(?<=://)[^/@"\n]*@')
_LINK = re.compile(r"(?P<link>.*?)(?P<extras>\[[\w\s,.-]*\])?(?P<marker>\s*;\s.*|\s+;.*)?")
_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[ \t=]*(.*)")


def package_name(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def by_name(name: str) -> Requirement:
    """A requirement of any version. Unlike `Requirement`, it accepts an invalid name.

    A project that is never built may have an invalid name, because no tool checks it.
    """
    found = Requirement("unnamed")
    found.name = name
    return found


def expand_variables(text: str) -> str:
    """Fills in each `${NAME}` that is set in the environment."""
    return VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), text)


def digest(text: str) -> str:
    """The hash that a pin stores for a setting, path or URL. Credentials in URLs are ignored."""
    return hashlib.sha256(_LOGIN.sub("", text).encode(errors="replace")).hexdigest()[:16]


def is_archive(name: str) -> bool:
    """Whether a path is that of a wheel or a source archive, and not that of a folder."""
    return bool(re.search(r"\.(whl|zip|tgz|tar(\.\w+)?)$", name))


def parse(line: str) -> Requirement:
    """Parses a requirement line. A bare path or URL, or a malformed line, gets an empty name."""
    is_editable = line.startswith("-e ")
    line = line.removeprefix("-e ").strip()
    with contextlib.suppress(InvalidRequirement):
        named = Requirement(line)
        if named.url or not (is_editable or is_archive(named.name)):
            return named
    unnamed, link = by_name(""), line
    if parts := _LINK.fullmatch(line):
        with contextlib.suppress(InvalidRequirement):
            unnamed = Requirement(f"unnamed{parts['extras'] or ''}{parts['marker'] or ''}")
            link = parts["link"]
    unnamed.name, unnamed.url = "", link
    return unnamed


def limit_to_extra(requirement: Requirement, extra: str) -> Requirement:
    """Limits the requirement to an extra, with a marker as in a wheel's metadata."""
    own = f"({requirement.marker}) and " if requirement.marker else ""
    requirement.marker = Marker(f"{own}extra == {str(canonicalize_name(extra))!r}")
    return requirement


@dataclass
class RequirementsFiles:
    """What requirements files say, with all that they include."""

    requirements: list[Requirement] = field(default_factory=list)
    constraints: list[Requirement] = field(default_factory=list)
    hashes: list[tuple[Requirement, set[str]]] = field(default_factory=list)
    """The sha256 of each file that a line allows."""
    options: dict[str, list[str]] = field(default_factory=dict)
    """By file, the other options, such as `--index-url URL`."""
    is_complete: bool = True
    """False if some of the requirements could not be read."""
    _seen: set[tuple[Path | str, bool]] = field(default_factory=set)

    def add_file(self, files: Files, path: Path, *, constrains: bool = False) -> None:
        if (path, constrains) in self._seen:
            return
        self._seen.add((path, constrains))
        if files.require(path):
            self.add_text(files, path, files.content(path), constrains=constrains)
        elif not constrains:
            self.is_complete = False

    def add_text(
        self, files: Files, place: Path | str, data: bytes, *, constrains: bool = False
    ) -> None:
        """`place` is the file's path or its URL."""
        name = files.name(place) if isinstance(place, Path) else place
        for line in _lines(documents.text(data, name)):
            match = _OPTION.fullmatch(line)
            option, value = match.groups() if match else ("", line)
            if option in ("", "-e", "--editable"):
                self._add_requirement(f"-e {value}" if option else value, constrains)
                continue
            is_include = option in ("-r", "--requirement", "-c", "--constraint")
            value = value.strip("\"'")
            if not is_include or "://" in value or VARIABLE.search(value):
                self.options.setdefault(name, []).append(f"{option} {value}")
            if is_include:
                self._include(files, place, value, constrains or option in ("-c", "--constraint"))

    def _add_requirement(self, line: str, constrains: bool) -> None:
        requirement = parse(re.split(r"\s--hash", line)[0])
        (self.constraints if constrains else self.requirements).append(requirement)
        if hashes := re.findall(r"--hash[= ]sha256:(\w+)", line.lower()):
            self.hashes.append((requirement, set(hashes)))

    def _include(self, files: Files, parent: Path | str, value: str, constrains: bool) -> None:
        is_elsewhere = "://" in value or os.path.isabs(value) or VARIABLE.search(value)
        if is_elsewhere and not files.download:  # A build has only the project's own files.
            if not constrains:
                self.is_complete = False
            return
        value = expand_variables(value)
        if isinstance(parent, str):
            value = urljoin(parent, value)
        if not (files.download and value.startswith(("http://", "https://"))):
            name = unquote(value.removeprefix("file://")) if "://" in value else value
            self.add_file(files, files.path(str(Path(parent).parent / name)), constrains=constrains)
        elif (value, constrains) not in self._seen:
            self._seen.add((value, constrains))
            self.add_text(files, value, files.download(value), constrains=constrains)


def _lines(text: str) -> list[str]:
    """The logical lines, without comments or empty lines. A final backslash continues a line."""
    bare = "\n".join(re.sub(r"(^|\s)#.*", "", line) for line in re.split(r"\r\n?|\n", text))
    return [line.strip() for line in bare.replace("\\\n", " ").split("\n") if line.strip()]
