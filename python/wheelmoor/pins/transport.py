"""HTTP for the updater, on httpx: bounded retries, and logins kept to their own host."""

import base64
import functools
import netrc
import os
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import httpx

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import messages, urls

T = TypeVar("T")

PAUSES = (0.5, 1.0, 2.0, 4.0)
"""Seconds before each further attempt."""
LONGEST_PAUSE = 30.0
"""The most that a server's Retry-After can ask for."""
TIMEOUT = 60.0

_PASSING = frozenset({408, 429, *range(500, 600)} - {501})


class StatusError(WheelmoorError):
    """The server refused, in a way that another attempt would not change."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(messages.refused(url, status))
        self.status = status


class Reply:
    """One response. Reading a body that ends early raises, and the request is tried again."""

    def __init__(self, response: httpx.Response, count: Callable[[int], None]) -> None:
        self.status, self.headers, self.url = (
            response.status_code,
            response.headers,
            str(response.url),
        )
        stated = self.headers.get("Content-Length", "")
        self.length = int(stated) if stated.isdecimal() else None
        self.delimited = self.length is not None or "Transfer-Encoding" in self.headers
        self._response, self._count = response, count

    def chunks(self) -> Iterator[bytes]:
        counted = 0
        for chunk in self._response.iter_bytes():
            self._count(self._response.num_bytes_downloaded - counted)
            counted = self._response.num_bytes_downloaded
            yield chunk

    def read(self, limit: int) -> bytes:
        body = bytearray()
        for chunk in self.chunks():
            body += chunk
            if len(body) > limit:
                raise messages.oversized(self.url, limit)
        return bytes(body)


class Client:
    """Makes every request of one run, from any thread, and counts what it receives."""

    def __init__(self) -> None:
        self.requests = self.received = 0
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._logins: dict[urls.Origin, urls.Login] = {}
        self._netrc = _netrc()
        try:
            self._client = httpx.Client(
                verify=_tls(os.environ.get("SSL_CERT_FILE", "")),
                follow_redirects=True,
                headers={"User-Agent": "wheelmoor", "Accept-Encoding": "identity"},
                event_hooks={"request": [self._add_login]},
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            raise messages.bad_proxy() from None

    def log_in(self, address: urls.Address) -> None:
        """Use the address's login, if it has one, for all requests to its origin."""
        if address.login:
            self._logins[urls.origin(address.url)] = address.login

    def close(self) -> None:
        """Make the transfers and pauses of all threads end."""
        self._closed.set()

    def get(self, url: str, headers: Mapping[str, str], use: Callable[[Reply], T]) -> T:
        """Request `url` and return what `use` makes of the reply. A retry calls `use` anew.

        `use` may move a Range in `headers` on. An attempt that has got further does not count.
        """
        pauses = iter(PAUSES)
        while True:
            self._count(0, requests=1)
            asked, sent, status = 0.0, dict(headers), 0
            timeout = httpx.Timeout(TIMEOUT, pool=None)
            try:
                with self._client.stream("GET", url, headers=sent, timeout=timeout) as response:
                    status = response.status_code
                    if response.is_success:
                        return use(Reply(response, self._count))
                if status not in _PASSING:
                    raise StatusError(url, status)
                cause = f"HTTP {status}"
                if (after := response.headers.get("Retry-After", "").strip()).isdecimal():
                    asked = min(float(after), LONGEST_PAUSE)
            except httpx.TooManyRedirects:
                raise StatusError(url, 302) from None
            except (httpx.InvalidURL, ValueError):
                raise messages.leads_nowhere(url) from None
            except (httpx.RequestError, ConnectionError) as error:
                cause = _describe(url, error)
            if status == 206 and headers != sent:
                pauses = iter(PAUSES)
            if (pause := next(pauses, None)) is None:
                raise messages.gave_up(url, len(PAUSES) + 1, cause)
            self._closed.wait(max(pause, asked))

    def _add_login(self, request: httpx.Request) -> None:
        """Each request, a redirected one too, gets the login of its own origin."""
        if not urls.is_web(str(request.url)):
            raise ValueError("not a web URL")
        url, login = urls.split_login(str(request.url))
        origin = urls.origin(url)
        request.headers.pop("Authorization", None)
        if login := login or self._logins.get(origin) or self._netrc.get(origin[1]):
            token = base64.b64encode(":".join(login).encode()).decode()
            request.headers["Authorization"] = f"Basic {token}"

    def _count(self, size: int, requests: int = 0) -> None:
        if self._closed.is_set():
            raise WheelmoorError("cancelled")
        with self._lock:
            self.received += size
            self.requests += requests


def _netrc() -> dict[str, urls.Login]:
    path = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
    try:
        hosts = netrc.netrc(path).hosts if os.path.isfile(path) else {}
    except (netrc.NetrcParseError, UnicodeError):
        raise messages.bad_netrc(path) from None  # The parser may quote a password.
    return {host: (user, password) for host, (user, _, password) in hosts.items()}


@functools.cache
def _tls(bundle: str) -> ssl.SSLContext:
    """nixpkgs' OpenSSL ignores SSL_CERT_FILE where NIX_SSL_CERT_FILE is set, so we load it."""
    context = ssl.create_default_context()
    if bundle:
        try:
            context.load_verify_locations(bundle)
        except OSError as error:
            raise messages.bad_bundle(bundle, error) from None
    return context


def _describe(url: str, error: BaseException) -> str:
    """Word a failure that may pass; raise for a certificate, which will not."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, ssl.SSLCertVerificationError):
            raise messages.untrusted(url, link.verify_message) from None
        link = link.__cause__ or link.__context__
    if isinstance(error, httpx.RemoteProtocolError | httpx.DecodingError | httpx.ReadError):
        return "the connection was cut"
    return urls.redact(str(error)) or "timed out"
