"""In a project's shell, uv is uv: the venv is an ordinary one, filled from the store."""

import datetime
import json
import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT
from test_working_day import APP, HATCH

PYPROJECT = APP["pyproject.toml"].replace("dependencies = []", 'dependencies = ["idna", "mdurl"]')
PYPROJECT = PYPROJECT.replace(">=3.11", ">=3.13")
VENV = ".wheelmoor/venv"
FOLDER = """[project]
name = "{}"
version = "9"
[build-system]
requires = ["setuptools"]
"""
REMOVED = "wheelmoor: removed what is no longer in wheels.json: {}."
TAG = "py3-none-manylinux_2_28_x86_64"


@pytest.fixture
def shell_project(new_project, root, monkeypatch):
    """Makes a project, with `shell` to run a script in its shell."""
    # The tests' own uv and wheelmoor must not take the place of the shell's.
    path = [folder for folder in os.get_exec_path() if not folder.startswith(f"{root}/")]
    monkeypatch.setenv("PATH", os.pathsep.join(path))

    def make(files, *options, before=lambda project: None, python="3.13", **name):
        project = new_project({".gitignore": "uv.lock\nbuild\n*.so\n*.egg-info"} | files, **name)
        before(project)
        project.init("--python", python, *options)
        project.entered = lambda script="true": project.nix("develop", "-c", "bash", "-ec", script)
        project.shell = lambda script: project.entered(script).stdout
        return project

    return make


@pytest.fixture
def project(shell_project):
    return shell_project(APP | {"pyproject.toml": PYPROJECT})


def ours(done):
    """The lines that wheelmoor printed about the venv."""
    lines = done.stderr.splitlines()
    return [line for line in lines if line.startswith("wheelmoor:") and "runs the code" not in line]


def written_to_the_store(project, script, folder):
    """Runs the script in the shell, as root in a private store. Returns its output and writes."""
    private_store = [ROOT / "tests/private-store", folder, "bash", "-ec", script]
    said = project.nix("develop", "-c", *private_store).stdout
    written = folder / "written"
    return said, [str(path.relative_to(written)) for path in written.rglob("*")]


def test_uv_and_pip_see_the_pinned_packages(project):
    done = project.entered("uv lock; uv sync --check; uv sync --offline; uv pip check; pip check")
    assert "Installed" not in done.stderr and ours(done) == []
    assert f"runs the code in {project.folder}\n" in done.stderr
    listed = project.shell("uv pip list --format freeze")
    assert listed.lower() == project.shell("pip list --format freeze").lower()
    assert {"app", "idna", "pytest"} <= {line.partition("=")[0] for line in listed.split()}
    assert ".wheelmoor" not in project.git("status", "--porcelain")
    code = "from importlib.metadata import files; print(*(f.locate() for f in files('idna')))"
    assert f"{VENV}/lib/python3.13/site-packages/idna/core.py" in project.shell(
        f'python -c "{code}"'
    )

    # From outside, as an editor starts it.
    (project.folder / "app/__init__.py").write_text("WORD = 'two'")
    code = "import app, idna, os, tkinter; print(app.WORD, os.path.realpath(idna.__file__)[:11])"
    command = [project.folder / VENV / "bin/python", "-c", code]
    assert subprocess.check_output(command, cwd="/", env={}) == b"two /nix/store/\n"
    (kept,) = (project.folder / VENV / ".wheelmoor/shell-roots").iterdir()
    assert str(kept) in map(os.readlink, Path("/nix/var/nix/gcroots/auto").iterdir())


def test_uv_add_is_the_whole_step(project):
    done = project.entered("uv add numpy ruff; ruff --version; python -c 'import numpy'")
    (line,) = ours(done)
    assert "numpy" in line and "`nix build` will want `wheelmoor pin`" in line
    assert "interpreter: /nix/store/" in project.shell(f"readelf -l {VENV}/bin/ruff")
    assert ours(project.entered()) == [line]

    numpy = f"{VENV}/lib/python3.13/site-packages/numpy"
    project.shell(f"sed -i '$a MINE = 1' {numpy}/__init__.py; wheelmoor pin; git add .")
    assert ours(project.entered("python -c 'from numpy import MINE'")) == []
    assert project.shell(f"wheelmoor venv --reset >&2; readlink {numpy}").startswith("/nix/store/")


def test_a_downgrade_by_hand_outlives_the_next_pin(project):
    project.shell("unset UV_CONSTRAINT; uv add six; uv pip install six==1.15.0; wheelmoor pin")
    done = project.entered("python -c 'import six; print(six.__version__)'")
    assert done.stdout == "1.15.0\n" and "six 1.15.0 in place of" in ours(done)[0]


def test_what_the_user_installs_wins_until_a_reset(project):
    project.wheel("mdurl", {"mdurl/__init__.py": "__version__ = 'mine'"}, version="0.0.1")
    library = project.folder.with_name("idna")
    library.mkdir()
    (library / "pyproject.toml").write_text(HATCH + '[project]\nname = "idna"\nversion = "1"')
    (library / "idna.py").write_text("__version__ = 'checkout'")
    versions = "python -c 'import idna, mdurl; print(idna.__version__, mdurl.__version__)'"
    pinned = project.shell(versions)
    changes = (
        "unset UV_CONSTRAINT; uv pip install ./mdurl-*.whl -e ../idna; uv pip uninstall pytest"
    )
    assert project.shell(f"{changes}; {versions}") == "checkout mine\n"

    # A change of the shell leaves them alone.
    project.give("programs = [ pkgs.unzip ];")
    done = project.entered(f"{versions}; cd /; python -c 'import app'; ! uv pip show -q pytest")
    (line,) = ours(done)
    assert done.stdout == "checkout mine\n" and "wheelmoor venv --reset" in line
    assert "mdurl 0.0.1 in place of 0.1." in line and "no pytest" in line

    assert project.shell(f"wheelmoor venv --reset >&2; pytest -q >&2; {versions}") == pinned
    assert ours(project.entered()) == []

    broken = "echo 'readme = \"gone.md\"' >>more; sed -i '/^\\[project\\]/r more' pyproject.toml"
    assert project.shell(f"{broken}; wheelmoor venv --reset >&2 || echo failed") == "failed\n"


