"""Which wheels a simple index lists for a project, from its JSON or its HTML pages."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version

from wheelmoor.pins import messages, urls
from wheelmoor.pins.once import Once
from wheelmoor.pins.transport import Client, Reply, StatusError

_HEADERS = {
    "Accept": "application/vnd.pypi.simple.v1+json, "
    "application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1",
    "Accept-Encoding": "gzip",
}
_LARGEST_PAGE = 256 << 20
_CONTENT_PATH = re.compile(r"/packages/([0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[^/]+)$")

_Listing = tuple[str, list[dict[str, Any]]]
"""The URL that a page's links are relative to, and its files in the JSON form's terms."""


@dataclass(frozen=True)
class Link:
    """One wheel as its index lists it. `url` may hold secrets; `public_url` holds none."""

    filename: str
    name: str
    version: Version
    build: BuildTag
    tags: frozenset[Tag]
    url: str = field(repr=False)
    sha256: str | None
    size: int | None
    requires_python: SpecifierSet
    yanked: bool
    has_metadata: bool
    metadata_sha256: str | None

    @property
    def public_url(self) -> str:
        # Object stores read a bare "+" in a path as a space.
        folder, _, file = urls.public(self.url).rpartition("/")
        return f"{folder}/{file.replace('+', '%2B')}"

    @property
    def content_path(self) -> str | None:
        """The file's place in the default index's layout, if the link follows that layout."""
        match = _CONTENT_PATH.search(self.public_url)
        return match[1] if match else None


class Index:
    """One index. Pins of the default one, or of a site's mirror of it, record no host."""

    def __init__(self, client: Client, address: urls.Address, *, is_default: bool) -> None:
        client.log_in(address)
        self.url = address.url
        self.is_default = is_default
        self._client = client
        self._pages = Once(self._fetch)

    def wheels(self, project: str) -> tuple[Link, ...] | None:
        """The project's wheels, sorted by file name; None if there is no such project."""
        return self._pages(project)

    def _fetch(self, project: str) -> tuple[Link, ...] | None:
        url = f"{self.url}/{project}/"
        try:
            base, entries = self._client.get(url, _HEADERS, _read_page)
        except StatusError as error:
            if error.status in (404, 410):
                return None
            raise
        return _links(url, base, entries, project)


class Page:
    """One page with links to the wheels of any projects: pip's --find-links."""

    def __init__(self, client: Client, address: urls.Address) -> None:
        client.log_in(address)
        self._url = address.url
        self._page: Once[str, _Listing] = Once(lambda url: client.get(url, _HEADERS, _read_page))
        self.wheels = Once(self._wheels)

    def _wheels(self, project: str) -> tuple[Link, ...]:
        return _links(self._url, *self._page(self._url), project)


def direct_link(url: str, hashes: object = None, size: object = None) -> Link | None:
    """None unless the URL is that of a wheel on the web."""
    entry = {"url": url, "hashes": hashes or _hashes(url.partition("#")[2]), "size": size}
    return _link("", entry)


def _links(url: str, base: str, entries: list[dict[str, Any]], project: str) -> tuple[Link, ...]:
    links: dict[str, Link] = {}
    for entry in entries:
        link = _link(base, entry)
        if link is None or link.name != project:
            continue
        first = links.setdefault(link.filename, link)
        if first.sha256 and link.sha256 and first.sha256 != link.sha256:
            raise messages.listed_twice(url, link.filename)
    return tuple(links[filename] for filename in sorted(links))


def python_range(text: object) -> SpecifierSet:
    """Read a Requires-Python value. Like installers, take a malformed one as no limit."""
    try:
        return SpecifierSet(text if isinstance(text, str) else "")
    except InvalidSpecifier:
        return SpecifierSet()


def _read_page(reply: Reply) -> _Listing:
    body = reply.read(_LARGEST_PAGE)
    try:
        text = body.decode("utf-8-sig", errors="replace")
        is_json = "json" in reply.headers.get("Content-Type", "") or text.lstrip().startswith("{")
        if not reply.delimited and _ends_early(text, is_json):
            raise ConnectionError("the connection was cut")
        if is_json:
            page = json.loads(text)
            if str(page.get("meta", {}).get("api-version", "1")).partition(".")[0] != "1":
                raise ValueError("unknown API version")
            return reply.url, [dict(entry) for entry in page["files"]]
        anchors = _Anchors()
        anchors.feed(text)
        return urljoin(reply.url, anchors.base), list(anchors.entries())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise messages.not_a_page(reply.url) from None


def _ends_early(text: str, is_json: bool) -> bool:
    """With no stated length, a page's missing end is the only sign that links were lost."""
    if not is_json:
        return not text or ("<html" in text.lower() and "</html" not in text.lower())
    try:
        json.loads(text)
    except ValueError:
        return True
    return False


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self._anchors: list[dict[str, str | None]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._anchors.append(dict(attrs))
        elif tag == "base" and not self.base:
            self.base = dict(attrs).get("href") or ""

    def entries(self) -> Iterator[dict[str, Any]]:
        for anchor in self._anchors:
            url, _, fragment = (anchor.get("href") or "").strip().partition("#")
            metadata = anchor.get("data-core-metadata") or anchor.get("data-dist-info-metadata")
            yield {
                "url": url,
                "hashes": _hashes(fragment),
                "requires-python": anchor.get("data-requires-python"),
                "yanked": "data-yanked" in anchor,
                "core-metadata": _hashes(metadata or "") or metadata == "true",
            }


def _hashes(text: str) -> dict[str, str]:
    return {algorithm: values[0] for algorithm, values in parse_qs(text).items()}


def _sha256(hashes: object) -> str | None:
    value = str(hashes.get("sha256")).lower() if isinstance(hashes, dict) else ""
    return value if re.fullmatch(r"[0-9a-f]{64}", value) else None


def _link(base: str, entry: dict[str, Any]) -> Link | None:
    """None for whatever is not a wheel on the web: source archives, parent folders, junk."""
    try:
        url = urljoin(base, str(entry.get("url"))).partition("#")[0]
        filename = str(entry.get("filename") or unquote(urlsplit(url).path.rpartition("/")[2]))
        name, version, build, tags = parse_wheel_filename(filename)
    except ValueError:
        return None
    if not urls.is_web(url) or not re.fullmatch(r"[A-Za-z0-9_.+!-]+", filename):
        return None
    size = entry.get("size")
    metadata = entry.get("core-metadata") or entry.get("dist-info-metadata")
    return Link(
        filename=filename,
        name=name,
        version=version,
        build=build,
        tags=tags,
        url=url,
        sha256=_sha256(entry.get("hashes")),
        size=size if type(size) is int and size > 0 else None,
        requires_python=python_range(entry.get("requires-python")),
        yanked=entry.get("yanked") not in (None, False),
        has_metadata=bool(metadata),
        metadata_sha256=_sha256(metadata),
    )
