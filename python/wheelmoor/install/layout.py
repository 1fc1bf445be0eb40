"""Where each file of a wheel goes, and with what content. Nothing here writes."""

import base64
import csv
import hashlib
import io
import os
import posixpath
import re
import shlex
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

from installer.destinations import WheelDestination
from installer.records import RecordEntry
from installer.scripts import Script
from installer.utils import Scheme

from wheelmoor.install import unzip
from wheelmoor.install.source import Member, contained
from wheelmoor.target.interpreter import Interpreter

_LONGEST_SHEBANG = 127  # What Linux before 5.1 reads.


@dataclass(frozen=True)
class File:
    path: str
    """Relative to the prefix."""
    content: zipfile.ZipInfo | bytes
    executable: bool
    hash: str = ""
    """From the wheel's RECORD, if it has one for this content."""

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.file_size

    def chunks(self, reader: unzip.Reader) -> Iterable[bytes]:
        return [self.content] if isinstance(self.content, bytes) else reader.chunks(self.content)


class Layout(WheelDestination):
    """Notes what `installer` asks for."""

    def __init__(
        self, reader: unzip.Reader, site: str, python: Interpreter, distribution: str
    ) -> None:
        self.files: list[File] = []
        self.python_scripts: set[str] = set()
        self._reader = reader
        self._shebang = _shebang(python.path)
        self._directories = {
            "purelib": f"{site}/",
            "platlib": f"{site}/",
            "scripts": "bin/",
            "headers": f"include/{python.library_name}/{distribution}/",
            "data": "",
        }

    def write_script(self, name: str, module: str, attr: str, section: str) -> RecordEntry:
        # Windows alone tells GUI scripts from console scripts.
        name, content = Script(name, module, attr, "console").generate("python", "posix")
        self._add_script(f"bin/{contained(name)}", content)
        return RecordEntry(name, None, None)

    def write_file(
        self, scheme: Scheme, path: str | os.PathLike[str], stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        assert isinstance(stream, Member)
        target = self._directories[scheme] + os.fspath(path)
        if scheme == "scripts" and next(self._reader.chunks(stream.info), b"")[:8] == b"#!python":
            self._add_script(target, self._reader.whole(stream.info))
        else:
            self.files.append(File(target, stream.info, is_executable, stream.recorded_hash))
        return RecordEntry(target, None, None)

    def _add_script(self, path: str, content: bytes) -> None:
        self.files.append(File(path, self._shebang + content.partition(b"\n")[2], executable=True))
        self.python_scripts.add(path)

    def finalize_installation(
        self, scheme: Scheme, record_file_path: str, records: Iterable[tuple[Scheme, RecordEntry]]
    ) -> None:
        """RECORD is made later, from the files that are not excluded."""


def _shebang(python: str) -> bytes:
    plain = os.fsencode(f"#!{python}\n")
    if len(plain) <= _LONGEST_SHEBANG and not re.search(r"\s", python):
        return plain
    # The kernel would split or cut this path. The shell runs line 2; to Python it is a string.
    return os.fsencode(f"#!/bin/sh\n'''exec' {shlex.quote(python)} \"$0\" \"$@\" #'''\n")


def record(files: Iterable[File], reader: unzip.Reader, site: str, dist_info: str) -> File:
    rows = [(f"{dist_info}/RECORD", "", "")]
    for file in files:
        digest = file.hash
        if not digest:
            sha256 = hashlib.sha256()
            for chunk in file.chunks(reader):
                sha256.update(chunk)
            digest = "sha256=" + base64.urlsafe_b64encode(sha256.digest()).decode().rstrip("=")
        name = file.path.removeprefix(f"{site}/")
        if name == file.path:
            name = posixpath.relpath(f"/{name}", f"/{site}")
        rows.append((name, digest, str(file.size)))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(sorted(rows))
    return File(f"{site}/{dist_info}/RECORD", text.getvalue().encode(), executable=False)