def test_an_edited_copy_of_a_pinned_package_outlives_a_change_of_the_shell(project):
    edit = f"echo 'MINE = 1' >>{VENV}/lib/python3.13/site-packages/idna/__init__.py"
    project.shell(f"uv pip install --reinstall --link-mode copy idna; {edit}")
    project.give("programs = [ pkgs.unzip ];")
    project.shell("python -c 'from idna import MINE'")


def test_the_venv_follows_a_switch_of_branches(project):
    project.git("commit", "--quiet", "--all", "--message=with mdurl")
    project.git("checkout", "--quiet", "-b", "other")
    project.write({"pyproject.toml": PYPROJECT.replace("mdurl", "six")})
    project.nix("run", ".#pin")
    project.git("commit", "--quiet", "--all", "--message=with six")
    has = "python -c 'import importlib.util as u; print(*map(bool, map(u.find_spec, {})))'"
    has = has.format('("mdurl", "six")')
    for expected in (
        ("False True\n", []),
        ("True False\n", [REMOVED.format("six")]),
        ("False True\n", [REMOVED.format("mdurl")]),
    ):
        done = project.entered(has)
        assert (done.stdout, ours(done)) == expected
        project.git("checkout", "--quiet", "-")


def test_what_was_pinned_in_the_shell_follows_a_switch_of_branches(project):
    seen = "uv pip list --format freeze"
    project.git("commit", "--quiet", "--all", "--message=first")
    before = project.shell(seen)
    project.git("checkout", "--quiet", "-b", "other")
    project.shell("unset UV_CONSTRAINT; uv add idna==3.7 six; uv remove mdurl; wheelmoor pin")
    project.git("commit", "--quiet", "--all", "--message=other")
    project.git("checkout", "--quiet", "-")
    (project.folder / "uv.lock").unlink()  # git ignores it here.
    done = project.entered(seen)
    assert (done.stdout, ours(done)) == (before, [REMOVED.format("six")])


@pytest.mark.parametrize("is_entered_between", [False, True])
def test_another_branchs_folders_give_way_to_the_pin(project, is_entered_between):
    seen = "uv pip list --format freeze"
    project.git("commit", "--quiet", "--all", "--message=first")
    before = project.shell(seen)
    project.git("checkout", "--quiet", "-b", "other")
    project.write({f"{name}/pyproject.toml": FOLDER.format(name) for name in ("idna", "util")})
    project.shell("unset UV_CONSTRAINT; uv add --editable ./idna ./util; wheelmoor pin")
    project.git("commit", "--quiet", "--all", "--message=other")
    if is_entered_between:
        project.entered()
    project.git("checkout", "--quiet", "-")
    (project.folder / "uv.lock").unlink()
    done = project.entered(seen)
    assert (done.stdout, ours(done)) == (before, [REMOVED.format("util")])


def test_a_package_installed_by_hand_keeps_a_dependency_that_the_pin_drops(project):
    project.wheel("mine", {"mine.py": "import mdurl"}, requires=["mdurl"])
    project.shell("uv pip install mine-1-py3-none-any.whl")
    project.write({"pyproject.toml": PYPROJECT.replace("mdurl", "six")})
    project.nix("run", ".#pin")
    used = project.shell(f"python -c 'import mine'; readlink {VENV}/lib/*/site-packages/mdurl")
    roots = [link.name for link in (project.folder / VENV / ".wheelmoor/shell-roots").iterdir()]
    assert Path(used).parts[3] in roots

    project.shell("uv pip uninstall mine")
    project.give("programs = [ pkgs.unzip ];")
    assert "mdurl" not in project.shell("uv pip list")


LISTED = "uv pip list --format freeze | grep -E '^(idna|mdurl|six|mine|util)=' | xargs"


@pytest.fixture
def branches(shell_project):
    """A project with uv.lock in git. Its branch `other` has other packages, and the same pin."""
    project = shell_project(APP | {"pyproject.toml": PYPROJECT, ".gitignore": "*.egg-info"})
    project.wheel("mine", {"mine.py": ""})
    project.write({"util/pyproject.toml": FOLDER.format("util")})
    project.shell("uv lock; git add .; wheelmoor pin")
    project.git("commit", "--quiet", "--all", "--message=first")
    project.first = project.shell(LISTED)
    project.git("checkout", "--quiet", "-b", "other")
    changes = "uv add idna==3.7 six==1.16.0; uv add --editable ./util; uv remove mdurl"
    project.shell(f"unset UV_CONSTRAINT; {changes}")
    project.git("commit", "--quiet", "--all", "--message=other")
    project.other = "idna==3.7 six==1.16.0 util==9\n"
    return project


