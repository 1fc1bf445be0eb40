"""Finds the files of a package that `uv export` has selected, in the uv.lock itself.

uv can export them too, as a pylock.toml. But for that it downloads each file that has no hash in
the lock, for every platform, and PyTorch's indexes list many such files.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table
from wheelmoor.tools.pins.uv import annotations
from wheelmoor.tools.pins.uv.annotations import AnnotatedLine


def entry_for(exported: AnnotatedLine, packages: Sequence[Table], folder: Path) -> Table:
    """The package of the lock in `folder` that an exported line is about, as in a pylock.toml."""
    line, name = exported.requirement, annotations.named(exported.requirement)
    if not name:
        path = folder / unquote(line.removeprefix("-e ").removeprefix("file://"))
        fitting = [p for p in packages if _path_of(p, folder) == os.path.normpath(path)]
    elif " @ " in line:
        fitting = [p for p in packages if p["name"] == name and "registry" not in p["source"]]
        fitting.sort(key=lambda package: _commit_or_url(package) not in line)
    else:
        # Two indexes may have one version, as with torch. Their files tell them apart.
        release = name, line.partition("==")[2]
        fitting = [p for p in packages if (p["name"], p.get("version")) == release]
        fitting.sort(key=lambda p: ("registry" not in p["source"], _hashes(p) != exported.hashes))
    if not fitting:
        raise documents.malformed("uv.lock", f"it has no entry for {name or 'a folder'}")
    return _as_pylock(fitting[0])


def _path_of(package: Table, folder: Path) -> str | None:
    source = package["source"]
    path = source.get("editable") or source.get("directory") or source.get("path")
    return os.path.normpath(folder / path) if path else None


def _commit_or_url(package: Table) -> str:
    source = package["source"]
    return str(urlsplit(source["git"]).fragment if "git" in source else source.get("url", ""))


def _hashes(package: Table) -> set[str]:
    files = [*package.get("wheels", ()), package.get("sdist", {})]
    found = (file.get("hash", "").lower() for file in files)
    return {text.removeprefix("sha256:") for text in found if text.startswith("sha256:")}


def _as_pylock(package: Table) -> Table:
    """A package of a uv.lock, in the terms of a pylock.toml."""
    source: Table = package["source"]
    entry: Table = {key: package[key] for key in ("name", "version") if key in package}
    if "git" in source:
        url = urlsplit(source["git"])
        query = dict(parse_qsl(url.query))
        ref = query.get("branch") or query.get("tag") or query.get("rev")
        vcs = {"url": source["git"], "commit-id": url.fragment, "requested-revision": ref}
        return entry | {"vcs": vcs | {"subdirectory": query.get("subdirectory")}}
    if folder := source.get("editable") or source.get("directory"):
        return entry | {"directory": {"path": folder, "editable": "editable" in source}}

    def file(listed: Table) -> Table:
        hashes = dict([listed["hash"].split(":")]) if "hash" in listed else {}
        if "path" in listed:  # Relative to the local index that lists it.
            listed = listed | {"path": os.path.join(source["registry"], listed["path"])}
        return source | listed | {"hashes": hashes}

    entry |= {"sdist": file(package["sdist"])} if "sdist" in package else {}
    wheels = [file(wheel) for wheel in package.get("wheels", ())]
    return entry | {"wheels": wheels, "index": source.get("registry")}
