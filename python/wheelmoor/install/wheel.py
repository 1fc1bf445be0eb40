"""Install a wheel into a prefix: `installer` says where each file goes, then all are written.

Nothing is written until the whole plan is known to be sound. The wheel's RECORD hashes are
carried over, not recomputed: the caller vouches for the wheel, and each member's CRC is checked.
"""

import base64
import configparser
import contextlib
import csv
import fnmatch
import hashlib
import io
import os
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import installer
from installer.destinations import WheelDestination
from installer.exceptions import InstallerError
from installer.records import InvalidRecordEntry, RecordEntry, parse_record_file
from installer.scripts import Script
from installer.sources import WheelContentElement, WheelSource
from installer.utils import Scheme, fix_shebang

from wheelmoor.errors import WheelmoorError
from wheelmoor.install import unzip
from wheelmoor.target.interpreter import Interpreter


@dataclass(frozen=True)
class Summary:
    files: int
    size: int
    excluded: int


@dataclass(frozen=True)
class _File:
    path: str
    """Relative to the prefix."""
    content: zipfile.ZipInfo | bytes
    executable: bool
    hash: str = ""
    """From the wheel's RECORD, if it has one for this content."""

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.file_size


def install(
    wheel: Path,
    prefix: Path,
    site: str,
    python: Interpreter,
    *,
    exclude: Sequence[str] = (),
    exclude_if_present: Sequence[str] = (),
    jobs: int = 1,
) -> Summary:
    """Unpack `wheel`; `site` is relative to `prefix`. A failure leaves the prefix as it was."""
    try:
        archive = zipfile.ZipFile(wheel)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise WheelmoorError(
            f"{wheel} is not a wheel ({error}); check that the download is complete"
        ) from None
    with archive:
        reader = unzip.Reader(archive)
        try:
            source = _Source(archive, reader)
            plan = _Plan(reader, site, python, source.distribution)
            installer.install(source, plan, additional_metadata={})
        except (InstallerError, InvalidRecordEntry, ValueError, csv.Error) as error:
            raise _invalid(wheel, str(error.args[-1])) from None
        except (AssertionError, configparser.Error):  # How installer refuses an entry point.
            raise _invalid(wheel, "its entry_points.txt is malformed") from None

        files = _without(plan.files, site, exclude, exclude_if_present)
        excluded = len(plan.files) - len(files)
        files.append(_record(files, reader, site, source.dist_info_dir))
        _write(files, _new_directories(files, prefix, wheel), prefix, reader, jobs)
    return Summary(len(files), sum(file.size for file in files), excluded)


def _invalid(wheel: Path, cause: str) -> WheelmoorError:
    return WheelmoorError(f"{wheel} is not a valid wheel: {cause}. Use another build of it.")


def _contained(path: str) -> str:
    """`path` normalised, if it stays below the directory that it is relative to."""
    normal = posixpath.normpath(path)
    if path.startswith("/") or ".." in path.split("/") or normal == ".":
        raise ValueError(f"{path!r} would be written outside its directory")
    return normal


class _Member(io.BytesIO):
    """Passes through `installer` in place of a member's stream, so that reading can wait."""

    def __init__(self, info: zipfile.ZipInfo, recorded_hash: str) -> None:
        self.info = info
        self.recorded_hash = recorded_hash


class _Source(WheelSource):
    """A wheel known by its contents alone: a store path's name is not a wheel's name."""

    def __init__(self, archive: zipfile.ZipFile, reader: unzip.Reader) -> None:
        self._reader = reader
        self._members: dict[str, zipfile.ZipInfo] = {}
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                name = _contained(member.filename)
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
            return b"".join(self._reader.chunks(member)).decode()
        except UnicodeDecodeError:
            raise ValueError(f"{member.filename} is not UTF-8") from None

    def get_contents(self) -> Iterator[WheelContentElement]:
        rows = parse_record_file(filter(None, self.read_dist_info("RECORD").splitlines()))
        hashes = {(path, size): digest for path, digest, size in rows}
        for name, info in self._members.items():
            if "/__pycache__/" not in f"/{name}":  # It could differ from the source beside it.
                member = _Member(info, hashes.get((name, str(info.file_size)), ""))
                yield (name, "", ""), member, unzip.is_executable(info)


def _folded(name: str) -> str:
    return re.sub(r"[-_.+]+", "-", name).lower()


