"""Compare a pin with what its index offers now. Nothing is written."""

from dataclasses import dataclass, replace

from packaging.version import Version

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import releases
from wheelmoor.pins.index import Link, direct_link
from wheelmoor.pins.pinfile import Pin, Wheel
from wheelmoor.pins.project.file import ProjectPin
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.session import Session
from wheelmoor.pins.transport import StatusError


@dataclass(frozen=True)
class Finding:
    kind: str
    """vanished, changed, moved or yanked."""
    detail: str

    @property
    def breaks_builds(self) -> bool:
        return self.kind != "yanked"


def examine(session: Session, pin: Pin | ProjectPin) -> list[Finding]:
    """One finding for each file that is no longer as it was pinned."""

    def one(filename: str) -> Finding | None:
        wheel = pin.wheels[filename]
        recorded = pin.request.index if isinstance(pin, Pin) else wheel.index
        if recorded is None and wheel.url:  # No index lists it.
            links = [direct_link(wheel.url)]
        else:
            links = [*(session.index(recorded).wheels(wheel.name) or ())]
        link = next((x for x in links if x and x.filename == filename), None)
        return _examine(link, session.wheels, filename, wheel)

    return [finding for finding in session.pool.map(one, sorted(pin.wheels)) if finding]


def newer_release(session: Session, pin: Pin) -> Version | None:
    return releases.newer(pin.version, session.index(pin.request.index).wheels(pin.name) or ())


def _examine(link: Link | None, wheels: Wheels, filename: str, pinned: Wheel) -> Finding | None:
    if link is None:
        return Finding("vanished", f"{filename} is no longer listed")
    try:
        size, sha256 = wheels.served_size(link), wheels.sha256(link)
    except StatusError as error:
        if error.status not in (404, 410):
            raise
        return Finding("vanished", f"{filename} is listed, but its link gives HTTP {error.status}")
    if sha256 != pinned.sha256:
        return Finding("changed", f"{filename} has sha256 {sha256}, pinned as {pinned.sha256}")
    if size and pinned.size and size != pinned.size:
        return Finding("changed", f"{filename} has {size} bytes, pinned as {pinned.size}")
    # A site's mirror may have a layout of its own, which says nothing about the pinned path.
    place = link.content_path if pinned.path else link.public_url
    if place not in (None, pinned.path or pinned.url) and not _still_served(wheels, link, pinned):
        return Finding("moved", f"{filename} is now at {place}")
    return Finding("yanked", filename) if link.yanked else None


def _still_served(wheels: Wheels, link: Link, pinned: Wheel) -> bool:
    """An index may link to a new host for its files while the pinned URL keeps working."""
    if pinned.url is None:
        return False
    try:
        return wheels.served_size(replace(link, url=pinned.url)) == wheels.served_size(link)
    except WheelmoorError:
        return False
