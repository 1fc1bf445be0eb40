"""A wheel's members, as `installer` wants to be given them. Faults raise ValueError."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator

from installer.records import parse_record_file
from installer.sources import WheelContentElement, WheelSource

from wheelmoor.builder.wheel.install import unzip

_DEEPEST = 200


def contained(path: str) -> str:
    """`path` normalised, if it stays below the directory that it is relative to."""
    normal = posixpath.normpath(path)
    if path.startswith("/") or ".." in path.split("/") or normal == ".":
        raise ValueError(f"{path!r} would be written outside its directory")
    if normal.count("/") > _DEEPEST:
        raise ValueError(f"{path[:60]!r}… lies more than {_DEEPEST} folders deep")
    return normal


class Member(io.BytesIO):
    """`installer` is given this in place of a member's stream, so the member can be read later."""

    def __init__(self, info: zipfile.ZipInfo, recorded_hash: str) -> None:
        self.info = info
        self.recorded_hash = recorded_hash


class Source(WheelSource):
    """This source learns the wheel's name and version from its contents alone.

    The file's name can't be used, because a store path is not named like a wheel.
    """

    def __init__(self, archive: zipfile.ZipFile, reader: unzip.Reader) -> None:
        self._reader = reader
        self._members: dict[str, zipfile.ZipInfo] = {}
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                name = contained(member.filename)
                if self._members.setdefault(name, member).CRC != member.CRC:
                    raise ValueError(f"it holds two different files named {name}")
        tops = sorted({name.partition("/")[0] for name in self._members})
        found = [top for top in tops if top.endswith(".dist-info")]
        if len(found) != 1:
            raise ValueError(f"it has {len(found)} .dist-info directories instead of one")
        self._dist_info = found[0]
        stem = self._dist_info.removesuffix(".dist-info")
        # Build tools do not always spell the name alike in these two directories.
        alike = [top for top in tops if _folded(top) == _folded(f"{stem}.data")]
        self._data = alike[0] if alike else f"{stem}.data"
        for name in self._members:
            if name.startswith(self._data) and not re.match("/[^/]+/", name[len(self._data) :]):
                raise ValueError(f"{name} is in no subdirectory of {self._data}")
        distribution, _, version = stem.partition("-")
        super().__init__(distribution, version)

    @property
    def dist_info_dir(self) -> str:
        return self._dist_info

    @property
    def data_dir(self) -> str:
        return self._data

    @property
    def dist_info_filenames(self) -> list[str]:
        start = f"{self._dist_info}/"
        return [name.removeprefix(start) for name in self._members if name.startswith(start)]

    def read_dist_info(self, filename: str) -> str:
        member = self._members.get(f"{self._dist_info}/{filename}")
        if member is None:
            raise ValueError(f"{self._dist_info}/{filename} is missing")
        try:
            return self._reader.whole(member).decode()
        except UnicodeDecodeError:
            raise ValueError(f"{member.filename} is not UTF-8") from None

    def get_contents(self) -> Iterator[WheelContentElement]:
        rows = parse_record_file(filter(None, self.read_dist_info("RECORD").splitlines()))
        hashes = {(path, size): digest for path, digest, size in rows}
        for name, info in self._members.items():
            # Bytecode in the wheel is left out, because it could differ from the source beside it.
            if "/__pycache__/" not in f"/{name}":
                member = Member(info, hashes.get((name, str(info.file_size)), ""))
                yield (name, "", ""), member, unzip.is_executable(info)


def _folded(name: str) -> str:
    return re.sub(r"[-_.+]+", "-", name).lower()
