"""`wheelmoor pin -r` beside `uv pip compile`, and on made-up projects of growing size."""

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from measure import ROOT, WHEELMOOR, Command, compare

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
    uv: Command = [Path(sys.executable).with_name("uv"), "pip", "compile", file, *UV_TARGET]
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


def _made_up(count: int, options: argparse.Namespace, scratch: Path) -> None:
    """A tree of packages on loopback, each of which requires two more."""
    index = LoopbackIndex()
    index.metadata_files = "served"
    for number in range(1, count + 1):
        requires = [f"p{child}" for child in (2 * number, 2 * number + 1) if child <= count]
        index.add(f"p{number}", "1.0", PURE, requires=requires)
    file = scratch / "tree.txt"
    file.write_text(f"--index-url {index.url}\np1")
    try:
        _compare(f"{count} made-up wheels", file, options, scratch)
    finally:
        index.close()
