"""Source releases, commits and local projects: how they are recorded, and what builds them."""

import os
import subprocess
from pathlib import Path

import pytest
from loopback_index import BACKEND, MAKER, PURE

AGAIN = ("--output", "wheels.json", "--system", "x86_64-linux", "--python", "3.13")

ONLY_BUILDS = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
BUILDER = """
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/mine-3.1-py3-none-any.whl", "w") as wheel:
        fields = "Metadata-Version: 2.1\\nName: mine\\nVersion: 3.1"
        wheel.writestr("mine-3.1.dist-info/METADATA", fields)
    return "mine-3.1-py3-none-any.whl"
"""


@pytest.fixture(autouse=True)
def projects(index):
    index.metadata_files = "served"
    index.add("maker", "1.0", PURE, requires=["helper"], files={"maker.py": BACKEND})
    for name in ("helper", "linker", "core", "cc"):
        index.add(name, "1.0", PURE)


@pytest.fixture
def pinned(pin, load):
    """Pins these requirements. Gives the pin, with each table of targets cut to the one."""

    def run(text, *options, name="requirements.txt"):
        if text is not None:
            Path(name).write_text(text)
        said = pin("-r", name, *AGAIN, *options)
        document = load("wheels.json")
        for key in document.keys() & {"targets", "builds", "parts"}:
            document[key] = document[key]["x86_64-linux"]["3.13"]
        return document | {"said": said}

    return run


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def tree():
    return sorted(path for path in Path().rglob("*") if ".git" not in path.parts)


def commit(version):
    write("repo/sub/pyproject.toml", f'[project]\nname = "thing"\nversion = "{version}"\n{MAKER}')
    git = ["git", "-C", "repo", "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for words in (
        ["init", "-q"],
        ["checkout", "-qB", "main"],
        ["add", "."],
        ["commit", "-qm", version],
    ):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_a_source_release_is_never_avoided(pinned, index):
    index.add("thing", "1.0", PURE)
    files = {"pyproject.toml": MAKER + '[tool]\nasks = ["cc"]\n'}
    file = index.add_source("thing", "2.0", requires=["core"], fields=["License: MIT"], files=files)
    found = pinned("thing")
    assert found["targets"]["thing"] == {
        "source": file.filename,
        "requires": ["core"],
        "asked": True,
    }
    assert found["sources"][file.filename] == {
        "kind": "sdist",
        "name": "thing",
        "version": "2.0",
        "license": "MIT",
        "file": file.filename,
        "sha256": file.sha256,
        "path": file.path,
        "build_requires": ["cc", "maker"],
    }
    build = found["builds"][file.filename]
    assert build.keys() == {"maker", "helper", "cc"} and build["maker"]["requires"] == ["helper"]
    assert build["maker"]["wheel"] in found["wheels"] and "maker" not in found["targets"]


def test_pinning_again_keeps_the_tools_and_asks_nothing(pinned, index):
    file = index.add_source("thing", "2.0", files={"pyproject.toml": MAKER})
    pinned("thing")
    index.add("helper", "2.0", PURE)
    index.asked_by_us.clear()
    assert "unchanged" in pinned("thing")["said"] and index.asked_by_us == []
    other = index.add_source("other", "1.0", files={"pyproject.toml": MAKER})
    builds = pinned("thing\nother")["builds"]
    assert builds[other.filename] == builds[file.filename]
    assert "helper 1.0 -> 2.0" in pinned(None, "--upgrade-package", "helper")["said"]


def test_a_toolkit_is_pinned_only_where_a_build_holds_one(pinned, pin, index, load):
    index.add("cuda-toolkit", "13.0", requires=["nvidia-cuda-nvcc>=13; extra == 'nvcc'"])
    index.add_source("plain", "1.0", files={"pyproject.toml": MAKER})
    system = MAKER.replace('["maker"]', '["maker", "cuda-toolkit"]')
    index.add_source("kernel", "1.0", files={"pyproject.toml": system})
    said = pinned("kernel")["said"]
    assert "no compiler toolkit is pinned" in said and "nvidia-cuda-nvcc was not found" in said

    nvcc = index.add("nvidia-cuda-nvcc", "13.0").filename
    assert "added: the build tool nvidia-cuda-nvcc" in pin(
        "-r", "requirements.txt", "--check", status=1
    )
    assert "nvidia-cuda-nvcc" not in pinned("kernel")["targets"]
    tools = {"x86_64-linux": {"3.13": {"nvidia-cuda-nvcc": {"wheel": nvcc, "requires": []}}}}
    assert load("wheels.json")["tools"] == tools and nvcc in load("wheels.json")["wheels"]
    index.add("nvidia-cuda-nvcc", "13.1")
    assert "unchanged" in pinned("kernel")["said"]
    pinned("plain\ncuda-toolkit")
    assert "tools" not in load("wheels.json")


