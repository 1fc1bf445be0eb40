"""Projects with the flake, the pin and the shell's venv that a release wrote for them."""

import os
import shutil

import pytest

PYTHON = "(import <nixpkgs> { }).python313.interpreter"


@pytest.fixture
def released(new_project, root, url, monkeypatch):
    monkeypatch.delenv("UV_CONSTRAINT")  # The pin holds the versions.
    monkeypatch.delenv("UV_BUILD_CONSTRAINT")

    def copy(release):
        folder = root / "tests/released" / release / "project"
        paths = filter(os.path.isfile, folder.rglob("*"))
        files = {str(path.relative_to(folder)): path.read_text() for path in paths}
        files["flake.nix"] = files["flake.nix"].replace("flake:wheelmoor", url)
        return new_project(files)

    return copy


def test_77060e5_builds_runs_checks_and_has_its_shell(released):
    project = released("77060e5")
    assert project.nix("run").stdout == "&lt;hello&gt; 0.6.2\n"
    has = "import importlib.util as u; print(*(bool(u.find_spec(n)) for n in ('idna', 'six')))"
    assert project.python(has) == "True False"
    project.nix("flake", "check")
    where = project.nix("develop", "-c", "python", "-c", "import words; print(words.__file__)")
    assert where.stdout.startswith(str(project.folder))
    assert "ok" in project.nix("run", ".#pin", "--", "-r", "pyproject.toml", "--check").stdout


def test_f0cf5dd_builds_each_variant_and_notices_an_edit(released):
    project = released("f0cf5dd")
    assert project.nix("run", ".#old").stdout == "&lt;hello&gt; 3.7\n"
    assert project.nix("run", ".#new").stdout == "&lt;hello&gt; 3.10\n"
    project.nix("flake", "check")
    settings = (project.folder / "pyproject.toml").read_text()
    project.write({"pyproject.toml": settings.replace("idna==3.7", "idna==3.8")})
    assert "pyproject.toml has changed" in project.fails("build")


def test_the_venv_of_an_f0cf5dd_shell_keeps_what_its_user_installed(released, root):
    project = released("f0cf5dd")
    venv = project.folder / ".wheelmoor/venv"
    shutil.copytree(root / "tests/released/f0cf5dd/shell/venv", venv, symlinks=True)
    # The fixture was made in another folder, and perhaps with another build of Python.
    python = project.nix("eval", "--raw", "--impure", "--expr", PYTHON).stdout
    former = os.readlink(venv / "bin/python")
    for file in (file for file in venv.rglob("*") if file.is_file() and not file.is_symlink()):
        text = file.read_text().replace(former, python)
        text = text.replace(os.path.dirname(former), os.path.dirname(python))
        file.write_text(text.replace("/srv/project", str(project.folder)))
    (venv / "bin/python").unlink()
    (venv / "bin/python").symlink_to(python)
    (venv / "lib/python3.13/site-packages/by_hand.py").write_text("WORD = 'kept'")

    script = "sample; python -c 'import by_hand; print(by_hand.WORD)'"
    assert project.nix("develop", "-c", "bash", "-ec", script).stdout == "&lt;hello&gt; 3.7\nkept\n"
    assert (venv / "share/man/man1/words.1").read_text() == ".TH WORDS 1\n"
    assert (venv / "share/man/man1").resolve().is_relative_to(venv)
