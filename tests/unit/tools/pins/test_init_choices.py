"""`init` takes what the project's own tool would install, and says what it passes over."""

from pathlib import Path

import pytest
from loopback_index import BACKEND, MAKER, PURE
from made_up import MINE, ONE_TARGET, needs, setup_py, staleness, uv, write

pytestmark = pytest.mark.usefixtures("repository", "setuptools")


@pytest.fixture
def production(load):
    def read():
        document = load("wheels.json")
        target = document["targets"]["x86_64-linux"]["3.13"]
        return set(
            document.get("parts", {}).get("x86_64-linux", {}).get("3.13", {}).get("base", target)
        )

    return read


@pytest.mark.parametrize(
    ("files", "pinned", "packages"),
    [
        ({"pyproject.toml": "[tool.ruff]"}, ["requirements.txt"], "other"),
        ({"pyproject.toml": MINE}, ["pyproject.toml", "requirements.txt"], "other"),
        ({"pyproject.toml": MINE + MAKER}, ["pyproject.toml", "requirements.txt"], "mine other"),
        ({"pyproject.toml": MINE + "dependencies = ['lib']"}, ["pyproject.toml"], "lib"),
        (
            {"pyproject.toml": f"{MINE}optional-dependencies.cli = ['lib']\n{MAKER}"},
            ["pyproject.toml"],
            "mine",
        ),
        ({"setup.py": setup_py("")}, ["setup.py", "requirements.txt"], "mine other"),
        ({"setup.py": setup_py("install_requires=['lib']")}, ["setup.py"], "lib mine"),
    ],
)
def test_beside_a_requirements_file(init, load, production, files, pinned, packages):
    write(files | {"requirements.txt": "other"})
    init()
    assert load("wheels.json")["request"]["files"] == pinned
    assert production() == set(packages.split()) and staleness() == ""


@pytest.mark.parametrize("declared", ["", "install_requires=['lib']"])
@pytest.mark.parametrize("command", ["init", "init -r", "pin -r"])
def test_the_project_is_never_taken_from_an_index(init, pin, index, load, declared, command):
    index.add("mine", "9.0", PURE)
    write({"setup.py": setup_py(declared), "requirements.txt": "mine\nother"})
    if command == "pin -r":
        pin("-r", "requirements.txt", *ONE_TARGET)
    else:
        init(*(["-r", "requirements.txt"] if command == "init -r" else []))
    target = load("wheels.json")["targets"]["x86_64-linux"]["3.13"]
    assert target["mine"]["source"] == "mine@." and "other" in target
    assert "unchanged" in pin()


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": MINE + "dependencies = ['lib']\noptional-dependencies.dev = ['other']"},
        {
            "pyproject.toml": MINE
            + "dependencies = ['lib']\n[tool.uv]\ndev-dependencies = ['other']"
        },
        {
            "pyproject.toml": MINE + "dependencies = ['lib']\n[tool.uv]\ndefault-groups = ['qa']\n"
            "[dependency-groups]\nqa = ['other']\ndev = ['linker']"
        },
        {"setup.py": setup_py("install_requires=['lib'], extras_require={'test': ['other']}")},
        {
            "setup.py": setup_py("install_requires=['lib']"),
            "setup.cfg": "[options.extras_require]\ntesting = other\ndev = linker",
        },
        {"setup.py": setup_py("install_requires=['lib']"), "requirements.txt": "-e .\nother"},
        {"requirements.txt": "lib", "requirements-dev.txt": "-r requirements.txt\nother"},
        {
            "pyproject.toml": MINE + "dependencies = ['lib']\n[tool.hatch.envs.hatch-test]\n"
            "extra-dependencies = ['other']"
        },
        {
            "pyproject.toml": MINE + "dependencies = ['lib']\n[tool.pdm.dev-dependencies]\n"
            "test = ['other']"
        },
        {"requirements.txt": "lib", "tests/requirements.txt": "other"},
    ],
)
def test_development_packages_wherever_they_are_declared(init, pin, versions, production, files):
    write(files)
    init()
    assert versions().keys() - {"mine"} == {"lib", "other"} and "other" not in production()
    assert staleness() == "" and "unchanged" in pin()


def test_a_file_for_development_that_is_added_later(init, pin, versions, production):
    write({"requirements.txt": "lib", "docs/requirements.txt": "linker"})
    assert "Passed over: docs/requirements.txt" in init()
    write({"requirements-dev.txt": "other"})
    assert "other is required" in staleness()
    pin()
    assert versions().keys() == {"lib", "other"} and production() == {"lib"}
    pin("--group", "docs")
    assert versions().keys() == {"lib", "linker"}


