"""The `wheelmoor` command: picks a subcommand and turns errors into exit statuses.

Each subcommand is a module of this package with `configure(parser)` and `run(args) -> int`.
Only the chosen one is imported, to keep the start short.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence

from wheelmoor.core import wording
from wheelmoor.core.command import guarded

COMMANDS = {
    "install": "unpack a wheel into a prefix and compile its bytecode",
    "repair": "point ELF files at the libraries and the loader that they need",
    "audit": "report what the loader could not resolve, or not safely; change nothing",
    "verify": "import installed modules, each in a fresh process",
    "unshadow": "move aside the source files that would hide an installed package",
    "pin": "record the wheels and hashes of a project, or of one release, for Nix",
    "init": "give the project in this folder its pin and its flake",
    "venv": "make the wheels in a virtual environment work on Nix's Python",
    "run": "run a script that states its requirements, as `uv run --script` does",
    "x": "run a package's command, as `uvx` does",
    "doctor": "explain why a GPU is not found, and show a build's warnings",
}


class _ShowVersion(argparse.Action):
    """Looks the version up only on request: importlib.metadata is slow to import."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"wheelmoor {version('wheelmoor')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand. 0: fine. 1: the thing examined is at fault. 2: bad usage."""
    words = list(sys.argv[1:] if argv is None else argv)
    wording.reader = wording.Reader()

    parser = argparse.ArgumentParser(
        prog="wheelmoor", description="Make prebuilt wheels work under Nix, and prove it."
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(command)
            command.set_defaults(run=module.run, parser=command)
    args, unknown = parser.parse_known_args(words)
    if unknown:  # The subcommand's parser shows the usage that helps.
        getattr(args, "parser", parser).error(f"unrecognized arguments: {' '.join(unknown)}")

    return guarded(args.command, lambda: int(args.run(args)))
