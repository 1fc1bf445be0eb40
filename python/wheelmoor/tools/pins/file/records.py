"""Turns what uv chose into the records of a pin. What the old pin holds is not fetched again."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, cast

from packaging.utils import parse_wheel_filename

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.facts import facts_for
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.index.http import NoRanges, Ranges, Refused
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import REQUESTS, Session

_NEEDS_THE_BYTES = {"sha384", "sha512"}
"""A lock's hashes that Nix, which checks sha256, would pass over."""


class Records:
    """`wheels` and `sources` grow into those of the new pin.

    `folder` is the pin file's, and `own_index` the one that a release's pin names for all wheels.
    """

    def __init__(
        self, session: Session, previous: Pin | None, folder: Path, own_index: str | None = None
    ) -> None:
        self._own_index = own_index
        self.session = session
        self.folder = folder.resolve()
        self.wheels: dict[str, Record] = {}
        self.sources: dict[str, Record] = {}
        self._previous = {**previous.wheels, **previous.sources} if previous else {}
        self._read: dict[str, tuple[Metadata, str, int | None]] = {}

    def key(self, package: Package) -> str:
        """Its name in `wheels` or `sources`."""
        if package.kind == "local":
            return f"{package.name}@{self.place(package)['location']}"
        return f"{package.name}@{package.rev[:12]}" if package.rev else package.filename

    def place(self, package: Package) -> Record:
        """The keys that say where it comes from."""
        if package.kind == "local":
            return {"location": self.location(Path(package.location))}
        if package.kind == "git":
            return {"url": urls.public(package.location), "rev": package.rev}
        path = urls.content_path(package.location)
        if path and not self._own_index and self.session.is_default(package.index):
            return {"path": path}
        index = {"index": package.index} if package.index not in (None, self._own_index) else {}
        return {"url": urls.of_file(package.location), **index}

    def location(self, path: Path) -> str:
        """The way to a local file or folder from the pin's."""
        return os.path.relpath(path.resolve(), self.folder)

    def brief(self, package: Package) -> Record:
        """As much of a record as it takes to make uv prefer the package."""
        record = {"kind": package.kind, "version": package.version}
        record |= self.place(package) if package.rev else {}
        return record | ({"ref": package.ref} if package.ref else {})

    def held(self, package: Package) -> Record | None:
        """The old pin's record of the same bytes."""
        old = self._previous.get(self.key(package), {})
        if sha256 := package.hashes.get("sha256"):
            same = old.get("sha256") == sha256 and not package.hashes.keys() & _NEEDS_THE_BYTES
        else:
            same = not package.hashes and self.place(package).items() <= old.items()
        return old if same and package.kind != "local" and "?" not in package.location else None

    def add_wheels(self, packages: Iterable[Package]) -> None:
        wheels = {p.location: p for p in packages if p.kind == "wheel"}.values()
        records = self.session.each("reading wheels", self._wheel, wheels, REQUESTS)
        for wheel, record in zip(wheels, records, strict=True):
            if self.wheels.setdefault(wheel.filename, record)["sha256"] != record["sha256"]:
                raise WheelmoorError(
                    f"two different files are both named {wheel.filename}, and one pin can't hold "
                    "them. Pin their targets apart, with --system and --output."
                )

    def entries(self, packages: Chosen, requires: Mapping[str, set[str]]) -> Record:
        """The packages in the shape of a target."""
        return {
            name: {
                "wheel" if package.kind == "wheel" else "source": self.key(package),
                "requires": sorted(requires.get(name, set()) - {name}),
            }
            for name, package in packages.items()
        }

    def note_missing_licences(self) -> None:
        new = [record for file, record in self.wheels.items() if file not in self._previous]
        silent = {r["name"] for r in new if not (r["license"] or r.get("license_hints"))}
        if names := ", ".join(sorted(n for n in silent if "license" not in facts_for(n))):
            self.session.say(
                f"note: these packages state no licence, so they get no `meta.license`: {names}"
            )

    def metadata(self, wheel: Package) -> Metadata:
        return self._inspect(wheel)[0]

    @contextlib.contextmanager
    def whole(self, package: Package) -> Iterator[tuple[IO[bytes], str]]:
        """The file, checked against each hash that it should have, and its sha256."""
        with (self.session.folder() / "download").open("w+b") as file:
            self.probe(package)
            self.session.client.download(urls.of_file(package.location), file)
            found = {}
            for algorithm in {"sha256", *package.hashes} & hashlib.algorithms_guaranteed:
                file.seek(0)
                found[algorithm] = hashlib.file_digest(file, algorithm).hexdigest()
                if package.hashes.get(algorithm, found[algorithm]) != found[algorithm]:
                    raise other_hash(package, algorithm, found[algorithm])
            yield file, found["sha256"]
            os.unlink(file.name)

    def require_hashes(self, packages: Chosen, allowed: Mapping[str, set[str]], where: str) -> None:
        """Downloads each file whose index states no hash. `where` lists the `allowed` ones."""
        for name in sorted(packages.keys() & allowed.keys()):
            package = packages[name]
            if package.kind not in ("wheel", "sdist"):
                continue
            sha256 = package.hashes.get("sha256")
            if not sha256:
                with self.whole(package) as (_, sha256):
                    pass
            if sha256 not in allowed[name]:
                raise WheelmoorError(
                    f"{package.filename} has sha256 {sha256}, which is not in {where}. "
                    "Nothing was written. Find out why they differ before you trust either."
                )

    def _wheel(self, wheel: Package) -> Record:
        if (old := self.held(wheel)) and "libraries" in old:
            kept = {key: old[key] for key in old.keys() - {"path", "url", "index"}}
            return kept | self.place(wheel)
        found, sha256, size = self._inspect(wheel)
        version = str(parse_wheel_filename(wheel.filename)[1])
        record = {"name": wheel.name, "version": version, "sha256": sha256, "size": size}
        return record | found.licence | self.place(wheel) | found.linking(wheel.filename)

    def _inspect(self, wheel: Package) -> tuple[Metadata, str, int | None]:
        """The wheel's metadata, sha256 and size."""
        if wheel.location not in self._read:
            self._read[wheel.location] = self._by_ranges(wheel) or self._by_download(wheel)
        return self._read[wheel.location]

    def _by_ranges(self, wheel: Package) -> tuple[Metadata, str, int | None] | None:
        if "sha256" not in wheel.hashes or wheel.hashes.keys() & _NEEDS_THE_BYTES:
            return None
        url = urls.of_file(wheel.location)
        # A stated size saves a request. Where there is none, or a login is missing, `probe` helps.
        for stated in (wheel.size, None) if wheel.size else (None,):
            if size := stated or self.probe(wheel):
                with contextlib.suppress(NoRanges, Refused):
                    file = cast(IO[bytes], Ranges(self.session.client, url, size))
                    if wheel.size not in (None, size):
                        return None  # Not the file that was listed: its hash will tell.
                    return (
                        wheel_metadata.of_wheel(wheel.name, url, file),
                        wheel.hashes["sha256"],
                        size,
                    )
        return None

    def _by_download(self, wheel: Package) -> tuple[Metadata, str, int | None]:
        with self.whole(wheel) as (file, sha256):
            self.session.say(f"downloaded {wheel.filename} to read its metadata and hash")
            found = wheel_metadata.of_wheel(wheel.name, urls.public(wheel.location), file)
            return found, sha256, file.seek(0, os.SEEK_END)

    def probe(self, package: Package) -> int | None:
        """The file's size, from a request for one byte as Nix will make it: with no query."""
        url, session = urls.of_file(package.location), self.session
        session.logins.learn(package.location)
        try:
            return session.client.part(url, 0, 1)[1]
        except Refused as error:
            if error.status in (401, 403) and session.logins.ask(session.uv, url, package.index):
                return session.client.part(url, 0, 1)[1]
            if "?" not in package.location:
                raise
            raise WheelmoorError(
                f"{url} answered HTTP {error.status} without the query of its link. A query may "
                "hold a token or expire, so no pin records one. Use an address that takes a "
                "login, or keep the file in your project and require it by its path."
            ) from None


def other_hash(package: Package, algorithm: str, found: str) -> WheelmoorError:
    return WheelmoorError(
        f"{package.filename} has {algorithm} {found}, but should have {package.hashes[algorithm]}. "
        "Nothing was written. Find out why they differ before you trust either."
    )
