"""Extract members of a zip file in parallel, in bounded memory, checking each one's CRC."""

import importlib
import os
import struct
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

from wheelmoor.errors import WheelmoorError

CHUNK = 1024 * 1024

# Modules with zlib's interface that inflate faster, the fastest first.
ACCELERATORS = ("isal.isal_zlib", "zlib_ng.zlib_ng")

# Signature, then the lengths of the name and the extra field that precede a member's data.
_LOCAL_HEADER = struct.Struct("<4s22xHH")


def inflater() -> ModuleType:
    """The fastest installed implementation of zlib's interface."""
    for name in ACCELERATORS:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return zlib


def is_executable(member: zipfile.ZipInfo) -> bool:
    return bool(member.external_attr >> 16 & 0o111)


def create(path: str, chunks: Iterable[bytes], executable: bool) -> None:
    """Write a new file. An existing one, or a link in its place, is an error."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(path, flags, 0o777 if executable else 0o666)
    try:
        for chunk in chunks:
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        os.close(descriptor)


class Reader:
    """Reads an archive's members. Threads share it: no read moves the file's position."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        assert archive.fp is not None
        self._archive = archive
        self._descriptor = archive.fp.fileno()
        self._zlib = inflater()
        self._cancelled = threading.Event()

    def extract(self, targets: Iterable[tuple[zipfile.ZipInfo, str]], jobs: int) -> None:
        """Write each member to its path, whose directory must exist."""
        # Largest first: nothing can split one member, so the rest must fit in beside it.
        queue = deque(sorted(targets, key=lambda target: -target[0].file_size))

        def work() -> None:
            try:
                while not self._cancelled.is_set():
                    try:
                        member, path = queue.popleft()
                    except IndexError:
                        return
                    create(path, self.chunks(member), is_executable(member))
            except BaseException:
                self._cancelled.set()
                raise

        with ThreadPoolExecutor(jobs) as pool:
            try:
                for worker in [pool.submit(work) for _ in range(min(jobs, len(queue)))]:
                    worker.result()
            except BaseException:
                self._cancelled.set()
                raise

    def chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        """The member's content, in pieces of at most CHUNK bytes."""
        crc = size = 0
        try:
            for chunk in self._decoded(member):
                size += len(chunk)
                if size > member.file_size:
                    break
                if self._cancelled.is_set():
                    return
                crc = self._zlib.crc32(chunk, crc)
                yield chunk
            if (size, crc) != (member.file_size, member.CRC):
                raise zipfile.BadZipFile("its size or CRC is not the recorded one")
        except Exception as error:  # Each decompressor has error classes of its own.
            raise WheelmoorError(
                f"{self._archive.filename}: cannot read {member.filename}: {error}. "
                "The wheel is damaged; fetch it again."
            ) from None

    def _decoded(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        if member.flag_bits & 1:
            raise zipfile.BadZipFile("it is encrypted")
        if member.compress_type == zipfile.ZIP_STORED:
            yield from self._raw(member)
        elif member.compress_type == zipfile.ZIP_DEFLATED:
            stream = self._zlib.decompressobj(-zlib.MAX_WBITS)
            for data in self._raw(member):
                while not stream.eof:
                    chunk = stream.decompress(data, CHUNK)
                    data = stream.unconsumed_tail
                    yield chunk
                    if not data and len(chunk) < CHUNK:
                        break
        else:
            with self._archive.open(member) as file:
                while chunk := file.read(CHUNK):
                    yield chunk

    def _raw(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        header = os.pread(self._descriptor, _LOCAL_HEADER.size, member.header_offset)
        signature, name_length, extra_length = _LOCAL_HEADER.unpack(header)
        if signature != b"PK\x03\x04":
            raise zipfile.BadZipFile("its header is missing")
        start = member.header_offset + _LOCAL_HEADER.size + name_length + extra_length
        end = start + member.compress_size
        while start < end:
            # Less than CHUNK, so that the output mostly fits and little input is copied back.
            data = os.pread(self._descriptor, min(CHUNK // 4, end - start), start)
            if not data:
                raise zipfile.BadZipFile("the file ends inside it")
            start += len(data)
            yield data
