"""A pin remembers its files, never differs from its lock, and has a variant for each conflict."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from loopback_index import LINUX, MAKER, PURE
from made_up import MINE, ONE_TARGET, needs, uv, write
from wheelmoor.tools.cli import main

pytestmark = pytest.mark.usefixtures("repository")


def test_a_plain_pin_uses_the_remembered_files_and_folder(pin, versions_in, monkeypatch):
    write({"deps/a.txt": "lib==1.0\n-r b.txt", "deps/b.txt": "", "requirements.txt": "absent"})
    pin("-r", "deps/a.txt", "--output", "nix/wheels.json", *ONE_TARGET)
    write({"deps/b.txt": "other"})
    monkeypatch.chdir("nix")
    assert "other is required" in pin("--check", status=1)
    assert "added: other 1.0" in pin()
    assert versions_in(path="wheels.json") == {"lib": "1.0", "other": "1.0"}
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert "ok" in pin("--check")


def test_a_plain_pin_with_a_pin_that_names_no_files(pin, load, versions):
    write({"requirements.txt": "lib==1.0"})
    pin("-r", "requirements.txt", *ONE_TARGET)
    old = load("wheels.json")
    old["format"] = 2
    del old["made_from"], old["request"]["files"]
    write({"wheels.json": json.dumps(old), "requirements-gpu.txt": "other"})
    assert "-r FILE" in pin(status=2)
    os.unlink("requirements-gpu.txt")
    write({"requirements.txt": "lib>=2"})
    assert "taken from requirements.txt" in pin() and versions() == {"lib": "2.0"}


def test_a_name_in_a_project_writes_no_stray_file(pin):
    needs("lib")
    pin("-r", "pyproject.toml", *ONE_TARGET)
    assert "uv add other" in pin("other", status=2) and not list(Path().glob("other*"))


def test_which_files_a_pin_is_made_from(pin, load):
    workspace = '[tool.uv]\nworkspace.members = ["part"]\nsources.part.workspace = true'
    needs("part", more=workspace)
    part = MINE.replace("mine", "part") + 'dependencies = ["lib"]\n[tool.uv]\npackage = false'
    write({"part/pyproject.toml": part})
    pin("-r", "pyproject.toml", *ONE_TARGET)
    assert load("wheels.json")["made_from"]["files"] == {
        "pyproject.toml": "tracked",
        "part/pyproject.toml": "tracked",
    }
    uv("lock")
    assert "git add" in pin() and load("wheels.json")["made_from"]["files"]["uv.lock"] == "tracked"
    write({".gitignore": "uv.lock"})
    pin()
    assert load("wheels.json")["made_from"]["files"]["uv.lock"] == "ignored"


@pytest.mark.parametrize("file", ["pyproject.toml", "uv.lock"])
def test_a_lock_decides_and_must_be_up_to_date(pin, init, index, versions, file):
    needs("lib==1.0")
    uv("lock")
    pin("-r", file, *ONE_TARGET)
    assert "`uv lock --upgrade`" in pin("--upgrade", status=2)
    assert "`uv lock --upgrade-package lib`" in pin("-P", "lib", status=2)

    needs("lib>=2", "other")
    before = Path("wheels.json").read_bytes(), Path("uv.lock").read_bytes()
    for options in ([], ["--check"]):
        assert "Run `uv lock`, then `wheelmoor pin`" in pin(*options, status=1)
    assert (Path("wheels.json").read_bytes(), Path("uv.lock").read_bytes()) == before
    uv("lock")
    index.add("lib", "3.0", PURE)
    pin()
    assert versions() == {"lib": "2.0", "other": "1.0"}

    os.unlink("wheels.json")
    needs("lib>=2")
    assert "Run `uv lock`" in init(status=1)


@pytest.mark.parametrize(
    ("requirements", "cause"),
    [(["lib>=2"], "it has 1.0"), (["lib", "other"], "other is required"), ([], "no longer")],
)
def test_a_lock_is_compared_even_if_uv_has_no_python_for_it(pin, requirements, cause):
    def for_a_python_that_is_not_here():
        for name in ("pyproject.toml", "uv.lock"):
            Path(name).write_text(Path(name).read_text().replace(">=3.11", "==3.13.77"))

    needs("lib==1.0")
    uv("lock")
    for_a_python_that_is_not_here()
    pin("-r", "uv.lock", *ONE_TARGET)
    needs(*requirements)
    for_a_python_that_is_not_here()
    said = pin(status=1)
    assert cause in said and "Run `uv lock`" in said


def test_requirements_beside_a_lock_cannot_move_its_versions(pin, versions, index):
    needs("lib")
    uv("lock")
    index.add("lib", "3.0", PURE)
    write({"more.txt": "other"})
    pin("-r", "pyproject.toml", "-r", "more.txt", *ONE_TARGET)
    assert versions() == {"lib": "2.0", "other": "1.0"}
    write({"more.txt": "lib==3.0"})
    assert "cannot be pinned" in pin(status=1)


def test_a_pylock_that_is_behind_its_project(pin):
    needs("lib==1.0")
    uv("export", "--output-file=pylock.toml")
    os.unlink("uv.lock")
    pin("-r", "pylock.toml", *ONE_TARGET)
    needs("lib>=2")
    assert "pylock.toml is out of date" in pin(status=1)


@pytest.mark.parametrize(
    ("name", "command"),
    [("Pipfile.lock", "pipenv requirements"), ("environment.yml", "conda"), ("pixi.lock", "pixi")],
)
def test_a_lock_that_is_not_read_is_named(pin, init, name, command):
    write({name: "{}"})
    assert command in init(status=2) and command in pin("-r", name, status=2)
    write({"requirements.txt": "lib"})
    assert command in init()


@pytest.fixture
def torch(index, other_index):
    """A project that chooses its torch as uv's manual does. The other index has the CPU build."""
    index.add("torch", "2.0", LINUX, requires=["lib", "cuda"])
    index.add("cuda", "13", LINUX)
    other_index.add("torch", "2.0+cpu", LINUX, requires=["lib"])
    needs(
        "other",
        more=f"""optional-dependencies = {{ gpu = ["torch"], cpu = ["torch"], test = [] }}
        [dependency-groups]
        dev = ["linker"]
        [tool.uv]
        conflicts = [[{{ extra = "gpu" }}, {{ extra = "cpu" }}]]
        sources.torch = [{{ index = "cpu", extra = "cpu" }}]
        index = [{{ name = "cpu", url = "{other_index.url}", explicit = true }}]
        """,
    )