def test_a_list_with_other_versions_is_passed_over_with_a_warning(init, pin, versions):
    needs("lib")
    write({"requirements.txt": "lib==1.0"})
    said = init()
    assert "warning: requirements.txt has lib==1.0, and the pin 2.0" in said
    assert versions()["lib"] == "2.0" and staleness() == ""
    assert "`wheelmoor pin -r pyproject.toml -r requirements.txt`" in said
    pin("-r", "pyproject.toml", "-r", "requirements.txt")
    assert versions() == {"lib": "1.0"}


def test_a_list_with_the_development_packages_is_passed_over(init, versions):
    needs("lib", more="optional-dependencies.test = ['other']")
    write({"requirements.txt": "lib==1.0\nother==1.0"})
    assert "Passed over: requirements.txt" in init() and versions()["lib"] == "2.0"


def test_two_locks_that_disagree_need_a_decision(init, pin):
    needs("lib")
    uv("lock")
    write({"poetry.lock": "[[package]]\nname = 'lib'\nversion = '1.0'"})
    assert "`-r poetry.lock`" in init(status=2)
    init("-r", "uv.lock")
    assert staleness() == "" and "unchanged" in pin()


def test_several_lists_and_no_usual_one(init):
    write({"requirements/base.txt": "lib", "requirements/prod.txt": "other"})
    assert "requirements/base.txt, requirements/prod.txt" in init(status=2)


def test_development_packages_that_cannot_be_had(init):
    write({"requirements.txt": "lib", "requirements-dev.txt": "absent"})
    assert "pass --group ''" in init(status=1)
    init("--group", "")


@pytest.mark.parametrize("is_own", [True, False])
def test_what_needs_rust_is_named_at_once(init, pin, index, is_own):
    index.add("maturin", "1.0", PURE, files={"maker.py": BACKEND})
    system = MAKER.replace('["maker"]', '["maturin"]')
    index.add_source("crate", "1.0", files={"pyproject.toml": system})
    needs("lib", more=system) if is_own else needs("crate")
    for said in (init(), pin()):
        assert f"can't build {'mine' if is_own else 'crate'}, which must be built with Rust" in said
        assert "nix develop, nix build" not in said


def test_a_conflicting_extra_that_is_named_default(init, pin, versions):
    extras = "optional-dependencies = {cpu = ['lib==1.0'], default = ['lib==2.0']}\n"
    needs(more=f"{extras}[tool.uv]\nconflicts = [[{{extra = 'cpu'}}, {{extra = 'default'}}]]")
    init()
    assert versions() == {"lib": "2.0"}
    assert "named default" in pin("--extra", "cpu", status=2)


def test_a_lock_sets_the_tables_of_other_tools_aside(init, versions):
    needs("lib", more="[dependency-groups]\ndev = []\n[tool.pdm.dev-dependencies]\ndev = ['other']")
    uv("lock")
    init()
    assert versions().keys() == {"lib"} and staleness() == ""


def test_a_back_end_comes_from_the_index_that_the_requirements_name(init, index, other_index):
    other_index.add("maker", "0.1", PURE, files={"maker.py": BACKEND})
    index.add("core", "1.0", PURE)
    dynamic = '[project]\nname = "mine"\ndynamic = ["version", "dependencies"]\n'
    write(
        {
            "pyproject.toml": dynamic + MAKER,
            "requirements.txt": f"--extra-index-url {other_index.url}",
        }
    )
    assert "-r pyproject.toml -r requirements.txt" in init(status=2)
    assert not index.requests("maker")


def test_a_group_of_a_workspaces_member(init, versions):
    def member(*development):
        write({"part/pyproject.toml": f"{MINE}[dependency-groups]\ndev = {list(development)}"})

    write(
        {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['part']\n[dependency-groups]\ndev = []"}
    )
    member("lib")
    uv("lock")
    init()
    assert versions().keys() == {"lib"} and staleness() == ""
    member("lib", "other")
    assert "other is required" in staleness()


def test_a_file_for_development_stays_when_uv_makes_a_lock(init, pin, versions, production):
    needs("lib")
    write({"requirements-dev.txt": "other"})
    init()
    uv("add", "--no-sync", "linker")
    pin()
    assert versions().keys() == {"lib", "linker", "other"} and "other" not in production()
    assert staleness() == "" and "overruled" not in Path("wheels.json").read_text()
