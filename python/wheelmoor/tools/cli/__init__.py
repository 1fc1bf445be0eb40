"""The `wheelmoor` command: picks a subcommand and turns errors into exit statuses.

Each subcommand is a module of this package with `configure(parser)` and `run(args) -> int`.
Only the chosen one is imported, to keep the start short.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NamedTuple

from wheelmoor.core.command import guarded


class Command(NamedTuple):
    summary: str
    example: str
    page: str
    """Its page of the manual, below docs/."""


# Those for everyday use come first, and then those that the setup hooks run.
COMMANDS = {
    "init": Command(
        "pin the project in this folder, and write a flake for it",
        "wheelmoor init --python 3.13",
        "tasks/start.md",
    ),
    "pin": Command(
        "record the wheels of a project, or of one package, for Nix to build",
        "wheelmoor pin --upgrade-package numpy",
        "pins.md",
    ),
    "venv": Command(
        "repair the wheels in a virtual environment, so that they work on Nix's Python",
        "uv sync && wheelmoor venv",
        "venv.md",
    ),
    "run": Command(
        "run a script with its inline requirements, as `uv run --script` does",
        "wheelmoor run script.py",
        "tasks/run-scripts-and-tools.md",
    ),
    "x": Command(
        "run a package's command, as `uvx` does",
        "wheelmoor x ruff check",
        "tasks/run-scripts-and-tools.md",
    ),
    "doctor": Command(
        "explain why a GPU is not found, and show a build's warnings",
        "wheelmoor doctor --python ./result",
        "gpu.md",
    ),
    "install": Command(
        "unpack a wheel into a prefix and compile its bytecode",
        "wheelmoor install demo-1.0-py3-none-any.whl --prefix out --python python3",
        "install.md",
    ),
    "repair": Command(
        "point ELF files at the libraries and the loader that they need",
        "wheelmoor repair out --lib /path/to/zlib/lib",
        "repair.md",
    ),
    "audit": Command(
        "report ELF files that would not load, or whose search path is unsafe",
        "wheelmoor audit out",
        "repair.md",
    ),
    "verify": Command(
        "import an installed package's modules, and load its native files",
        "wheelmoor verify --site out/lib/python3.13/site-packages --python python3.13",
        "checks.md",
    ),
    "unshadow": Command(
        "put the installed package in the place of its source, for its tests",
        "wheelmoor unshadow --source . --site ../out/lib/python3.13/site-packages",
        "unshadow.md",
    ),
}


class _ShowVersion(argparse.Action):
    """Looks the version up only on request: importlib.metadata is slow to import."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"wheelmoor {version('wheelmoor')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand, and returns the exit status.

    The status is 0 for success, 1 if the thing examined is at fault, and 2 for bad usage.
    """
    words = list(sys.argv[1:] if argv is None else argv)

    parser = argparse.ArgumentParser(
        prog="wheelmoor", description="Make prebuilt wheels work under Nix, and prove it."
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, example, page) in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example: {example}\nmanual:  docs/{page}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(command)
            command.set_defaults(run=module.run, parser=command)
    args, unknown = parser.parse_known_args(words)
    # The subcommand's parser reports unknown arguments, since its usage is the more helpful one.
    if unknown:
        from wheelmoor.tools.pins.index.urls import redact

        shown = redact(" ".join(unknown))  # A mistaken option may have a URL with a login.
        getattr(args, "parser", parser).error(f"unrecognized arguments: {shown}")

    return guarded(args.command, lambda: int(args.run(args)))
