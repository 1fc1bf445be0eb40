"""Interprets pins of format 2 for code that expects the current format.

Pins of format 2 don't record enough for `stale` to tell what is no longer required, or which
settings they were made with. Those written by wheelmoor f0cf5dd or later have a hash of each input
file in `inputs`.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import Pyproject

_PYPROJECT_KEYS = """
    build-system dependency-groups project.dependencies project.dynamic project.name
    project.optional-dependencies project.requires-python tool.hatch.metadata
    tool.pdm.dev-dependencies tool.pdm.resolution tool.pdm.source tool.poetry.dependencies
    tool.poetry.dev-dependencies tool.poetry.extras tool.poetry.group tool.poetry.source
    tool.setuptools.dynamic tool.uv
"""
_LOGIN = re.compile(rb'://[^/@"\n]*@')
_DATE_OR_TIME = re.compile(
    rb"([=[,][ \t\n]*)([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}:[0-9]{2})( [0-9])?[0-9TtZz:.+-]*"
)


def request(pin: Table, files: Files) -> Table:
    """The pin's `request` in the current format.

    It names no file other than the project's pyproject.toml. A format 2 pin may have been made from
    any file, and comparing it with the wrong one would report false mismatches.
    """
    found = {key: pin["request"].get(key, []) for key in ("extras", "groups", "without")}
    found |= {"files": [], "folder": pin["request"].get("folder", ".")}
    for source in pin.get("sources", {}).values():
        name = str(PurePosixPath(source.get("location", ""), "pyproject.toml"))
        if source.get("project") and files.has(files.path(name)):
            found["project"] = name
    return found


def possible_inputs(request: Table, folder: Path) -> list[Path]:
    """The files in `folder` that a pin may have been made from, if its `request` names none."""
    patterns = ("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "pylock.toml")
    found = sorted(file.relative_to(folder) for one in patterns for file in folder.glob(one))
    project = Pyproject(Files(folder), folder / "pyproject.toml")
    if "project" not in project.document and not project.is_package:
        return found
    project_file = Path("pyproject.toml" if "project" in project.document else "setup.py")
    # A format 2 pin made from requirements files has no extras or groups.
    if request.get("extras") or request.get("groups"):
        return [project_file]
    return [*found, project_file]


def changed_inputs(pin: Table, files: Files) -> Iterator[str]:
    """A message for each file in the pin's `inputs` that has changed or newly appeared."""
    for name, entry in pin.get("inputs", {}).items():
        path = files.path(name)
        if entry["kind"] == "absent":
            if files.has(path):
                yield f"{name} is new"
        elif files.require(path):
            hashed = _hashed_part(files.content(path), entry["kind"], name)
            if hashlib.sha256(hashed).hexdigest() != entry["sha256"]:
                yield f"{name} has changed"


def _hashed_part(content: bytes, kind: str, name: str) -> bytes:
    """The bytes that a format 2 pin hashes for a file of this kind.

    Most kinds leave out comments, credentials and unrelated keys.
    """
    if kind == "bytes":
        return content
    text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"")
    if kind == "lock":
        return text
    if kind in ("lines", "setup.cfg"):
        bare = _LOGIN.sub(b"", re.sub(rb"(?m)(^|[ \t])#.*", b"", text)).translate(None, b" \t")
        lines = b"\n".join(filter(None, bare.split(b"\n")))
        options = [part for part in (b"\n" + lines).split(b"\n[") if part.startswith(b"options")]
        return lines if kind == "lines" else b"\n[".join(options)
    text = _DATE_OR_TIME.sub(lambda match: match[1] + b"1" + match[2].translate(None, b"-:"), text)
    document = documents.parse_toml(text, name)
    if kind == "pyproject":
        document = {key: _at(document, key) for key in _PYPROJECT_KEYS.split()}
    dumped = json.dumps(
        document, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str
    )
    return _LOGIN.sub(b"", dumped.encode())


def _at(table: Any, key: str) -> object:
    for name in key.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table
