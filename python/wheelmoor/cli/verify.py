"""`wheelmoor verify`: import installed modules, each in a fresh process."""

import argparse
import dataclasses
import json
import os
import re
import signal
import sys
from pathlib import Path

from wheelmoor import verify
from wheelmoor.errors import UsageError
from wheelmoor.target import interpreter

_SHOWN_LINES = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument

    def repeatable(option: str, metavar: str, summary: str) -> None:
        add(option, action="append", default=[], metavar=metavar, help=f"{summary}; repeatable")

    add("modules", nargs="*", metavar="MODULE", help="default: the installed top-level modules")
    add("--site", required=True, metavar="DIR", help="the package's own site-packages")
    repeatable("--path", "DIR", "a runtime dependency's site-packages")
    add("--prefix", metavar="DIR", help="the package's whole output, if .pth files lead there")
    add("--python", default=sys.executable, metavar="EXE", help="the package's interpreter")
    add("--extensions", action="store_true", help="import every extension module too")
    repeatable("--skip-extension", "GLOB", "an extension to leave out, by dotted name or path")
    repeatable("--script", "FILE", "a Python file that must run without error")
    add("--store-only", action="store_true", help="fail on a library mapped from outside the store")
    add("--store", default="/nix/store", metavar="DIR", help="the store (default: %(default)s)")
    repeatable("--allow-mapped", "GLOB", "a library that may lie outside the store")
    repeatable("--relax", "NAME", "a requirement whose version bound does not count")
    repeatable("--ignore-requirement", "NAME", "a requirement that need not be installed")
    repeatable("--env", "NAME=VALUE", "a variable for the imports and scripts")
    add(
        "--timeout",
        type=float,
        default=verify.Request.timeout,
        metavar="SECONDS",
        help="the limit for each import or script (default: %(default)s)",
    )
    add(
        "--jobs",
        type=int,
        default=os.cpu_count() or 1,
        metavar="N",
        help="processes at a time (default: one for each core)",
    )
    add("--json", action="store_true", help="print the results as JSON")


def run(args: argparse.Namespace) -> int:
    request = _request(args)
    # The children have sessions of their own, so no signal for us reaches them: unwind instead.
    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        report = verify.verify(request)
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
    if args.json:
        print(json.dumps({"ok": not report.failures, **dataclasses.asdict(report)}, indent=2))
    else:
        _show(report)
    return 1 if report.failures else 0


def _request(args: argparse.Namespace) -> verify.Request:
    if args.jobs < 1 or not args.timeout > 0:
        raise UsageError("--jobs and --timeout must be above zero")
    for name in args.modules:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
            raise UsageError(f"{name!r} is not a module name; give what follows `import`")
    for script in args.script:
        if not os.path.isfile(script):
            raise UsageError(f"--script {script} is not a file")
    for setting in args.env:
        if setting.find("=") < 1:
            raise UsageError(f"--env {setting} is not of the form NAME=VALUE")
    site = _directory("--site", args.site)
    return verify.Request(
        site=site,
        prefix=_directory("--prefix", args.prefix) if args.prefix else site,
        paths=[_directory("--path", path) for path in args.path],
        python=interpreter.inspect(args.python),
        modules=args.modules,
        extensions=args.extensions,
        skip_extensions=args.skip_extension,
        scripts=[Path(script).absolute() for script in args.script],
        store=_directory("--store", args.store) if args.store_only else None,
        allow_mapped=args.allow_mapped,
        relax=args.relax,
        ignore=args.ignore_requirement,
        environment=dict(setting.split("=", 1) for setting in args.env),
        timeout=args.timeout,
        jobs=args.jobs,
    )


def _directory(option: str, path: str) -> Path:
    if not os.path.isdir(path):
        raise UsageError(f"{option} {path} is not a directory; was anything installed there?")
    return Path(os.path.abspath(path))


def _show(report: verify.Report) -> None:
    for result in report.results:
        if not result.problem:
            print(f"ok: {result.kind} {result.name} ({result.seconds:.1f} s)")
    for setting in report.unused:
        print(f"note: {setting} matches nothing")
    sys.stdout.flush()
    for result in report.failures:
        print(f"FAILED: {result.kind} {result.name}: {result.problem}", file=sys.stderr)
        _quote(result.output)
        _quote(result.traceback)
        print(f"  remedy: {result.remedy}", file=sys.stderr)
    kinds = [result.kind for result in report.results]
    counts = {
        "import": kinds.count("import"),
        "script": kinds.count("script"),
        "requirement": report.requirements_checked,
    }
    checked = ", ".join(f"{n} {kind}{'' if n == 1 else 's'}" for kind, n in counts.items())
    if report.failures:
        names = ", ".join(result.name for result in report.failures)
        print(f"wheelmoor verify: checked {checked}; failed: {names}", file=sys.stderr)
    else:
        print(f"verified {checked}")


def _quote(text: str) -> None:
    """Print the end of `text`, indented, with nothing in it that a terminal would act on."""
    lines = text.strip("\n").splitlines()
    if len(lines) > _SHOWN_LINES:
        lines = ["[...]", *lines[-_SHOWN_LINES:]]
    for line in lines:
        safe = "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line[:1000])
        print(f"    {safe}", file=sys.stderr)
