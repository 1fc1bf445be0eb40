"""`wheelmoor x`: as `uvx`, on Nix's Python and in a repaired venv."""

import argparse

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.venv import uv


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION ...] TOOL[@VERSION] [ARGUMENT ...]"
    add = parser.add_argument
    add("--from", dest="package", metavar="REQUIREMENT", help="the package that has the command")
    add(
        *("--with", "-w"),
        dest="more",
        action="append",
        default=[],
        metavar="REQUIREMENT",
        help="a further package; repeatable",
    )
    add(
        "--python",
        metavar="PROGRAM",
        help="the path of a Python from Nix (default: wheelmoor's own)",
    )
    add("words", nargs=argparse.REMAINDER, metavar="TOOL", help="the command, and its arguments")


def run(args: argparse.Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise UsageError("name a tool, as in `wheelmoor x ruff@0.14.0 check`.")
    options = [f"--from={args.package}"] if args.package else []
    options += [f"--with={requirement}" for requirement in args.more]
    options += [f"--python={args.python}"] if args.python else []
    uv.become(["tool", "uvx", *options, "--", *words])