@pytest.mark.parametrize("is_locked", [False, True])
def test_each_conflicting_extra_is_a_variant(pin, init, torch, load, index, is_locked):
    def wheels(tables):
        return {entry["wheel"] for entry in tables["targets"]["x86_64-linux"]["3.13"].values()}

    if is_locked:
        uv("lock")
    assert "The default is cpu, as its name has `cpu` in it" in init()
    document = load("wheels.json")
    cpu, gpu = wheels(document), wheels(document["variants"]["gpu"])
    assert cpu - gpu == {f"torch-2.0+cpu-{LINUX}.whl"}
    assert gpu - cpu == {f"torch-2.0-{LINUX}.whl", f"cuda-13-{LINUX}.whl"}
    assert document["parts"]["x86_64-linux"]["3.13"]["base"] == ["lib", "other", "torch"]
    assert "unchanged" in pin() and "ok" in pin("--check", "wheels.json")

    index.add("lib", "3.0", PURE)
    if is_locked:
        uv("lock", "--upgrade", "--refresh")
    pin(*([] if is_locked else ["--upgrade"]))
    document = load("wheels.json")
    assert f"lib-3.0-{PURE}.whl" in wheels(document) & wheels(document["variants"]["gpu"])

    pin("--extra", "cpu", "--extra", "test")
    assert "The default is gpu" in pin("--extra", "gpu")
    assert load("wheels.json")["request"]["extras"] == ["test"]
    pin()
    assert list(load("wheels.json")["variants"]) == ["cpu"]


