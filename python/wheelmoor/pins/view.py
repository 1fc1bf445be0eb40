"""A loopback index that shows uv one target's view of the real one.

uv assumes that all wheels of a release have the same requirements, and resolves every one of
them. Here each release has one wheel, the one that fits the target, and that wheel's metadata
keeps only the bundled requirements that hold there. So each platform's own metadata counts, an
ordinary dependency cannot fail a pin, and uv sees no login and downloads no wheel.
"""

import contextlib
import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Protocol
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.version import Version

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins.index import Link
from wheelmoor.pins.once import Once
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.request import Request, project
from wheelmoor.pins.targets import Target


class Listing(Protocol):
    @property
    def url(self) -> str: ...

    def wheels(self, project: str) -> tuple[Link, ...] | None: ...


class View:
    """What can be installed on `target`, beside the wheel `root` if there is one."""

    def __init__(
        self, index: Listing, wheels: Wheels, request: Request, target: Target, root: Link | None
    ) -> None:
        self._index = index
        self._wheels = wheels
        self._request = request
        self._target = target
        self._root = root
        self._root_name = root and root.name
        self.releases = Once(self._releases)
        self.failures: list[Exception] = []
        """What went wrong on the real index while uv was being served."""

    def requirements(self, link: Link) -> list[str]:
        """The wheel's bundled requirements that hold here, with no marker but their extra."""
        facts = self._wheels.metadata(link)
        lines = []
        for requirement in facts.requires:
            name = project(requirement)
            if name != self._root_name and not self._request.bundles(name):
                continue
            if self._target.needs(requirement):
                lines.append(unmarked(requirement))
                continue
            lines += [
                f'{unmarked(requirement)}; extra == "{extra}"'
                for extra in facts.extras
                if self._target.needs(requirement, extra)
            ]
        return lines

    def answer(self, path: str) -> bytes | None:
        """The body for `<project>/` or `<project>/<version>/<wheel>.metadata`."""
        match path.split("/"):
            case [name, ""]:
                return self._page(name)
            case [name, version, file] if file.endswith(".metadata"):
                return self._metadata(self.releases(name)[Version(version)])
        return None

    def _releases(self, name: str) -> dict[Version, Link]:
        if self._root and name == self._root_name:
            return {self._root.version: self._root}
        by_version = defaultdict(list)
        for link in self._index.wheels(name) or ():
            by_version[link.version].append(link)
        best = map(self._target.best, by_version.values())
        return {link.version: link for link in best if link}

    def _page(self, name: str) -> bytes:
        if self._index.wheels(name) is None:
            raise WheelmoorError(
                f"{self._index.url} has no project {name}, which is to be pinned with "
                f"{self._root_name}. Use an index that has both, or change --bundle or --with."
            )
        files = []
        for version, link in self.releases(name).items():
            filename = f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
            files.append(
                {
                    "filename": filename,
                    "url": f"{version}/{filename}",
                    "hashes": {},
                    "core-metadata": True,
                    "yanked": link.yanked and link != self._root,
                }
            )
        return json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": files}).encode()

    def _metadata(self, link: Link) -> bytes:
        facts = self._wheels.metadata(link)
        lines = ["Metadata-Version: 2.3", f"Name: {link.name}", f"Version: {link.version}"]
        if not self._target.runs(facts.requires_python):
            lines.append(f"Requires-Python: {facts.requires_python}")
        lines += [f"Provides-Extra: {extra}" for extra in facts.extras]
        lines += [f"Requires-Dist: {line}" for line in self.requirements(link)]
        return "".join(f"{line}\n" for line in lines).encode()


def unmarked(requirement: Requirement) -> str:
    """The requirement with no marker."""
    if requirement.url:
        raise WheelmoorError(
            f"{requirement.name} is required by URL, which cannot be pinned. "
            "Leave it out with --bundle, or with --without in a project."
        )
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{project(requirement)}{extras}{requirement.specifier}"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # uv opens dozens of connections at once.


@contextlib.contextmanager
def serve(view: View) -> Iterator[str]:
    """Serve the view and yield its URL, which other users of the machine cannot guess."""
    prefix = f"/{secrets.token_hex(16)}/"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, body = _respond(view, prefix, unquote(self.path))
            with contextlib.suppress(ConnectionError):  # uv drops requests that it made ahead.
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


def _respond(view: View, prefix: str, path: str) -> tuple[int, bytes]:
    try:
        body = view.answer(path.removeprefix(prefix)) if path.startswith(prefix) else None
    except Exception as error:
        view.failures.append(error)
        return 424, b""  # A status that uv neither retries nor takes for "no such project".
    return (404, b"") if body is None else (200, body)
