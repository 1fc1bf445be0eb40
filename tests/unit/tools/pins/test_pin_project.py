"""`pin -r`: each kind of project file, as people save it."""

import os
import subprocess
from pathlib import Path

import pytest
from loopback_index import LINUX, MAC, PURE
from uv import find_uv_bin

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
def pinned(pin, versions_in):
    """Pins a file with this content for one target, and gives name: version."""

    def run(content, *options, name="requirements.txt"):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        Path("wheels.json").unlink(missing_ok=True)
        pin("-r", name, "--output", "wheels.json", *ONE_TARGET, *options)
        return versions_in(path="wheels.json")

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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(pinned, chosen, encoding):
    pinned("app[fast]==1.0\n")
    plain = chosen()
    pinned("# für uns\r\n\r\n  APP[Fast] == 1.0  # why\r\n".encode(encoding))
    assert chosen() == plain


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


@pytest.mark.parametrize("line", ["thing @ git+file:///absent", "thing==1.0"])
def test_what_is_left_to_the_python_set_is_not_looked_up(pinned, refused, line):
    assert "thing" in refused(f"core\n{line}\n")
    assert pinned(None, "--without", "thing") == {"core": "2.0"}


def test_without_keeps_the_edges_and_adds_up(pin, load):
    Path("requirements.txt").write_text("app[fast]")
    again = ("-r", "requirements.txt", *ONE_TARGET)
    pin(*again, "--without", "core")
    for options in (["--without", "Speed"], []):
        assert "Python set: core, speed" in pin(*again, *options)
        target = load("wheels.json")["targets"]["x86_64-linux"]["3.13"]
        app = {"wheel": f"app-2.0-{PURE}.whl", "requires": ["core", "speed"], "asked": True}
        assert target == {"app": app | {"declares": {"": ["core"], "fast": ["speed"]}}}
    assert "added: core 2.0" in pin(*again, "--without", "")


def test_without_adds_to_uvs_own_exclusions(pinned, monkeypatch):
    Path("excluded.txt").write_text("speed")
    monkeypatch.setenv("UV_EXCLUDE", "excluded.txt")
    assert pinned("app[fast]", "--without", "core") == {"app": "2.0"}


def test_one_version_moves_and_check_sees_what_is_new(pin, index, versions_in):
    Path("requirements.txt").write_text("app")
    again = ("-r", "requirements.txt", *ONE_TARGET)
    assert "no wheels.json to check" in pin(*again, "--check", status=1)
    pin(*again)
    index.add("app", "3.0", PURE, requires=["core"])
    index.add("core", "3.0")
    index.asked_by_us.clear()
    assert "wheels.json: ok" in pin(*again, "--check") and index.asked_by_us == []
    assert "  core 2.0 -> 3.0\n" in pin(*again, "--upgrade-package", "Core")
    assert versions_in(path="wheels.json") == {"app": "2.0", "core": "3.0"}
    assert all("core-3.0" in path for path in index.asked_by_us)

    before = Path("wheels.json").read_bytes()
    Path("requirements.txt").write_text("app\ntester")
    assert "added: tester 1.0" in pin(*again, "--check", status=1)
    assert Path("wheels.json").read_bytes() == before


def test_pinning_over_an_older_file_keeps_its_versions(pin, pinned, index, load):
    pinned("app")
    new = Path("wheels.json").read_text()
    Path("wheels.json").write_text(new.replace('"libraries": false,', ""))
    index.add("core", "3.0")
    pin("-r", "requirements.txt")
    assert Path("wheels.json").read_text() == new


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("thing/lib/libthing.so", True),
        ("thing/libthing.so.12", True),
        ("thing/libthing.dylib", True),
        ("thing/_native.so", False),
        ("thing/lib.cpython-313-x86_64-linux-gnu.so", False),
        ("thing.libs/libz-0123abcd.so.1.3", False),
    ],
)
def test_libraries_that_others_can_link(pinned, index, load, file, expected):
    wheel = index.add("thing", "1.0", files={file: ""})
    pinned("thing")
    assert load("wheels.json")["wheels"][wheel.filename]["libraries"] is expected