def test_a_variant_may_lack_a_system(pin, torch, load, other_index):
    other_index.add("torch", "2.0+cpu", "cp313-cp313-macosx_14_0_arm64", requires=["lib"])
    said = pin("-r", "pyproject.toml", *ONE_TARGET, "--system", "aarch64-darwin")
    assert "the extra gpu is left out for aarch64-darwin 3.13" in said
    assert list(load("wheels.json")["variants"]["gpu"]["targets"]) == ["x86_64-linux"]


def test_init_resolves_once_for_a_release_that_has_no_wheel(init, index):
    index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    write({"requirements.txt": "thing"})
    said = init()
    assert said.count("resolving requirements.txt") == said.count("reading the source") == 1


def test_init_takes_the_python_that_has_a_wheel_even_if_the_source_fails(init, index, load):
    index.add("thing", "1.0", "cp311-cp311-manylinux_2_28_x86_64")
    source = index.add_source("thing", "1.0", files={"PKG-INFO": "", "setup.py": "1/0"})
    index.metadata_files, source.metadata = None, b""
    write({"requirements.txt": "thing"})
    assert init().count("resolving requirements.txt") == 2
    assert load("wheels.json")["request"]["pythons"] == ["3.11"]


def test_init_ends_at_the_first_failure_of_the_network(init, index):
    for number in range(20):
        index.add(f"many{number}", "1.0", PURE)
    write({"requirements.txt": "\n".join(f"many{number}" for number in range(20))})
    index.faults[".whl"] = [503] * 1000
    said = init(status=1)
    assert said.count("gave up on") == said.count("resolving requirements.txt") == 1


@pytest.mark.parametrize(
    ("text", "said"), [(b"3.10\n", "names 3.10"), ("3.12".encode("utf-16"), "UTF-8")]
)
def test_a_python_version_that_cannot_be_followed_is_named(init, text, said):
    needs("lib")
    Path(".python-version").write_bytes(text)
    assert any(".python-version" in line and said in line for line in init().splitlines())


def test_a_project_for_a_python_that_nixpkgs_lacks(init):
    write({"pyproject.toml": MINE.replace(">=3.11", "<3.11") + 'dependencies = ["lib"]'})
    said = init(status=2)
    assert "nixpkgs has only 3.11" in said and "--python" not in said


def test_init_with_a_package_above_the_folder(init, monkeypatch):
    common = MINE.replace("mine", "common") + MAKER
    write({"common/pyproject.toml": common, "C# tools/app/requirements.txt": "../../common"})
    monkeypatch.chdir("C# tools/app")
    assert "The shell uses" not in init()
    assert "src = ../../.;" in Path("flake.nix").read_text()


@pytest.mark.parametrize("line", ["-e ../common", "../common"])
def test_init_with_a_checkout_outside_the_repository(init, monkeypatch, line):
    common = MINE.replace("mine", "common") + MAKER
    write({"common/pyproject.toml": common, "app/requirements.txt": line})
    os.rename(".git", "app/.git")
    monkeypatch.chdir("app")
    said = init()
    assert "The shell uses ../common" in said and "Next: nix develop." in said
    assert "src = ./.;" in Path("flake.nix").read_text()


@pytest.mark.parametrize("is_locked", [False, True])
def test_init_in_a_folder_with_a_hash_sign(init, monkeypatch, load, is_locked):
    Path("C# tools/app").mkdir(parents=True)
    monkeypatch.chdir("C# tools/app")
    needs("lib", more=MAKER + '[dependency-groups]\ndev = ["other"]')
    if is_locked:
        uv("lock")
    init()
    assert load("wheels.json")["targets"]["x86_64-linux"]["3.13"]["mine"]["requires"] == ["lib"]


def test_init_without_git_says_what_becomes_readable(init):
    os.rename(".git", "away")
    needs("lib")
    assert "secrets such as .env" in init()


def test_a_huge_pin_is_refused(pin):
    Path("wheels.json").touch()
    os.truncate("wheels.json", 3 << 30)
    assert "64 MiB" in pin(status=1)


