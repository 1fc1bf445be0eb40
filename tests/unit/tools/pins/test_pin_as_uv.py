"""On made-up projects, `pin -r` gives what uv gives: the same versions, from the same indexes."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from loopback_index import BACKEND, LINUX, MAKER, PURE
from packaging.markers import Marker
from uv import find_uv_bin

ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")
MINE = '[project]\nname = "mine"\nversion = "1"\nrequires-python = ">=3.11"\n'
DYNAMIC = '[project]\nname = "mine"\ndynamic = ["version", "dependencies"]\n'
PRIVATE = '[[tool.uv.index]]\nname = "corp"\nurl = "PRIVATE"\n'


def needs(*requirements, more=""):
    return {"pyproject.toml": f"{MINE}dependencies = {list(requirements)}\n{more}"}


def setting(text, *requirements):
    return needs(*requirements, more=f"[tool.uv]\n{text}\n")


def txt(text, **variables):
    return {"requirements.txt": text} | variables


WORKSPACE = {
    "pyproject.toml": needs("part")["pyproject.toml"]
    + '[tool.uv]\nworkspace.members = ["part"]\nsources.part.workspace = true\n'
    + f'sources.corp.index = "corp"\n{PRIVATE}explicit = true',
    "part/pyproject.toml": needs("corp", more=MAKER)["pyproject.toml"].replace("mine", "part"),
}
CONFLICTS = needs(
    more='optional-dependencies = { old = ["core==1.0"], new = ["app", "core==2.0", "corp"] }\n'
    '[tool.uv]\nconflicts = [[{ extra = "old" }, { extra = "new" }]]\n'
    f'sources.corp = [{{ index = "corp", extra = "new" }}]\n{PRIVATE}explicit = true'
)
# The files, of which the first is given to -r, and variables; options; what must be pinned.
CASES = {
    "extra-index-url": (txt("--extra-index-url PRIVATE\ncorp"), "", "corp 1.0"),
    "UV_INDEX": (txt("corp  # from PRIVATE", UV_INDEX="PRIVATE"), "", "corp 1.0"),
    "UV_EXTRA_INDEX_URL": (
        txt("corp  # from PRIVATE", UV_EXTRA_INDEX_URL="PRIVATE"),
        "",
        "corp 1.0",
    ),
    "uv.toml": (txt("corp") | {"uv.toml": '[[index]]\nurl = "PRIVATE"'}, "", "corp 1.0"),
    "source in a workspace's root": (WORKSPACE, "", "corp 1.0"),
    "dynamic dependencies": (
        {"pyproject.toml": DYNAMIC + MAKER},
        "",
        "core 2.0",
    ),
    "a second -r": (txt("app") | {"more.txt": "core<2"}, "-r more.txt", "app 2.0, core 1.0"),
    "exclude-newer": (setting('exclude-newer = "2021-01-01T00:00:00Z"', "core"), "", "core 1.0"),
    "resolution": (setting('resolution = "lowest"', "app>0"), "", "app 1.0, core 1.0"),
    "index-strategy": (
        setting(f'index-strategy = "unsafe-best-match"\n{PRIVATE}', "corp"),
        "",
        "corp 99.0",
    ),
    "exclude-dependencies": (setting('exclude-dependencies = ["core"]', "app"), "", "app 2.0"),
    "dependency-metadata": (
        setting('dependency-metadata = [{ name = "app", requires-dist = ["speed"] }]', "app"),
        "",
        "app 2.0, speed 1.0",
    ),
    "dev-dependencies": (setting('dev-dependencies = ["speed"]'), "--group dev", "speed 1.0"),
    "no-sources": (
        setting(
            f'no-sources = true\nsources.corp.index = "corp"\n{PRIVATE}explicit = true', "corp"
        ),
        "",
        "corp 99.0",
    ),
    "conflicts, one": (CONFLICTS, "--extra old", "core 1.0"),
    "conflicts, the other": (CONFLICTS, "--extra new", "app 2.0, core 2.0, corp 1.0"),
    "override of a version": (
        setting('override-dependencies = ["core==2.0"]', "strict"),
        "",
        "core 2.0, strict 1.0",
    ),
    "override that removes": (
        setting("override-dependencies = [\"core; sys_platform == 'never'\"]", "app"),
        "",
        "app 2.0",
    ),
    "own extra under a marker": (
        needs(
            "core",
            more="optional-dependencies.win = ['speed']\n"
            "optional-dependencies.all = [\"mine[win]; sys_platform == 'win32'\"]",
        ),
        "--extra all",
        "core 2.0",
    ),
    "git for Windows only": (
        txt("core\nthing @ git+file:///absent ; sys_platform == 'win32'"),
        "",
        "core 2.0",
    ),
    "constraint by URL": (
        txt("-c limits.txt\napp") | {"limits.txt": "core @ LINK"},
        "",
        "app 2.0, core 1.0",
    ),
    "an empty extra": (needs("core", more="optional-dependencies.x = []"), "--extra x", "core 2.0"),
    "no pre-release to avoid a source": (txt("hydra>=1.3"), "", "antlr 4.9, hydra 1.3"),
    "one resolution for a group": (
        needs("app", more="[dependency-groups]\ndev = ['strict']"),
        "--group dev",
        "app 2.0, core 1.0, strict 1.0",
    ),
    "an epoch": (txt("epoch"), "", "epoch 1!2.0"),
}


@pytest.fixture(autouse=True)
def projects(index, other_index):
    index.metadata_files = other_index.metadata_files = "served"
    for version, year in (("1.0", 2020), ("2.0", 2022)):
        index.add("app", version, PURE, requires=["core", "speed; extra == 'fast'"])
        index.add("core", version, PURE, uploaded=f"{year}-01-01T00:00:00Z")
    index.add("speed", "1.0", PURE)
    index.add("strict", "1.0", PURE, requires=["core<2"])
    index.add("legacy", "1.0", PURE, requires=["core (>=1.0.*)"])
    index.add("epoch", "1!2.0", PURE)
    index.add("user", "1.0", PURE, requires=["corp"])
    index.add("corp", "99.0", PURE)
    other_index.add("corp", "1.0", PURE)
    index.add("maker", "1.0", PURE, files={"maker.py": BACKEND})
    index.add("linker", "1.0", PURE)
    index.add("hydra", "1.3", PURE, requires=["antlr"])
    index.add("hydra", "1.4rc1", PURE)
    index.add_source("antlr", "4.9", files={"pyproject.toml": MAKER})


@pytest.fixture
def lay_out(pin, index, other_index, monkeypatch):
    def write(files):
        link = index.link(index.files[f"core-1.0-{PURE}.whl"])
        for name, text in files.items():
            text = text.replace("PRIVATE", other_index.url).replace("LINK", link)
            if name.isupper():
                monkeypatch.setenv(name, text)
            else:
                Path(name).parent.mkdir(exist_ok=True)
                Path(name).write_text(text)
        return next(iter(files))

    return write


@pytest.fixture
def ours(pin, load):
    """What is pinned, local projects aside, as name: (version, sha256)."""

    def run(*arguments):
        pin(*arguments, *ONE_TARGET)
        document = load("wheels.json")
        records = document["wheels"] | document.get("sources", {})
        entries = document["targets"]["x86_64-linux"]["3.13"].values()
        found = [records[entry.get("wheel") or entry["source"]] for entry in entries]
        return {r["name"]: (r["version"], r["sha256"]) for r in found if "sha256" in r}

    return run


def run_uv(*arguments):
    command = [find_uv_bin(), *arguments, f"--python={sys.executable}", "--quiet"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def theirs(file, options):
    """A project goes through `uv lock`, and requirements files through `uv pip compile`."""
    if file == "pyproject.toml":
        text = run_uv("export", "--no-default-groups", "--format=pylock.toml", *options)
    else:
        files = [file, *(word for word in options if word != "-r")]
        target = ("--python-version=3.13", "--python-platform=linux")
        text = run_uv("pip", "compile", *files, *target, "--format=pylock.toml")
    return {
        package["name"]: (package["version"], file["hashes"]["sha256"])
        for package in tomllib.loads(text)["packages"]
        if Marker(package.get("marker", "os_name != ''")).evaluate()
        for file in package.get("wheels") or [package.get("sdist") or package.get("archive")]
        if file
    }


@pytest.mark.parametrize("case", CASES)
def test_the_same_as_uv(lay_out, ours, chosen, case):
    files, options, expected = CASES[case]
    file = lay_out(files)
    before = set(Path().rglob("*"))
    pinned = ours("-r", file, *options.split())
    assert set(Path().rglob("*")) - before == {Path("wheels.json")}
    assert ", ".join(f"{name} {pinned[name][0]}" for name in sorted(pinned)) == expected
    assert pinned == theirs(file, options.split())
    if file == "pyproject.toml":  # uv has left its lock, which must give the same pin.
        unlocked = chosen()
        os.unlink("wheels.json")
        ours("-r", "uv.lock", *options.split())
        assert chosen() == unlocked


def test_what_uv_refuses_is_refused_in_its_words(pin, lay_out, index):
    lay_out(txt(f"core @ LINK\ncore @ {index.link(index.files[f'core-2.0-{PURE}.whl'])}"))
    assert "conflicting URLs" in pin("-r", "requirements.txt", *ONE_TARGET, status=1)
    assert not Path("wheels.json").exists()


def test_a_source_for_an_override(pin, lay_out, ours):
    source = f'sources.corp.index = "corp"\n{PRIVATE}explicit = true'
    lay_out(setting(f'override-dependencies = ["corp"]\n{source}', "user"))
    pinned = ours("-r", "pyproject.toml")
    assert pinned == theirs("pyproject.toml", []) and pinned["corp"][0] == "1.0"


LONG_CHAIN = "".join(f'g{n} = [{{ include-group = "g{n + 1}" }}]\n' for n in range(2000))


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (txt("legacy"), []),
        (needs(more=f'[dependency-groups]\n{LONG_CHAIN}g2000 = ["core"]'), ["--group", "g0"]),
    ],
    ids=["a malformed bound", "a long chain of groups"],
)
def test_what_only_some_releases_of_uv_accept(pin, lay_out, ours, files, options):
    file = lay_out(files)
    try:
        expected = theirs(file, options)
    except subprocess.CalledProcessError:
        pin("-r", file, *options, *ONE_TARGET, status=1)
        assert not Path("wheels.json").exists()
    else:
        Path("uv.lock").unlink(missing_ok=True)
        assert ours("-r", file, *options) == expected


@pytest.mark.parametrize("name", ["pyproject.toml", "uv.lock"])
def test_environments_limit_the_targets(pin, lay_out, load, name):
    lay_out(setting("environments = [\"sys_platform == 'darwin'\"]", "core"))
    if name == "uv.lock":
        run_uv("lock")
    assert "only for environments" in pin("-r", name, *ONE_TARGET, status=2)
    pin("-r", name, "--python", "3.13")
    assert list(load("wheels.json")["targets"]) == ["aarch64-darwin"]


def test_one_patch_release_of_python(pin, lay_out, load):
    lay_out(
        {
            "pyproject.toml": MINE.replace(">=3.11", "==3.13.16")
            + f'dependencies = ["core"]\n{MAKER}'
        }
    )
    pin("-r", "pyproject.toml", "--system", "x86_64-linux")
    assert list(load("wheels.json")["targets"]["x86_64-linux"]) == ["3.13"]


def test_requirements_from_a_pipe(pin, versions_in):
    command = [sys.executable, "-m", "wheelmoor", "pin", "-r", "/dev/stdin", *ONE_TARGET]
    subprocess.run(command, input=b"app\n", check=True)
    assert versions_in(path="wheels.json") == {"app": "2.0", "core": "2.0"}


def test_an_index_that_forbids_what_it_lacks(lay_out, ours, other_index):
    other_index.absent = 403
    lay_out(setting(f"{PRIVATE}ignore-error-codes = [403]", "corp", "core"))
    assert ours("-r", "pyproject.toml") == theirs("pyproject.toml", [])


def test_poetrys_own_tables_are_never_half_read(pin, lay_out):
    poetry = '[tool.poetry]\nname = "mine"\n[tool.poetry.group.dev.dependencies]\nspeed = "*"\n'
    lay_out(needs("core", more=MAKER + poetry))
    assert "poetry lock" in pin("-r", "pyproject.toml", "--group", "dev", *ONE_TARGET, status=1)
    lay_out(needs("corp", more='[[tool.poetry.source]]\nname = "corp"\nurl = "PRIVATE"'))
    assert "poetry lock" in pin("-r", "pyproject.toml", *ONE_TARGET, status=1)


@pytest.mark.parametrize("name", ["pyproject.toml", "uv.lock"])
def test_parts(pin, lay_out, load, name):
    more = "optional-dependencies.quick = ['app[fast]']\n[dependency-groups]\ndev = ['strict']\n"
    lay_out(needs("app", more=more + MAKER))
    if name == "uv.lock":
        run_uv("lock")
    pin("-r", name, "--extra", "quick", "--group", "dev", *ONE_TARGET)
    assert load("wheels.json")["parts"]["x86_64-linux"]["3.13"] == {
        "base": ["app", "core", "mine"],
        "extras": {"quick": ["app", "core", "mine", "speed"]},
        "groups": {"dev": ["app", "core", "mine", "strict"]},
    }


@pytest.mark.parametrize("name", ["pyproject.toml", "uv.lock"])
def test_a_workspace_whose_root_is_no_project(pin, lay_out, load, name):
    files = WORKSPACE | {"pyproject.toml": '[tool.uv]\nworkspace.members = ["part"]'}
    lay_out(files)
    if name == "uv.lock":
        run_uv("lock")
    pin("-r", name, *ONE_TARGET)
    target = load("wheels.json")["targets"]["x86_64-linux"]["3.13"]
    assert target["part"] == {"source": "part@part", "requires": ["corp"]}


def test_a_pylock_with_sources_gets_its_edges(pin, lay_out, load, chosen):
    files = WORKSPACE | {
        "pyproject.toml": WORKSPACE["pyproject.toml"].replace("'part'", "'part', 'hydra'")
    }
    pin("-r", lay_out(files), *ONE_TARGET, "--output", "direct.json")
    run_uv("export", "--output-file=pylock.toml")
    pin("-r", "pylock.toml", *ONE_TARGET)
    assert chosen() == chosen("direct.json")
    assert load("wheels.json")["targets"]["x86_64-linux"]["3.13"]["part"]["requires"] == ["corp"]


def test_a_member_that_is_no_package_is_not_built(pin, lay_out, load, chosen):
    part = needs("core", more="[tool.uv]\npackage = false")["pyproject.toml"].replace(
        "mine", "part"
    )
    lay_out(
        {"pyproject.toml": WORKSPACE["pyproject.toml"] + "\n" + MAKER, "part/pyproject.toml": part}
    )
    run_uv("lock")
    pin("-r", "uv.lock", *ONE_TARGET, "--output", "locked.json")
    os.unlink("uv.lock")
    pin("-r", "pyproject.toml", *ONE_TARGET)
    target = load("wheels.json")["targets"]["x86_64-linux"]["3.13"]
    assert target.keys() == {"mine", "core"} and target["mine"]["requires"] == ["core"]
    assert chosen("locked.json") == chosen()


def test_hashes_that_uv_insists_on(pin, lay_out, index):
    app = index.files[f"app-1.0-{PURE}.whl"]
    lay_out(txt(f"--require-hashes\napp==1.0 --hash=sha256:{app.sha256}"))
    assert "core" in pin("-r", "requirements.txt", *ONE_TARGET, status=1)
    lay_out(txt("speed"))
    text = run_uv("pip", "compile", "requirements.txt", "--format=pylock.toml")
    Path("pylock.toml").write_text(re.sub("sha256 = ", f'sha512 = "{"0" * 128}", sha256 = ', text))
    assert "has sha512" in pin("-r", "pylock.toml", *ONE_TARGET, status=1)
    assert not Path("wheels.json").exists()


def test_free_threaded_python(pin, lay_out, load, index):
    index.add("fast", "1.0", LINUX, requires=["core"])
    free = index.add("fast", "1.0", "cp313-cp313t-manylinux_2_28_x86_64", requires=["core"])
    pin("-r", lay_out(txt("fast")), "--system", "x86_64-linux", "--python", "3.13t")
    target = load("wheels.json")["targets"]["x86_64-linux"]["3.13t"]
    assert target["fast"] == {"wheel": free.filename, "requires": ["core"], "asked": True}
