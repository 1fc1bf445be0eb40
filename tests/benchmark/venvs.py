"""`wheelmoor venv` on the project, beside patchelf on each file, as fix-python does it."""

import argparse
from collections.abc import Callable
from pathlib import Path

from builds import installer
from measure import Command, compare, output, realise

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
