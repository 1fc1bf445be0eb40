"""Each test runs in an empty folder, with a loopback server standing in for the default index."""

import importlib.metadata
import json
import os
import subprocess
from pathlib import Path

import pytest
from loopback_index import BACKEND, PURE, LoopbackIndex
from wheelmoor.builder.pin import layout
from wheelmoor.tools.cli import main
from wheelmoor.tools.pins.index import http


@pytest.fixture
def index():
    server = LoopbackIndex()
    yield server
    server.close()


@pytest.fixture
def other_index():
    server = LoopbackIndex()
    yield server
    server.close()


@pytest.fixture
def uv_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("uv-cache")


@pytest.fixture
def pin(index, uv_cache, tmp_path, monkeypatch, capfd):
    """Runs `wheelmoor pin ARGS`, and insists on the exit status."""
    for name in list(os.environ):
        if name.startswith(("UV_", "PIP_", "SSL_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_CACHE_DIR", str(uv_cache))
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr(http, "PAUSES", (0.0,) * len(http.PAUSES))
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        actual = main(["pin", *arguments])
        text = "".join(capfd.readouterr())
        assert actual == status, text
        assert "Traceback" not in text
        return text

    return run


@pytest.fixture(scope="session")
def setuptools_files():
    """The installed setuptools, as the files of a wheel."""
    found = importlib.metadata.distribution("setuptools")
    kept = [f for f in found.files if ".dist-info" not in f.parts[0] and f.suffix != ".pyc"]
    files = {str(file): file.read_binary() for file in kept}
    files[f"setuptools-{found.version}.dist-info/entry_points.txt"] = found.read_text(
        "entry_points.txt"
    )
    return found.version, files


@pytest.fixture
def setuptools(index, setuptools_files):
    """Puts the real setuptools on the default index, and gives its version."""
    version, files = setuptools_files
    index.add("setuptools", version, PURE, files=files)
    return version


@pytest.fixture
def load():
    """A pin, with its `parts` and each package's whole `requires`."""
    return lambda path="demo-1.0.json": layout.from_file(json.loads(Path(path).read_text()))


@pytest.fixture
def chosen(load):
    """A project's pin, less what it says of the files that it was made from."""

    def read(path="wheels.json"):
        document = load(path)
        assert "overruled" not in document.pop("made_from")
        for key in ("files", "lock", "project"):
            document["request"].pop(key, None)
        return document

    return read


@pytest.fixture
def versions_in(load):
    """A target's packages, as name: version."""

    def read(system="x86_64-linux", python="3.13", path="demo-1.0.json"):
        document = load(path)
        entries = document["targets"][system][python]
        records = document["wheels"] | document.get("sources", {})
        return {n: records[x.get("wheel") or x["source"]]["version"] for n, x in entries.items()}

    return read


@pytest.fixture
def repository(pin, index, other_index, monkeypatch):
    """The folder is in git, and the default index has a few packages and the made-up back end."""
    index.metadata_files = other_index.metadata_files = "served"
    for version in ("1.0", "2.0"):
        index.add("lib", version, PURE)
    index.add("other", "1.0", PURE)
    index.add("maker", "1.0", PURE, files={"maker.py": BACKEND})
    index.add("linker", "1.0", PURE)
    monkeypatch.setenv("WHEELMOOR", "github:someone/wheelmoor")
    Path(".git").rmdir()
    subprocess.run(["git", "init", "--quiet"], check=True)


@pytest.fixture
def versions(versions_in):
    return lambda: versions_in(path="wheels.json")


@pytest.fixture
def init(capfd):
    def run(*options, status=0):
        actual = main(["init", "--system", "x86_64-linux", *options])
        said = "".join(capfd.readouterr())
        assert actual == status, said
        return said

    return run
