"""`wheelmoor verify`: import installed modules, each in a fresh process."""

import argparse
import dataclasses
import json
import os
import re
import signal
import sys
from pathlib import Path

from wheelmoor.cli import verify_output, voice
from wheelmoor.errors import UsageError
from wheelmoor.target import interpreter
from wheelmoor.verify.request import Request
from wheelmoor.verify.run import verify_all

# What the wheels of a pin have in common. The rest is each one's own.
_SHARED = {"path", "python", "store", "store_only", "jobs", "json", "defer", "company"}
_SHARED |= {"merged", "unsettled"}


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
    add("--deep", action="store_true", default=True, help="examine native files and commands too")
    add("--shallow", action="store_false", dest="deep", help="do not examine those")
    repeatable("--allow-missing", "GLOB", "a library name that may be absent, as for repair")
    repeatable("--optional", "GLOB", "the same, but advice does not repeat it")
    repeatable("--exclude", "GLOB", "a native file that repair left alone")
    repeatable("--dlopen", "FILE_GLOB=NAME", "what repair was told; advice then repeats it")
    add(
        "--excuse-optional",
        action="store_true",
        help="excuse a side module that imports what the package does not require",
    )
    add("--defer", metavar="FILE", help="import nothing now; write down what --company is to do")
    repeatable("--company", "FILE", "import this other wheel of the pin too, as --defer wrote it")
    add("--merged", action="store_true", help="--site only links the company's sites together")
    repeatable("--unsettled", "NAME", "with --merged, check the requirements on this project")
    add("--own", action="store_true", help="the user's own package: --merged checks its commands")
    add(
        "--timeout",
        type=float,
        default=Request.timeout,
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
    if args.jobs < 1 or not args.timeout > 0:
        raise UsageError("--jobs and --timeout must be above zero")
    store = _directory("--store", args.store) if args.store_only else None
    paths = [_directory("--path", path) for path in args.path]
    site = _directory("--site", args.site)
    shared = Request(site, site, interpreter.inspect(args.python), paths, store=store)
    members = [_member(args, path) for path in args.company]
    sites = [_directory("--site", member.site) for member in members]
    shared = dataclasses.replace(shared, company=sites and [site, *sites], jobs=args.jobs)
    speakers = members if args.merged else [args, *members]
    requests = [] if args.merged else [_request(args, shared)]
    paths = [site] if args.merged else list(dict.fromkeys([site, *paths, *sites]))
    shared = dataclasses.replace(shared, paths=paths, only="python", merged=args.merged)
    if args.merged:
        shared = dataclasses.replace(shared, company=sites, unsettled=args.unsettled)
    requests += [_request(member, shared) for member in members]
    if not requests:
        raise UsageError("--merged needs a --company")

    # The children have sessions of their own, so no signal for us reaches them: unwind instead.
    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        reports = verify_all(requests)
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
    failed = any(report.failures for report in reports)
    if args.defer:
        own = {k: v for k, v in vars(args).items() if k not in _SHARED | {"run", "parser"}}
        Path(args.defer).parent.mkdir(parents=True, exist_ok=True)
        Path(args.defer).write_text(json.dumps(own, sort_keys=True))
    if args.json:
        result = {"ok": not failed, **dataclasses.asdict(reports[0])}
        result["company"] = list(map(dataclasses.asdict, reports[1:]))
        print(json.dumps(result, indent=2))
    else:
        verify_output.show(list(zip(map(voice.Voice, speakers), reports, strict=True)))
        if not failed:
            print(verify_output.DEFERRED if args.defer else verify_output.summary(reports))
    return 1 if failed else 0


def _member(args: argparse.Namespace, path: str) -> argparse.Namespace:
    try:
        return argparse.Namespace(**vars(args) | json.loads(Path(path).read_bytes()))
    except (ValueError, TypeError):
        raise UsageError(f"--company {path} is not a file that --defer wrote") from None


def _request(args: argparse.Namespace, shared: Request) -> Request:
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
    return dataclasses.replace(
        shared,
        site=site,
        prefix=_directory("--prefix", args.prefix) if args.prefix else site,
        modules=args.modules,
        extensions=args.extensions,
        skip_extensions=args.skip_extension,
        scripts=[Path(script).absolute() for script in args.script],
        allow_mapped=args.allow_mapped,
        relax=args.relax,
        ignore=args.ignore_requirement,
        environment=dict(setting.split("=", 1) for setting in args.env),
        timeout=args.timeout,
        deep=args.deep,
        # In a project pip is the judge, and it installs commands that can't start.
        commands=args.own or not args.merged,
        allow_missing=[*args.allow_missing, *args.optional],
        exclude=args.exclude,
        excuse_optional=args.excuse_optional,
        only="files" if args.defer else shared.only,
    )


def _directory(option: str, path: str) -> Path:
    if not os.path.isdir(path):
        raise UsageError(f"{option} {path} is not a directory; was anything installed there?")
    return Path(os.path.abspath(path))
