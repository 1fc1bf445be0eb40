"""`wheelmoor run`: as `uv run --script`, on Nix's Python and in a repaired venv."""

import argparse
from pathlib import Path

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.venv import uv


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--python PROGRAM] SCRIPT [ARGUMENT ...]"
    parser.add_argument(
        "--python",
        metavar="PROGRAM",
        help="the path of a Python from Nix (default: wheelmoor's own)",
    )
    parser.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="SCRIPT", help="the script, and its arguments"
    )


def run(args: argparse.Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise UsageError("name a script, as in `wheelmoor run script.py`.")
    script = Path(words[0])
    if not script.is_file():
        raise UsageError(f"{script} is not a file. To run a package's command, use `wheelmoor x`.")
    python = [f"--python={args.python}"] if args.python else []
    uv.become(["run", "--no-project", *python, "--script", "--", *words])