class _Plan(WheelDestination):
    """Notes what `installer` asks for, and writes nothing."""

    def __init__(
        self, reader: unzip.Reader, site: str, python: Interpreter, distribution: str
    ) -> None:
        self.files: list[_File] = []
        self._reader = reader
        self._python = python.path
        self._directories = {
            "purelib": f"{site}/",
            "platlib": f"{site}/",
            "scripts": "bin/",
            "headers": f"include/{python.library_name}/{distribution}/",
            "data": "",
        }

    def write_script(self, name: str, module: str, attr: str, section: str) -> RecordEntry:
        # Windows alone tells GUI scripts from console scripts.
        name, content = Script(name, module, attr, "console").generate(self._python, "posix")
        self.files.append(_File(f"bin/{_contained(name)}", content, executable=True))
        return RecordEntry(name, None, None)

    def write_file(
        self, scheme: Scheme, path: str | os.PathLike[str], stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        assert isinstance(stream, _Member)
        target = self._directories[scheme] + os.fspath(path)
        file = _File(target, stream.info, is_executable, stream.recorded_hash)
        if scheme == "scripts" and next(self._reader.chunks(stream.info), b"")[:8] == b"#!python":
            script = io.BytesIO(b"".join(self._reader.chunks(stream.info)))
            with fix_shebang(script, self._python) as fixed:
                file = _File(target, fixed.read(), executable=True)
        self.files.append(file)
        return RecordEntry(target, None, None)

    def finalize_installation(
        self, scheme: Scheme, record_file_path: str, records: Iterable[tuple[Scheme, RecordEntry]]
    ) -> None:
        """RECORD is made later, from the files that are not excluded."""


def _without(
    files: list[_File], site: str, required: Sequence[str], optional: Sequence[str]
) -> list[_File]:
    names = [file.path.removeprefix(f"{site}/") for file in files]
    matches = {glob: fnmatch.filter(names, glob) for glob in (*required, *optional)}
    if stale := [glob for glob in required if not matches[glob]]:
        raise WheelmoorError(
            f"no file of the wheel matches --exclude {', '.join(map(repr, stale))}. "
            "Globs match files (DIRECTORY/* for a whole directory) relative to site-packages, "
            "or bin/NAME. Correct or drop the setting, or use --exclude-if-present."
        )
    excluded = set().union(*matches.values())
    return [file for file, name in zip(files, names, strict=True) if name not in excluded]


def _record(files: list[_File], reader: unzip.Reader, site: str, dist_info: str) -> _File:
    rows = [(f"{dist_info}/RECORD", "", "")]
    for file in files:
        digest = file.hash
        if not digest:
            content, sha256 = file.content, hashlib.sha256()
            for chunk in [content] if isinstance(content, bytes) else reader.chunks(content):
                sha256.update(chunk)
            digest = "sha256=" + base64.urlsafe_b64encode(sha256.digest()).decode().rstrip("=")
        name = file.path.removeprefix(f"{site}/")
        if name == file.path:
            name = posixpath.relpath(f"/{name}", f"/{site}")
        rows.append((name, digest, str(file.size)))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(sorted(rows))
    return _File(f"{site}/{dist_info}/RECORD", text.getvalue().encode(), executable=False)


def _new_directories(files: list[_File], prefix: Path, wheel: Path) -> list[str]:
    """The directories to make below the prefix, parents first. Refuses any clash."""
    paths: set[str] = set()
    directories: set[str] = set()
    for file in files:
        if file.path in paths:
            raise WheelmoorError(f"{wheel} installs {file.path} twice. Use another build of it.")
        paths.add(file.path)
        parent = file.path
        while (parent := parent.rpartition("/")[0]) and parent not in directories:
            directories.add(parent)
    if both := paths & directories:
        raise _invalid(wheel, f"{min(both)} is both a file and a directory")

    new = {name for name in directories if not os.path.lexists(prefix / name)}
    for name in sorted(directories - new):
        path = prefix / name
        if not path.is_dir() or not path.resolve().is_relative_to(prefix.resolve()):
            raise WheelmoorError(
                f"{path} is not a directory inside the prefix; remove it or use another prefix"
            )
    for file in files:
        if file.path.rpartition("/")[0] not in new and os.path.lexists(prefix / file.path):
            raise WheelmoorError(
                f"{prefix / file.path} exists already; use an empty prefix or --exclude the file"
            )
    return sorted(new)


def _write(
    files: list[_File], directories: list[str], prefix: Path, reader: unzip.Reader, jobs: int
) -> None:
    prefix.mkdir(parents=True, exist_ok=True)
    try:
        for directory in directories:
            os.mkdir(f"{prefix}/{directory}")
        reader.extract(
            [(f.content, f"{prefix}/{f.path}") for f in files if not isinstance(f.content, bytes)],
            jobs,
        )
        for file in files:  # RECORD comes last, so only a whole installation has one.
            if isinstance(file.content, bytes):
                unzip.create(f"{prefix}/{file.path}", [file.content], file.executable)
    except BaseException:
        for file in files:
            with contextlib.suppress(OSError):
                os.unlink(prefix / file.path)
        for directory in reversed(directories):
            with contextlib.suppress(OSError):
                os.rmdir(prefix / directory)
        raise
