"""`wheelmoor audit`: report, and change nothing."""

import argparse
import json
import os
import sys

from wheelmoor.cli import elf_options
from wheelmoor.repair import audit, tree
from wheelmoor.repair.libraries import Directories


def configure(parser: argparse.ArgumentParser) -> None:
    elf_options.configure(parser)
    parser.add_argument(
        "--alone", action="store_true", help="each library must also load without its users"
    )


def _own_libc() -> str | None:
    """The directory of the glibc that this process runs on."""
    try:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = [line[line.index("/") :].rstrip("\n") for line in maps if "/" in line]
    except OSError:
        return None
    libcs = (p for p in paths if os.path.basename(p).startswith(("libc.so.6", "libc-2.")))
    return next(map(os.path.dirname, libcs), None)


def run(args: argparse.Namespace) -> int:
    arch = elf_options.architecture(args.libc)
    found = tree.scan(args.paths, arch, args.exclude)
    options = audit.Options(
        libc=os.path.abspath(args.libc) if args.libc else _own_libc(),
        libc_shared=not args.libc,
        trust=tuple(args.trust),
        allow_missing=(*args.allow_missing, *args.optional),
        keep_execstack=tuple(args.keep_execstack),
        alone=args.alone,
    )
    report = audit.audit(found, Directories(found, arch), options)
    count = len(report.problems)
    if args.json:
        result = {
            "files": len(found.files),
            "skipped": dict(sorted(found.skipped.items())),
            "warnings": [warning._asdict() for warning in report.warnings],
            "problems": [problem._asdict() for problem in report.problems],
        }
        print(json.dumps(result, indent=2))
    else:
        summary = f"{count or 'no'} problem{'s' * (count != 1)} in {len(found.files)} files"
        for line in elf_options.lines(args, "warning", report.warnings, limit=3):
            print(line, file=sys.stderr if count else None)
        if count:
            elf_options.complain(args, report.problems, summary)
        else:
            print(f"wheelmoor audit: {summary}")
    return 1 if count else 0
