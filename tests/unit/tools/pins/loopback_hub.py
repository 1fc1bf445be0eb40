"""A Hugging Face hub on loopback. Like the real one, it sends LFS files from another origin."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_IN_LFS = (".safetensors", ".bin", ".onnx", ".gguf", ".h5")
_PATHS = (
    r"/api/models/(?P<name>.+?)/(?P<kind>tree)/(?P<revision>[^/]+)(/(?P<path>.+))?",
    r"/api/models/(?P<name>.+?)(?P<kind>)(/revision/(?P<revision>[^/]+))?(?P<path>)",
    r"/(?P<name>.+?)/(?P<kind>resolve)/(?P<revision>[^/]+)/(?P<path>.+)",
)


@dataclass
class Model:
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    token: str | None = None  # Then it is gated.


class LoopbackHub:
    def __init__(self):
        self.models = {}
        self.states_hashes = True
        self.replaced = {}  # A file's name, and what is sent in its place.
        self.log = []  # Each request's method, path and Authorization header.
        self.blobs = {}
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.url, self.storage = (f"http://127.0.0.1:{one.server_port}" for one in self._servers)
        for server in self._servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def commit(self, name, files, *, ref="main", token=None):
        """Moves the branch to a new commit of these files, and returns its hash."""
        model = self.models.setdefault(name, Model(token=token))
        commit = hashlib.sha1(f"{name} {len(model.commits)}".encode()).hexdigest()
        model.commits[commit] = {
            path: content.encode() if isinstance(content, str) else content
            for path, content in files.items()
        }
        model.refs[ref] = commit
        return commit

    def sha256(self, content):
        for known, blob in self.blobs.items():
            if blob is content:
                return known
        digest = hashlib.sha256(content).hexdigest()
        self.blobs[digest] = content
        return digest

    def downloads(self):
        """The files that were asked for."""
        return sorted(path.split("/", 5)[5] for _, path, _ in self.log if "/resolve/" in path)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, path = self.server.hub, urlsplit(self.path).path
        hub.log.append((self.command, unquote(path), self.headers["Authorization"]))
        if path.startswith("/blobs/"):
            return self.send(200, hub.blobs[path.removeprefix("/blobs/")])
        asked = next(filter(None, (re.fullmatch(pattern, path) for pattern in _PATHS)), None)
        if not (model := asked and hub.models.get(asked["name"])):
            return self.send(401, b'{"error": "Invalid username or password."}')
        revision = unquote(asked["revision"] or "main")
        commit = model.refs.get(revision, revision)
        if commit not in model.commits:
            return self.send(404, b"", {"X-Error-Code": "RevisionNotFound"})
        files = model.commits[commit]
        may_read = not model.token or self.headers["Authorization"] == f"Bearer {model.token}"
        if asked["kind"] == "resolve":
            return self.file(files, unquote(asked["path"]), commit, may_read)
        if asked["kind"] == "tree":
            answer = [self.entry(name, content, may_read) for name, content in files.items()]
        else:
            answer = {"id": asked["name"], "sha": commit, "gated": model.token and "manual"}
            answer |= {"private": False, "downloads": 0, "likes": 0, "tags": []}
            answer |= {"cardData": {"license": "mit"}, "pipeline_tag": "fill-mask"}
            answer["siblings"] = [{"rfilename": name} for name in files]
        return self.send(200, json.dumps(answer).encode())

    do_HEAD = do_GET

    def entry(self, name, content, may_read):
        hub = self.server.hub
        found = {"type": "file", "path": name, "size": len(content), "oid": "0" * 40}
        if name.endswith(_IN_LFS) and hub.states_hashes:
            sha256 = hub.sha256(content) if may_read else "*" * 64
            found["lfs"] = {"oid": sha256, "size": len(content), "pointerSize": 130}
        return found

    def file(self, files, name, commit, may_read):
        hub, headers = self.server.hub, {"X-Repo-Commit": commit}
        if not may_read:
            return self.send(401, b"", {"X-Error-Code": "GatedRepo"})
        if name not in files:
            return self.send(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
        content = hub.replaced.get(name, files[name])
        etag = hub.sha256(content)
        if not name.endswith(_IN_LFS):
            return self.send(200, content, headers | {"ETag": f'"{etag[:40]}"'})
        headers |= {"X-Linked-Etag": f'"{etag}"', "X-Linked-Size": len(content)}
        return self.send(302, b"", headers | {"Location": f"{hub.storage}/blobs/{etag}"})

    def send(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