def test_what_a_native_wheel_requires_only_under_an_extra(pinned, index, load):
    requires = [
        "Zed_Lib; extra == 'gpu'",
        "absent; os_name == 'nt' and (extra == 'gpu' or extra == 'all')",
        "thing[gpu]; extra == 'all'",
        "core",
        "core>1; extra == 'gpu'",
        "mac-only; sys_platform == 'darwin' or extra == 'all'",
        "odd; platform_release == 'extra'",
    ]
    thing = index.add("thing", "1.0", requires=requires).filename
    pinned("thing\napp")
    found = {f: w["optional"] for f, w in load("wheels.json")["wheels"].items() if "optional" in w}
    assert found == {thing: ["absent", "zed-lib"]}


def test_all_faulty_wheels_are_named_in_one_run(refused, index):
    for name in ("speed", "tester"):
        index.add(name, "2.0").content = b"<html>Please log in</html>"
    assert refused("speed\ntester").count("is not a valid wheel") == 2


def test_bad_input(pin, refused):
    assert "what is this" in refused("core\nwhat is this\n")
    assert "does not appear to be a Python project" in refused("-e .\n")
    assert "nothing was not found" in refused("nothing")
    Path("latin.txt").write_text("# für uns\ncore", "cp1252")
    assert "UTF-8" in refused(None, name="latin.txt")
    assert "asks for no package" in refused("# empty\n")
    assert "index = 5" in refused("[tool.uv]\nindex = 5", name="pyproject.toml")
    os.unlink("pyproject.toml")
    assert "lacks 'source'" in refused(
        'version = 1\nrequires-python = ""\n[[package]]\nname = "a"', name="uv.lock"
    )
    os.unlink("uv.lock")
    lock = 'lock-version = "1.0"\n[[packages]]\nname = "zwölf"'
    assert "pylock.toml is malformed" in refused(lock, name="pylock.toml")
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
    assert "extra not found: slow" in refused(None, "--extra", "slow", name=name)
    assert pinned(PYPROJECT, "--group", "test", name="renamed.toml").keys() == {
        "app",
        "core",
        "tester",
    }


@pytest.mark.parametrize("name", ["uv.lock", "pylock.toml"])
def test_a_lock_is_kept_exactly(pinned, refused, index, load, name):
    Path("pyproject.toml").write_text(PYPROJECT.replace('"App<2"', '"app[fast]"'))
    command = [find_uv_bin(), "--quiet", "--no-cache", "--no-python-downloads"]
    Path("pyproject.toml").write_text(Path("pyproject.toml").read_text().replace("3.13", "3.11"))
    subprocess.run([*command, "lock"], check=True)
    subprocess.run([*command, "export", "--frozen", "-o", "pylock.toml"], check=True)
    index.add("app", "3.0", PURE)

    text = Path(name).read_text()
    assert pinned(text.replace("\n", "\r\n").encode("utf-8-sig"), name=name) == {
        "app": "2.0",
        "core": "1.0",
        "speed": "1.0",
    }
    document, file = load("wheels.json"), index.files[f"core-1.0-{LINUX}.whl"]
    assert document["wheels"][file.filename]["sha256"] == file.sha256
    assert document["targets"]["x86_64-linux"]["3.13"]["app"]["requires"] == ["core", "speed"]
    assert index.host not in Path("wheels.json").read_text()
    assert "slow" in refused(None, "--extra", "slow", name=name, status=2)
    assert file.sha256 in refused(text.replace(file.sha256, "0" * 64), name=name)


def test_targets_and_versions_stay_until_changed(pin, index, load, versions_in):
    Path("requirements.txt").write_text("core")
    again = ("-r", "requirements.txt", "--output", "wheels.json")
    assert "left out" in pin(*again, "--python", "3.13")
    assert load("wheels.json")["targets"].keys() == {"aarch64-darwin", "x86_64-linux"}
    index.add("core", "3.0")
    pin(*again)
    assert versions_in(path="wheels.json") == {"core": "2.0"}
    pin(*again, "--upgrade")
    assert versions_in(path="wheels.json") == {"core": "3.0"}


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
    assert "a single package" in pin("-r", "requirements.txt", "--output", "core.json", status=2)


def test_a_long_run_shows_progress_in_a_pipe(pin, monkeypatch):
    monkeypatch.setattr("wheelmoor.tools.pins.session.HEARTBEAT", 0.001)
    Path("requirements.txt").write_text("app")
    said = pin("-r", "requirements.txt", "--output", "wheels.json", *ONE_TARGET)
    assert "still working" in said and "x86_64-linux 3.13: 2 packages" in said
