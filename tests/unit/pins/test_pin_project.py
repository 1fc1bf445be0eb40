"""`pin -r`: each kind of project file, as people save it."""

import os
import subprocess
from pathlib import Path

import pytest
from loopback_index import LINUX, MAC
from wheelmoor.pins import uv

PURE = "py3-none-any"
ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")


@pytest.fixture(autouse=True)
def projects(index):
    index.metadata_files = "served"
    for version in ("1.0", "2.0"):
        index.add("app", version, PURE, requires=["core", "speed; extra == 'fast'"])
        for tag in (LINUX, MAC):
            index.add("core", version, tag)
    index.add("speed", "1.0")
    index.add("mac-only", "1.0", MAC)
    index.add("tester", "1.0", PURE)


@pytest.fixture
def pinned(pin, members):
    """Pins a file with this content for one target, and gives name: version."""

    def run(content, *options, name="requirements.txt"):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        Path("wheels.json").unlink(missing_ok=True)
        pin("-r", name, "--output", "wheels.json", *ONE_TARGET, *options)
        return members(path="wheels.json")

    return run


@pytest.fixture
def refused(pin):
    def run(content, *options, name="requirements.txt", status=1):
        if content is not None:
            Path(name).write_text(content)
        said = pin("-r", name, "--output", "refused.json", *ONE_TARGET, *options, status=status)
        assert not Path("refused.json").exists()
        return said

    return run


def test_includes_constraints_markers_and_extras(pinned, load):
    Path("more").mkdir()
    Path("more/base.txt").write_text("app[fast]\n-c limits.txt\n-r ../requirements.txt\n")
    Path("more/limits.txt").write_text("core<2\ntester==1.0\n")
    found = pinned("-r more/base.txt\nmac-only ; sys_platform == 'darwin'\n")
    assert found == {"app": "2.0", "core": "1.0", "speed": "1.0"}
    target = load("wheels.json")["targets"]["x86_64-linux"]["3.13"]
    assert target["app"]["requires"] == ["core", "speed"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(pinned, encoding):
    pinned("app[fast]==1.0\n")
    plain = Path("wheels.json").read_bytes()
    pinned("# für uns\r\n\r\n  APP[Fast] \\\r\n == 1.0  # why\r\n".encode(encoding))
    assert Path("wheels.json").read_bytes() == plain


def test_hashes(pinned, refused, index):
    right = index.files[f"core-1.0-{LINUX}.whl"].sha256
    assert pinned(f"core==1.0 \\\n --hash=sha256:{'0' * 64} --hash=sha256:{right}") == {
        "core": "1.0"
    }
    said = refused(f"core==1.0 --hash=sha256:{'0' * 64}")
    assert right in said and "Nothing was written" in said


def test_index_options_and_a_hidden_login(pinned, other_index, load):
    other_index.login = "me:secret"
    file = other_index.add("private", "1.0", requires=["core"])
    url = other_index.url.replace("//", "//me:secret@")
    assert pinned(f"--extra-index-url {url}\nprivate") == {"core": "2.0", "private": "1.0"}
    wheels = load("wheels.json")["wheels"]
    assert other_index.host in wheels[file.filename]["url"]
    assert "url" not in wheels[f"core-2.0-{LINUX}.whl"]
    assert "secret" not in Path("wheels.json").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "thing @ git+https://example.invalid/thing.git",
        "-e git+https://example.invalid/x.git#egg=thing",
        "thing==1.0",
    ],
)
def test_what_is_no_wheel_is_named_and_the_advice_works(pinned, refused, index, line):
    index.pages["/simple/thing/"] = b'{"meta": {"api-version": "1.0"}, "files": []}'
    said = refused(f"core\n{line}\n")
    assert "`--without thing`" in said and "Python set" in said and "uv2nix" in said
    assert pinned(None, "--without", "thing") == {"core": "2.0"}


def test_bad_input(pin, refused):
    assert "requirements.txt, line 2" in refused("core\nwhat is this\n")
    assert "line 1" in refused("-e .\n")
    assert "no index has a project named nothing" in refused("nothing")
    assert "asks for no package" in refused("# empty\n")
    assert "not valid TOML" in refused("[project", name="pyproject.toml")
    assert "cannot read absent.txt" in refused(None, name="absent.txt", status=2)
    assert "export" in refused("name: env", name="environment.yml", status=2)
    os.truncate("requirements.txt", 65 << 20)
    assert "64 MiB" in refused(None, status=2)