def test_the_venv_follows_the_lock_while_the_pin_is_stale(branches):
    for expected in (branches.first, branches.other, branches.first, branches.other):
        branches.git("checkout", "--quiet", "-")
        assert branches.shell(LISTED) == expected
    shutil.rmtree(branches.folder / VENV)
    assert branches.shell(f"uv sync --check >&2; {LISTED}") == branches.other
    assert "Checked" not in branches.entered().stderr  # With nothing changed, uv is not started.


def test_following_the_lock_keeps_what_was_installed_by_hand(branches):
    branches.git("checkout", "--quiet", "-")
    branches.wheel("mine", {"mine.py": "import mdurl"}, requires=["mdurl"])
    branches.shell("unset UV_CONSTRAINT; uv pip install mine-1-py3-none-any.whl idna==3.8")
    branches.git("checkout", "--quiet", "--force", "-")
    listed = branches.shell(f"python -c 'import mine'; {LISTED}")
    assert re.fullmatch(r"idna==3.8 mdurl==\S+ mine==1 six==1.16.0 util==9\n", listed)


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("version", ["1.16.0", "1.15.0"])
def test_an_install_by_hand_outlives_a_branch_that_has_it(branches, is_pinned, version):
    if is_pinned:
        branches.shell("unset UV_CONSTRAINT; wheelmoor pin")
        branches.git("commit", "--quiet", "--all", "--message=pinned")
    branches.git("checkout", "--quiet", "-")
    branches.shell(f"unset UV_CONSTRAINT; uv pip install six=={version} idna==3.7")
    for _ in range(2):
        branches.git("checkout", "--quiet", "-")
        assert re.match(rf"idna==3.7 (mdurl\S+ )?six=={version}\s", branches.shell(LISTED))
    assert branches.shell(f"wheelmoor venv --reset >&2; {LISTED}") == branches.first


def test_a_package_added_by_hand_follows_the_pin_once_the_user_has_pinned_it(project):
    project.git("commit", "--quiet", "--all", "--message=first")
    project.shell("uv pip install six; uv add six")
    assert "will want `wheelmoor pin`" in ours(project.entered("wheelmoor pin"))[0]
    assert ours(project.entered()) == []
    project.git("checkout", "--quiet", ".")
    (project.folder / "uv.lock").unlink()
    assert ours(project.entered("! python -c 'import six'")) == [REMOVED.format("six")]


def test_following_the_lock_keeps_what_was_removed_by_hand(branches):
    branches.shell("uv sync --no-dev; uv pip uninstall six util")
    for _ in range(2):
        assert branches.shell(f"test ! -e {VENV}/bin/pytest; {LISTED}") == "idna==3.7 util==9\n"
    assert branches.shell(f"uv sync; {LISTED}") == branches.other
    for expected in (branches.first, branches.other):
        branches.git("checkout", "--quiet", "-")
        assert branches.shell(LISTED) == expected


def test_only_a_pinned_group_or_extra_is_said_to_want_a_new_pin(project):
    project.write({".gitignore": "*.egg-info"})
    project.shell("uv lock; git add .; wheelmoor pin")
    for script in ("uv add --optional more six", "true"):
        (line,) = ours(project.entered(script))
        assert "six" in line and "wheelmoor pin" not in line
    project.nix("build", "--no-link")
    assert "will want `wheelmoor pin`" in ours(project.entered("uv add --dev ruff"))[-1]
    assert "out of date" in project.fails("flake", "check")


def test_a_commit_is_told_from_a_checkout_of_the_same_version(project, new_project):
    upstream = new_project({"pyproject.toml": FOLDER.format("util"), "util.py": ""}, "util")
    upstream.git("commit", "--quiet", "--message=first")
    project.write({".gitignore": "*.egg-info"})
    shown = "python -c 'import util; print(util.__file__)'"
    add = f"uv add 'util @ git+file://{upstream.folder}'; git add ."
    project.shell(f"{add}; uv pip install --editable ../util")
    assert project.shell(shown) == f"{upstream.folder}/util.py\n"

    project.shell("uv sync; wheelmoor pin")
    assert ours(project.entered()) == []
    project.shell("uv pip install --editable ../util")
    done = project.entered(shown)
    assert done.stdout == f"{upstream.folder}/util.py\n"
    assert "util from another source. To undo" in ours(done)[0]


def test_the_shell_opens_if_the_lock_cannot_be_followed(branches, monkeypatch):
    shutil.rmtree(branches.folder / VENV)
    with monkeypatch.context() as offline:
        offline.setenv("UV_OFFLINE", "1")
        offline.setenv("UV_NO_CACHE", "1")
        done = branches.entered("python -c 'import app, idna'")
        removed, failed, *_ = ours(done)
        assert removed.endswith("uv.lock: mdurl.") and "`uv sync` failed" in failed
    assert branches.shell(LISTED) == branches.other

    lock = branches.folder / "uv.lock"
    lock.write_text(lock.read_text().replace('name = "six"\n', '<<<<<<< HEAD\nname = "six"\n'))
    assert branches.shell(LISTED) == branches.other


def test_the_line_begins_with_the_package_that_was_asked_for_and_heeds_quiet(project):
    for name in ("a", "b", "c", "quiet", "silent"):
        project.wheel(name, {f"{name}.py": ""})
    project.wheel("zed", {"zed.py": ""}, requires=["a", "b", "c"])
    script = "uv pip install -q quiet-*; pip install -q silent-*; uv pip install -f . zed-*"
    assert ours(project.entered(script)) == [
        "wheelmoor: the venv differs from wheels.json: zed 1 added, a 1 added, 4 more. "
        "To undo: `wheelmoor venv --reset`."
    ]


