"""Compare a pin with what its indexes offer now. Nothing is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins import release
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.graph.package import Package
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.index.http import Refused
from wheelmoor.tools.pins.models.hub import Remote
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv import run as uv


@dataclass(frozen=True)
class Finding:
    kind: str
    """vanished, changed, moved or yanked."""
    detail: str

    @property
    def breaks_builds(self) -> bool:
        return self.kind != "yanked"


def examine(session: Session, pin: Pin) -> list[Finding]:
    """One finding for each file that is no longer as it was pinned."""
    records = Records(session, None, Path())
    oldest: dict[str, int] = {}  # uv lists a file only for a Python that it serves.
    for where, members in pinfile.every_target(pin):
        minor = targets.parse(*where.split()).minor
        for key in (entry.get("wheel") or entry["source"] for entry in members.values()):
            oldest[key] = min(minor, oldest.get(key, minor))
    releases: dict[tuple[str, str, str | None, bool], dict[str, Record]] = {}
    for key, record in sorted((pin.wheels | pin.sources).items()):
        if "sha256" in record and key in oldest:
            index = record.get("index") or (pin.request.get("index") if pin.name else None)
            group = record["name"], record["version"], index, key in pin.wheels
            releases.setdefault(group, {})[key] = record

    def one(group: tuple[str, str, str | None, bool]) -> list[Finding]:
        name, version, index, are_wheels = group
        files, warnings = releases[group], list[str]()
        listed = {
            key: Package(name, version, "wheel", record["url"], key, {"sha256": record["sha256"]})
            for key, record in files.items()
            if "url" in record  # A direct link, or a page of links, is in no index's listing.
        }
        if index or len(listed) < len(files):
            asking = replace(session.only(index), warn=warnings.append)
            python = f"3.{min(map(oldest.__getitem__, files))}.99"
            listed |= _listed(session, asking, f"{name}=={version}", python, are_wheels)
        found = [_examine(records, listed.get(key), key, files[key]) for key in files]
        yanked = [Finding("yanked", key) for key in files if "is yanked" in "".join(warnings)]
        return [*filter(None, found), *yanked]

    findings = [f for found in session.each("checking", one, releases, RESOLVERS) for f in found]
    for name, record in pin.models.items():
        findings += _examine_model(session, name, record)
    return findings


def _examine_model(session: Session, name: str, pinned: Record) -> Iterator[Finding]:
    """A commit fixes its files, but a publisher may delete the large ones from the history."""
    remote = Remote(session, name, pinned["commit"], pinned["request"].get("endpoint"))
    offered = remote.listing()["files"]
    for path, file in pinned["files"].items():
        if path not in offered:
            yield Finding("vanished", f"{path} of {name} is no longer listed")
        elif any(offered[path][key] not in (None, file[key]) for key in ("sha256", "size")):
            yield Finding("changed", f"{path} of {name} has another hash or size")


def newer_release(session: Session, pin: Pin) -> str | None:
    """The newest release after the pinned one that could take its place."""
    asking = session.only(pin.request.get("index"))
    try:
        wheels = release.newest(session, asking, pin.name)
    except uv.NoSolution:
        return None
    version = next(iter(wheels.values())).version
    return version if Version(Version(version).public) > Version(pin.version) else None


def _listed(
    session: Session, asking: uv.Uv, line: str, python: str, are_wheels: bool
) -> dict[str, Package]:
    try:
        options = ["--refresh", resolve.ONLY_WHEELS] if are_wheels else ["--refresh"]
        found = resolve.listing(session, asking, [line], python, *options)
    except uv.NoSolution as error:
        if "could not be queried" in str(error):  # For want of a login.
            raise
        return {}
    return {key: file for files in found for key, file in files.items()}


def _examine(records: Records, file: Package | None, key: str, pinned: Record) -> Finding | None:
    if file is None:
        return Finding("vanished", f"{key} is no longer listed")
    try:
        size, sha256 = records.probe(file), file.hashes.get("sha256")
        if not sha256:
            with records.whole(file) as (_, sha256):
                pass
    except Refused as error:
        if error.status not in (404, 410):
            raise
        return Finding("vanished", f"{key} has a link that gives HTTP {error.status}")
    if sha256 != pinned["sha256"].lower():
        return Finding("changed", f"{key} has sha256 {sha256}, pinned as {pinned['sha256']}")
    if size and size != (pinned.get("size") or size):
        return Finding("changed", f"{key} has {size} bytes, pinned as {pinned['size']}")
    if "path" in pinned:  # A site's mirror may have a layout of its own, which says nothing.
        place = urls.content_path(file.location)
        return (
            None
            if place in (None, pinned["path"])
            else Finding("moved", f"{key} is now at {place}")
        )
    try:  # An index may link to a new host for its files while the pinned URL keeps working.
        if urls.of_file(file.location) != pinned["url"]:
            records.probe(replace(file, location=pinned["url"]))
    except WheelmoorError:
        return Finding("moved", f"{key} is now at {urls.of_file(file.location)}")
    return None
