"""`wheelmoor pin -r` beside `uv pip compile`, and on made-up projects of growing size."""

import argparse
import contextlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from measure import NIX, ROOT, UV, WHEELMOOR, Command, compare, output

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex

REQUIREMENTS = "torch torchvision transformers datasets scikit-learn matplotlib fastapi sqlalchemy"
ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")
UV_TARGET = ("--python-version=3.13", "--python-platform=x86_64-manylinux_2_40")


def _run(folder: Path, command: Command, *, afresh: bool) -> Callable[[], Command]:
    """The command keeps its output and uv's cache in the folder."""

    def prepare() -> Command:
        if afresh:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        return ["env", "-C", folder, f"UV_CACHE_DIR={folder}/cache", *command]

    return prepare


def beside_uv(options: argparse.Namespace, scratch: Path) -> None:
    file = scratch / "requirements.txt"
    file.write_text("\n".join(REQUIREMENTS.split()))
    _compare("pinning", file, options, scratch)
    for count in (10, 1000):
        _made_up(count, options, scratch)


def _compare(title: str, file: Path, options: argparse.Namespace, scratch: Path) -> None:
    """WHEELMOOR_BASELINE may name the command of another release, which then takes part."""
    uv: Command = [UV, "pip", "compile", file, *UV_TARGET]
    commands: dict[str, Command] = {
        "uv": [*uv, f"--python={sys.executable}", "--output-file=pylock.toml"],
        "wheelmoor": [WHEELMOOR, "pin", "-r", file, *ONE_TARGET],
    }
    if baseline := os.environ.get("WHEELMOOR_BASELINE"):
        commands["baseline"] = [baseline, *commands["wheelmoor"][1:]]
    for state, afresh in (("nothing cached", True), ("nothing changed", False)):
        variants = {name: _run(scratch / name, c, afresh=afresh) for name, c in commands.items()}
        compare(f"{title}, {state}", variants, options.repeats)


def init_beside_pin(options: argparse.Namespace, scratch: Path) -> None:
    """On a project with two source releases, for which `init` must consider other Pythons."""
    file = scratch / "requirements.txt"
    file.write_text("requests\nnumpy\ndocopt\nlangdetect")
    commands: dict[str, Command] = {
        "wheelmoor pin": [WHEELMOOR, "pin", "-r", file, *ONE_TARGET],
        "wheelmoor init": [WHEELMOOR, "init", "-r", file, "--wheelmoor", ROOT],
    }
    variants = {name: _run(scratch / name, c, afresh=True) for name, c in commands.items()}
    compare("a first pin, with nothing cached", variants, options.repeats)


def _tree(count: int) -> LoopbackIndex:
    """An index on loopback whose package p1 requires two more, as does each of those."""
    index = LoopbackIndex()
    index.metadata_files = "served"
    for number in range(1, count + 1):
        requires = [f"p{child}" for child in (2 * number, 2 * number + 1) if child <= count]
        index.add(f"p{number}", "1.0", PURE, requires=requires)
    return index


def _made_up(count: int, options: argparse.Namespace, scratch: Path) -> None:
    with contextlib.closing(_tree(count)) as index:
        file = scratch / "tree.txt"
        file.write_text(f"--index-url {index.url}\np1")
        _compare(f"{count} made-up wheels", file, options, scratch)


def staleness(options: argparse.Namespace, scratch: Path) -> None:
    """The derivation that checks a pin against its uv.lock, after an edit and without one."""
    for count in (10, 1000):
        folder = scratch / str(count)
        folder.mkdir()
        with contextlib.closing(_tree(count)) as index:
            (folder / "pyproject.toml").write_text(
                '[project]\nname = "mine"\nversion = "1"\ndependencies = ["p1"]\n'
                f'[[tool.uv.index]]\nurl = "{index.url}"\ndefault = true\n'
            )
            output(["env", "-C", folder, UV, "lock", f"--python={sys.executable}"])
            output(["env", "-C", folder, WHEELMOOR, "init", "--wheelmoor", ROOT])
        variants = {
            "built already": _check(folder, is_edited=False),
            "after an edit": _check(folder, is_edited=True),
        }
        output(variants["built already"]())
        compare(f"checking a pin of {count} wheels", variants, options.repeats)


def _check(folder: Path, *, is_edited: bool) -> Callable[[], Command]:
    def prepare() -> Command:
        if is_edited:
            with (folder / "pyproject.toml").open("a") as file:
                file.write(f"# {time.time()}\n")
        inputs = "shell: builtins.attrNames (builtins.getContext shell.shellHook)"
        shell = f"{folder}#devShells.x86_64-linux.default"
        paths = json.loads(output([NIX, "eval", "--json", shell, "--apply", inputs]))
        [report] = [path for path in paths if path.endswith("-pin-report.drv")]
        return [NIX, "build", "--no-link", f"{report}^out"]

    return prepare