def test_the_line_compares_with_the_pin_of_the_branch_that_is_checked_out(branches):
    branches.shell("unset UV_CONSTRAINT; wheelmoor pin")
    branches.git("commit", "--quiet", "--all", "--message=pinned")
    assert ours(branches.entered("git checkout -q -; uv sync")) == []


def test_a_failed_install_of_the_project_gives_uvs_reason(project):
    (project.folder / "app/__init__.py").unlink()
    said = project.entered().stderr
    assert "Unable to determine which files to ship" in said and "for the reason above" in said


def test_another_python_on_the_path_makes_working_venvs(project):
    script = """
        uv venv -q --python "$(command -v python3.12)" ../by-uv
        python3.12 -m venv --without-pip ../plain
        for venv in by-uv plain; do
            ../$venv/bin/python -c 'import sys; print(sys.version_info[1])'
        done
    """
    assert project.shell(script) == "12\n12\n"


def test_a_uv_in_the_venv_does_not_hide_the_shells(project):
    project.wheel("fork", {"fork.py": "def main(): print('other')"}, commands={"uv": "fork:main"})
    assert project.shell("uv pip install -q fork-*.whl; hash -r; uv --version").startswith("uv ")


def test_entering_again_keeps_what_was_done_after_the_pin(project):
    seen = "uv pip list --format freeze | grep -E '^(idna|mdurl|six)='"
    pin = "unset UV_CONSTRAINT; uv add idna==3.7 six==1.16.0; wheelmoor pin >&2; git add ."
    expected = project.shell(f"{pin} && uv add idna==3.10 && uv remove six mdurl; {seen}")
    assert project.shell(seen) == expected == "idna==3.10\n"

    project.shell("unset UV_CONSTRAINT; wheelmoor pin; git add .; uv pip install idna==3.8")
    assert project.shell(seen) == "idna==3.8\n"


