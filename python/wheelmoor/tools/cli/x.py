"""`wheelmoor x`: as `uvx`, on Nix's Python and in a repaired venv."""

import argparse
import os
import re

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.venv import cached

_TOOL = re.compile(r"(?P<command>\w[\w.+-]*)(?P<extras>\[.*?\])?(?P<version>[@=<>~!].+)?")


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
    tool = _TOOL.fullmatch(words[0]) if words else None
    if not tool or (args.package and tool[0] != tool["command"]):
        raise UsageError(
            "name a tool, as in `wheelmoor x ruff@0.14.0 check`. With --from, give the version "
            "there, and only the command's name here."
        )
    command = tool["command"]
    packages = [args.package or tool[0]] if args.package or command != "python" else []
    packages += [one for listed in args.more for one in re.split(r",(?=\w)(?![^\[]*\])", listed)]
    requirements = list(map(_requirement, packages))

    # As with uvx, the settings of the project that this is run in do not count.
    install = ["pip", "install", "--project=/", *requirements] if requirements else []
    if any(package.endswith("@latest") for package in packages):
        install += ["--upgrade", "--refresh"]
    venv = cached.prepared(["tool", *requirements], args.python, install)
    if not (venv / "bin" / command).is_file():
        offered = [
            path.name
            for path in sorted((venv / "bin").iterdir())
            if not re.match(r"(de)?activate|python|pydoc", path.name)
        ]
        raise UsageError(
            f"{' and '.join(packages)} installed no command called {command}. The commands are: "
            f"{', '.join(offered) or 'none'}. Use `wheelmoor x --from PACKAGE COMMAND`."
        )
    cached.become(venv, [command, *words[1:]])


def _requirement(package: str) -> str:
    """`ruff@1` is `ruff==1`, and a path is made absolute."""
    if package.startswith("-"):
        raise UsageError(f"{package} is not a requirement.")
    if package.startswith((".", "/")):
        return os.path.abspath(package)
    return re.sub(r"^([\w.\[\],-]+)@(?=\d)", r"\1==", package.removesuffix("@latest"))