def test_two_toolkits_for_one_target_are_refused(pin, index):
    for name, version in (("one", "13.0"), ("two", "13.1")):
        index.add("nvidia-cuda-nvcc", version)
        requires = [f"nvidia-cuda-nvcc=={version}; extra == 'nvcc'"]
        index.add("cuda-toolkit", version, requires=requires)
        system = MAKER.replace('["maker"]', f'["maker", "cuda-toolkit=={version}"]')
        index.add_source(name, "1.0", files={"pyproject.toml": system})
    write("requirements.txt", "one\ntwo")
    assert "a pin holds one toolkit" in pin("-r", "requirements.txt", *AGAIN, status=1)


def test_no_binary_takes_the_source(pinned, index):
    index.add("thing", "2.0", PURE)
    file = index.add_source("thing", "2.0", files={"pyproject.toml": MAKER})
    assert pinned("--no-binary thing\nthing")["targets"]["thing"]["source"] == file.filename


def test_setuptools_is_the_default_and_is_asked(pinned, index, setuptools):
    script = "from setuptools import setup\nsetup(name='thing', setup_requires=['cc'])"
    file = index.add_source("thing", "2.0", files={"setup.py": script})
    assert pinned("thing")["builds"][file.filename].keys() == {"setuptools", "cc"}


def test_a_back_end_with_no_hook_for_metadata(pinned):
    write("app/pyproject.toml", f'[project]\nname = "mine"\ndynamic = ["version"]\n{ONLY_BUILDS}')
    write("app/backend.py", BUILDER)
    assert pinned("./app")["sources"]["mine@app"]["version"] == "3.1"


def test_a_build_requirement_that_is_a_source(pinned, index):
    tool = index.add_source("tool", "1.0", files={"pyproject.toml": MAKER})
    system = MAKER.replace('["maker"]', '["maker", "tool"]')
    file = index.add_source("thing", "2.0", files={"pyproject.toml": system})
    found = pinned("thing")
    assert found["builds"][file.filename]["tool"]["source"] == tool.filename
    assert found["builds"][tool.filename].keys() == {"maker", "helper"}
    # The made-up back end builds no wheel, so `thing` could not be asked.
    assert "extra-build-dependencies" in found["said"]


def test_settings_for_builds_and_the_pinned_version(pinned, index):
    for name in ("helper", "core", "cc"):
        index.add(name, "2.0", PURE)
    index.add("core", "1.0")
    index.add("maker", "0.9", PURE)
    system = MAKER.replace('["maker"]', '["maker", "core", "absent; os_name == \'nt\'"]')
    file = index.add_source("thing", "2.0", files={"pyproject.toml": system})
    limits = 'build-constraint-dependencies = ["helper<2"]\n'
    write("uv.toml", limits + 'extra-build-dependencies.Thing = ["cc"]')
    build = pinned("thing\ncore==1.0\nmaker==0.9")["builds"][file.filename]
    versions = {name: entry["wheel"].split("-")[1] for name, entry in build.items()}
    assert versions == {"maker": "1.0", "helper": "1.0", "core": "1.0", "cc": "2.0"}


def test_a_projects_constraints_do_not_bind_its_builds(pinned, index):
    index.add("core", "2.0", PURE)
    system = MAKER.replace('["maker"]', '["maker", "core>=2"]')
    file = index.add_source("thing", "2.0", files={"pyproject.toml": system})
    text = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["thing", "core"]\n'
    text += '[tool.uv]\nconstraint-dependencies = ["core<2"]\n'
    text += "override-dependencies = [\"helper; sys_platform == 'never'\"]"
    found = pinned(text, name="pyproject.toml")
    assert found["targets"]["core"]["wheel"].startswith("core-1.0")
    assert found["builds"][file.filename]["core"]["wheel"].startswith("core-2.0")


@pytest.mark.parametrize("revision", ["", "@main"])
def test_a_commit_stays_until_upgraded(pinned, revision):
    first = commit("1.0")
    url = Path("repo").resolve().as_uri()
    found = pinned(f"thing @ git+{url}{revision}#subdirectory=sub")
    key = found["targets"]["thing"]["source"]
    source = found["sources"][key]
    assert (source["kind"], source["url"], source["rev"]) == ("git", url, first)
    assert (source["version"], source["subdirectory"]) == ("1.0", "sub")
    assert found["builds"][key].keys() == {"maker", "helper"}
    second = commit("2.0")
    assert "unchanged" in pinned(None)["said"]
    said = pinned(None, "--upgrade-package", "thing")["said"]
    assert f"thing 1.0 ({first[:12]}) -> 2.0 ({second[:12]})" in said


