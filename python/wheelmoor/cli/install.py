"""`wheelmoor install`: unpack a wheel into a prefix and compile its bytecode."""

import argparse
import os
from pathlib import Path, PurePosixPath

from wheelmoor.errors import UsageError
from wheelmoor.install import bytecode, edits
from wheelmoor.target import interpreter


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("wheel", nargs="?", type=Path, metavar="WHEEL", help="the wheel, under any file name")
    add("--prefix", required=True, type=Path, metavar="DIR", help="where to install")
    add("--python", required=True, metavar="EXE", help="the package's interpreter")
    add(
        "--site",
        metavar="RELATIVE_DIR",
        help="site-packages below the prefix (default: lib/pythonX.Y/site-packages)",
    )
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="GLOB",
        help="leave out files, relative to site-packages or as bin/NAME; must match one",
    )
    add(
        "--exclude-if-present",
        action="append",
        default=[],
        metavar="GLOB",
        help="like --exclude, but may match nothing",
    )
    for option, metavar, summary in (
        ("--changes", "FILE", "a JSON object with `edits` to make and `addFiles` to add"),
        ("--skip-edit", "NAME", "leave out the edit of this name"),
        ("--relax", "NAME", "take this requirement's version bound out of the metadata"),
        ("--remove-requirement", "NAME", "take this requirement out of the metadata"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=summary)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-compile", action="store_true", help="write no bytecode")
    mode.add_argument(
        "--compile-only", action="store_true", help="take no wheel; replace the prefix's bytecode"
    )
    add(
        "--jobs",
        type=int,
        default=os.cpu_count() or 1,
        metavar="N",
        help="workers (default: one for each core)",
    )


def run(args: argparse.Namespace) -> int:
    if args.jobs < 1:
        raise UsageError("--jobs must be 1 or more")
    if args.compile_only and (args.wheel or args.exclude or args.exclude_if_present):
        raise UsageError("--compile-only takes no wheel and no exclusions")
    if args.compile_only and any((args.changes, args.relax, args.remove_requirement)):
        raise UsageError("--compile-only changes nothing but bytecode")
    if not args.compile_only and args.wheel is None:
        raise UsageError("name a wheel, or pass --compile-only")
    if args.wheel is not None and not args.wheel.is_file():
        raise UsageError(f"{args.wheel} is not a file; name a wheel")
    python = interpreter.inspect(args.python)
    site = PurePosixPath(args.site or f"lib/{python.library_name}/site-packages")
    if site.is_absolute() or ".." in site.parts or not site.parts:
        raise UsageError(f"--site {args.site} must be a relative directory below the prefix")

    if args.wheel is not None:
        from wheelmoor.install.wheel import install  # Slow to import, and compiling does without.

        wanted, files = edits.read(list(map(Path, args.changes)))
        wanted = edits.without(wanted, args.skip_edit)
        summary = install(
            args.wheel,
            args.prefix,
            str(site),
            python,
            exclude=args.exclude,
            exclude_if_present=args.exclude_if_present,
            jobs=args.jobs,
            changes=edits.Changes(wanted, files, args.relax, args.remove_requirement),
        )
        excluded = f"; excluded {summary.excluded}" if summary.excluded else ""
        print(f"installed {summary.files} files ({summary.size / 1e6:.1f} MB){excluded}")
    elif not (args.prefix / site).is_dir():
        raise UsageError(
            f"{args.prefix / site} is not a directory; "
            "give the --prefix, --python and --site that the wheel was installed with"
        )
    if not args.no_compile:
        count = bytecode.compile_site(args.prefix / site, python, args.jobs)
        print(f"compiled the bytecode of {count} source files")
    return 0