def test_a_pinned_package_uses_the_library_that_the_user_installs(shell_project):
    def wheel(folder, name, version, code, *needs):
        link = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", f"-Wl,-soname,lib{name}.so"]
        command = [*link, *needs, "-o", f"lib{name}.so"]
        subprocess.run(command, input=code.encode(), cwd=folder, check=True)
        info = f"{name}-{version}.dist-info"
        files = {
            f"{name}/lib{name}.so": (folder / f"lib{name}.so").read_bytes(),
            f"{name}/__init__.py": f"import ctypes; c = ctypes.CDLL(__path__[0] + '/lib{name}.so')",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + "".join(f"Requires-Dist: {need[3:-3]}\n" for need in needs),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(folder / f"{name}-{version}-{TAG}.whl", "w") as archive:
            for path, content in files.items():
                archive.writestr(path, content)

    def wheels(project):
        for version in (2, 1):
            wheel(project.folder, "low", version, f"int low(void) {{ return {version}; }}")
        for name, below in (("mid", "low"), ("top", "mid")):
            code = f"int {below}(void); int {name}(void) {{ return {below}(); }}"
            wheel(project.folder, name, 1, code, f"lib{below}.so")
        project.git("add", ".")

    requirements = "".join(f"./{name}-1-{TAG}.whl\n" for name in ("low", "mid", "top"))
    project = shell_project({"requirements.txt": requirements}, before=wheels)
    shown = "python -c 'import top; print(top.c.top())'"
    script = f"{shown}; uv pip install ./low-2-*; {shown}; wheelmoor venv --reset >&2; {shown}"
    assert project.shell(script) == "1\n2\n1\n"


def test_nothing_writes_into_the_store(project, tmp_path):
    project.nix("build")
    script = """
        pytest -q
        uv run pytest -q
        python -O -c 'import idna'
        pip install -q markupsafe
        pip uninstall -qy mdurl
        uv pip install -q --reinstall idna
        if UV_PYTHON= VIRTUAL_ENV= uv pip install -q --system jinja2; then exit 1; fi
        if python -c 'import pytest; open(pytest.__path__[0] + "/new", "w")'; then exit 1; fi
        uv sync -q
        wheelmoor venv --reset
    """
    said, written = written_to_the_store(project, script, tmp_path / "store")
    assert said.count("1 passed") == 2 and written == []


INSTALLERS = [f"uv pip install -q --link-mode {mode}" for mode in ("copy", "hardlink", "symlink")]


@pytest.mark.parametrize("install", [*INSTALLERS, "pip install -q"])
def test_a_wheel_that_installs_into_a_pinned_packages_folder(shell_project, tmp_path, install):
    def wheels(project):
        for name in ("host", "addon"):
            files = {"host/__init__.py": f"BY = {name!r}", f"host/deep/{name}.py": ""}
            for path in ("share/man/man1/host.1", "etc/host/settings"):
                files[f"{name}-1.data/data/{path}"] = name
            project.wheel(name, files)

    project = shell_project({"requirements.txt": "./host-1-py3-none-any.whl"}, before=wheels)
    script = f"""
        {install} ./addon-1-py3-none-any.whl
        python -c 'import host.deep.addon, host.deep.host; print(host.BY)'
        cat {VENV}/share/man/man1/host.1
        uv pip uninstall -q host
        python -c 'import host.deep.addon'
        uv pip uninstall -q addon
    """
    assert written_to_the_store(project, script, tmp_path / "store") == ("addon\naddon", [])


def test_uv_run_does_not_resolve_a_requirements_file_anew(shell_project):
    files = {"requirements.txt": "idna", "pyproject.toml": '[project]\nname = "a"\nversion = "1"'}
    project = shell_project(files, "-r", "requirements.txt")
    project.shell("uv run --offline python -c 'import idna'; test ! -e uv.lock")


def test_uv_leaves_the_venv_alone_in_another_project_and_for_another_python(project):
    (project.folder / ".python-version").write_text("3.10")
    project.shell("uv init -q --bare ../other; uv sync -q --project ../other; uv run pytest -q")
    script = "mkdir ../old; cd ../old; uv init -q --python 3.11; uv sync -q; .venv/bin/python -V"
    assert project.shell(script).startswith("Python 3.11")


def test_a_project_inside_the_project_gets_the_venv_only_as_a_workspace_member(project):
    script = """
        prefix() { (cd "$1"; uv run -q python -c 'import sys; print(sys.prefix)'); }
        uv init -q --bare --no-workspace tools/apart; uv init -q --bare tools/member
        prefix tools/apart; prefix tools/member
    """
    expected = [project.folder / "tools/apart/.venv", project.folder / VENV]
    assert project.shell(script).splitlines() == list(map(str, expected))


def test_a_removed_command_is_gone(project):
    script = "command -v pytest; uv pip uninstall -q pytest; hash -r; command -v pytest || true"
    before, _, after = project.shell(script).partition("\n")
    assert before == f"{project.folder / VENV}/bin/pytest"
    assert "/nix/store/" not in after and VENV not in after  # The host may have one.


def test_the_stores_environment_serves_if_the_venv_cannot_be_made(project):
    (project.folder / ".wheelmoor").write_text("a file in the way")
    assert project.shell("python -c 'import idna; print(idna.__file__)'").startswith("/nix/store/")


def test_uv_finds_the_venv_when_the_project_is_named_from_outside(project):
    script = """
        here=$PWD; cd ..; uv add -q --project "$here" six; uv --directory="${here##*/}" add -q ruff
        cd "$here"; python -c 'import six, ruff'; test ! -e .venv; python3.12 -V
    """
    assert project.shell(script).startswith("Python 3.12")


C_SOURCE = """
    #include <Python.h>
    static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "WORD"};
    PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""
NATIVE = (
    '[project]\nname = "fast"\nversion = "1"\n[tool.uv]\ncache-keys = [{file = "fast.*[cx]"}]\n'
)
SETUP = "from setuptools import *\nsetup(ext_modules=[Extension('fast', ['{}'])])"
BACK_ENDS = {
    "setuptools": {
        "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n' + NATIVE,
        "setup.py": SETUP.format("fast.c"),
        "fast.c": C_SOURCE,
    },
    "cython": {
        "pyproject.toml": '[build-system]\nrequires = ["setuptools", "cython"]\n' + NATIVE,
        "setup.py": SETUP.format("fast.pyx"),
        "fast.pyx": '"WORD"',
    },
    "meson": {
        "pyproject.toml": '[build-system]\nrequires = ["meson-python", "cython"]\n'
        'build-backend = "mesonpy"\n' + NATIVE,
        "meson.build": "project('fast', 'c', 'cython')\n"
        "import('python').find_installation().extension_module('fast', 'fast.pyx', install: true)",
        "fast.pyx": '"WORD"',
    },
    "cmake": {
        "pyproject.toml": '[build-system]\nrequires = ["scikit-build-core", "pybind11"]\n'
        'build-backend = "scikit_build_core.build"\n' + NATIVE,
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            project(fast C)
            find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
            enable_language(CXX)
            find_package(pybind11 CONFIG REQUIRED)
            Python_add_library(fast MODULE fast.c WITH_SOABI)
            install(TARGETS fast DESTINATION .)
        """,
        "fast.c": C_SOURCE,
    },
}
SLOW = [pytest.param(name, marks=pytest.mark.full) for name in ("cython", "meson", "cmake")]


def test_native_code_may_use_zlib_as_on_the_host(shell_project):
    source = C_SOURCE.replace("{ return", "{ module.m_doc = zlibVersion(); return")
    changes = {
        "fast.c": "#include <zlib.h>" + source,
        "setup.py": SETUP.format("fast.c").replace("c'])", "c'], libraries=['z'])"),
    }
    project = shell_project(BACK_ENDS["setuptools"] | changes)
    shown = "import fast; print(fast.__doc__)"
    assert project.shell(f"python -c '{shown}'").startswith("1.")
    assert project.python(shown).startswith("1.")


def test_native_code_compiles_without_nixpkgs_format_check(shell_project, url):
    source = C_SOURCE + "\nvoid say(const char *text) { fprintf(stderr, text); }"
    project = shell_project(BACK_ENDS["setuptools"] | {"fast.c": source})
    shown = "import fast; print(fast.__name__)"
    assert project.shell(f"python -c '{shown}'").strip() == project.python(shown) == "fast"
    compile_ = "cc -c -xc - -o /dev/null <<<$'#include <stdio.h>\\nvoid f(char *s) { printf(s); }'"
    project.nix("develop", f"{url}#uv", "-c", "bash", "-c", compile_)


