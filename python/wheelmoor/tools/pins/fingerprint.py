"""Fingerprints of the files that a project's pin was made from, so that Nix can tell it is stale.

pkgs/builder/pin/fingerprint.nix computes the same. Pins store these, so a kind never changes: for
another rule, add another kind to both files.
"""

import hashlib
import json
import re
import tomllib
from pathlib import Path
from typing import Literal

Kind = Literal["absent", "bytes", "lines", "lock", "pyproject", "setup.cfg", "toml"]

_PYPROJECT_KEYS = (
    "build-system",
    "dependency-groups",
    "project.dependencies",
    "project.dynamic",
    "project.name",
    "project.optional-dependencies",
    "project.requires-python",
    "tool.hatch.metadata",
    "tool.pdm.dev-dependencies",
    "tool.pdm.resolution",
    "tool.pdm.source",
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.extras",
    "tool.poetry.group",
    "tool.poetry.source",
    "tool.setuptools.dynamic",
    "tool.uv",
)
_LOGIN = re.compile(rb'://[^/@"\n]*@')
_COMMENT = re.compile(rb"[ \t]#[^\n]*")
# Nix's TOML reader refuses dates and times, so each becomes a number first.
_DATE_OR_TIME = re.compile(
    rb"([=[,][ \t\n]*)([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}:[0-9]{2})( [0-9])?[0-9TtZz:.+-]*"
)


def of(path: Path, kind: Kind) -> dict[str, str]:
    """The file's entry in a pin's `inputs`."""
    if kind == "absent":
        return {"kind": kind}
    content = path.read_bytes()
    if b"\0" in content:  # UTF-16, which Nix can hash but not read.
        kind = "bytes"
    return {"kind": kind, "sha256": hashlib.sha256(_essence(content, kind)).hexdigest()}


def _essence(content: bytes, kind: Kind) -> bytes:
    if kind == "bytes":
        return content
    text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"")
    if kind == "lock":
        return text
    if kind == "lines":
        return _lines(text)
    if kind == "setup.cfg":
        sections = (b"\n" + _lines(text)).split(b"\n[")
        return b"\n[".join(section for section in sections if section.startswith(b"options"))
    document = tomllib.loads(_DATE_OR_TIME.sub(_as_number, text).decode())
    if kind == "pyproject":
        document = {key: _at(document, key) for key in _PYPROJECT_KEYS}
    dumped = json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return _LOGIN.sub(b"", dumped.encode())


def _lines(text: bytes) -> bytes:
    """Without comments, logins, spaces and empty lines."""
    indented = b" " + text.replace(b"\n", b"\n ")  # So that each comment follows a space.
    text = _LOGIN.sub(b"", _COMMENT.sub(b"", indented))
    return b"\n".join(filter(None, text.translate(None, b" \t").split(b"\n")))


def _as_number(match: re.Match[bytes]) -> bytes:
    return match[1] + b"1" + match[2].translate(None, b"-:")


def _at(table: object, key: str) -> object:
    for name in key.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table
