"""A simple index on loopback, with wheels built on the spot and faults on demand."""

import base64
import gzip
import hashlib
import html
import io
import json
import random
import re
import ssl
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

LINUX = "cp313-cp313-manylinux_2_28_x86_64"
MAC = "cp313-cp313-macosx_14_0_arm64"


@dataclass
class File:
    project: str
    filename: str
    content: bytes
    metadata: bytes
    yanked: bool
    requires_python: str | None

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()

    @property
    def path(self):
        digest = hashlib.blake2b(self.content, digest_size=32).hexdigest()
        return f"{digest[:2]}/{digest[2:4]}/{digest[4:]}/{quote(self.filename)}"


class LoopbackIndex:
    def __init__(self, certificate=None):
        self.files = {}
        self.form = "json"
        self.hashes = True
        self.ranges = True
        self.gzip = False
        self.metadata_files = None  # Or "served", "missing", "corrupt".
        self.login = None
        self.href = lambda file: f"../../packages/{file.path}"
        self.pages = {}  # Path to body, in place of the generated one.
        self.redirects = {}  # Path prefix to its replacement.
        self.faults = {}  # Part of a path to what its next requests get: a status or a name.
        self.retry_after = None
        self.log = []
        self.sent = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http{'s' * bool(certificate)}://{self.host}/simple"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, version, tag=LINUX, *, requires=(), fields=(), padding=0, **listing):
        stem = f"{name.replace('-', '_')}-{version}"
        extras = {extra for line in requires for extra in re.findall(r"extra == '(.+?)'", line)}
        lines = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *fields]
        lines += [f"Requires-Dist: {line}" for line in requires]
        lines += [f"Provides-Extra: {extra}" for extra in sorted(extras)]
        metadata = "".join(f"{line}\n" for line in lines).encode()
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(zipfile.ZipInfo("vendored/other-1.dist-info/METADATA"), "Name: other")
            wheel.writestr(zipfile.ZipInfo(f"{stem}.dist-info/METADATA"), metadata)
            wheel.writestr(zipfile.ZipInfo("payload"), random.Random(0).randbytes(padding))
        listing = {"yanked": False, "requires_python": None} | listing
        file = File(name, f"{stem}-{tag}.whl", buffer.getvalue(), metadata, **listing)
        self.files[file.filename] = file
        return file

    def requests(self, part):
        return [path for path, _ in self.log if part in path]

    def page(self, project):
        files = [file for file in self.files.values() if file.project == project]
        if not files:
            return None
        if self.form == "json":
            entries = [self._entry(file) for file in files]
            return json.dumps({"meta": {"api-version": "1.1"}, "files": entries}).encode()
        anchors = "".join(map(self._anchor, files))
        return f'<html><body><a href="../">up</a>{anchors}</body></html>'.encode()

    def _entry(self, file):
        digest = hashlib.sha256(file.metadata).hexdigest()
        return {
            "filename": file.filename,
            "url": self.href(file),
            "hashes": {"sha256": file.sha256} if self.hashes else {},
            "size": len(file.content),
            "yanked": file.yanked and "broken",
            "requires-python": file.requires_python,
            "core-metadata": bool(self.metadata_files) and {"sha256": digest},
        }

    def _anchor(self, file):
        fragment = f"#sha256={file.sha256}" if self.hashes else "#md5=" + "0" * 32
        more = " data-yanked" if file.yanked else ""
        if file.requires_python:
            more += f' data-requires-python="{html.escape(file.requires_python)}"'
        if self.metadata_files:
            more += f' data-core-metadata="sha256={hashlib.sha256(file.metadata).hexdigest()}"'
        return f'<a href="{html.escape(self.href(file))}{fragment}"{more}>{file.filename}</a><br>'


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        index = self.server.index
        index.log.append((self.path, self.headers.get("Authorization")))
        fault = next((x.pop(0) for part, x in index.faults.items() if part in self.path and x), 0)
        if fault == "hang up":
            return
        if fault and isinstance(fault, int):
            status, body = fault, b""
            headers = {"Retry-After": index.retry_after} if index.retry_after else {}
        else:
            status, headers, body = self._answer(index)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if fault != "cut, no length":
            self.send_header("Content-Length", str(len(body)))
        if fault in ("cut", "cut, no length"):
            body = body[: len(body) // 2]
        index.sent += len(body)
        try:
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass

    def _answer(self, index):
        path = self.path.partition("?")[0]
        if index.login:
            expected = "Basic " + base64.b64encode(index.login.encode()).decode()
            if self.headers.get("Authorization") != expected:
                return 401, {}, b""
        for prefix, replacement in index.redirects.items():
            if path.startswith(prefix):
                return 302, {"Location": replacement + path.removeprefix(prefix)}, b""
        if match := re.fullmatch(r"/simple/([^/]+)/", path):
            body = index.pages.get(path) or index.page(match[1])
            if body is None:
                return 404, {}, b""
            kind = "application/vnd.pypi.simple.v1+json" if index.form == "json" else "text/html"
            if index.gzip:
                return 200, {"Content-Type": kind, "Content-Encoding": "gzip"}, gzip.compress(body)
            return 200, {"Content-Type": kind}, body

        filename = unquote(path.rpartition("/")[2])
        file = index.files.get(filename.removesuffix(".metadata"))
        if file is None:
            return 404, {}, b""
        if filename.endswith(".metadata"):
            bodies = {"served": file.metadata, "corrupt": b"Name: wrong"}
            body = bodies.get(index.metadata_files)
            return (200, {}, body) if body else (404, {}, b"")
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if span and index.ranges == "refused":
            return 501, {}, b""
        if span and index.ranges:
            start, end = int(span[1]), min(int(span[2] or 1 << 60), len(file.content) - 1)
            headers = {"Content-Range": f"bytes {start}-{end}/{len(file.content)}"}
            return 206, headers, file.content[start : end + 1]
        return 200, {}, file.content