@pytest.mark.parametrize("back_end", ["setuptools", *SLOW])
def test_native_code_is_rebuilt_with_the_pinned_tools(shell_project, back_end):
    project = shell_project(BACK_ENDS[back_end])
    (source,) = (name for name in BACK_ENDS[back_end] if name.startswith("fast."))
    shown = "python -c 'import fast; print(fast.__doc__)'"
    # With no cache and no network, uv can have no other build tools.
    script = (
        f"{shown}; sleep 1; sed -i s/WORD/EDITED/ {source}; uv run --offline --no-cache {shown}"
    )
    assert project.shell(script) == "WORD\nEDITED\n"
    if back_end == "meson":  # It rebuilds on import, also in an editor's Python.
        (project.folder / source).write_text('"AGAIN"')
        command = [project.folder / VENV / "bin/python", "-c", "import fast; print(fast.__doc__)"]
        assert subprocess.check_output(command, cwd="/", env={"PATH": ""}) == b"AGAIN\n"


@pytest.mark.full
@pytest.mark.parametrize("options", [(), ("-r", "requirements.txt")], ids=["uv", "pip"])
def test_entering_keeps_the_users_own_install_of_the_project(shell_project, options):
    files = BACK_ENDS["setuptools"] | {"fast.c": C_SOURCE.replace('"WORD"', "WORD")}
    word = """define_macros=[('WORD', '"' + os.environ.get('WORD', 'usual') + '"')]"""
    files["setup.py"] = "import os\n" + files["setup.py"].replace("'])", f"'], {word})")
    project = shell_project(files | ({"requirements.txt": "-e ."} if options else {}), *options)
    shown = "cd /; python -c 'import fast; print(fast.__doc__, \"site-packages\" in fast.__file__)'"
    project.shell("uv run true; WORD=own uv pip install --editable . -C--build-option=-v")
    assert project.shell(shown) == "own False\n"

    project.shell("rm -rf build; WORD=wheel uv build --wheel; uv pip install dist/*.whl")
    project.give("programs = [ pkgs.unzip ];")
    done = project.entered(shown)
    assert done.stdout == "wheel True\n" and "another install of fast" in ours(done)[0]
    assert project.shell(f"wheelmoor venv --reset >&2; {shown}").endswith(" False\n")


def test_the_project_is_back_after_an_uninstall(project):
    project.shell("uv pip uninstall app; cd /; ! python -c 'import app'")
    assert ours(project.entered("cd /; python -c 'import app'")) == []


def test_a_copied_project_runs_its_own_code(project):
    project.shell("uv run true")
    folder = project.folder.with_name("copy")
    subprocess.run(["cp", "-R", project.folder, folder], check=True)
    project.folder = folder
    done = project.entered("cd /; python -c 'import app; print(app.__file__)'")
    assert (done.stdout, ours(done)) == (f"{folder}/app/__init__.py\n", [])


def test_cython_does_not_keep_the_c_file_of_another_build(shell_project):
    setup = "import setuptools, Cython.Build as b\n"
    setup += "setuptools.setup(ext_modules=b.cythonize('fast.pyx'))"
    project = shell_project(BACK_ENDS["cython"] | {"setup.py": setup})
    script = (
        "echo '#error for a newer numpy' >>fast.c; uv sync --reinstall; python -c 'import fast'"
    )
    project.shell(script)


@pytest.mark.parametrize("has_lock", [False, True])
def test_a_build_requirement_may_match_the_runtime(shell_project, has_lock, monkeypatch):
    settings = "[tool.uv.extra-build-dependencies]\n"
    settings += 'app = [{ requirement = "idna", match-runtime = true }]'
    project = shell_project(APP | {"pyproject.toml": PYPROJECT + settings})
    if has_lock:
        project.shell("uv lock")
        shutil.rmtree(project.folder / VENV)
    check = "uv sync --check" if has_lock else "true"
    assert ours(project.entered(f"{check}; cd /; python -c 'import app'")) == []
    monkeypatch.delenv("UV_CONSTRAINT")
    project.shell("uv pip install idna==3.7")
    assert project.shell(LISTED).startswith("idna==3.7 ")


@pytest.mark.parametrize(
    "change",
    [
        "uv add 'markupsafe>3.0.1'; uv run true",
        "sed -i 's/==3.0.1/>3.0.1/' pyproject.toml; uv run true",
        "uv pip install 'markupsafe>3.0.1'; uv pip install --reinstall --no-deps -e .",
    ],
    ids=["add", "edit", "pip"],
)
def test_a_build_leaves_the_pinned_runtime_when_the_project_does(
    shell_project, change, monkeypatch
):
    setup = "import setuptools, importlib.metadata as m; setuptools.setup()\n"
    setup += "print(m.version('markupsafe'), file=open('seen', 'w'))"
    settings = '[build-system]\nrequires = ["setuptools", "markupsafe"]\n'
    settings += '[project]\nname = "a"\nversion = "1"\ndependencies = ["markupsafe==3.0.1"]\n'
    monkeypatch.delenv("UV_CONSTRAINT")
    monkeypatch.delenv("UV_BUILD_CONSTRAINT", raising=False)
    project = shell_project({"pyproject.toml": settings, "setup.py": setup, "a.py": ""})
    script = f"cat seen; {change}; cat seen"
    pinned, later = project.shell(script).split()
    assert pinned == "3.0.1" != later
    project.shell("uv sync; uv pip install markupsafe==3.0.2; uv sync; uv sync --check")