def test_what_only_the_locks_machine_had_does_not_outdate_it(pin, versions):
    needs("lib")
    uv("lock", "--exclude-newer=2021-01-01T00:00:00Z")
    pin("-r", "uv.lock", *ONE_TARGET)
    assert versions() == {"lib": "2.0"}


def test_a_locked_wheel_of_another_platform_is_not_downloaded(pin, index):
    """PyTorch's indexes list wheels with no hash."""
    index.hashes = False
    index.add("thing", "1.0")
    other = index.add("thing", "1.0", "cp313-cp313-win_amd64")
    needs("thing")
    uv("lock")
    Path("uv.lock").write_text(re.sub(r', hash = "[^"]*"', "", Path("uv.lock").read_text()))
    index.log.clear()
    pin("-r", "uv.lock", *ONE_TARGET)
    assert not index.requests(other.filename)


def test_a_locked_commit_link_and_local_wheel(pin, index, load):
    write({"repository/pyproject.toml": MINE.replace("mine", "forked") + MAKER})
    for step in ("init -q", "add .", "-c user.name=T -c user.email= commit -qm one"):
        subprocess.run(["git", *step.split()], cwd="repository", check=True)
    local = index.files[f"other-1.0-{PURE}.whl"]
    Path(local.filename).write_bytes(local.content)
    link = index.link(index.files[f"lib-1.0-{PURE}.whl"])
    git = f"forked @ git+{Path('repository').absolute().as_uri()}"
    needs(git, f"lib @ {link}", "other", more=f'[tool.uv.sources]\nother.path = "{local.filename}"')
    pin("-r", "pyproject.toml", "--output", "unlocked.json", *ONE_TARGET)
    uv("lock")
    pin("-r", "uv.lock", *ONE_TARGET)
    for key in ("targets", "wheels", "sources"):
        assert load("wheels.json")[key] == load("unlocked.json")[key]


def test_requirements_beside_a_lock_cannot_change_its_files(pin, index, load):
    needs("lib")
    uv("lock")
    index.add("lib", "2.0", LINUX)
    write({"more.txt": "other"})
    pin("-r", "pyproject.toml", "-r", "more.txt", *ONE_TARGET)
    assert set(load("wheels.json")["wheels"]) == {f"lib-2.0-{PURE}.whl", f"other-1.0-{PURE}.whl"}


@pytest.mark.parametrize("setting", ["no-build = true", 'no-build-package = ["Thing"]'])
def test_no_build_holds_for_a_lock(pin, index, setting):
    index.add("thing", "1.0", "cp313-cp313-win_amd64")
    source = index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    needs("thing", more=f"[tool.uv]\n{setting}")
    uv("lock")
    index.log.clear()
    assert "forbid building it" in pin("-r", "uv.lock", *ONE_TARGET, status=1)
    assert not index.requests(source.filename)


def test_no_binary_holds_for_a_lock(pin, index, load):
    index.add("thing", "1.0", PURE)
    source = index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    needs("thing", "lib", more='[tool.uv]\nno-binary-package = ["thing"]')
    uv("lock")
    said = pin("-r", "uv.lock", *ONE_TARGET)
    assert list(load("wheels.json")["sources"]) == [source.filename]
    assert "(2 wheels, 1 source, including 1 build tool)" in said


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_setting_for_one_package_beats_the_opposite_one_for_all(pin, index, load, is_locked):
    index.add("thing", "1.0", PURE)
    source = index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    needs("thing", more='[tool.uv]\nno-build = true\nno-binary-package = ["thing"]')
    if is_locked:
        uv("lock")
    pin("-r", "pyproject.toml", *ONE_TARGET)
    assert list(load("wheels.json")["sources"]) == [source.filename]


def test_the_changes_tell_build_tools_from_packages(pin, index):
    index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    write({"requirements.txt": "lib"})
    pin("-r", "requirements.txt", *ONE_TARGET)
    write({"requirements.txt": "lib\nthing"})
    assert "added: the build tool maker 1.0" in pin()
    write({"requirements.txt": "lib\nthing\nmaker"})
    said = pin()
    assert "added: maker 1.0" in said and "dropped" not in said


