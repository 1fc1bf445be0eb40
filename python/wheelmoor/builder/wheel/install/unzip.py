"""Extract members of a zip file in parallel, in bounded memory, checking each one's CRC."""

import importlib
import itertools
import os
import struct
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from types import ModuleType

from wheelmoor.builder.wheel.install import messages

CHUNK = 1024 * 1024

MOST_MEMBERS = 1_000_000
MOST_BYTES = 64 << 30
# An archive may unpack to 256 MiB plus 1032 times its own size, which is the most that deflate can
# expand data.
BASE_ALLOWANCE, MOST_GROWTH = 256 << 20, 1032
MOST_IN_MEMORY = 128 << 20

# Signature, then the lengths of the name and the extra field that precede a member's data.
_LOCAL_HEADER = struct.Struct("<4s22xHH")


def inflater() -> ModuleType:
    """isal, which has zlib's interface and is faster. nixpkgs does not have it on every system."""
    return importlib.import_module("isal.isal_zlib" if find_spec("isal") else "zlib")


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
        members, packed = archive.infolist(), os.fstat(self._descriptor).st_size
        if len(members) > MOST_MEMBERS:
            raise self._over_limit(f"it has {len(members):,} files, and may have {MOST_MEMBERS:,}")
        size = sum(member.file_size for member in members)
        if size > (most := min(MOST_BYTES, BASE_ALLOWANCE + MOST_GROWTH * packed)):
            raise self._over_limit(f"it unpacks to {size >> 20:,} MiB, and may to {most >> 20:,}")

    def _over_limit(self, what: str) -> Exception:
        return messages.too_large(str(self._archive.filename), what)

    def whole(self, member: zipfile.ZipInfo) -> bytes:
        """The content of a member that we must read or change."""
        if member.file_size > MOST_IN_MEMORY:
            raise self._over_limit(f"{member.filename} is over {MOST_IN_MEMORY >> 20} MiB of text")
        return b"".join(self.chunks(member))

    def extract(self, targets: Iterable[tuple[zipfile.ZipInfo, str, bool]], jobs: int) -> None:
        """Write each member to its path, whose directory must exist, as a program or not."""
        # The largest members start first. One member can't be split among workers, so the others
        # must be unpacked while it is.
        queue = deque(sorted(targets, key=lambda target: -target[0].file_size))

        def work() -> None:
            try:
                while not self._cancelled.is_set():
                    try:
                        member, path, executable = queue.popleft()
                    except IndexError:
                        return
                    create(path, self.chunks(member), executable)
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
            raise messages.unreadable(self._archive.filename, member.filename, error) from None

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
            yield from _rarely_used(member.compress_type, self._raw(member))

    def _raw(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        header = os.pread(self._descriptor, _LOCAL_HEADER.size, member.header_offset)
        signature, name_length, extra_length = _LOCAL_HEADER.unpack(header)
        if signature != b"PK\x03\x04":
            raise zipfile.BadZipFile("its header is missing")
        start = member.header_offset + _LOCAL_HEADER.size + name_length + extra_length
        end = start + member.compress_size
        while start < end:
            # Each read is smaller than CHUNK, so that its output mostly fits in one chunk and the
            # decompressor copies back little unused input.
            data = os.pread(self._descriptor, min(CHUNK // 4, end - start), start)
            if not data:
                raise zipfile.BadZipFile("the file ends inside it")
            start += len(data)
            yield data


def _rarely_used(method: int, raw: Iterator[bytes]) -> Iterator[bytes]:
    """Decode bzip2 and LZMA. `zipfile` would put no bound on what one read inflates to."""
    import bz2
    import lzma

    first = next(raw, b"")
    stream: bz2.BZ2Decompressor | lzma.LZMADecompressor
    if method == zipfile.ZIP_BZIP2:
        stream = bz2.BZ2Decompressor()
    elif method == zipfile.ZIP_LZMA:
        # The zip member's header is turned into an old .lzma header. That has the same five bytes
        # of settings, followed by a size, which is given here as unknown.
        stream = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=MOST_IN_MEMORY)
        first = first[4:9] + b"\xff" * 8 + first[9:]
    else:
        raise zipfile.BadZipFile(f"its compression method, {method}, is not supported")
    for data in itertools.chain([first], raw):
        while not stream.eof and (data or not stream.needs_input):
            yield stream.decompress(data, CHUNK)
            data = b""
