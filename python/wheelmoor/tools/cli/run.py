"""`wheelmoor run`: as `uv run --script`, on Nix's Python and in a repaired venv."""

import argparse
import contextlib
import re
import sys
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.venv import cached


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
    with script.open("rb") as file:
        comments = b"".join(line for line in file if line.lstrip(b"\xef\xbb\xbf").startswith(b"#"))
    if re.search(rb"(?m)# /// script\s*$", comments):
        if not args.python:
            _require_our_python(script, comments)
        install = ["sync", "--active", f"--script={script}"]
        venv = cached.prepared(["script", str(script.resolve())], args.python, install)
    else:
        venv = cached.prepared(["empty"], args.python, [])
    cached.become(venv, ["python", "--", *words])


def _require_our_python(script: Path, comments: bytes) -> None:
    """uv would only warn, since it is told which Python to take."""
    stated = re.search(rb"""(?m)^# +requires-python *= *["']([ -~]*?)["']""", comments)
    ours = "{}.{}.{}".format(*sys.version_info)
    with contextlib.suppress(InvalidSpecifier):  # uv reports that.
        if stated and ours not in SpecifierSet(wanted := stated[1].decode()):
            raise WheelmoorError(
                f"{script} needs Python {wanted}, and wheelmoor's is {ours}. Give the path of "
                "another Python from Nix to --python."
            )