def test_a_git_host_with_a_login(pinned, other_index, monkeypatch):
    rev = commit("1.0")
    subprocess.run(["git", "-C", "repo", "update-server-info"], check=True)
    other_index.folder, other_index.login = Path("repo").resolve(), "alice:s3cret"
    monkeypatch.setenv("WORD", "s3cret")
    found = pinned(f"thing @ git+http://alice:${{WORD}}@{other_index.host}/.git#subdirectory=sub")
    (source,) = found["sources"].values()
    assert (source["url"], source["rev"]) == (f"http://{other_index.host}/.git", rev)
    assert "s3cret" not in str(found) and "unchanged" in pinned(None)["said"]


def test_a_source_release_by_its_link(pinned, other_index):
    other_index.login = "alice:s3cret"
    file = other_index.add_source("thing", "2.0", files={"pyproject.toml": MAKER})
    link = other_index.link(file)
    found = pinned(f"thing @ {link.replace('//', '//alice:s3cret@')}")
    source = found["sources"][file.filename]
    assert (source["url"], source["sha256"], source["version"]) == (link, file.sha256, "2.0")
    assert "s3cret" not in str(found)


def test_local_folders_and_files(pinned, index, other_index):
    write(
        "pyproject.toml",
        f'[project]\nname = "mine"\ndynamic = ["version", "dependencies"]\n{MAKER}',
    )
    write(
        "my lib/pyproject.toml", f'[project]\nname = "lib"\nversion = "3"\nlicense = "MIT"\n{MAKER}'
    )
    Path("files").mkdir()
    wheel = other_index.add("ready", "1.0", PURE, requires=["lib"])
    archive = other_index.add_source("packed", "1.0", files={"pyproject.toml": MAKER})
    for file in (wheel, archive):
        Path("files", file.filename).write_bytes(file.content)
    found = pinned(f"-e .\n./my lib\n--find-links files\nready\nfiles/{archive.filename}")
    sources = {name: found["sources"].get(e.get("source")) for name, e in found["targets"].items()}
    assert sources["mine"] == {
        "kind": "local",
        "name": "mine",
        "version": "7.5",
        "license": "Zlib",
        "location": ".",
        "dynamic": True,
        "editable": True,
        "project": True,
    }
    assert {name: (s["location"], s["editable"]) for name, s in sources.items() if s} == {
        "mine": (".", True),
        "lib": ("my lib", False),
        "ready": (f"files/{wheel.filename}", False),
        "packed": (f"files/{archive.filename}", False),
    }
    assert (sources["lib"]["version"], sources["lib"]["license"]) == ("3", "MIT")
    assert [found["targets"][name]["requires"] for name in ("mine", "ready")] == [["core"], ["lib"]]
    builds = {key.partition("@")[0]: set(build) for key, build in found["builds"].items()}
    assert builds.keys() == {"mine", "lib", "packed"}
    assert builds["mine"] - builds["packed"] == {"linker"}
    assert "so that it builds lib, mine, packed, ready" in found["said"]
    assert os.getcwd() not in Path("wheels.json").read_text()


def test_only_a_setup_py_and_nothing_is_left_behind(pin, setuptools, load):
    write("app/src/mine/__init__.py", "version = '1.5'")
    write(
        "app/setup.py",
        "import sys, setuptools\nsys.path.insert(0, 'src')\nimport mine\n"
        "setuptools.setup(name='mine', version=mine.version, install_requires=['core'],"
        " extras_require={'more': ['cc']})",
    )
    before = tree()
    pin("-r", "app/setup.py", *AGAIN, "--extra", "more")
    assert tree() == [*before, Path("wheels.json")]
    document = load("wheels.json")
    (source,) = document["sources"].values()
    assert (source["version"], source["location"], source["project"]) == ("1.5", "app", True)
    parts = document["parts"]["x86_64-linux"]["3.13"]
    assert parts == {
        "base": ["core", "mine"],
        "extras": {"more": ["cc", "core", "mine"]},
        "groups": {},
    }


def git(*steps):
    for step in steps:
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=", *step.split()], check=True)


def test_a_setup_py_runs_in_its_own_folder_with_the_usual_programs(pin, setuptools, load):
    said = "subprocess.check_output(['bash', '-c', 'pwd >where; sed s/v// ../VERSION'], text=True)"
    call = f"setuptools.setup(name='mine', version={said}.strip(), py_modules=[])"
    write("app/setup.py", f"import setuptools, subprocess\n{call}")
    write("VERSION", "v1.5")
    assert "warning" not in pin("-r", "app/setup.py", *AGAIN)
    assert load("wheels.json")["sources"]["mine@app"]["version"] == "1.5"
    assert Path("app/where").read_text() == f"{os.getcwd()}/app\n"


