"""Which edits make a pin stale. A build and `pin --check` must agree on each."""

import os
from pathlib import Path

import pytest
from loopback_index import MAKER, PURE
from made_up import MINE, ONE_TARGET, git, needs, staleness, uv, write

pytestmark = pytest.mark.usefixtures("repository")


@pytest.fixture(autouse=True)
def app(index):
    index.add("app", "1.0", PURE, requires=["lib", "other; extra == 'fast'"])


@pytest.fixture
def verdict(pin):
    """Insists that the pin is stale for this cause, or current with None."""

    def check(cause):
        said = staleness()
        assert cause in said if cause else said == "", said
        pin("--check", status=1 if cause else 0)

    return check


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# The same.\r\nApp >= 1 # why\r\n", None),
        ("app\nlib>1\nabsent; os_name == 'nt'", None),
        ("app\n".encode("utf-16"), None),
        ("app\n-c limits.txt", "it was not made from limits.txt"),
        ("app\nlib<2", "lib<2 is required, but it has 2.0"),
        ("app # why\rother\r", "other is required"),
        ("app[fast]", "app[fast] is required"),
        ("lib", "app is no longer required"),
        ("app\n--pre", "an option in requirements.txt has changed"),
        ("app\nwhat is this", "or a typo"),
        ("<<<<<<< HEAD\napp\n=======\n>>>>>>> b\n", "or a typo"),
        (f"app\nlib==2.0 --hash=sha256:{'0' * 64}", "the hashes of lib"),
    ],
)
def test_edits_of_a_requirements_file(pin, verdict, text, cause):
    write({"requirements.txt": "app", "limits.txt": ""})
    pin("-r", "requirements.txt", *ONE_TARGET)
    write({"requirements.txt": text})
    verdict(cause)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("[tool.ruff]\nsince = [ # why\n 2020-01-01]\ntable = {\n a = 1,\n}", None),
        ("[dependency-groups]\ndocs = ['other']", None),
        ("[tool.uv]\nconstraint-dependencies = ['lib>1']\ncache-keys = []", None),
        ("[tool.uv]\nconstraint-dependencies = ['lib<2']", "lib<2 is a constraint"),
        ("[tool.uv]\nexclude-dependencies = ['lib']", "`tool.uv.exclude-dependencies`"),
        ("[dependency-groups]\ndev = [{include-group = 'a'}]\na = ['other']", "other is required"),
        (MAKER, "mine is a package"),
        ("<<<<<<< HEAD", "not valid TOML"),
        ("[tool.uv]\nsources = 1", "`tool.uv.sources` is not a table"),
    ],
)
def test_edits_of_a_pyproject(init, verdict, more, cause):
    needs("app")
    init()
    needs("app", more=more)
    verdict(cause)


def test_a_package_moves_from_a_group_to_production(init, verdict):
    needs("lib", more="[dependency-groups]\ndev = ['other']")
    init()
    needs("lib", "other", more="[dependency-groups]\ndev = ['other']")
    verdict("the project now needs other")


def test_a_new_build_requirement_and_a_python_that_is_ruled_out(init, verdict):
    needs("lib", more=MAKER)
    init()
    needs("lib", more=MAKER.replace('"maker"]', '"maker", "other"]'))
    verdict("other is to build mine")
    write({"pyproject.toml": f"{MINE.replace('>=3.11', '<3.13')}dependencies = ['lib']\n{MAKER}"})
    assert "rules out Python 3.13" in staleness()


def test_a_link_is_changed_or_dropped(pin, verdict, index):
    one, two = (index.link(index.files[f"lib-{version}.0-{PURE}.whl"]) for version in (1, 2))
    write({"requirements.txt": f"app\n{one}"})
    pin("-r", "requirements.txt", *ONE_TARGET)
    write({"requirements.txt": f"app\n{one.replace('://', '://me:secret@')}"})
    verdict(None)
    for text in (f"app\nlib @ {two}", "app"):
        write({"requirements.txt": text})
        verdict("the path or URL of lib has changed")


def test_a_local_wheel_is_replaced(pin, verdict, other_index):
    def replace(**changes):
        file = other_index.add("ready", "1.0", PURE, **changes)
        write({file.filename: file.content, "requirements.txt": file.filename})

    replace()
    pin("-r", "requirements.txt", *ONE_TARGET)
    replace(padding=1)
    verdict(None)
    replace(requires=["lib"])
    verdict("lib is required")


