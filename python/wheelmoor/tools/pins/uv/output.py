"""Chooses from a pylock.toml, which is also how uv answers: which files serve a target."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin.documents import Table
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import NoSolution


def packages_for(
    lock: Table, folder: Path, target: PinTarget, **chosen: frozenset[str]
) -> dict[str, ResolvedPackage]:
    """`chosen` are the lock's `extras` and `dependency_groups`. Raises NoSolution."""
    entries = [e for e in lock.get("packages", ()) if _holds(target, e.get("marker"), **chosen)]
    return _choose(entries, folder, target)


def without_forbidden_wheels(entries: Sequence[Table], folder: Path) -> list[Table]:
    """A lock's packages, less the wheels that `no-binary` rules out for the project in `folder`."""
    tables = settings.tables(folder)
    return [
        entry | {"wheels": []} if settings.forbids("no-binary", tables, entry["name"]) else entry
        for entry in entries
    ]


def files_of(entry: Table, folder: Path) -> dict[str, ResolvedPackage]:
    """The wheels and the archive of a pylock's package, by file name."""
    listed = [*entry.get("wheels", ()), entry.get("sdist"), entry.get("archive")]
    files = (_file(entry, file, folder) for file in listed if file)
    return {file.filename: file for file in files}


def _holds(target: PinTarget, marker: str | None, **chosen: frozenset[str]) -> bool:
    return target.holds(Marker(marker) if marker else None, **chosen)


def _choose(
    entries: Sequence[Table], folder: Path, target: PinTarget
) -> dict[str, ResolvedPackage]:
    found = [(entry, _package(entry, folder, target)) for entry in entries]
    if lacking := [f"{e['name']} {e.get('version', '')}" for e, package in found if not package]:
        raise NoSolution(f"there is no wheel that fits, and no source, of {', '.join(lacking)}.")
    packages = {package.name: package for _, package in found if package}
    if len(packages) < len(found):
        raise NoSolution("the lock has two versions of one project for it.")
    return packages


def _package(entry: Table, folder: Path, target: PinTarget) -> ResolvedPackage | None:
    name, version = canonicalize_name(entry["name"]), entry.get("version", "")
    if vcs := entry.get("vcs"):
        url = vcs["url"] if "url" in vcs else (folder / vcs["path"]).resolve().as_uri()
        return ResolvedPackage(
            name,
            version,
            "git",
            url,
            rev=vcs["commit-id"],
            ref=vcs.get("requested-revision") or "",
            subdirectory=vcs.get("subdirectory") or "",
        )
    if directory := entry.get("directory"):
        path = os.path.normpath(folder / directory["path"] / directory.get("subdirectory", ""))
        return ResolvedPackage(
            name, version, "local", path, editable=directory.get("editable", False)
        )
    return best_file(files_of(entry, folder), target)


def best_file(files: Mapping[str, ResolvedPackage], target: PinTarget) -> ResolvedPackage | None:
    """Of one release's files, the wheel that fits best, or else the source."""
    source = next((name for name in files if not name.endswith(".whl")), "")
    return files.get(target.best(files) or source)


def _file(entry: Table, file: Table, folder: Path) -> ResolvedPackage:
    url = file.get("url", "")
    path = unquote(urlsplit(url).path) if url else file["path"]
    filename = file.get("name") or path.rpartition("/")[2]
    package = ResolvedPackage(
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
