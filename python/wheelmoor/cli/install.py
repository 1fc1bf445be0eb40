"""`wheelmoor install`: unpack a wheel into a prefix and compile its bytecode."""

import argparse
import os
from pathlib import PurePosixPath

from wheelmoor import settings as options
from wheelmoor.errors import UsageError
from wheelmoor.plan import installing
from wheelmoor.plan.model import Plan
from wheelmoor.target import interpreter


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("wheel", nargs="?", default="", metavar="WHEEL", help="the wheel, under any file name")
    add("--prefix", required=True, metavar="DIR", help="where to install")
    add("--python", required=True, metavar="EXE", help="the package's interpreter")
    add("--site", metavar="RELATIVE_DIR", help="default: lib/pythonX.Y/site-packages")
    options.add_options(parser, options.INSTALL)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-compile", action="store_true", help="write no bytecode")
    mode.add_argument(
        "--compile-only", action="store_true", help="take no wheel; replace the prefix's bytecode"
    )


def run(args: argparse.Namespace) -> int:
    settings = options.parsed(args)
    if settings.jobs < 1:
        raise UsageError("--jobs must be 1 or more")
    if args.compile_only and (
        settings.wheel or settings.leave_out or settings.leave_out_if_present
    ):
        raise UsageError("--compile-only takes no wheel and no exclusions")
    if args.compile_only and (settings.changes or settings.relax or settings.remove_requirements):
        raise UsageError("--compile-only changes nothing but bytecode")
    if not args.compile_only and not settings.wheel:
        raise UsageError("name a wheel, or pass --compile-only")
    if settings.wheel and not os.path.isfile(settings.wheel):
        raise UsageError(f"{settings.wheel} is not a file; name a wheel")
    library = interpreter.inspect(settings.python).library_name
    site = PurePosixPath(args.site or f"lib/{library}/site-packages")
    if site.is_absolute() or ".." in site.parts or not site.parts:
        raise UsageError(f"--site {args.site} must be a relative directory below the prefix")
    settings.site = os.path.join(settings.prefix, site)

    if settings.wheel:
        unpack(Plan(settings))
    elif not os.path.isdir(settings.site):
        raise UsageError(
            f"{settings.site} is not a directory; "
            "give the --prefix, --python and --site that the wheel was installed with"
        )
    return 0 if args.no_compile else compile_site(Plan(settings), False)


def unpack(plan: Plan) -> int:
    summary = installing.install(plan)
    excluded = f"; excluded {summary.excluded}" if summary.excluded else ""
    print(f"installed {summary.files} files ({summary.size / 1e6:.1f} MB){excluded}")
    return 0


def compile_site(plan: Plan, is_final: bool) -> int:
    count = installing.compile_site(plan, is_final=is_final)
    print(f"compiled the bytecode of {count} source files")
    return 0
