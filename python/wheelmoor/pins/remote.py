"""Learn a remote wheel's hash, size and metadata while fetching as little of it as possible.

In order of preference: the index's metadata file, byte ranges of the wheel, the whole wheel.
"""

import hashlib
import io
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, cast

from wheelmoor.pins import messages, metadata
from wheelmoor.pins.index import Link
from wheelmoor.pins.once import Once
from wheelmoor.pins.transport import Client, Reply, StatusError

_BLOCK = 64 << 10
_RANGE_REFUSED = (400, 405, 416, 501)


@dataclass(frozen=True)
class Download:
    sha256: str
    size: int
    metadata: bytes


class _NoRanges(Exception):
    """The server does not serve parts of this file."""


class Wheels:
    """Answers questions about remote wheels, each at most once in a run."""

    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self._client = client
        self._say = say
        self._download = Once(self._fetch_whole)
        self.served_size = Once(self._probe)
        self.metadata = Once(self._read_metadata)

    def sha256(self, link: Link) -> str:
        return link.sha256 or self._download(link).sha256

    def size(self, link: Link) -> int | None:
        if not link.sha256:
            return self._download(link).size
        return link.size or self.served_size(link)

    def _read_metadata(self, link: Link) -> metadata.Metadata:
        text = self._metadata_file(link) if link.has_metadata else None
        if text is None and link.sha256 and (size := self.size(link)):
            try:
                text = metadata.extract(link, cast(IO[bytes], Ranges(self._client, link, size)))
            except _NoRanges:
                text = None
        return metadata.parse(link, self._download(link).metadata if text is None else text)

    def _metadata_file(self, link: Link) -> bytes | None:
        """None unless it is there and intact: mirrors often advertise files that they lack."""
        path, mark, query = link.url.partition("?")
        try:
            text = self._client.get(
                f"{path}.metadata{mark}{query}", {}, lambda reply: reply.read(metadata.LARGEST)
            )
        except StatusError:
            return None
        return text if link.metadata_sha256 in (None, hashlib.sha256(text).hexdigest()) else None

    def _probe(self, link: Link) -> int | None:
        """The size that the server states for the file, at the cost of one byte."""

        def total(reply: Reply) -> int | None:
            if reply.status != 206:
                return reply.length
            span = _content_range(reply)
            return span[2] if span else None

        try:
            return self._client.get(link.url, {"Range": "bytes=0-0"}, total)
        except StatusError as error:
            if error.status not in _RANGE_REFUSED:
                raise
        return self._client.get(link.url, {}, total)

    def _fetch_whole(self, link: Link) -> Download:
        lack = "serves no byte ranges" if link.sha256 else "gives no sha256"
        self._say(f"downloading all of {link.filename}: the index {lack}")

        headers: dict[str, str] = {}

        def save(reply: Reply) -> None:
            """After a cut it asks for the rest, and takes the whole if it is sent that."""
            span = _content_range(reply) if reply.status == 206 else None
            file.truncate(file.seek(min(span[0], file.tell()) if span else 0))
            try:
                if not span or span[0] == file.tell():
                    file.writelines(reply.chunks())
                if file.tell() < (span[2] if span else 0 if reply.delimited else link.size or 0):
                    raise ConnectionError("the connection was cut")
            finally:
                headers["Range"] = f"bytes={file.tell()}-"
                if (tag := reply.headers.get("ETag", "")).startswith('"'):
                    headers["If-Range"] = tag

        with tempfile.TemporaryFile() as file:
            try:
                self._client.get(link.url, headers, save)
            except StatusError as error:
                if error.status not in _RANGE_REFUSED or not headers:
                    raise
                headers.clear()
                self._client.get(link.url, {}, save)
            size = file.tell()
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            if link.sha256 not in (None, digest):
                raise messages.other_hash(link.public_url, digest, link.sha256)
            return Download(digest, size, metadata.extract(link, file))


def _content_range(reply: Reply) -> tuple[int, int, int] | None:
    match = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", reply.headers.get("Content-Range", ""))
    return (int(match[1]), int(match[2]), int(match[3])) if match else None


class Ranges(io.RawIOBase):
    """A remote file that zipfile can seek in. It holds the part that it fetched last."""

    def __init__(self, client: Client, link: Link, size: int) -> None:
        self._client = client
        self._link = link
        self._size = size
        self._position = 0
        self._start = 0
        self._held = b""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        if end <= start:
            return b""
        if start < self._start or end > self._start + len(self._held):
            self._start = max(0, min(start, self._size - _BLOCK))
            self._held = self._fetch(self._start, min(max(end, start + _BLOCK), self._size))
        self._position = end
        return self._held[start - self._start : end - self._start]

    def _fetch(self, start: int, end: int) -> bytes:
        def part(reply: Reply) -> bytes:
            span = _content_range(reply) if reply.status == 206 else None
            if span and span[2] != self._size:
                raise messages.other_size(self._link.public_url, span[2], self._size)
            if span != (start, end - 1, self._size):
                raise _NoRanges
            body = reply.read(end - start)
            if len(body) < end - start:
                raise ConnectionError("the connection was cut")
            return body

        try:
            return self._client.get(self._link.url, {"Range": f"bytes={start}-{end - 1}"}, part)
        except StatusError as error:
            if error.status in _RANGE_REFUSED:
                raise _NoRanges from None
            raise
