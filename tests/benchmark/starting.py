"""Starting Python and a command of a built environment, beside a plain venv of the same wheels."""

import argparse
from pathlib import Path

from builds import installer
from measure import NIX, Command, compare, output, repeated

ENVIRONMENT = """(import ./tests/nix/nixpkgs.nix <nixpkgs>).python313.pkgs.buildPinnedEnv {
  pins = ./tests/nix/project/wheels.json;
}"""


def python_and_a_command(options: argparse.Namespace, scratch: Path) -> None:
    output(installer(scratch, "--compile-bytecode")())
    output([NIX, "build", "--impure", "--out-link", scratch / "built", "--expr", ENVIRONMENT])
    for times, (program, *arguments) in (
        (200, ["python", "-c", "pass"]),
        (40, ["pygmentize", "-V"]),
    ):
        commands: dict[str, Command] = {
            name: ["env", "-i", *repeated(times, [scratch / folder / "bin" / program, *arguments])]
            for name, folder in (("a venv from uv", "venv"), ("the environment", "built"))
        }
        variants = {name: (lambda command=command: command) for name, command in commands.items()}
        compare(f"{times} starts of `{program} {' '.join(arguments)}`", variants, options.repeats)
