"""`wheelmoor install`: unpack a wheel into a prefix and compile its bytecode."""

import argparse
import os
from dataclasses import replace
from pathlib import PurePosixPath

from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.builder.wheel.install import steps
from wheelmoor.builder.wheel.install.settings import OPTIONS, InstallSettings
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.errors import UsageError
from wheelmoor.core.settings import Settings, add_options, parsed
from wheelmoor.core.target import interpreter


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("wheel", nargs="?", default="", metavar="WHEEL", help="the wheel, under any file name")
    add("--prefix", required=True, metavar="DIR", help="where to install")
    add("--python", required=True, metavar="EXE", help="the package's interpreter")
    add(
        "--site",
        metavar="RELATIVE_DIR",
        help="site-packages, below the prefix (default: lib/pythonX.Y/site-packages)",
    )
    add_options(parser, OPTIONS, InstallSettings())
    add_options(parser, ("relax", "jobs"))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-compile", action="store_true", help="write no bytecode")
    mode.add_argument(
        "--compile-only",
        action="store_true",
        help="install nothing, and compile what is in the prefix again",
    )


def run(args: argparse.Namespace) -> int:
    settings, how = parsed(args, Settings), parsed(args, InstallSettings)
    if settings.jobs < 1:
        raise UsageError("--jobs must be 1 or more")
    if args.compile_only and (how.wheel or how.leave_out or how.leave_out_if_present):
        raise UsageError("--compile-only takes no wheel and no exclusions")
    if args.compile_only and (how.changes or settings.relax or how.remove_requirements):
        raise UsageError("--compile-only changes nothing but bytecode")
    if not args.compile_only and not how.wheel:
        raise UsageError("name a wheel, or pass --compile-only")
    if how.wheel and not os.path.isfile(how.wheel):
        raise UsageError(f"{how.wheel} is not a file; name a wheel")
    library = interpreter.inspect(settings.python).library_name
    site = PurePosixPath(args.site or f"lib/{library}/site-packages")
    if site.is_absolute() or ".." in site.parts or not site.parts:
        raise UsageError(f"--site {args.site} must be a relative directory below the prefix")
    settings = replace(settings, site=os.path.join(settings.prefix, site))

    if how.wheel:
        steps.unpack(Plan(Wheel("", "", facts={}), settings), how)
    elif not os.path.isdir(settings.site):
        raise UsageError(
            f"{settings.site} is not a directory; "
            "give the --prefix, --python and --site that the wheel was installed with"
        )
    if not args.no_compile:
        steps.compile_site(settings, is_final=False)
    return 0
