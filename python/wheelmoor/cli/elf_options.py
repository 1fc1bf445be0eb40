"""The arguments and the output that `repair` and `audit` share."""

import argparse
import os
import sys
from collections.abc import Sequence

from wheelmoor.cli.voice import Voice
from wheelmoor.errors import UsageError
from wheelmoor.repair import elf, messages
from wheelmoor.repair.findings import Finding, render


def add_list(parser: argparse.ArgumentParser, option: str, metavar: str, summary: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar=metavar, help=summary)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a directory or a file")
    parser.add_argument("--libc", metavar="DIR", help="the directory of glibc's libraries")
    add_list(parser, "--allow-missing", "[FILE_GLOB=]GLOB", "libraries that may be absent")
    add_list(parser, "--optional", "GLOB", "the same, but advice does not repeat it")
    add_list(parser, "--keep-execstack", "GLOB", "files that may have an executable stack")
    add_list(parser, "--exclude", "GLOB", "files to leave alone")
    add_list(parser, "--trust", "DIR", "search path entries below DIR are sound")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def architecture(libc: str | None, interpreter: str | None = None) -> elf.Arch:
    """That of the loader given, else of the libc given, else of this Python."""
    if libc is not None and not os.path.isdir(libc):
        raise UsageError(f"--libc {libc} is not a directory")
    if interpreter is not None:
        arch = elf.architecture(interpreter) if os.path.isfile(interpreter) else None
        if arch is None:
            raise UsageError(f"--interpreter {interpreter} is not an ELF file; name glibc's loader")
        return arch
    for path in (libc and os.path.join(libc, "libc.so.6"), sys.executable, "/proc/self/exe"):
        if path and os.path.isfile(path) and (arch := elf.architecture(path)):
            return arch
    raise UsageError("this system does not use ELF files; name the target's glibc with --libc")


def lines(
    args: argparse.Namespace, label: str, findings: Sequence[Finding], limit: int | None = None
) -> list[str]:
    """A build's log gets one file for each finding, and each remedy once."""
    voice = Voice(args)
    worded = [
        f._replace(message=voice.say(f.message), remedy=voice.say(f.remedy)) for f in findings
    ]
    return list(render(label, worded, 1 if voice.in_nix else limit))


def complain(args: argparse.Namespace, problems: Sequence[Finding], summary: str) -> None:
    paste = Voice(args).to_paste(sorted(messages.settings(problems)))
    ending = [f"wheelmoor {args.command}: {summary}", *paste]
    print(*lines(args, "error", problems), *ending, sep="\n", file=sys.stderr)
