"""Reads pip's requirements files. `packaging` reads each requirement."""

import argparse
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelmoor.pins import urls
from wheelmoor.pins.index import direct_link
from wheelmoor.pins.project import messages
from wheelmoor.pins.project.wants import Source, Wants, text_of
from wheelmoor.pins.request import project

_DEEPEST = 64


class _Options(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)
        for names in (
            "-r --requirement",
            "-c --constraint",
            "-e --editable",
            "-i --index-url",
            "-f --find-links",
            "--extra-index-url",
            "--hash",
            # These change nothing about which wheel is pinned.
            "-C --config-settings",
            "--no-binary",
            "--only-binary",
            "--trusted-host",
            "--use-feature",
        ):
            self.add_argument(*names.split(), action="append", default=[])
        for name in ("--no-index", "--pre", "--prefer-binary", "--require-hashes"):
            self.add_argument(name, action="store_true")

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def read(path: Path) -> Wants:
    wants = Wants()
    _Reader(wants).include(path, constraining=False, depth=0)
    return wants


def add(wants: Wants, requirement: Requirement, where: str) -> None:
    """A requirement by URL counts if the URL is a wheel's, on the web."""
    if requirement.url:
        link = direct_link(requirement.url)
        if link is None:
            wants.unbuilt[project(requirement)] = f"is at {urls.redact(requirement.url)} ({where})"
            return
        wants.sources.append(Source(project(requirement), requirement.marker, file=link))
        requirement.url = None
    wants.requirements.append(requirement)


class _Reader:
    def __init__(self, wants: Wants) -> None:
        self.wants, self.options = wants, _Options()
        self.seen: set[tuple[Path, bool]] = set()

    def include(self, path: Path, *, constraining: bool, depth: int) -> None:
        if depth > _DEEPEST:
            raise messages.malformed(path, f"files include each other over {_DEEPEST} deep")
        if (path.resolve(), constraining) in self.seen:
            return
        self.seen.add((path.resolve(), constraining))
        for number, line in _lines(text_of(path)):
            where = f"{path}, line {number}"
            text, *rest = re.split(r"(?:^|\s)(?=--?[A-Za-z])", line, maxsplit=1)
            try:
                options = self.options.parse_args(shlex.split("".join(rest).replace("\\", "/")))
            except ValueError as error:
                raise messages.malformed(where, str(error)) from None
            for name in (*options.requirement, *options.constraint):
                if urls.resembles_url(name):
                    raise messages.malformed(where, "only a local file can be included")
                nested = constraining or name in options.constraint
                self.include(path.parent / name, constraining=nested, depth=depth + 1)
            self.set_indexes(options, where)
            for editable in options.editable:
                self.unbuilt(editable, "is editable", where)
            if text.strip():
                self.requirement(text.strip(), options.hash, where, constraining)

    def set_indexes(self, options: argparse.Namespace, where: str) -> None:
        wants = self.wants
        for url in options.index_url:
            wants.index = urls.parse_address(url, f"{where}: --index-url")
        for url in options.extra_index_url:
            wants.extra_indexes.append(urls.parse_address(url, f"{where}: --extra-index-url"))
        for url in options.find_links:
            if not urls.resembles_url(url):
                raise messages.malformed(where, "Nix cannot fetch from a folder; serve it by HTTP")
            wants.pages.append(urls.parse_address(url, f"{where}: --find-links"))
        wants.no_index |= options.no_index
        wants.prereleases |= options.pre

    def requirement(self, text: str, hashes: list[str], where: str, constraining: bool) -> None:
        address, _, marker = text.partition("; ")
        if link := direct_link(address.strip()):
            text = f"{link.name} @ {address} {f'; {marker}' if marker else ''}"
        elif re.match(r"[./~\\]|[\w+]+:|[^\s@;=<>]*(/|\.(whl|zip|tar\.\w+)(\s|;|$))", text):
            self.unbuilt(text, "is not on an index", where)
            return
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise messages.malformed(where, f"{text[:200]!r} is not a requirement") from None
        if hashes:
            found = frozenset(h[7:].lower() for h in hashes if h.lower().startswith("sha256:"))
            if not found:
                raise messages.malformed(where, "only sha256 hashes can be checked")
            self.wants.hashes.append((requirement, found))
        if not constraining:
            add(self.wants, requirement, where)
        elif not requirement.url:
            self.wants.constraints.append(requirement)

    def unbuilt(self, text: str, how: str, where: str) -> None:
        named = re.search(r"[#&]egg=([\w.-]+)|^([\w.-]+)(?:\[.*\])?\s*@", text)
        if not named:
            raise messages.nameless(where, text)
        self.wants.unbuilt[canonicalize_name(named[1] or named[2])] = f"{how} ({where})"


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Logical lines, with the number of their first, no comment, and ${VARIABLES} filled in."""
    held, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        held, first = held + line.removesuffix("\\"), first or number
        if not line.endswith("\\"):
            if held.strip():
                yield (
                    first,
                    re.sub(r"\$\{(\w+)\}", lambda m: os.environ.get(m[1], m[0]), held.strip()),
                )
            held, first = "", 0
