"""A pin that no longer matches its project fails every build, and only warns in the shell."""

import json

import pytest
from wheelmoor.tools.pins import fingerprint

PROJECT = """
[project]
name = "mine"
version = "1"
dependencies = ["six==1.16.0", "a @ https://me:secret@host.invalid/ä.whl"]
[tool.uv]
exclude-newer = 2024-01-01T00:00:00Z
cache-keys = [{ file = "a\\tb", weight = 1.5 }]
"""
# For each kind: a file, others that must have its fingerprint, and others that must not.
FILES = {
    "pyproject": (
        PROJECT,
        [
            "\ufeff" + PROJECT.replace("\n", "\r\n"),
            PROJECT.replace('"1"', '"2"').replace("secret", "other"),
            PROJECT + "[tool.ruff]\nsince = [2020-01-01, 07:32:00, 1979-05-27 07:32:00-07:00]\n",
        ],
        [PROJECT.replace("1.16", "1.17"), PROJECT.replace("2024", "2025"), PROJECT + "x = 1", ""],
    ),
    "lines": (
        "six==1.16.0\n-i https://me:secret@host.invalid\ngit+file:///a#egg=b",
        ["\ufeff# für\r\nsix == 1.16.0\t# x\r\n\n-i https://a@host.invalid\ngit+file:///a#egg=b"],
        ["six==1.16.0\n-i https://me:secret@host.invalid\ngit+file:///a#egg=c", ""],
    ),
    "setup.cfg": (
        "[options]\ninstall_requires =\n  six\n[options.extras_require]\na = b",
        ["[flake8]\nx = 1\n[options]\ninstall_requires =\n  six\n[options.extras_require]\na=b"],
        ["[options]\ninstall_requires =\n  six\n[options.extras_require]\na = c"],
    ),
    "lock": ("a = 1\n" * 200_000, ["a = 1\r\n" * 200_000], ["a = 2\n"]),
    "toml": ("a = 1\nb = 2", ["b = 2 # why\na = 1"], ["a = 1"]),
    "bytes": ("s\0i\0x\0", [], ["s\0"]),
}


@pytest.mark.parametrize("kind", FILES)
def test_nix_and_python_compute_one_fingerprint(nix, root, tmp_path, kind):
    first, same, different = FILES[kind]
    paths = []
    for number, text in enumerate([first, *same, *different]):
        paths.append(tmp_path / str(number))
        paths[-1].write_bytes(text.encode())
    ours = [fingerprint.of(path, kind)["sha256"] for path in paths]
    assert len(set(ours[: 1 + len(same)])) == 1 and len(set(ours)) == 1 + len(different)
    kinds = f"import {root}/pkgs/builder/pin/fingerprint.nix {{ inherit (import <nixpkgs> {{ }}) lib; }}"
    code = f'map ({kinds})."{kind}" [ {" ".join(map(str, paths))} ]'
    assert json.loads(nix("eval", "--impure", "--json", "--expr", code).stdout) == ours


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
    assert_only_the_shell_works(project, "base.txt has changed")
    project.nix("run", ".#pin")
    assert project.python("import mdurl; print(mdurl.__version__)") == "0.1.2"


def test_the_only_file_of_a_pin_is_renamed(new_project):
    project = new_project({"requirements.txt": "mdurl==0.1.1"})
    project.init()
    project.git("mv", "requirements.txt", "production.txt")
    assert_only_the_shell_works(project, "requirements.txt is gone")
    project.nix("run", ".#pin", "--", "-r", "production.txt")
    assert project.python("import mdurl; print(mdurl.__version__)") == "0.1.1"


@pytest.mark.parametrize("name", ["pyproject.toml", "requirements.txt"])
def test_a_pin_with_no_fingerprint_is_compared_with_the_requirements(new_project, name):
    def require(*lines):
        table = f'[project]\nname = "mine"\nversion = "1"\ndependencies = {json.dumps(lines)}'
        project.write({name: table if name == "pyproject.toml" else "\n".join(lines)})

    project = new_project({"requirements-docs.txt": "sphinx"})
    require("mdurl==0.1.1", "absent; os_name == 'nt'")
    project.init()
    pin = json.loads((project.folder / "wheels.json").read_text())
    del pin["inputs"], pin["request"]["files"]
    project.write({"wheels.json": json.dumps(pin)})
    project.nix("build", "--no-link")
    require("mdurl>=0.1.2", "other")
    assert_only_the_shell_works(project, "mdurl>=0.1.2 is required, but it has 0.1.1; other is")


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
    assert "../common/pyproject.toml has changed" in project.fails("build", "--no-link")
