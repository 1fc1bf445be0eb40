"""Where each file of a wheel goes, and with what content. Nothing here writes."""

import os
import posixpath
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

from installer.destinations import WheelDestination
from installer.records import RecordEntry
from installer.scripts import Script
from installer.utils import Scheme

from wheelmoor.builder.shebang import shebang
from wheelmoor.builder.wheel.install import unzip
from wheelmoor.builder.wheel.install.source import Member, contained
from wheelmoor.core import record
from wheelmoor.core.target.interpreter import Interpreter


@dataclass(frozen=True)
class WheelFile:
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
        self.files: dict[str, WheelFile] = {}
        """This maps each path to its file.

        As with pip, the later of two files for one path wins, except that an entry point's script
        wins over any other file.
        """
        self._commands: set[str] = set()
        self._reader, self._version = reader, python.version
        self._shebang = shebang(python.path)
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
        self._add_script(path := f"bin/{contained(name)}", content)
        self._commands.add(path)
        if name == "pip3":  # pip and uv add the command that names the Python, such as pip3.13.
            self.write_script("pip{}.{}".format(*self._version), module, attr, section)
        return RecordEntry(name, None, None)

    def write_file(
        self, scheme: Scheme, path: str | os.PathLike[str], stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        assert isinstance(stream, Member)
        target = self._directories[scheme] + os.fspath(path)
        is_script = scheme == "scripts"
        if target in self._commands:
            pass
        elif is_script and next(self._reader.chunks(stream.info), b"")[:8] == b"#!python":
            self._add_script(target, self._reader.whole(stream.info))
        else:
            executable = is_executable or is_script
            self.files[target] = WheelFile(target, stream.info, executable, stream.recorded_hash)
        return RecordEntry(target, None, None)

    def _add_script(self, path: str, content: bytes) -> None:
        self.files[path] = WheelFile(
            path, self._shebang + content.partition(b"\n")[2], executable=True
        )

    def finalize_installation(
        self, scheme: Scheme, record_file_path: str, records: Iterable[tuple[Scheme, RecordEntry]]
    ) -> None:
        """RECORD is made later, from the files that are not excluded."""


def record_of(
    files: Iterable[WheelFile], reader: unzip.Reader, site: str, dist_info: str
) -> WheelFile:
    rows = [(f"{dist_info}/RECORD", "", "")]
    for file in files:
        name = file.path.removeprefix(f"{site}/")
        if name == file.path:
            name = posixpath.relpath(f"/{name}", f"/{site}")
        rows.append((name, file.hash or record.digest(file.chunks(reader)), str(file.size)))
    return WheelFile(f"{site}/{dist_info}/RECORD", record.render(sorted(rows)), executable=False)
