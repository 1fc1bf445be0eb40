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
import subprocess
import tarfile
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

PURE = "py3-none-any"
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
    uploaded: str = "2020-01-01T00:00:00Z"

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()

    @property
    def path(self):
        digest = hashlib.blake2b(self.content, digest_size=32).hexdigest()
        return f"{digest[:2]}/{digest[2:4]}/{digest[4:]}/{quote(self.filename)}"


def _metadata(name, version, requires, fields):
    extras = {extra for line in requires for extra in re.findall(r"extra == '(.+?)'", line)}
    lines = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *fields]
    lines += [f"Requires-Dist: {line}" for line in requires]
    lines += [f"Provides-Extra: {extra}" for extra in sorted(extras)]
    return "".join(f"{line}\n" for line in lines).encode()


BACKEND = """
import pathlib, tomllib

def get_requires_for_build_wheel(config_settings=None):
    return tomllib.loads(pathlib.Path("pyproject.toml").read_text()).get("tool", {}).get("asks", [])

def get_requires_for_build_editable(config_settings=None):
    return ["linker"]

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    name = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["name"]
    info = pathlib.Path(folder, f"{name}-7.5.dist-info")
    info.mkdir()
    text = f"Metadata-Version: 2.4\\nName: {name}\\nVersion: 7.5\\nRequires-Dist: core\\n"
    (info / "METADATA").write_text(text + "License-Expression: Zlib\\n")
    return info.name

prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
"""
"""A made-up build back end. It asks for `tool.asks`, and finds version 7.5, which needs core."""
MAKER = '[build-system]\nrequires = ["maker"]\nbuild-backend = "maker"\n'


def company_certificate(folder):
    """A CA whose basic constraints are not critical; and a certificate and key for loopback."""
    (folder / "empty.cnf").touch()
    new = ["openssl", "req", "-config", "empty.cnf", "-x509", "-newkey", "rsa:2048", "-nodes"]
    for options in (
        "-keyout ca.key -out ca.pem -subj /CN=company -addext basicConstraints=CA:TRUE",
        "-keyout key.pem -out cert.pem -subj /CN=loopback -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([*new, *options.split()], cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem", folder / "cert.pem", folder / "key.pem"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # uv opens dozens of connections at once.

    def handle_error(self, *_):
        """uv drops the requests that it made ahead and no longer needs."""


class LoopbackIndex:
    def __init__(self, certificate=None):
        self.files = {}
        self.form = "json"
        self.hashes = True
        self.ranges = True
        self.gzip = False
        self.metadata_files = None  # Or "served".
        self.login = None
        self.href = lambda file: f"../../packages/{file.path}"
        self.pages = {}  # Path to body, in place of the generated one.
        self.folder = None  # Its files are served too.
        self.redirects = {}  # Path prefix to its replacement.
        self.faults = {}  # Part of a path to what our next requests get: a status or a name.
        self.absent = 404  # The status for a project that it lacks.
        self.signature = None  # What a file's link must have as its query.
        self.log = []
        self.asked_by_us = []  # The paths that wheelmoor itself requested, not uv.
        self.sent = 0
        self._server = _Server(("127.0.0.1", 0), _Handler)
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

    def add(self, name, version, tag=LINUX, *, requires=(), fields=(), padding=0, files=(), **rest):
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = _metadata(name, version, requires, fields)
        tags = "-".join(tag.split("-")[-3:])
        contents = {
            f"{stem}.dist-info/METADATA": metadata,
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tags}\n",
            **dict(files),
        }
        if padding:
            contents["vendored/other-1.dist-info/METADATA"] = "Name: other"
            contents["payload"] = random.Random(0).randbytes(padding)
        record = f"{stem}.dist-info/RECORD"
        contents[record] = "".join(f"{path},,\n" for path in [*contents, record])
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as wheel:
            for path, content in contents.items():
                wheel.writestr(zipfile.ZipInfo(path), content)
        return self._list(name, f"{stem}-{tag}.whl", buffer.getvalue(), metadata, rest)

    def add_source(self, name, version, *, requires=(), fields=(), files=(), **rest):
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = _metadata(name, version, requires, fields)
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for path, text in {"PKG-INFO": metadata.decode(), **dict(files)}.items():
                entry = tarfile.TarInfo(f"{stem}/{path}")
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
        content = gzip.compress(buffer.getvalue(), mtime=0)
        return self._list(name, f"{stem}.tar.gz", content, metadata, rest)

    def _list(self, name, filename, content, metadata, listing):
        listing = {"yanked": False, "requires_python": None} | listing
        self.files[filename] = File(name, filename, content, metadata, **listing)
        return self.files[filename]

    def link(self, file):
        return f"{self.url.removesuffix('/simple')}/direct/{quote(file.filename)}"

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
            "upload-time": file.uploaded,
            "yanked": file.yanked and "broken",
            "requires-python": file.requires_python,
            "core-metadata": bool(self.metadata_files) and {"sha256": digest},
        }

    def _anchor(self, file):
        fragment = (
            f"#sha256={file.sha256}"
            if self.hashes
            else f"#md5={hashlib.md5(file.content).hexdigest()}"
        )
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
        if self.headers.get("User-Agent") == "wheelmoor":
            index.asked_by_us.append(self.path)
        fault = 0
        if self.headers.get("User-Agent") == "wheelmoor" or self.path.startswith("/simple/"):
            fault = next((x.pop(0) for key, x in index.faults.items() if key in self.path and x), 0)
        if fault == "hang up":
            return
        if fault and isinstance(fault, int):
            status, headers, body = fault, {}, b""
        else:
            status, headers, body = self._answer(index)
        self.send_response(status)
        self.send_header("Cache-Control", "no-cache")  # Tests change what is served.
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        if self.command == "HEAD":
            body = b""
        if fault == "cut":
            body = body[: len(body) // 2]
        index.sent += len(body)
        try:
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass

    do_HEAD = do_GET

    def _answer(self, index):
        path = self.path.partition("?")[0]
        if index.login:
            expected = "Basic " + base64.b64encode(index.login.encode()).decode()
            if self.headers.get("Authorization") != expected:
                return 401, {"WWW-Authenticate": 'Basic realm="index"'}, b""
        for prefix, replacement in index.redirects.items():
            if path.startswith(prefix):
                return 302, {"Location": replacement + path.removeprefix(prefix)}, b""
        if index.folder and (served := index.folder / path.lstrip("/")).is_file():
            return 200, {}, served.read_bytes()
        if match := re.fullmatch(r"/simple/([^/]+)/", path):
            body = index.pages.get(path) or index.page(match[1])
            if body is None:
                return index.absent, {}, b""
            kind = "application/vnd.pypi.simple.v1+json" if index.form == "json" else "text/html"
            if index.gzip:
                return 200, {"Content-Type": kind, "Content-Encoding": "gzip"}, gzip.compress(body)
            return 200, {"Content-Type": kind}, body

        if index.signature and self.path.partition("?")[2] != index.signature:
            return 403, {}, b""
        filename = unquote(path.rpartition("/")[2])
        file = index.files.get(filename.removesuffix(".metadata"))
        if file is None:
            return 404, {}, b""
        if filename.endswith(".metadata"):
            return 200, {}, file.metadata
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if span and index.ranges == "refused":
            return 501, {}, b""
        if span and index.ranges:
            start, end = int(span[1]), min(int(span[2] or 1 << 60), len(file.content) - 1)
            headers = {"Content-Range": f"bytes {start}-{end}/{len(file.content)}"}
            return 206, headers, file.content[start : end + 1]
        return 200, {"Accept-Ranges": "bytes"} if index.ranges is True else {}, file.content
