"""Our only HTTP: parts of a wheel, or a whole file where parts won't do."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import re
import ssl
import threading
import time
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, TypeVar

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.index.credentials import Logins

if TYPE_CHECKING:  # Slow to import, and a pin that has not changed makes no request.
    import httpx

T = TypeVar("T")

PAUSES = (0.5, 2.0, 4.0)
"""Seconds before each further attempt."""
_TIMEOUT = 60.0
_BLOCK = 128 << 10


class HttpStatusError(WheelmoorError):
    """The server said no, in a way that another attempt would not change."""

    def __init__(self, url: str, status: int) -> None:
        remedy = "Give uv its login: see docs/pins.md." if status in (401, 403) else "Is it gone?"
        super().__init__(f"{url} answered HTTP {status}. {remedy}")
        self.status = status


class Unreachable(WheelmoorError):
    """Every attempt has failed."""


class NoRanges(Exception):
    """The server does not serve parts of this file."""


class Client:
    """Makes requests from any thread."""

    def __init__(self, logins: Logins) -> None:
        self._logins = logins
        self._lock = threading.Lock()
        self.cancelled = False

    def get_ready(self) -> None:
        """Imports httpx and loads the certificates, while the caller waits for uv."""

        def load() -> None:
            with self._lock, contextlib.suppress(WheelmoorError):  # A request will report it.
                _ = self._client

        threading.Thread(target=load).start()

    def part(self, url: str, start: int, end: int) -> tuple[bytes | None, int | None]:
        """The bytes from `start` up to `end`, or None if no parts are served; and the size."""

        def use(response: httpx.Response) -> tuple[bytes | None, int | None]:
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if response.status_code == 206 and span and int(span[1]) == start:
                return response.read(), int(span[2])
            return None, int(response.headers.get("Content-Length", 0)) or None

        try:
            return self._get(url, {"Range": f"bytes={start}-{end - 1}"}, use)
        except HttpStatusError as error:
            if error.status in (400, 405, 416, 501):
                return None, None
            raise

    def download(self, url: str, file: IO[bytes]) -> None:
        def use(response: httpx.Response) -> None:
            file.seek(0)  # An earlier attempt may have written a part.
            file.truncate()
            for chunk in response.iter_bytes():
                if self.cancelled:
                    raise WheelmoorError("cancelled")
                file.write(chunk)

        self._get(url, {}, use)

    def _get(self, url: str, headers: dict[str, str], use: Callable[[httpx.Response], T]) -> T:
        import httpx

        with self._lock:
            client = self._client
        for pause in (0, *PAUSES):
            if self.cancelled:
                raise WheelmoorError("cancelled")
            time.sleep(pause)
            try:
                with client.stream("GET", url, headers=headers) as response:
                    if response.is_success:
                        return use(response)
                if response.status_code not in (408, 429, 500, 502, 503, 504):
                    raise HttpStatusError(url, response.status_code)
                cause = f"HTTP {response.status_code}"
            except (httpx.RequestError, httpx.InvalidURL) as error:
                cause = str(error) or "timed out"
        remedy = "Check the address and the network, or try again later."
        if "CERTIFICATE" in cause:
            remedy = "Set SSL_CERT_FILE to a bundle that holds the issuer of its certificate."
        raise Unreachable(f"gave up on {url}: {cause}. {remedy}")

    @functools.cached_property
    def _client(self) -> httpx.Client:
        import httpx

        def log_in(request: httpx.Request) -> None:
            """Each request, a redirected one too, gets the login of its own origin."""
            request.headers.pop("Authorization", None)
            if header := self._logins.header(str(request.url)):
                request.headers["Authorization"] = header

        try:
            context = ssl.create_default_context()
            # Python 3.13 refuses many a company's CA, which curl, pip and uv accept.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            # nixpkgs' OpenSSL ignores this variable where NIX_SSL_CERT_FILE is set.
            if bundle := os.environ.get("SSL_CERT_FILE"):
                context.load_verify_locations(bundle)
            if certificate := os.environ.get("SSL_CLIENT_CERT"):
                context.load_cert_chain(certificate)
            return httpx.Client(
                verify=context,
                follow_redirects=True,
                timeout=_TIMEOUT,
                headers={"User-Agent": "wheelmoor", "Accept-Encoding": "identity"},
                event_hooks={"request": [log_in]},
            )
        except (OSError, ImportError, ValueError, httpx.InvalidURL) as error:
            raise WheelmoorError(
                f"SSL_CERT_FILE, SSL_CLIENT_CERT or a proxy variable can't be used ({error}). "
                "Correct or unset it."
            ) from None


class Ranges(io.RawIOBase):
    """A remote file that zipfile can seek in. It holds the part that it fetched last."""

    def __init__(self, client: Client, url: str, size: int) -> None:
        self._client, self._url, self._size = client, url, size
        self._position = self._start = 0
        self._buffer = b""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        if end <= start:
            return b""
        if start < self._start or end > self._start + len(self._buffer):
            # A block to each side: the metadata usually lies just before the list of files.
            self._start = max(0, start - _BLOCK)
            fetched, size_served = self._client.part(self._url, self._start, end + _BLOCK)
            if fetched is None or size_served != self._size:
                raise NoRanges
            self._buffer = fetched
        self._position = end
        return self._buffer[start - self._start : end - self._start]