@pytest.mark.full
def test_a_cython_extension_follows_its_project_to_numpy_2(shell_project):
    setup = "import numpy, setuptools as s, Cython.Build as b\n"
    setup += "s.setup(ext_modules=b.cythonize('fast.pyx'), include_dirs=[numpy.get_include()])"
    settings = '[build-system]\nrequires = ["setuptools", "cython", "numpy"]\n'
    settings += '[project]\nname = "fast"\nversion = "1"\ndependencies = ["numpy<2"]\n'
    files = {"pyproject.toml": settings, "setup.py": setup, "fast.pyx": "cimport numpy"}
    project = shell_project(files, python="3.12")
    run = "uv run python -c 'import fast, numpy; print(numpy.__version__[0])'"
    assert project.shell(f"{run}; uv add 'numpy>=2'; {run}") == "1\n2\n"


def test_a_checkout_of_a_pinned_package_gets_that_packages_libraries(project):
    project.give("libraries.idna = [ pkgs.libyaml ];")
    project.shell("cc -xc - -lyaml -o /dev/null <<<$'#include <yaml.h>\\nint main() {}'")


def test_entering_builds_with_a_native_requirement_that_is_not_pinned(shell_project):
    project = shell_project({"pyproject.toml": FOLDER.format("a"), "a.py": ""})
    settings = FOLDER.format("a").replace('"setuptools"', '"setuptools", "numpy"')
    project.write(
        {"pyproject.toml": settings, "setup.py": "import numpy, setuptools as s; s.setup()"}
    )
    assert ours(project.entered("cd /; python -c 'import a'")) == []


def test_a_build_gets_what_its_project_declares_and_no_more(shell_project):
    setup = "import idna, setuptools; open('seen', 'w').write(idna.__version__); setuptools.setup()"
    settings = '[build-system]\nrequires = ["setuptools", "idna"]\n'
    settings += '[project]\nname = "a"\nversion = "1"\ndependencies = ["idna"]'
    project = shell_project({"pyproject.toml": settings, "setup.py": setup, "a.py": ""})
    script = """
        unset UV_CONSTRAINT UV_BUILD_CONSTRAINT
        sed -i '2s/"idna"/"idna==3.7"/' pyproject.toml; uv sync -q; cat seen
    """
    assert project.shell(script) == "3.7"

    project.write({"pyproject.toml": settings.replace(', "idna"]', "]")})
    (project.folder / "uv.lock").unlink()
    project.write({"setup.py": "import setuptools; setuptools.setup()\n"})
    project.nix("run", ".#pin")
    script = "echo 'import idna' >>setup.py; uv sync"
    assert "No module named 'idna'" in project.fails("develop", "-c", "bash", "-ec", script)


def test_the_pinned_build_tools_are_only_for_the_shells_venv(shell_project):
    setup = "import markupsafe._speedups, setuptools; setuptools.setup()\n"
    setup += "import importlib.metadata as m; open('seen', 'w').write(m.version('markupsafe'))"
    settings = '[build-system]\nrequires = ["setuptools", "markupsafe"]\n'
    settings += '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.12"\n'
    project = shell_project({"pyproject.toml": settings, "setup.py": setup, "a.py": ""})
    script = """
        unset UV_CONSTRAINT UV_BUILD_CONSTRAINT
        uv build -q; uv run -q uv build -q --wheel; ls dist
        uv run -q --isolated -p 3.12 python -c 'import a'
        uv run -q --offline --no-cache --reinstall python -c 'import a' -p 3.12
        printf '[tool.uv]\\nbuild-constraint-dependencies = ["markupsafe==3.0.1"]' >>pyproject.toml
        uv sync -q; cat seen
    """
    assert project.shell(script).split() == ["a-1-py3-none-any.whl", "a-1.tar.gz", "3.0.1"]


def test_a_build_requirement_counts_in_a_file_of_toml_1_1(shell_project):
    setup = "import idna, setuptools; open('seen', 'w').write(idna.__version__); setuptools.setup()"
    settings = '[build-system]\nrequires = ["setuptools", "idna"]\n'
    settings += '[project]\nname = "a"\nversion = "1"\ndependencies = ["mdurl"]\n'
    project = shell_project({"pyproject.toml": settings, "setup.py": setup, "a.py": ""})
    script = """
        unset UV_CONSTRAINT UV_BUILD_CONSTRAINT
        printf 'extra-build-dependencies = {\\n a = ["idna==3.7"],\\n}' >uv.toml
        uv sync -q; cat seen
    """
    assert project.shell(script) == "3.7"


def test_a_source_release_has_none_of_the_venv(project):
    assert ".wheelmoor" not in project.shell("uv build -q; tar tzf dist/*.tar.gz")


def test_a_checkout_outside_the_project_runs_and_only_the_build_refuses(project, new_project):
    checkout = new_project(BACK_ENDS["setuptools"], "fast")
    project.shell("uv add --editable ../fast; wheelmoor pin; git add .")
    shutil.rmtree(project.folder / VENV)
    shown = "python -c 'import fast; print(fast.__doc__)'"
    script = f"{shown}; sleep 1; sed -i s/WORD/EDITED/ ../fast/fast.c; uv run --offline {shown}"
    assert project.shell(script) == "WORD\nEDITED\n"
    assert "outside `src`" in project.fails("build") and checkout.folder.exists()