def test_requirements_that_a_setup_py_reads_are_read_again(pin, setuptools, versions_in):
    arguments = "name='mine', version='1', py_modules=[], install_requires=open('deps.txt').read()"
    write("setup.py", f"import setuptools\nsetuptools.setup({arguments})")
    write("deps.txt", "core")
    pin("-r", "setup.py", *AGAIN)
    write("deps.txt", "cc")
    assert "cc is required" in pin("--check", status=1)
    pin()
    assert versions_in(path="wheels.json").keys() == {"mine", "cc"}


def test_a_version_from_git(pin, setuptools, load, monkeypatch):
    described = "subprocess.getoutput('git describe --tags --dirty').replace('-', '+', 1)"
    call = f"setuptools.setup(name='mine', version={described}, py_modules=[])"
    write("repository/setup.py", f"import setuptools, subprocess\n{call}")
    monkeypatch.chdir("repository")
    Path("large").write_bytes(bytes(17 << 20))
    git("init -q", "add .", "commit -qm one", "tag 1.0")
    pin("-r", "setup.py", *AGAIN)
    assert load("wheels.json")["sources"]["mine@."]["version"] == "1.0"
    git("commit -qm two --allow-empty")
    assert "wheels.json: ok" in pin("--check")
    git("tag 2.0")
    assert "mine 1.0 -> 2.0" in pin("--check", status=1)


def test_a_back_ends_failure_shows_its_cause(pin, index):
    fails = "print('libfoo is too old')\nraise SystemExit('see above')"
    system = '[build-system]\nrequires = []\nbuild-backend = "fails"\nbackend-path = ["."]'
    index.add_source("thing", "1.0", files={"pyproject.toml": system, "fails.py": fails})
    write("requirements.txt", "thing")
    assert "libfoo is too old" in pin("-r", "requirements.txt", *AGAIN)


def test_a_python_that_has_no_wheels_yet_is_pinned_only_by_name(pin, index, load):
    index.add("thing", "1.0", "cp312-cp312-manylinux_2_28_x86_64", requires_python=">=3.12")
    index.add_source("thing", "1.0", files={"pyproject.toml": MAKER}, requires_python=">=3.12")
    write("requirements.txt", "thing")
    command = ("-r", "requirements.txt", "--system", "x86_64-linux")
    assert "no wheel yet of thing" in pin(*command)
    assert list(load("wheels.json")["targets"]["x86_64-linux"]) == ["3.12"]
    pin(*command, "--python", "3.12", "--python", "3.13")
    assert "source" in load("wheels.json")["targets"]["x86_64-linux"]["3.13"]["thing"]


def test_check_covers_source_releases(pinned, pin, index):
    file = index.add_source("thing", "2.0", files={"pyproject.toml": MAKER})
    pinned("thing")
    assert ": ok (2 wheels, 1 source)" in pin("--check", "wheels.json")
    del index.files[file.filename]
    assert f"vanished: {file.filename}" in pin("--check", "wheels.json", status=1)


def test_hashes_that_allow_only_the_source(pin, index, load):
    """As in a lock that is older than the wheel."""
    index.add("thing", "1.0")
    source = index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    write("requirements.txt", f"thing==1.0 --hash=sha256:{source.sha256}")
    pin("-r", "requirements.txt", *AGAIN)
    assert list(load("wheels.json")["sources"]) == [source.filename]


def test_a_source_release_whose_requirements_only_its_back_end_knows(pinned, index, setuptools):
    arguments = "install_requires=['core'], extras_require={'more': ['cc']}"
    script = f"from setuptools import setup\nsetup(name='thing', version='2.0', {arguments})"
    files = {"setup.py": script, "PKG-INFO": "Metadata-Version: 1.1\nName: thing\nVersion: 2.0"}
    index.add_source("thing", "2.0", files=files)
    index.metadata_files = None
    assert pinned("thing")["targets"]["thing"]["requires"] == ["core"]
    assert pinned("thing[more]")["targets"]["thing"]["requires"] == ["cc", "core"]


def test_a_source_release_that_would_write_outside_its_folder(pin, index):
    file = index.add_source("thing", "2.0", files={"pyproject.toml": MAKER, "../../outside": ""})
    sdist = f"sdist = {{ url = '{index.link(file)}', hashes.sha256 = '{file.sha256}' }}"
    write("pylock.toml", f"lock-version = '1.0'\n[[packages]]\nname = 'thing'\n{sdist}")
    assert "leads out of it" in pin("-r", "pylock.toml", *AGAIN, status=1)


def test_in_a_hook_a_commit_is_not_checked_out_into_the_users_repository(pinned, monkeypatch):
    commit("1.0")
    git("init -q users")
    with monkeypatch.context() as scope:
        scope.setenv("GIT_DIR", os.path.abspath("users/.git"))
        pinned(f"thing @ git+{Path('repo').resolve().as_uri()}#subdirectory=sub")
    assert Path("users/.git/HEAD").read_text().startswith("ref: ")
