"""Compare a pin with what its indexes offer now. Nothing is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.version import Version

from wheelmoor.builder.pin import layout
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins import release
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.index.http import HttpStatusError
from wheelmoor.tools.pins.models.hub import ModelRevision
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import NoSolution, Uv


@dataclass(frozen=True)
class IndexChange:
    """What has happened to a pinned file since it was pinned."""

    kind: Literal["vanished", "changed", "moved", "yanked"]
    detail: str

    @property
    def breaks_builds(self) -> bool:
        return self.kind != "yanked"


class _Release(NamedTuple):
    """The files that one listing by uv covers."""

    name: str
    version: str
    index_url: str | None
    are_wheels: bool


def examine(session: Session, pin: Pin) -> list[IndexChange]:
    """One change for each file that is no longer as it was pinned."""
    recorder = Recorder(session, None, Path())
    oldest = _oldest_pythons(pin)
    releases: dict[_Release, dict[str, Record]] = {}
    for key, record in sorted((pin.wheels | pin.sources).items()):
        if "sha256" in record and key in oldest:
            index = record.get("index") or (pin.request.get("index") if pin.name else None)
            group = _Release(record["name"], record["version"], index, key in pin.wheels)
            releases.setdefault(group, {})[key] = record

    def examine_release(group: _Release) -> list[IndexChange]:
        name, version, index, are_wheels = group
        files = releases[group]
        warnings: list[str] = []
        listed = {
            key: ResolvedPackage(
                name, version, "wheel", record["url"], key, {"sha256": record["sha256"]}
            )
            for key, record in files.items()
            if "url" in record  # A direct link, or a page of links, is in no index's listing.
        }
        if index or len(listed) < len(files):
            uv = replace(session.uv_for_index(index), warn=warnings.append)
            python = f"3.{min(oldest[key] for key in files)}.99"
            listed |= _listed(session, uv, f"{name}=={version}", python, are_wheels)
        found = [_examine(recorder, listed.get(key), key, files[key]) for key in files]
        if "is yanked" in "".join(warnings):
            found += [IndexChange("yanked", key) for key in files]
        return [change for change in found if change]

    changes = []
    for found in session.in_parallel("checking", examine_release, releases, RESOLVERS):
        changes += found
    for name, record in pin.models.items():
        changes += _examine_model(session, name, record)
    return changes


def _oldest_pythons(pin: Pin) -> dict[str, int]:
    """The minor number of each file's oldest Python. uv lists a file only for a Python it suits."""
    oldest: dict[str, int] = {}
    for where, entries in pinfile.every_target(pin):
        minor = targets.parse(*where.split()).minor
        for key in map(layout.record_key, entries.values()):
            oldest[key] = min(minor, oldest.get(key, minor))
    return oldest


def _examine_model(session: Session, name: str, pinned: Record) -> Iterator[IndexChange]:
    """A commit fixes its files, but a publisher may delete the large ones from the history."""
    remote = ModelRevision(session, name, pinned["commit"], pinned["request"].get("endpoint"))
    offered = remote.listing()["files"]
    for path, file in pinned["files"].items():
        if path not in offered:
            yield IndexChange("vanished", f"{path} of {name} is no longer listed")
        elif any(offered[path][key] not in (None, file[key]) for key in ("sha256", "size")):
            yield IndexChange("changed", f"{path} of {name} has another hash or size")


def newer_release(session: Session, pin: Pin) -> str | None:
    """The newest release after the pinned one that could take its place."""
    uv = session.uv_for_index(pin.request.get("index"))
    try:
        wheels = release.newest(session, uv, pin.name)
    except NoSolution:
        return None
    version = next(iter(wheels.values())).version
    return version if Version(Version(version).public) > Version(pin.version) else None


def _listed(
    session: Session, uv: Uv, line: str, python: str, are_wheels: bool
) -> dict[str, ResolvedPackage]:
    try:
        options = ["--refresh", resolve.ONLY_WHEELS] if are_wheels else ["--refresh"]
        found = resolve.listing(session, uv, [line], python, *options)
    except NoSolution as error:
        if "could not be queried" in str(error):  # For want of a login.
            raise
        return {}
    return {key: file for files in found for key, file in files.items()}


def _examine(
    recorder: Recorder, file: ResolvedPackage | None, key: str, pinned: Record
) -> IndexChange | None:
    if file is None:
        return IndexChange("vanished", f"{key} is no longer listed")
    try:
        size, sha256 = recorder.probe(file), recorder.sha256(file)
    except HttpStatusError as error:
        if error.status not in (404, 410):
            raise
        return IndexChange("vanished", f"{key} has a link that gives HTTP {error.status}")
    if sha256 != pinned["sha256"].lower():
        return IndexChange("changed", f"{key} has sha256 {sha256}, pinned as {pinned['sha256']}")
    if size and pinned.get("size") and size != pinned["size"]:
        return IndexChange("changed", f"{key} has {size} bytes, pinned as {pinned['size']}")
    if "path" in pinned:
        place = urls.content_path(file.location)
        # A mirror with a layout of its own gives None, and can't tell where PyPI has the file.
        if place in (None, pinned["path"]):
            return None
        return IndexChange("moved", f"{key} is now at {place}")
    try:  # An index may link to a new host for its files while the pinned URL keeps working.
        if urls.of_file(file.location) != pinned["url"]:
            recorder.probe(replace(file, location=pinned["url"]))
    except WheelmoorError:
        return IndexChange("moved", f"{key} is now at {urls.of_file(file.location)}")
    return None
