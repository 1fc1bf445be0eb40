"""A working day in a project's shell, beside uv: adding a package, running, and entering."""

import argparse
import json
import secrets
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import NIX, ROOT, UV, Command, checkouts, compare, output, realise, repeated

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex

USUAL = ["transformers", "datasets", "scikit-learn", "matplotlib", "fastapi", "sqlalchemy"]
PYPROJECT = f"""[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "mine"
version = "1"
requires-python = "==3.13.*"
dependencies = {json.dumps([*USUAL, "torch", "torchvision"])}
"""
SMALL = """[project]
name = "mine"
version = "1"
requires-python = "==3.13.*"
dependencies = ["idna"]
"""
COMMIT = "git add . && git -c user.name=Benchmark -c user.email= commit --quiet --message=one"
ENTER = f"{shlex.quote(NIX)} develop -c true"
EMPTY_FLAKE = """{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";
  outputs = { nixpkgs, ... }: {
    devShells.x86_64-linux.default = nixpkgs.legacyPackages.x86_64-linux.mkShell { };
  };
}"""


def _in(folder: Path, script: str) -> Command:
    return ["env", "-C", folder, "bash", "-ec", script]


def _project(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    output(_in(folder, "git init && git add ."))
    return folder


def _locked(folder: Path, pyproject: str) -> Path:
    _project(folder, {"pyproject.toml": pyproject, "mine.py": ""})
    python = realise("python313Packages.python", "python: python.interpreter")
    output([UV, "lock", f"--project={folder}", f"--python={python}"])
    output(_in(folder, "git add ."))
    return folder


def _pinned(folder: Path, template: Path, checkout: Path) -> Path:
    shutil.copytree(template, folder)
    url = shlex.quote(f"git+file://{checkout}?shallow=1")
    init = f"{shlex.quote(NIX)} run {url}#init -- --wheelmoor {url} --python 3.13"
    output(_in(folder, f"{init}; {COMMIT}; {ENTER}; {ENTER}"))
    return folder


def _adding(inside: Command, index: LoopbackIndex, library: bytes | None) -> Command:
    """Each run adds a new wheel, which no cache or store holds."""
    name = f"tiny{secrets.token_hex(4)}"
    files: dict[str, str | bytes] = {f"{name}/__init__.py": ""}
    if library:
        files[f"{name}/libtiny.so"] = library
        files[f"{name}/__init__.py"] = "import ctypes; ctypes.CDLL(__path__[0] + '/libtiny.so')"
    tag = "py3-none-manylinux_2_28_x86_64" if library else PURE
    link = index.link(index.add(name, "1.0", tag, files=files))
    return [*inside, "bash", "-ec", f"uv add {name}@{link}; uv run python -c 'import {name}'"]


def _in_the_shell(options: argparse.Namespace, title: str, theirs: Path, ours: Path) -> None:
    # The same interpreter and the same uv, without wheelmoor.
    paths = realise(
        "wheelmoor", "w: [ w.pythonModule.interpreter w.pythonModule.pkgs.stdenv.cc.cc.lib ]"
    )
    output([UV, "sync", f"--project={theirs}", f"--python={paths[0]}"])
    variables = output(_in(ours, f"{shlex.quote(NIX)} develop -c env -0")).split("\0")
    kept = [line for line in variables if line and not line.startswith(("TMP", "TEMP"))]
    plain = [f"PATH={Path(UV).parent}:/usr/bin:/bin", f"LD_LIBRARY_PATH={paths[1]}/lib"]
    ways: dict[str, Command] = {
        "uv": ["env", "-C", theirs, *plain],
        "the shell": ["env", "-i", "-C", ours, *kept],
    }
    runs = {
        name: [*way, *repeated(50, ["uv", "run", "python", "-c", "pass"])]
        for name, way in ways.items()
    }
    for command in runs.values():
        output(command)
    variants = {name: (lambda command=command: command) for name, command in runs.items()}
    compare(f"{title}: 50 times `uv run python -c pass`", variants, options.repeats)

    link = [
        "gcc",
        "-shared",
        "-xc",
        "/dev/null",
        "-Wl,--no-as-needed",
        "-lstdc++",
        "-o",
        theirs / "a.so",
    ]
    subprocess.run(link, check=True)
    index = LoopbackIndex()
    try:
        for kind, library in (("pure", None), ("native", (theirs / "a.so").read_bytes())):
            variants = {name: partial(_adding, way, index, library) for name, way in ways.items()}
            compare(
                f"{title}: `uv add` of a {kind} wheel, and its import", variants, options.repeats
            )
    finally:
        index.close()


def _filling(options: argparse.Namespace, ours: Path) -> None:
    def anew() -> Command:
        shutil.rmtree(ours / ".wheelmoor")
        return _in(ours, ENTER)

    variants = {"with its venv": lambda: _in(ours, ENTER), "in a new checkout": anew}
    compare("entering the shell", variants, options.repeats)
    print(f"\nthe venv takes {output(['du', '-sm', ours / '.wheelmoor']).split()[0]} MB")


def working(options: argparse.Namespace, scratch: Path) -> None:
    theirs = _locked(scratch / "uv", PYPROJECT)
    empty = _project(scratch / "empty", {"flake.nix": EMPTY_FLAKE})
    output(_in(empty, f"{COMMIT}; {ENTER}; {ENTER}"))
    folders = {"an empty mkShell": empty}
    for label, checkout in checkouts(options.against, scratch).items():
        ours = _pinned(scratch / f"wheelmoor{len(folders)}", theirs, checkout)
        folders[f"the project{label}"] = ours

    _filling(options, ours)
    # Nix keeps the result of an evaluation until some file of the flake changes.
    for title, before in (("nothing changed", ""), ("after an edit", "echo >>flake.nix; ")):
        variants = {name: partial(_in, folder, before + ENTER) for name, folder in folders.items()}
        compare(f"entering the shell, {title}", variants, options.repeats * 3)
    _in_the_shell(options, "with torch", theirs, ours)


def in_a_small_project(options: argparse.Namespace, scratch: Path) -> None:
    theirs = _locked(scratch / "small-uv", SMALL)
    _in_the_shell(options, "with one package", theirs, _pinned(scratch / "small", theirs, ROOT))
