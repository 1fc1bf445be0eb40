"""The command line."""

import argparse
import os
import shlex
from pathlib import Path
from urllib.parse import quote

from isolation import ROOT
from plain import TOOLS

_DESCRIPTION = """\
Installs a project twice, on scratch copies: with its own tool into a plain venv, and with
`init` and `nix build`. Prints each difference in packages, own code, commands, pages and tests.

Installers and back ends reach only uv's default index. Commands, servers and tests have only
loopback. All of them can still read and write your files."""

_EPILOG = """\
exit status: 0 for no difference, 1 for differences, 2 if it could not judge.

examples:
  tests/parity/run ../my-project
  tests/parity/run ../my-site --only environment --before 'site migrate' \\
      --serve 'uvicorn site.main:app --port {port}' --request / --request /login"""


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _flake_reference(text: str) -> str:
    if not os.path.isdir(text):
        return text
    folder = Path(text).resolve()
    address = quote(str(folder))
    return f"git+file://{address}?shallow=1" if (folder / ".git").exists() else f"path:{address}"


def _python(text: str) -> str:
    return os.path.abspath(text) if "/" in text else text


def _command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"can't split {text!r} into words: {error}") from error
    if not words or "/" in words[0]:
        raise argparse.ArgumentTypeError(
            "begin with the name of a command in the environment's bin"
        )
    return words


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name, value


def _path(text: str) -> str:
    if not text.startswith("/"):
        raise argparse.ArgumentTypeError(f"write a path that begins with /, not {text!r}")
    return text


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tests/parity/run",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=_folder, metavar="FOLDER", help="the project")
    add("--only", choices=["environment", "tests"], help="compare all but the tests, or only those")
    add(
        "--wheelmoor",
        type=_flake_reference,
        default=str(ROOT),
        metavar="FLAKEREF",
        help="the wheelmoor to judge; default: this checkout",
    )
    add(
        "--python",
        type=_python,
        help="the venv's Python, as a path or a version. init is then told to pin for its version; "
        "default: a Python of the version that init chooses",
    )
    add("--tool", choices=TOOLS, help="what fills the venv; default: by the project's files")
    add("--timeout", type=int, default=900, metavar="SECONDS", help="for each step; default: 900")
    add("--keep", action="store_true", help="keep the scratch folder, and print its path")

    add = parser.add_argument_group("pages").add_argument
    add("--serve", type=_command, metavar="COMMAND", help="starts the server on {port}; no shell")
    for name, kind, metavar, meaning in (
        ("--request", _path, "PATH", "a page to request, with its scripts, styles and images"),
        ("--before", _command, "COMMAND", "runs before the server, in its folder"),
        ("--env", _variable, "NAME=VALUE", "a variable for the server and the project's commands"),
    ):
        add(
            name,
            type=kind,
            action="append",
            default=[],
            metavar=metavar,
            help=f"{meaning}; repeatable",
        )

    options = parser.parse_args()
    if bool(options.serve) != bool(options.request) or (options.before and not options.serve):
        parser.error("--serve and --request need each other, and --before needs both")
    if options.serve and options.only == "tests":
        parser.error("--only tests requests no pages; leave it out, or --serve")
    if options.timeout < 1:
        parser.error("--timeout must be 1 or more")
    return options