def test_a_file_without_r_gets_a_hint_and_no_look_up(pin, index):
    Path("requirements.txt").write_text("core")
    assert "-r requirements.txt" in pin("requirements.txt", status=2)
    assert index.log == []


PYPROJECT = """
[project]
name = "mine"
version = "1"
requires-python = ">=3.13"
dependencies = ["App<2"]
optional-dependencies.quick = ["app[fast]"]
[dependency-groups]
test = ["tester"]
[tool.uv]
constraint-dependencies = ["core==1.0"]
environments = ["sys_platform == 'linux'"]
"""


def test_pyproject(pinned, refused):
    name = "pyproject.toml"
    assert pinned(PYPROJECT, name=name) == {"app": "1.0", "core": "1.0"}
    more = pinned(None, "--extra", "quick", "--group", "test", name=name)
    assert more.keys() == {"app", "core", "speed", "tester"}
    assert "It has: quick" in refused(None, "--extra", "slow", name=name, status=2)


@pytest.mark.parametrize("name", ["uv.lock", "pylock.toml"])
def test_a_lock_is_kept_exactly(pinned, refused, index, load, name):
    Path("pyproject.toml").write_text(PYPROJECT.replace('"App<2"', '"app[fast]"'))
    command = [uv.executable(), "--quiet", "--no-cache", "--no-python-downloads"]
    Path("pyproject.toml").write_text(Path("pyproject.toml").read_text().replace("3.13", "3.11"))
    subprocess.run([*command, "lock"], check=True)
    subprocess.run([*command, "export", "--frozen", "-o", "pylock.toml"], check=True)
    Path("pyproject.toml").unlink()
    index.add("app", "3.0", PURE)

    text = Path(name).read_text()
    assert pinned(text.replace("\n", "\r\n").encode("utf-16"), name=name) == {
        "app": "2.0",
        "core": "1.0",
        "speed": "1.0",
    }
    document, file = load("wheels.json"), index.files[f"core-1.0-{LINUX}.whl"]
    assert document["wheels"][file.filename]["sha256"] == file.sha256
    assert document["targets"]["x86_64-linux"]["3.13"]["app"]["requires"] == ["core", "speed"]
    assert index.host not in Path("wheels.json").read_text()
    assert file.sha256 in refused(text.replace(file.sha256, "0" * 64), name=name)


def test_targets_and_versions_stay_until_changed(pin, index, load, members):
    Path("requirements.txt").write_text("core")
    again = ("-r", "requirements.txt", "--output", "wheels.json")
    assert "left out" in pin(*again, "--python", "3.13")
    assert load("wheels.json")["targets"].keys() == {"aarch64-darwin", "x86_64-linux"}
    index.add("core", "3.0")
    pin(*again)
    assert members(path="wheels.json") == {"core": "2.0"}
    pin(*again, "--upgrade")
    assert members(path="wheels.json") == {"core": "3.0"}


def test_a_release_can_be_limited_too(pin, load):
    pin("core", "--system", "aarch64-darwin", "--output", "core.json")
    assert list(load("core.json")["targets"]) == ["aarch64-darwin"]
    assert "x86_64-linux" in pin("core", "--system", "amd64", status=2)


def test_check(pinned, pin, index):
    pinned("app")
    assert "wheels.json" in pin("--check", "wheels.json")
    del index.files[f"core-2.0-{LINUX}.whl"]
    assert "core-2.0" in pin("--check", "wheels.json", status=1)


def test_the_two_formats_do_not_replace_each_other(pinned, pin):
    pinned("core")
    assert "whole project" in pin("core", "--output", "wheels.json", status=1)
    pin("core", "--output", "core.json")
    assert "one release" in pin("-r", "requirements.txt", "--output", "core.json", status=2)


def test_a_long_run_shows_progress_in_a_pipe(pin, monkeypatch):
    monkeypatch.setattr("wheelmoor.pins.session.HEARTBEAT", 0.001)
    Path("requirements.txt").write_text("app")
    said = pin("-r", "requirements.txt", "--output", "wheels.json", *ONE_TARGET)
    assert "still working" in said and "x86_64-linux 3.13: 2 wheels" in said