def test_settings_in_a_parent_folder(pin, verdict, monkeypatch):
    write({"app/requirements.txt": "lib"})
    monkeypatch.chdir("app")
    pin("-r", "requirements.txt", *ONE_TARGET)
    write({"../uv.toml": "constraint-dependencies = ['lib<2']"})
    verdict("lib<2 is a constraint")
    pin()
    verdict(None)


def test_a_linked_file(pin, verdict):
    write({"shared/list.txt": "lib"})
    os.symlink("shared/list.txt", "requirements.txt")
    pin("-r", "requirements.txt", *ONE_TARGET)
    verdict(None)
    write({"shared/list.txt": "other"})
    verdict("other is required")


def test_a_lock_appears_moves_is_ignored_and_goes(pin, verdict, versions, index):
    needs("lib")
    pin("-r", "pyproject.toml", *ONE_TARGET)
    uv("lock")
    verdict(None)
    index.add("lib", "3.0", PURE)
    uv("lock", "--upgrade", "--refresh")
    verdict("uv.lock has lib 3.0, but the pin has 2.0")

    pin("-r", "uv.lock")
    write({".gitignore": "uv.lock"})
    verdict("uv.lock is gone, or git does not track it")
    pin()
    verdict(None)
    os.unlink("uv.lock")
    index.add("lib", "4.0", PURE)
    assert "uv.lock is gone, so pyproject.toml is pinned" in pin()
    assert versions() == {"lib": "3.0"}
    verdict(None)


def test_a_pylock_that_misses_what_an_included_group_requires(pin):
    groups = "[dependency-groups]\ndev = [{include-group = 'test'}]\ntest = %s"
    needs("lib", more=groups % [])
    uv("export", "--output-file=pylock.toml")
    os.unlink("uv.lock")
    write({"pylock.toml": f"dependency-groups = ['dev']\n{Path('pylock.toml').read_text()}"})
    pin("-r", "pylock.toml", "--group", "dev", *ONE_TARGET)
    needs("lib", more=groups % ["other"])
    assert "other is required" in staleness()
    assert "pylock.toml is out of date: other is required" in pin(status=1)


def test_an_override_of_this_machine_leaves_no_pin_stale(pin, versions, monkeypatch):
    write({"requirements.txt": "lib<2", "config/overrides.txt": "lib==2.0"})
    monkeypatch.setenv("UV_OVERRIDE", "config/overrides.txt")
    assert "warning: lib<2 is required" in pin("-r", "requirements.txt", *ONE_TARGET)
    assert versions() == {"lib": "2.0"} and staleness() == ""
    write({"requirements.txt": "lib<1.5"})
    assert "lib<1.5 is required" in staleness()


def test_uv_add_beside_the_pinned_list(pin, versions):
    needs("linker")
    write({"requirements.txt": "lib"})
    assert "requires linker, which is not pinned" in pin("-r", "requirements.txt", *ONE_TARGET)
    assert staleness() == "" and "unchanged" in pin()
    uv("add", "--no-sync", "other")
    assert "pyproject.toml requires other" in staleness()
    assert "pass `-r pyproject.toml -r requirements.txt`" in pin(status=2)
    pin("-r", "pyproject.toml", "-r", "requirements.txt")
    assert versions().keys() == {"lib", "linker", "other"} and staleness() == ""


@pytest.mark.parametrize("place", ["../lib", "vendor/lib"])
def test_a_checkout_that_the_flake_does_not_see(init, pin, versions, monkeypatch, place):
    Path("app").mkdir()
    os.rename(".git", "app/.git")
    monkeypatch.chdir("app")
    needs("other")
    init()
    checkout = MINE.replace("mine", "lib") + f"dependencies = ['linker']\n{MAKER}"
    write({f"{place}/pyproject.toml": checkout, ".gitignore": "vendor"})
    uv("add", "--no-sync", "--no-workspace", "--editable", place)
    pin()
    assert versions() == {"lib": "1", "linker": "1.0", "other": "1.0"} and staleness() == ""


def test_a_file_in_a_submodule(pin):
    write({"requirements.txt": "-r vendor/r.txt", "vendor/r.txt": "lib"})
    git("init", "vendor")
    pin("-r", "requirements.txt", *ONE_TARGET)
    assert "inputs.self.submodules = true;" in staleness()
