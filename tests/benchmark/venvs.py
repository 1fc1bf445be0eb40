"""`wheelmoor venv` on the project, beside patchelf on each file, as fix-python does it."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from builds import PROJECT, installer
from measure import UV, Command, compare, output, realise

EACH_FILE = """
find "$0" -type f \\( -name '*.so*' -o -perm -100 \\) -print0 | while IFS= read -r -d '' file; do
    if read -r -n 4 magic <"$file" && [[ $magic == $'\\x7fELF' ]]; then
        "$1" --add-rpath "$2" "$file" || true
    fi
done
"""


def repairing(options: argparse.Namespace, scratch: Path) -> None:
    paths = realise(
        "wheelmoor",
        """w: let inherit (w.pythonModule.pkgs) pkgs; in {
          wheelmoor = "${w}/bin/wheelmoor";
          patchelf = "${pkgs.patchelf}/bin/patchelf";
          libraries = "${pkgs.stdenv.cc.cc.lib}/lib:${pkgs.zlib}/lib";
        }""",
    )
    venv = scratch / "venv"
    ours: Command = [paths["wheelmoor"], "venv", venv]
    patchelf = options.patchelf or paths["patchelf"]

    def after(mode: str, command: Command) -> Callable[[], Command]:
        install = installer(scratch, f"--cache-dir={scratch}/cache", f"--link-mode={mode}")

        def prepare() -> Command:
            output(install())
            return command

        return prepare

    loop: Command = ["bash", "-c", EACH_FILE, venv, patchelf, paths["libraries"]]
    variants = {
        "patchelf on each file": after("copy", loop),
        "`wheelmoor venv`": after("copy", ours),
        "the same, when the files are hard links": after("hardlink", ours),
        "again, with nothing to do": lambda: ours,
    }
    compare("mending the project's venv", variants, options.repeats)


def second_venv(options: argparse.Namespace, scratch: Path) -> None:
    """wheelmoor's uv beside the real one, with all of the project in uv's cache."""
    ours = realise("uv", "uv: uv.outPath") + "/bin/uv"
    pin = json.loads((PROJECT / "wheels.json").read_text())
    requirements = [f"{wheel['name']}=={wheel['version']}" for wheel in pin["wheels"].values()]
    cache: Command = ["env", "-C", scratch, f"XDG_CACHE_HOME={scratch}/cache"]

    def filling(uv: Command, venv: str, *more: str) -> Command:
        output([*cache, ours, "venv", "--clear", "--python=3.13", venv])
        return [
            *cache,
            *uv,
            "pip",
            "install",
            "--no-deps",
            f"--python={venv}",
            *more,
            *requirements,
        ]

    output(filling([ours], "first"))
    variants = {
        "uv": partial(filling, ["WHEELMOOR_REPAIRING=1", UV], "plain", "--offline"),
        "wheelmoor's uv": partial(filling, [ours], "second", "--offline"),
    }
    compare("a second venv with torch", variants, options.repeats)
    sizes = output(["env", "-C", scratch, "du", "-sm", "cache", "first", "plain", "second"]).split()
    print(f"\nMB of its own: {sizes[4]} with uv, and {sizes[6]} with wheelmoor's")
