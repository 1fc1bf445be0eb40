"""A pin that no longer satisfies its project fails every build, and only warns in the shell."""

import json
import shutil
import subprocess

import pytest
from wheelmoor.builder.pin import layout


def assert_only_the_shell_works(project, cause):
    for command in (["build", "--no-link"], ["run"], ["flake", "check"]):
        log = project.fails(*command)
        assert cause in log and "`wheelmoor pin`" in log
    for _ in range(2):  # The second time, Nix evaluates nothing.
        shell = project.nix("develop", "-c", "python", "-c", "import mdurl")
        assert shell.stderr.count("is out of date") == 1


def test_an_edit_of_an_included_file(new_project):
    project = new_project({"requirements.txt": "-r base.txt", "base.txt": "mdurl==0.1.1"})
    project.init()
    project.write({"base.txt": "# The same.\r\nmdurl==0.1.1\r\n"})
    assert project.python("import mdurl; print(mdurl.__version__)") == "0.1.1"
    project.write({"base.txt": "mdurl==0.1.2"})
    assert_only_the_shell_works(project, "mdurl==0.1.2 is required, but it has 0.1.1")
    project.nix("run", ".#pin")
    assert project.python("import mdurl; print(mdurl.__version__)") == "0.1.2"


def test_a_comment_in_the_requirements_imports_nothing_again(new_project):
    def importer():
        """The environment that the project's own is built on."""
        (drv,) = json.loads(project.nix("derivation", "show").stdout).values()
        return json.loads(drv["env"]["__json"])["environment"]["base"]

    project = new_project({"requirements.txt": "mdurl==0.1.1"})
    project.init()
    before = importer()
    project.write({"requirements.txt": "mdurl==0.1.1  # The same."})
    assert importer() == before and before.startswith("/nix/store/")


def test_the_only_file_of_a_pin_is_renamed(new_project):
    project = new_project({"requirements.txt": "mdurl==0.1.1"})
    project.init()
    project.git("mv", "requirements.txt", "production.txt")
    assert_only_the_shell_works(project, "requirements.txt is gone")
    project.nix("run", ".#pin", "--", "-r", "production.txt")
    assert project.python("import mdurl; print(mdurl.__version__)") == "0.1.1"


def test_only_the_files_of_the_pin_are_copied_for_the_check(new_project):
    def shell():
        return project.nix("eval", "--raw", ".#devShells.x86_64-linux.default.drvPath").stdout

    project = new_project({"requirements.txt": "mdurl==0.1.1"})
    project.init()
    before = shell()
    project.write({"main.py": "", "docs/index.md": "", "tests/test_it.py": ""})
    assert shell() == before
    project.write({"tests/requirements.txt": "six"})
    assert "six is required" in project.fails("build", "--no-link")


def test_files_as_people_save_them(new_project):
    project = new_project({"lists/real.txt": "mdurl==0.1.1", "pyproject.toml": "[tool.ruff]"})
    (project.folder / "requirements.txt").symlink_to("lists/real.txt")
    project.git("add", ".")
    project.init()
    (project.folder / "lists/real.txt").write_text("# für uns\r\nmdurl==0.1.1\r\n", "utf-16")
    settings = "[tool.ruff]\nsince = [ # why\n 2020-01-01]\nlint = {\n select = [],\n}"
    project.write({"pyproject.toml": settings})
    project.nix("build", "--no-link")
    project.write({"pyproject.toml": f"<<<<<<< HEAD\n{settings}"})
    assert "pyproject.toml is not valid TOML" in project.fails("build", "--no-link")
    assert "not valid TOML" in project.nix("develop", "-c", "python", "-c", "import mdurl").stderr


def test_requirements_that_a_setup_py_computes(new_project):
    arguments = (
        "name='mine', version='1', py_modules=['mine'], install_requires=open('a.dat').read()"
    )
    files = {"setup.py": f"import setuptools\nsetuptools.setup({arguments})", "mine.py": ""}
    project = new_project(files | {"a.dat": "mdurl==0.1.1", "requirements.txt": "mine"})
    project.init()
    assert project.python("import mine, mdurl; print(mdurl.__version__)") == "0.1.1"
    project.write({"a.dat": "mdurl==0.1.2"})
    assert "mdurl==0.1.2 is required, but it has 0.1.1" in project.fails("build", "--no-link")
    project.nix("run", ".#pin")
    assert project.python("import mine, mdurl; print(mdurl.__version__)") == "0.1.2"


def test_a_wheel_that_is_replaced_and_settings_above_the_project(new_project):
    project = new_project({"app/requirements.txt": "./ready-1-py3-none-any.whl\nmdurl"})
    project.folder /= "app"
    project.wheel("ready", {"ready.py": ""})
    project.init()
    project.wheel("ready", {"ready.py": ""}, requires=["six"])
    project.write({"../uv.toml": "constraint-dependencies = ['mdurl<0.1.1']"})
    project.git("add", "..")
    log = project.fails("build", "--no-link")
    assert "six is required" in log and "mdurl<0.1.1 is a constraint" in log


