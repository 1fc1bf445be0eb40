"""A project's check as a stand-in for `uv run pytest`."""

import os
import subprocess

import pytest

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
APP = {
    "pyproject.toml": HATCH
    + '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = []\n'
    + '[dependency-groups]\ndev = ["pytest"]\n',
    "app/__init__.py": "WORD = 'one'",
    "tests/test_app.py": "import app\ndef test_it(): assert app.WORD == 'one'",
}


@pytest.fixture
def project(new_project, root, monkeypatch):
    # The tests' own uv and wheelmoor must not take the place of the shell's.
    path = [folder for folder in os.get_exec_path() if not folder.startswith(f"{root}/")]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    made = new_project(APP)
    made.init()
    made.shell = lambda script: made.nix("develop", "-c", "bash", "-ec", script).stdout
    return made


def test_scripts_links_and_commands(project):
    setup = "import subprocess\nfrom hatchling.build import *\nsubprocess.check_call('app/tool')"
    backend = 'build-backend = "own"\nbackend-path = ["."]'
    test = """
        import app, os, subprocess
        def test_it():
            assert subprocess.check_output("tests/tool") == b"ran\\n"
            assert os.path.islink("results")
            assert not os.path.islink(app.__path__[0])
    """
    project.write(
        {
            "pyproject.toml": APP["pyproject.toml"]
            .replace('build-backend = "hatchling.build"', backend)
            .replace("dependencies = []", 'dependencies = ["pytest"]'),
            "own.py": setup,
            "app/tool": "#!/usr/bin/env bash\ntrue",
            "tests/tool": "#!/usr/bin/env python3\nprint('ran')",
            "tests/test_app.py": test,
        }
    )
    for script in ("app/tool", "tests/tool"):
        (project.folder / script).chmod(0o755)
    (project.folder / "results").symlink_to("tests")
    project.git("add", ".")
    project.nix("run", ".#pin")
    project.nix("flake", "check")
    code = "import app, shutil; print(shutil.which('pytest'), *open(app.__path__[0] + '/tool'))"
    pytest_command, first_line = project.nix("run", ".", "--", "-Pc", code).stdout.split()[:2]
    assert pytest_command.startswith("/nix/store/") and "usual-programs" not in first_line


def test_typelibs_are_found_by_the_check_and_in_use(new_project):
    project = new_project({"requirements.txt": "./pygobject-1-py3-none-any.whl"})
    code = "import os\nfolders = os.environ['GI_TYPELIB_PATH'].split(':')\n"
    code += "found = [name for folder in folders for name in os.listdir(folder)]"
    project.wheel("pygobject", {"gi.py": code})
    project.init()
    project.give("""libraries.pygobject =
      let
        typelib = name: needs:
          pkgs.runCommand name { outputs = [ "bin" "dev" "out" ]; propagatedBuildInputs = needs; }
            "mkdir -p $bin $dev $out/lib/girepository-1.0; touch $out/lib/girepository-1.0/${name}";
      in [ (typelib "Gtk" [ (typelib "Pango" [ ]) ]) ];""")
    code = "import gi; print(*gi.found)"
    assert project.python(code) == "Gtk Pango"
    assert "Pango-dev" not in project.nix("path-info", "--recursive").stdout
    project.nix("develop", "-c", "true")
    python = project.folder / ".wheelmoor/venv/bin/python"
    assert subprocess.check_output([python, "-c", code], env={}) == b"Gtk Pango\n"


@pytest.mark.full
def test_evdev_finds_the_kernels_headers(new_project):
    project = new_project({"requirements.txt": "evdev"})
    project.init()
    assert project.python("import evdev; print(evdev.ecodes.KEY_A)") == "30"
