"""Where a built environment differs from a venv by its nature: the store, the sandbox and git."""

import json
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT
from test_working_day import HATCH


def pyproject(*dependencies):
    head = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.13"\n'
    return f"{HATCH}{head}dependencies = {json.dumps(dependencies)}\n"


def built(project):
    return Path(project.nix("build", "--no-link", "--print-out-paths").stdout.strip())


def warnings_of(environment):
    kept = json.loads((environment / "nix-support/wheelmoor-leftovers.json").read_text())
    return [warning["problem"] for warning in kept]


FRAMEWORKS = ["aiohttp", "django", "starlette", "werkzeug", "whitenoise"]
OLDER = ["aiohttp==3.10.11", "django==4.2", "starlette==0.27", "werkzeug==2.3", "whitenoise==6.4"]


@pytest.mark.parametrize(
    "frameworks", [FRAMEWORKS, pytest.param(OLDER, marks=pytest.mark.full)], ids=["held", "older"]
)
def test_a_changed_static_file_is_served_after_an_upgrade_and_a_rollback(
    new_project, tmp_path, frameworks
):
    project = new_project({"pyproject.toml": pyproject(*frameworks), "app/__init__.py": ""})
    project.init()
    for text in ("one", "two", "one"):
        project.write({"app/static/a.txt": text})
        project.nix("build", "--out-link", tmp_path / "current")
        time.sleep(1)  # HTTP's dates are in seconds.
        (folder,) = tmp_path.glob("current/lib/*/site-packages/app/static")
        command = [tmp_path / "current/bin/python", ROOT / "tests/workloads/static_files.py"]
        seen = json.loads(subprocess.check_output([*command, folder, tmp_path / "seen.json"]))
        assert seen["has"] == dict.fromkeys(seen["has"], text)
        assert len(seen["revalidated"]) == 5
    assert warnings_of(tmp_path / "current") == []


def test_a_release_that_those_edits_do_not_fit_builds_with_a_warning(new_project, monkeypatch):
    monkeypatch.delenv("UV_CONSTRAINT")  # It holds the real Starlette's version.
    project = new_project({"requirements.txt": "./starlette-99-py3-none-any.whl"})
    project.wheel("starlette", {"starlette/__init__.py": ""}, version="99")
    project.init()
    assert "store-dates does not fit starlette/responses.py" in warnings_of(built(project))[0]


def test_two_builds_of_one_module_are_named(new_project):
    names = ["vision", "vision_headless", "patcher"]
    project = new_project(
        {"requirements.txt": "".join(f"./{n}-1-py3-none-any.whl\n" for n in names)}
    )
    for name in names[:2]:
        project.wheel(
            name, {"cv/__init__.py": f"BUILD = {name!r}", "tests/__init__.py": f"#{name}"}
        )
    project.wheel("patcher", {"patcher.py": "", "cv/more.py": ""})
    project.init()
    winner = project.python("import cv; print(cv.BUILD)")
    assert winner == "vision"
    assert warnings_of(built(project)) == [
        "vision and vision-headless both install `cv`, and the files of vision are used"
    ]


def test_the_doctor_does_not_take_it_for_a_venv_that_needs_repair(new_project, url):
    project = new_project({"requirements.txt": "markupsafe"})
    project.init()
    said = project.nix("run", f"{url}#doctor", "--", "--python", built(project)).stdout
    assert "wheelmoor venv" not in said


def test_a_pointer_of_git_lfs_is_not_shipped(new_project):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    files = {"pyproject.toml": pyproject(), "app/__init__.py": "", "docs/film.bin": pointer + "\n"}
    # A pointer that git does not give to LFS is the project's own data.
    project = new_project(files | {"app/example.txt": pointer.replace("0", "1")})
    project.write({".gitattributes": "*.bin filter=lfs"})
    project.init()
    project.nix("build")
    project.write({"app/weights.bin": pointer})
    log = project.fails("build")
    assert "in place of app/weights.bin" in log and "inputs.self.lfs = true;" in log


def test_a_command_of_a_package_from_nixpkgs_sees_the_pinned_packages(new_project):
    test = "def test_it():\n import idna, subprocess, sys\n"
    test += " subprocess.run([sys.executable, '-c', 'import idna'], check=True)"
    project = new_project({"requirements.txt": "idna", "test_it.py": test})
    project.init()
    project.give("extraPackages = ps: [ ps.pytest ];")
    subprocess.run([built(project) / "bin/pytest"], cwd=project.folder, env={}, check=True)


def test_libraries_and_data_that_other_distributions_have(new_project):
    test = """
        import os, psycopg, pyarrow, pyarrow.compute

        def test_libpq():
            assert psycopg.pq.__impl__ == "python" and psycopg.pq.version() > 100000

        def test_time_zones():
            assert not os.path.exists("/usr/share")
            times = pyarrow.array([0], pyarrow.timestamp("s", "Asia/Tokyo"))
            assert pyarrow.compute.hour(times).to_pylist() == [9]
    """
    project = new_project({"requirements.txt": "psycopg\npyarrow\npytest", "test_it.py": test})
    project.init()
    project.nix("flake", "check")


def test_the_advice_for_a_library_that_is_sought_in_one_module_and_missed_in_another(new_project):
    files = {
        "salty/__init__.py": "try: from salty import low\n"
        "except ImportError as error: why = str(error)\n"
        "else: why = None\nif why: raise ImportError(f'no wrapper.\\nTried: {why}')",
        "salty/low.py": "import ctypes.util\n"
        "if not ctypes.util.find_library('sodium'): raise ImportError('libsodium not found')",
    }
    project = new_project({"requirements.txt": "./salty-1-py3-none-any.whl"})
    project.wheel("salty", files)
    project.init()
    line = "libraries.salty = [ pkgs.libsodium ];"
    assert line in project.fails("build")
    project.give(line)
    project.nix("build")
