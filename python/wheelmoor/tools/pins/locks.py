"""Reads uv's results, pylock.toml and uv.lock: which file of which release serves a target."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheelmoor.tools.pins import urls
from wheelmoor.tools.pins.package import Package, Resolution
from wheelmoor.tools.pins.settings import Table
from wheelmoor.tools.pins.targets import Target
from wheelmoor.tools.pins.uv import NoSolution

Part = tuple[str, str]
BASE: Part = ("base", "")


def from_pylock(
    lock: Table, folder: Path, target: Target, **chosen: frozenset[str]
) -> dict[str, Package]:
    """`chosen` are the lock's `extras` and `dependency_groups`. Raises NoSolution."""
    entries = [e for e in lock.get("packages", ()) if _holds(target, e.get("marker"), **chosen)]
    return _choose(entries, folder, target)


def files_of(entry: Table, folder: Path) -> dict[str, Package]:
    """The wheels and the archive of a pylock's package, by file name."""
    listed = [*entry.get("wheels", ()), entry.get("sdist"), entry.get("archive")]
    files = (_file(entry, file, folder) for file in listed if file)
    return {file.filename: file for file in files}


def from_uv_lock(
    lock: Table,
    folder: Path,
    target: Target,
    roots: Sequence[Table],
    parts: Sequence[Part],
    without: Collection[str],
) -> Resolution:
    """Follows the lock's edges from its `roots`, once for each part. Raises NoSolution."""
    by_name: dict[str, list[Table]] = {}
    for package in lock.get("package", ()):
        by_name.setdefault(package["name"], []).append(package)
    # Where the lock has conflicting selections, markers name them in this form.
    active = {
        f"{kind[:-1]}-{len(root['name'])}-{root['name']}-{name}"
        for root in roots
        for kind, name in parts
    } | {f"project-{len(root['name'])}-{root['name']}" for root in roots}

    def holds(marker: str | None) -> bool:
        def settled(match: re.Match[str]) -> str:
            return f"os_name {'==' if (match[2] in active) == (match[1] == '==') else '!='} 'posix'"

        return _holds(target, re.sub(r"extra ([=!]=) '(.+?)'", settled, marker or ""))

    def meant(edge: Table) -> Table:
        namesakes = by_name[edge["name"]]
        if "source" in edge:
            same = [p for p in namesakes if p["source"] == edge["source"]]
            return next(p for p in same if p.get("version") == edge.get("version"))
        fitting = (p for p in namesakes if any(map(holds, p.get("resolution-markers", ()))))
        return next(fitting, namesakes[0])

    reached: dict[str, Table] = {}
    requires: dict[str, set[str]] = {}
    needs: dict[Part, set[str]] = {}
    for kind, name in (BASE, *parts):
        first = uv_lock_choices(lock, roots, kind)[name] if name else roots
        seen: set[tuple[str, str]] = set()
        edges = [("", edge) for edge in first]
        while edges:
            parent, edge = edges.pop()
            if not holds(edge.get("marker")):
                continue
            requires.setdefault(parent, set()).add(edge["name"])
            if edge["name"] in without:
                continue
            package = reached[edge["name"]] = meant(edge)
            for extra in ("", *edge.get("extra", ()), *edge.get("extras", ())):
                if (package["name"], extra) not in seen:
                    seen.add((package["name"], extra))
                    optional = package.get("optional-dependencies", {}).get(extra, ())
                    more = optional if extra else package.get("dependencies", ())
                    edges += [(package["name"], other) for other in more]
        needs[kind, name] = {member for member, _ in seen}
    entries = [_as_pylock(p) for p in reached.values() if "virtual" not in p["source"]]
    return Resolution(_choose(entries, folder, target), requires, parts=needs)


def in_uv_lock(lock: Table, target: Target) -> list[Package]:
    """All that the lock has for the target, whatever requires it."""
    entries = [
        _as_pylock(package)
        for package in lock.get("package", ())
        if any(_holds(target, marker) for marker in package.get("resolution-markers") or [""])
    ]
    return [package for entry in entries if (package := _package(entry, Path(), target))]


def uv_lock_choices(lock: Table, roots: Sequence[Table], kind: str) -> dict[str, list[Table]]:
    """The edges of each of the roots' "extras" or "groups"."""
    shared = lock.get("manifest", {}).get("dependency-groups", {}) if kind == "groups" else {}
    found = {name: list(edges) for name, edges in shared.items()}
    for root in roots:
        declared = root.get("metadata", {})  # It also names those that are empty.
        for name in declared.get("requires-dev" if kind == "groups" else "provides-extras", ()):
            found.setdefault(name, [])
        table = root.get("dev-dependencies" if kind == "groups" else "optional-dependencies", {})
        for name, edges in table.items():
            found.setdefault(name, []).extend(edges)
    return found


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


def _holds(target: Target, marker: str | None, **chosen: frozenset[str]) -> bool:
    return target.holds(Marker(marker) if marker else None, **chosen)


def _choose(entries: Sequence[Table], folder: Path, target: Target) -> dict[str, Package]:
    found = [(entry, _package(entry, folder, target)) for entry in entries]
    if lacking := [f"{e['name']} {e.get('version', '')}" for e, package in found if not package]:
        raise NoSolution(f"there is no wheel that fits, and no source, of {', '.join(lacking)}.")
    packages = {package.name: package for _, package in found if package}
    if len(packages) < len(found):
        raise NoSolution("the lock has two versions of one project for it.")
    return packages


def _package(entry: Table, folder: Path, target: Target) -> Package | None:
    name, version = canonicalize_name(entry["name"]), entry.get("version", "")
    if vcs := entry.get("vcs"):
        url = vcs["url"] if "url" in vcs else (folder / vcs["path"]).resolve().as_uri()
        return Package(
            *(name, version, "git", url),
            rev=vcs["commit-id"],
            ref=vcs.get("requested-revision") or "",
            subdirectory=vcs.get("subdirectory") or "",
        )
    if directory := entry.get("directory"):
        path = os.path.normpath(folder / directory["path"] / directory.get("subdirectory", ""))
        return Package(name, version, "local", path, editable=directory.get("editable", False))
    files = files_of(entry, folder)
    source = next((name for name in files if not name.endswith(".whl")), "")
    return files.get(target.best(files) or source)


def _file(entry: Table, file: Table, folder: Path) -> Package:
    url = file.get("url", "")
    path = unquote(urlsplit(url).path) if url else file["path"]
    filename = file.get("name") or path.rpartition("/")[2]
    package = Package(
        name=canonicalize_name(entry["name"]),
        version=entry.get("version", ""),
        kind="local",
        location=os.path.normpath(folder / path),
        filename=filename,
        hashes={algorithm: value.lower() for algorithm, value in file.get("hashes", {}).items()},
        size=file.get("size"),
        subdirectory=file.get("subdirectory", ""),
    )
    if not url or url.startswith("file:"):
        return package
    index = urls.public(entry["index"]) if urls.is_web(entry.get("index") or "") else None
    is_wheel = filename.endswith(".whl")
    return replace(package, kind="wheel" if is_wheel else "sdist", location=url, index=index)
