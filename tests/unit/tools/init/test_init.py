"""What `wheelmoor init` chooses and writes. tests/flake builds the result."""

import errno
import json
import subprocess
import zipfile
from pathlib import Path

import pytest
from wheelmoor.tools.cli import main

NAMED = '[project]\nname = "app"\nversion = "1"\n'
FAILS = NAMED + 'dynamic = ["dependencies"]\n[build-system]\nrequires = []\n'
FAILS += 'build-backend = "fails"\nbackend-path = ["."]'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current directory. It has a wheel of `old`, for Python 3.11 and 3.12, and no index."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHEELMOOR", "github:someone/wheelmoor")
    monkeypatch.setenv("UV_OFFLINE", "1")
    for tag in ("cp311", "cp312"):
        with zipfile.ZipFile(f"old-1-{tag}-none-any.whl", "w") as wheel:
            fields = "Metadata-Version: 2.1\nName: old\nVersion: 1"
            wheel.writestr("old-1.dist-info/METADATA", fields)
            wheel.writestr("old-1.dist-info/WHEEL", "Wheel-Version: 1.0")
            wheel.writestr("old-1.dist-info/RECORD", "")
    Path("requirements.txt").write_text("--no-index\n--find-links .\nold\n")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_python_that_fits_is_chosen_and_git_sees_both_files(folder, capsys):
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".gitignore").write_text("*.json")
    assert main(["init", "--system", "x86_64-linux"]) == 0
    assert list(json.loads(Path("wheels.json").read_text())["targets"]["x86_64-linux"]) == ["3.12"]
    assert subprocess.check_output(["git", "ls-files"]).split() == [
        b".envrc",
        b"flake.nix",
        b"wheels.json",
    ]
    said = capsys.readouterr().out
    assert "3.12  (--python)" in said and "`git add` the project's files first" in said


@pytest.mark.parametrize("text", [b"3.11.9\n", b"\xef\xbb\xbf# 3.12\r\ncpython@3.11\r\n"])
def test_the_projects_own_choice_of_python_counts(folder, text):
    Path(".python-version").write_bytes(text)
    assert main(["init"]) == 0
    assert json.loads(Path("wheels.json").read_text())["request"]["pythons"] == ["3.11"]


def test_a_flake_that_is_there_stays(folder, capsys):
    Path("flake.nix").write_text("mine")
    assert main(["init"]) == 0
    assert Path("flake.nix").read_text() == "mine" and Path("wheels.json").exists()
    assert "projectOutputs {" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"wheels.json": "mine"}, [], "wheels.json exists"),
        ({}, ["--python", "3.13"], "cannot be pinned"),
        ({}, ["--system", "windows"], "windows"),
        ({}, ["--system", ""], "system"),
        ({"pyproject.toml": NAMED.encode("utf-16")}, [], "Save it as UTF-8"),
        ({"pyproject.toml": NAMED.encode("utf-16")}, ["-r", "pyproject.toml"], "Save it as UTF-8"),
        ({}, ["--wheelmoor", "git+https://me:hunter2@host.invalid/w"], "holds a login"),
        ({"pyproject.toml": "[project"}, [], "pyproject.toml"),
        ({"pyproject.toml": "project = 1"}, [], "pyproject.toml"),
        ({"pyproject.toml": NAMED + 'requires-python = "<3.11"\ndependencies = []'}, [], "<3.11"),
        ({"pyproject.toml": FAILS, "fails.py": "raise SystemExit('no luck')"}, [], "no luck"),
        ({"pyproject.toml": b" " * (65 << 20)}, [], "64 MiB"),
        ({".git": "not a repository"}, [], "git add failed"),
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(folder, capsys, files, options, cause):
    for name, text in files.items():
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    before = contents(folder)
    assert main(["init", *options]) != 0
    said = capsys.readouterr().err
    assert cause in said and "hunter2" not in said and contents(folder) == before


def test_an_unreadable_project_file(folder, capsys, monkeypatch):
    def denied(path, *_):  # No mode keeps root out.
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    Path("pyproject.toml").write_text(NAMED)
    monkeypatch.setattr(Path, "read_bytes", denied)
    assert main(["init"]) == 1
    assert "pyproject.toml: Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--extra", "Big_One", "--extra", "big-one"]])
def test_pinning_again_gives_the_same_bytes(folder, options):
    project = 'dependencies = ["old"]\noptional-dependencies = {big-one = [], test = []}\n'
    settings = '[tool.uv]\nno-index = true\nfind-links = ["."]\n[dependency-groups]\ndev = []'
    Path("pyproject.toml").write_text(NAMED + project + settings)
    assert main(["init", *options]) == 0
    before = contents(folder)
    assert main(["pin", "-r", "pyproject.toml", "--check"]) == 0
    assert main(["pin", "-r", "pyproject.toml"]) == 0 and contents(folder) == before


def test_an_empty_folder(folder, capsys):
    Path("requirements.txt").unlink()
    assert main(["init"]) == 2 and "-r FILE" in capsys.readouterr().err


@pytest.mark.parametrize(
    "reference",
    [
        "https://host.invalid/archive.tar.gz?private_token=hunter2",
        "git+https://host.invalid/w?ref=main&access_token=hunter2",
        "git+https://host.invalid/w?hunter2",
        "git+https://me:hunter2/x@host.invalid/w",
        "git+https://hunter2@host.invalid/w",
        "https://host.invalid/hunter2Zq81Lw/archive.tar.gz",
    ],
)
def test_a_secret_in_the_reference_is_neither_written_nor_shown(
    folder, capsys, monkeypatch, reference
):
    monkeypatch.setenv("WHEELMOOR", reference)
    assert main(["init"]) == 2
    said = "".join(capsys.readouterr())
    assert "must not go into flake.nix" in said and "hunter2" not in said
    assert not Path("flake.nix").exists()


@pytest.mark.parametrize(
    "reference",
    [
        "git+ssh://git@host.invalid:2222/w?ref=main&dir=nix",
        f"https://host.invalid/archive/{'3f' * 20}.tar.gz",
        f"github:someone/wheelmoor/{'3f' * 20}",
    ],
)
def test_an_ordinary_reference_is_taken(folder, monkeypatch, reference):
    monkeypatch.setenv("WHEELMOOR", reference)
    assert main(["init"]) == 0 and reference in Path("flake.nix").read_text()


def test_a_reference_stays_text(folder):
    assert main(["init", "--wheelmoor", 'path:/a"${b}']) == 0
    assert r'url = "path:/a\"\${b}";' in Path("flake.nix").read_text()
