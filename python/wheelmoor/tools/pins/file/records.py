"""Turns what uv chose into a pin's records. What the previous pin has is not fetched again."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple, cast

from packaging.utils import parse_wheel_filename

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.facts import facts_for
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.index.http import HttpStatusError, NoRanges, Ranges
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import REQUESTS, Session

_UNCHECKED_BY_NIX = {"sha384", "sha512"}
"""Nix checks only sha256, so a file for which a lock has one of these is downloaded and checked."""


class _InspectedWheel(NamedTuple):
    metadata: Metadata
    sha256: str
    size: int


class Recorder:
    """Collects the new pin's `wheels` and `sources`.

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
        self._inspected: dict[str, _InspectedWheel] = {}

    def key(self, package: ResolvedPackage) -> str:
        """The package's key in `wheels` or `sources`."""
        if package.kind == "local":
            return f"{package.name}@{self.place(package)['location']}"
        return f"{package.name}@{package.rev[:12]}" if package.rev else package.filename

    def place(self, package: ResolvedPackage) -> Record:
        """The fields of a record that say where the package comes from."""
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
        """The path of a local file or folder, from the pin's folder."""
        return os.path.relpath(path.resolve(), self.folder)

    def preference(self, package: ResolvedPackage) -> Record:
        """As much of a record as it takes to make uv prefer the package."""
        record = {"kind": package.kind, "version": package.version}
        record |= self.place(package) if package.rev else {}
        return record | ({"ref": package.ref} if package.ref else {})

    def previous_record(self, package: ResolvedPackage) -> Record | None:
        """The previous pin's record of the package, if its bytes are sure to be the same."""
        if package.kind == "local" or "?" in package.location:
            return None
        old = self._previous.get(self.key(package), {})
        if sha256 := package.hashes.get("sha256"):
            is_same = old.get("sha256") == sha256 and not package.hashes.keys() & _UNCHECKED_BY_NIX
        else:
            is_same = not package.hashes and self.place(package).items() <= old.items()
        return old if is_same else None

    def add_wheels(self, packages: Iterable[ResolvedPackage]) -> None:
        wheels = {p.location: p for p in packages if p.kind == "wheel"}.values()
        records = self.session.in_parallel("reading wheels", self._wheel, wheels, REQUESTS)
        for wheel, record in zip(wheels, records, strict=True):
            if self.wheels.setdefault(wheel.filename, record)["sha256"] != record["sha256"]:
                raise WheelmoorError(
                    f"two different files are both named {wheel.filename}, and one pin can't hold "
                    "them. Pin their targets apart, with --system and --output."
                )

    def entries(self, packages: PackagesByName, requires: Mapping[str, set[str]]) -> Record:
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

    def metadata(self, wheel: ResolvedPackage) -> Metadata:
        return self._inspect(wheel).metadata

    def sha256(self, package: ResolvedPackage) -> str:
        """The hash that the index states. If it states none, the file is downloaded."""
        if stated := package.hashes.get("sha256"):
            return stated
        with self.downloaded(package) as (_, computed):
            return computed

    @contextlib.contextmanager
    def downloaded(self, package: ResolvedPackage) -> Iterator[tuple[IO[bytes], str]]:
        """The file, checked against each hash that it should have, and its sha256."""
        with (self.session.new_folder() / "download").open("w+b") as file:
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

    def require_hashes(
        self, packages: PackagesByName, allowed: Mapping[str, set[str]], where: str
    ) -> None:
        """Refuses a file whose hash is not `allowed`. `where` names the source of those hashes."""
        for name in sorted(packages.keys() & allowed.keys()):
            package = packages[name]
            if package.kind not in ("wheel", "sdist"):
                continue
            sha256 = self.sha256(package)
            if sha256 not in allowed[name]:
                raise WheelmoorError(
                    f"{package.filename} has sha256 {sha256}, which is not in {where}. "
                    "Nothing was written. Find out why they differ before you trust either."
                )

    def _wheel(self, wheel: ResolvedPackage) -> Record:
        if (old := self.previous_record(wheel)) and "libraries" in old:
            kept = {key: old[key] for key in old.keys() - {"path", "url", "index"}}
            return kept | self.place(wheel)
        found, sha256, size = self._inspect(wheel)
        version = str(parse_wheel_filename(wheel.filename)[1])
        record = {"name": wheel.name, "version": version, "sha256": sha256, "size": size}
        return record | found.licence | self.place(wheel) | found.linking(wheel.filename)

    def _inspect(self, wheel: ResolvedPackage) -> _InspectedWheel:
        if wheel.location not in self._inspected:
            self._inspected[wheel.location] = self._by_ranges(wheel) or self._by_download(wheel)
        return self._inspected[wheel.location]

    def _by_ranges(self, wheel: ResolvedPackage) -> _InspectedWheel | None:
        """Fetches only the wheel's list of files and its metadata. None if that won't do."""
        if "sha256" not in wheel.hashes or wheel.hashes.keys() & _UNCHECKED_BY_NIX:
            return None
        # A stated size saves a request. If that attempt fails, `probe` may find a missing login.
        if wheel.size and (found := self._read_ranges(wheel, wheel.size)):
            return found
        size = self.probe(wheel)
        if not size or wheel.size not in (None, size):
            return None  # With another size it is not the listed file, as its hash will show.
        return self._read_ranges(wheel, size)

    def _read_ranges(self, wheel: ResolvedPackage, size: int) -> _InspectedWheel | None:
        url = urls.of_file(wheel.location)
        file = cast(IO[bytes], Ranges(self.session.client, url, size))
        try:
            metadata = wheel_metadata.of_wheel(wheel.name, url, file)
        except (NoRanges, HttpStatusError):
            return None
        return _InspectedWheel(metadata, wheel.hashes["sha256"], size)

    def _by_download(self, wheel: ResolvedPackage) -> _InspectedWheel:
        with self.downloaded(wheel) as (file, sha256):
            self.session.say(f"downloaded {wheel.filename} to read its metadata and hash")
            found = wheel_metadata.of_wheel(wheel.name, urls.public(wheel.location), file)
            return _InspectedWheel(found, sha256, size=file.seek(0, os.SEEK_END))

    def probe(self, package: ResolvedPackage) -> int | None:
        """The file's size, from a request for one byte as Nix will make it: with no query."""
        url, session = urls.of_file(package.location), self.session
        session.logins.learn(package.location)
        try:
            return session.client.part(url, 0, 1)[1]
        except HttpStatusError as error:
            if error.status in (401, 403) and session.logins.ask(session.uv, url, package.index):
                return session.client.part(url, 0, 1)[1]
            if "?" not in package.location:
                raise
            raise WheelmoorError(
                f"{url} answered HTTP {error.status} without the query of its link. A query may "
                "hold a token or expire, so no pin records one. Use an address that takes a "
                "login, or keep the file in your project and require it by its path."
            ) from None


def other_hash(package: ResolvedPackage, algorithm: str, found: str) -> WheelmoorError:
    return WheelmoorError(
        f"{package.filename} has {algorithm} {found}, but should have {package.hashes[algorithm]}. "
        "Nothing was written. Find out why they differ before you trust either."
    )