@pytest.mark.parametrize("has_lock", [False, True])
def test_a_project_may_start_with_packages_outside_it(shell_project, new_project, has_lock):
    outside = new_project(BACK_ENDS["setuptools"], "fast")
    outside.wheel("mine", {"mine.py": ""})
    new_project({"pyproject.toml": FOLDER.format("util"), "util.py": ""}, "util")
    text = PYPROJECT.replace('"mdurl"', '"fast", "mine", "util"')
    text += f"""
[tool.uv.sources]
fast = {{ path = "../fast", editable = true }}
mine = {{ path = "{outside.folder}/mine-1-py3-none-any.whl" }}
util = {{ path = "../util" }}
"""
    project = shell_project(APP | {"pyproject.toml": text, ".gitignore": "*.egg-info"})
    if has_lock:
        project.shell("uv lock; git add .; wheelmoor pin")
        shutil.rmtree(project.folder / VENV)
    done = project.entered("python -c 'import fast, mine, util; print(fast.__doc__)'")
    assert (done.stdout, ours(done)) == ("WORD\n", [])
    assert "outside `src`" in project.fails("build")


@pytest.mark.parametrize("name", ["[2024] thesis", "C#", "back\\slash"])
def test_odd_folders(project, name):
    folder = project.folder.with_name(name)
    shutil.copytree(project.folder, folder)
    script = "pytest -q; cd /; python -c 'import app; print(app.__file__)'"
    # Nix itself can't name a flake in such a folder.
    enter = ["env", f"WHEELMOOR_PROJECT={folder}", ROOT / "tests/bootstrap/nix", "develop"]
    for _ in range(2):
        said = subprocess.check_output([*enter, "-c", "bash", "-ec", script], cwd=project.folder)
        assert said.decode().endswith(f"{folder}/app/__init__.py\n")


def entry_script(project):
    """The program that the shell's hook runs."""
    hook = project.nix("eval", "--raw", ".#devShells.x86_64-linux.default.shellHook").stdout
    project.entered()
    shutil.rmtree(project.folder / VENV)
    return re.search(r"/nix/store/\S+/bin/enter-shell", hook)[0]


def test_several_entries_at_once_and_a_kill_at_any_time(project):
    enter, venv = entry_script(project), project.folder / VENV
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: subprocess.run(enter, cwd=project.folder), range(4))
        assert [done.returncode for done in runs] == [0] * 4
    whole = project.shell("uv pip list; pytest -q >&2")

    site = venv / "lib/python3.13/site-packages"
    for moment in (venv / "pyvenv.cfg", site / "idna", site / "mdurl", site / "pytest"):
        shutil.rmtree(venv)
        with subprocess.Popen(enter, cwd=project.folder, start_new_session=True) as process:
            while not moment.exists():
                time.sleep(0.0002)
            os.killpg(process.pid, signal.SIGKILL)
        done = project.entered("uv pip list; pytest -q >&2")
        assert (done.stdout, ours(done)) == (whole, [])


def test_a_read_only_project_with_no_home(project):
    enter = entry_script(project)
    mount = 'mount --bind -o ro "$PWD" "$PWD"; cd "$PWD"'
    script = f'{mount}; eval "$(env -i {enter})"; cd /; python -c "import app, idna"'
    command = ["unshare", "--map-root-user", "--mount", "bash", "-ec", script]
    subprocess.run(command, cwd=project.folder, check=True)
    assert not (project.folder / VENV).exists()


def test_the_date_is_todays(project):
    year = project.shell("date --date=@${SOURCE_DATE_EPOCH:-$(date +%s)} +%Y")
    assert int(year) == datetime.date.today().year


@pytest.mark.parametrize("start", ["true", "python -m venv ../own; . ../own/bin/activate"])
def test_pips_isolated_build_may_import_a_native_package(project, start):
    library = project.folder.with_name("library")
    library.mkdir()
    settings = FOLDER.format("library").replace('"setuptools"', '"setuptools", "numpy==2.3.0"')
    (library / "pyproject.toml").write_text(settings)
    (library / "setup.py").write_text("import numpy, setuptools; setuptools.setup()")
    assert "Successfully installed library-9" in project.shell(f"{start}; pip install ../library")


def test_a_venv_made_from_the_shells_python_works_at_once(project):
    script = """
        uv run --with numpy python -c 'import numpy'
        python -m venv ../other
        ../other/bin/pip install -q numpy
        ../other/bin/python -c 'import numpy'
        # As %pip does in a notebook.
        python -c 'import os, sys; os.system("python -m pip install -q numpy"); import numpy'
    """
    project.shell(script)


@pytest.mark.full
def test_tox_and_nox(project):
    code = "import numpy"
    project.write(
        {
            "tox.ini": f"[testenv]\npackage = skip\ndeps = numpy\ncommands = python -c '{code}'",
            "noxfile.py": "import nox\n@nox.session(venv_backend='uv')\n"
            f"def one(session): session.install('numpy'); session.run('python', '-c', {code!r})",
        }
    )
    project.shell("uvx tox -e py; uvx --with tox-uv tox -r -e py; uvx nox")


def test_a_package_that_needs_rust_does_not_keep_the_shell_shut(project):
    """Its pin is made up, as pinning a real one would ask for Rust's registry."""
    pin = json.loads((project.folder / "wheels.json").read_text())
    target, builds = (pin[table]["x86_64-linux"]["3.13"] for table in ("targets", "builds"))
    key = "rusty-1.tar.gz"
    pin["sources"][key] = {"kind": "sdist", "name": "rusty", "version": "1", "file": key}
    pin["sources"][key] |= {"url": "file:///made-up", "sha256": "0" * 64}
    target["rusty"], builds[key] = {"source": key, "requires": []}, {"maturin": target["idna"]}
    project.write({"wheels.json": json.dumps(pin)})
    project.shell("python -c 'import app, idna'")
