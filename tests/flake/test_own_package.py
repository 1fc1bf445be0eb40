"""From `init` to the user's own package: built, run, tested and edited."""

import re
import uuid
import zipfile

import pytest

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
WORKSPACE = {
    "pyproject.toml": HATCH
    + """
[project]
name = "greeter"
version = "1.0"
license = "LicenseRef-Ours"
dependencies = ["jinja2", "words"]
scripts.greet = "greeter.cli:main"
optional-dependencies.fast = ["idna"]

[dependency-groups]
dev = ["pytest", "markupsafe<3.0.3"]

[tool.hatch.build]
exclude = ["unshipped.py"]

[tool.uv]
workspace.members = ["libs/*"]
sources.words.workspace = true
""",
    "greeter/__init__.py": "",
    "greeter/unshipped.py": "",
    "greeter/cli.py": """
        import jinja2, words
        def main(): print(jinja2.Template("{{ w }}!").render(w=words.WORD))
    """,
    "libs/words/pyproject.toml": HATCH + '[project]\nname = "words"\nversion = "2"\n',
    "libs/words/src/words/__init__.py": "WORD = 'hello'",
    "tests/test_word.py": "import greeter, words\ndef test_it(): assert words.WORD == 'hello'",
}
HAS = "import importlib.util as u; print(*(bool(u.find_spec(n)) for n in {!r}.split()))"


@pytest.fixture
def project(new_project):
    made = new_project(WORKSPACE)
    made.said = made.init()
    return made


def test_build_run_check_and_develop(project):
    assert re.search(r"groups: +dev +\(--group\)", project.said)
    assert project.nix("run").stdout == "hello!\n"
    assert project.python(HAS.format("words pytest idna")) == "True False False"
    # Production has the version that the group's bound chose.
    assert (
        project.python("import importlib.metadata as m; print(m.version('markupsafe'))") == "3.0.2"
    )
    project.nix("flake", "check")

    # No earlier run may have left this edit's build in the store.
    project.write({"libs/words/src/words/__init__.py": f"WORD = 'bye'  # {uuid.uuid4()}"})
    log = project.nix("build", "--no-link").stderr
    built = set(re.findall(r"building '/nix/store/\w+-(?:python3.13-)?([a-z\d]+)", log))
    assert built == {"greeter", "words", "python3"}
    assert "1 failed" in project.fails("flake", "check")

    edit = "echo \"WORD = 'hello'\" >../libs/words/src/words/__init__.py"
    script = f"cd tests; greet; {edit}; greet; pytest -q"
    assert re.match(
        r"bye!\nhello!\n.*1 passed",
        project.nix("develop", "-c", "bash", "-ec", script).stdout,
        re.S,
    )


@pytest.mark.full
def test_the_check_sees_only_what_is_installed(project):
    project.write(
        {"tests/test_more.py": "import greeter; print(greeter.__file__); import greeter.unshipped"}
    )
    log = project.fails("flake", "check", "--print-build-logs")
    assert "No module named 'greeter.unshipped'" in log


@pytest.mark.full
def test_a_broken_command_fails_the_build_and_not_the_shell(project):
    project.write({"greeter/cli.py": "import undeclared"})
    assert "FAILED: command bin/greet" in project.fails("build")
    project.nix("develop", "-c", "python", "-c", "import greeter")


@pytest.mark.full
def test_another_pythons_tool_hides_nothing(project):
    project.give("shellPackages = [ pkgs.python312.pkgs.jinja2 ];")
    code = "import markupsafe; print(markupsafe.__file__)"
    assert "python3.13/" in project.nix("develop", "-c", "python", "-c", code).stdout


@pytest.mark.full
def test_the_shell_does_not_take_another_project_for_its_own(project, new_project):
    other = new_project(WORKSPACE | {"wheels.json": "{}"}, "other")
    entered = other.nix("develop", project.folder, "-c", "python", "-Pc", HAS.format("greeter"))
    assert entered.stdout == "False\n" and "WHEELMOOR_PROJECT" in entered.stderr


@pytest.mark.full
def test_programs_and_extras(new_project):
    project = new_project(WORKSPACE)
    project.init("--extra", "fast")
    project.give("programs = [ pkgs.unzip ];")
    assert project.python(HAS.format("idna pytest")) == "True False"
    assert project.python("import shutil; print(shutil.which('unzip'))").startswith("/nix/store/")


@pytest.mark.full
def test_a_list_of_requirements_with_no_tests_and_then_with_one(new_project):
    project = new_project({"requirements.txt": "idna", "train.py": "STEPS = 3"})
    project.init()
    project.nix("flake", "check")
    assert project.nix("run", ".", "--", "-c", "import idna; print(1)").stdout == "1\n"
    project.write({"test_train.py": "import idna, train\ndef test_it(): assert train.STEPS == 4"})
    assert "1 failed" in project.fails("flake", "check")


@pytest.mark.full
def test_a_package_among_the_extra_ones_sees_the_pin(new_project):
    own = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["idna"]'
    files = {"requirements.txt": "idna", "own/pyproject.toml": own, "own/mine.py": "import idna"}
    project = new_project(files)
    project.init()
    project.give("""extraPackages = ps: [ (ps.buildPythonPackage {
        pname = "mine"; version = "1"; pyproject = true; src = ./own;
        build-system = [ ps.setuptools ];
    }) ];""")
    assert project.python("import mine; print(mine.idna.__name__)") == "idna"


OPENS_BY_NAME = {
    "pyproject.toml": HATCH + '[project]\nname = "app"\nversion = "1"\ndependencies = ["keys"]\n'
    '[tool.uv.sources]\nkeys.path = "keys-1-py3-none-any.whl"',
    "app.py": "import ctypes\nversion = ctypes.CDLL('libsqlite3.so.0').sqlite3_libversion_number()",
}


def test_the_shell_opens_libraries_by_name_and_no_verdict_closes_it(new_project):
    project = new_project(OPENS_BY_NAME)
    with zipfile.ZipFile(project.folder / "keys-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("keys.py", "import os; os.environ['NO_SUCH_DISPLAY']")
        wheel.writestr("keys-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: keys\nVersion: 1")
        wheel.writestr("keys-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("keys-1.dist-info/RECORD", "")
    project.git("add", ".")
    project.init()
    assert 'unchecked = [ "keys" ];' in project.fails("build")
    code = "import app, ctypes; print(app.version > 3000000, bool(ctypes.CDLL(LATER)))"
    entered = project.nix("develop", "-c", "python", "-c", code.replace("LATER", "'libX11.so.6'"))
    assert entered.stdout == "True True\n"

    project.give('unchecked = [ "keys" ];')
    assert project.python(code.replace("LATER", "None")) == "True True"
    assert "libx11" not in project.nix("path-info", "--recursive").stdout