def test_requirements_in_a_submodule(new_project):
    inner = new_project({"r.txt": "mdurl==0.1.1"}, name="inner")
    inner.git("commit", "-qm", "one")
    project = new_project({"requirements.txt": "-r vendor/r.txt"}, name="outer")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", inner.folder, "vendor")
    project.init()
    assert "inputs.self.submodules = true;" in project.fails("build", "--no-link")
    project.nix("build", "--no-link", ".?submodules=1")


@pytest.mark.parametrize("is_package", [False, True])
def test_a_pin_that_names_no_files_is_judged_only_by_its_own_package(new_project, is_package):
    project = new_project({"requirements/prod.txt": "mdurl==0.1.1", "mine.py": ""})
    project.write({"pyproject.toml": package("mine", 'dependencies = ["mdurl==0.1.1"]')})
    project.init(*([] if is_package else ["-r", "requirements/prod.txt"]))
    pin = layout.from_file(json.loads((project.folder / "wheels.json").read_text()))
    del pin["made_from"], pin["request"]["files"]
    project.write({"wheels.json": json.dumps(pin | {"format": 2})})
    project.write({"pyproject.toml": package("mine", 'dependencies = ["mdurl>=0.1.2"]')})
    if is_package:
        assert "mdurl>=0.1.2 is required, but it has 0.1.1" in project.fails("build", "--no-link")
    else:
        project.nix("build", "--no-link")


def test_the_pin_command_repairs_a_conflict(new_project):
    def branch(name, requirement):
        project.git("checkout", "-qb", name, base)
        project.write({"requirements.txt": requirement})
        project.nix("run", ".#pin")
        project.git("commit", "-qam", name)

    project = new_project({"requirements.txt": "mdurl==0.1.0", "docs/requirements.txt": "six"})
    project.init("--group", "docs")
    project.git("commit", "-qam", "base")
    base = project.git("rev-parse", "HEAD").strip()
    branch("theirs", "mdurl==0.1.2")
    branch("ours", "mdurl==0.1.1")
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "theirs")
    (project.folder / "requirements.txt").write_text("mdurl")
    assert "has conflict markers. Run `nix run .#pin`" in project.fails("build", "--no-link")
    project.nix("run", ".#pin")
    code = "import mdurl, six; print(mdurl.__version__)"
    assert project.nix("develop", "-c", "python", "-c", code).stdout == "0.1.2\n"


def test_the_project_has_its_own_nixpkgs(new_project):
    project = new_project({"requirements.txt": "mdurl"})
    project.init()
    inputs = json.loads(project.nix("eval", "--json", "--file", "flake.nix", "inputs").stdout)
    assert inputs["nixpkgs"] == {"url": "github:NixOS/nixpkgs/nixos-26.11"}
    assert inputs["wheelmoor"]["inputs"] == {"nixpkgs": {"follows": "nixpkgs"}}


def test_a_system_that_is_added_to_the_pin_is_offered(new_project):
    project = new_project({"requirements.txt": "mdurl==0.1.2"})
    project.init()
    project.nix("run", ".#pin", "--", "--system", "x86_64-linux", "--system", "aarch64-darwin")
    systems = project.nix("eval", "--json", ".#devShells", "--apply", "builtins.attrNames")
    assert json.loads(systems.stdout) == ["aarch64-darwin", "x86_64-linux"]


def package(name, more=""):
    backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"'
    return f'{backend}\n[project]\nname = "{name}"\nversion = "1"\n{more}'


def test_a_submodule_is_there_or_the_build_says_what_to_set(new_project):
    inner = new_project({"__init__.py": "WORD = 'inner'"}, name="inner")
    inner.git("commit", "-qm", "one")
    project = new_project({"pyproject.toml": package("mine"), "mine/__init__.py": ""}, name="outer")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", inner.folder, "mine/inner")
    assert "?submodules=1" in project.init()
    assert "mine has the git submodule mine/inner" in project.fails("build", "--no-link")
    code = "import mine.inner; print(mine.inner.WORD)"
    assert project.nix("run", ".?submodules=1", "--", "-c", code).stdout == "inner\n"

    # As people remove one: .gitmodules goes on naming it.
    project.git("rm", "--cached", "--force", "mine/inner")
    shutil.rmtree(project.folder / "mine/inner")
    assert "If the submodule has been removed, run `wheelmoor pin`" in project.fails("build")
    project.nix("run", ".#pin")
    assert project.python("import mine; print(mine.__name__)") == "mine"


def test_a_project_in_a_subfolder_with_a_package_beside_it(new_project):
    sources = 'dependencies = ["common"]\n[tool.uv.sources]\ncommon.path = "../common"'
    project = new_project(
        {
            "common/pyproject.toml": package("common"),
            "common/common.py": "WORD = 'shared'",
            "common/test_common.py": "assert False",
            "app/pyproject.toml": package("app", sources),
            "app/app.py": "from common import WORD",
            "app/test_app.py": "import app\ndef test_it(): assert app.WORD == 'shared'",
        }
    )
    project.folder /= "app"
    project.init()
    project.nix("flake", "check")
    where = project.nix("develop", "-c", "python", "-c", "import app; print(app.__file__)")
    assert where.stdout == f"{project.folder}/app.py\n"
    project.write({"../common/pyproject.toml": package("common", 'dependencies = ["a"]')})
    assert "a is required, but is not there" in project.fails("build", "--no-link")
