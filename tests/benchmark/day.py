"""A working day: adding a tiny package beside uv, and entering the shell beside an empty one."""

import argparse
import secrets
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import NIX, ROOT, Command, compare, output

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex

USUAL = ["transformers", "datasets", "scikit-learn", "matplotlib", "fastapi", "sqlalchemy"]
URL = f"git+file://{ROOT}?shallow=1"
EMPTY_FLAKE = """{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";
  outputs = { nixpkgs, ... }: {
    devShells.x86_64-linux.default = nixpkgs.legacyPackages.x86_64-linux.mkShell { };
  };
}"""


def _in(folder: Path, script: str) -> Command:
    return ["env", "-C", folder, "bash", "-ec", script]


def _adding(folder: Path, index: LoopbackIndex, script: str) -> Callable[[], Command]:
    """Each run requires a new wheel, which no cache or store holds."""

    def prepare() -> Command:
        name = f"tiny{secrets.token_hex(4)}"
        wheel = index.add(name, "1.0", PURE, files={f"{name}.py": ""})
        with (folder / "requirements.txt").open("a") as file:
            file.write(f"{name} @ {index.link(wheel)}\n")
        return _in(folder, f"{script} -c 'import {name}'")

    return prepare


def _project(folder: Path, requirements: list[str]) -> Path:
    folder.mkdir()
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in requirements))
    output(_in(folder, "git init && git add ."))
    return folder


def working(options: argparse.Namespace, scratch: Path) -> None:
    nix, index = shlex.quote(NIX), LoopbackIndex()
    variants: dict[str, Callable[[], Command]] = {}
    try:
        for title, more in (("", []), (", with torch", ["torch", "torchvision"])):
            ours = _project(scratch / f"wheelmoor{len(more)}", [*USUAL, *more])
            output(_in(ours, f"{nix} run '{URL}#init' -- --wheelmoor '{URL}' --python 3.13"))
            where = f"{nix} develop -c bash -c 'command -v python uv wheelmoor'"
            python, uv, wheelmoor = output(_in(ours, where)).split()
            if not more:
                theirs = _project(scratch / "uv", USUAL)
                sync = f"{uv} pip compile requirements.txt -o lock.txt; {uv} pip sync lock.txt"
                output(_in(theirs, f"{uv} venv --python {python}; {sync}"))
                variants["uv"] = _adding(theirs, index, f"{sync}; .venv/bin/python")
            script = f"{wheelmoor} pin; {nix} develop -c python"
            variants[f"wheelmoor{title}"] = _adding(ours, index, script)
        compare("adding a tiny package, until it imports", variants, options.repeats)
    finally:
        index.close()

    empty = _project(scratch / "empty", [])
    (empty / "flake.nix").write_text(EMPTY_FLAKE)
    enter = f"{nix} develop -c true"
    commit = "git add . && git -c user.name=Benchmark -c user.email= commit --message=one"
    folders = {"an empty mkShell": empty, "the project with torch": ours}
    for folder in folders.values():
        output(_in(folder, f"{commit}; {enter}; {enter}"))
    # Nix keeps the result of an evaluation until some file of the flake changes.
    for title, before in (("nothing changed", ""), ("after an edit", "echo >>flake.nix; ")):
        script = before + enter
        variants = {name: partial(_in, folder, script) for name, folder in folders.items()}
        compare(f"entering the shell, {title}", variants, options.repeats * 3)