def test_a_login_among_a_sources_build_requirements_is_not_recorded(pin, index):
    link = index.link(index.files[f"maker-1.0-{PURE}.whl"]).replace("://", "://alice:s3cret@")
    project = f'[build-system]\nrequires = ["maker @ {link}"]\nbuild-backend = "maker"'
    index.add_source("thing", "1.0", files={"pyproject.toml": project})
    write({"requirements.txt": "thing"})
    said = pin("-r", "requirements.txt", *ONE_TARGET)
    assert "s3cret" not in said + Path("wheels.json").read_text()
    assert "unchanged" in pin()


def test_a_login_in_an_unknown_option_is_not_printed(capfd):
    with pytest.raises(SystemExit):
        main(["init", "--mirror", "https://alice:s3cret@example.invalid/simple"])
    said = capfd.readouterr().err
    assert "unrecognized arguments: --mirror" in said and "s3cret" not in said


def test_hashes_count_on_an_index_that_states_none(pin, index):
    index.hashes = False
    write({"requirements.txt": f"lib==1.0 --hash=sha256:{'0' * 64}"})
    assert "sha256" in pin("-r", "requirements.txt", *ONE_TARGET, status=1)
    assert not Path("wheels.json").exists()


def test_a_check_notices_a_file_that_has_moved(pin, index):
    write({"requirements.txt": "lib"})
    index.href = lambda file: f"/store/{file.filename}"
    pin("-r", "requirements.txt", *ONE_TARGET, "--index", index.url)
    pinned = Path("wheels.json").read_text()
    write({"wheels.json": pinned.replace("/store/", "/earlier/")})
    assert "OUT OF DATE" in pin("--check", status=1)


def test_init_takes_the_groups_of_the_project_that_it_is_given(init, load):
    write({"app/pyproject.toml": MINE + '[dependency-groups]\ndev = ["lib"]'})
    init("-r", "app/pyproject.toml")
    assert load("wheels.json")["request"]["groups"] == ["dev"]


def test_a_dev_group_that_is_added_later_is_pinned_unless_the_user_chose(pin, init, versions):
    needs("lib")
    init()
    needs("lib", more='[dependency-groups]\ndev = ["other"]\ndocs = ["linker"]')
    pin()
    assert versions() == {"lib": "2.0", "other": "1.0"}
    pin("--group", "docs")
    pin()
    assert versions() == {"lib": "2.0", "linker": "1.0"}


def test_init_does_not_have_git_track_an_ignored_envrc(init):
    needs("lib")
    write({".gitignore": ".envrc\n*.json"})
    init()
    tracked = subprocess.check_output(["git", "ls-files"], text=True).split()
    assert tracked == ["flake.nix", "wheels.json"] and Path(".envrc").is_file()


def test_settings_that_uv_is_told_to_ignore(pin, index, load, monkeypatch):
    index.add("thing", "1.0", PURE)
    index.add_source("thing", "1.0", files={"pyproject.toml": MAKER})
    needs("thing")
    uv("lock")
    write({"config/uv/uv.toml": "no-binary-package = ['thing']"})
    pin("-r", "uv.lock", *ONE_TARGET)
    assert "sources" in load("wheels.json")
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    pin()
    assert list(load("wheels.json")["wheels"]) == [f"thing-1.0-{PURE}.whl"]


def test_a_pylock_alone_gets_the_edges_of_an_extra(pin, index, load):
    index.add("app", "1.0", PURE, requires=["other; extra == 'fast'", "absent; extra == 'slow'"])
    write({"list.txt": "app[fast]"})
    uv("pip", "compile", "list.txt", "--output-file=pylock.toml")
    pin("-r", "pylock.toml", *ONE_TARGET)
    assert load("wheels.json")["targets"]["x86_64-linux"]["3.13"]["app"]["requires"] == ["other"]
