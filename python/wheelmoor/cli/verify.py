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
from wheelmoor.cli import verify_output, voice
from wheelmoor.errors import UsageError
from wheelmoor.target import interpreter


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
    add("--deep", action="store_const", const=True, help="fail on native files and bystanders too")
    add("--shallow", action="store_const", const=False, dest="deep", help="do not examine those")
    repeatable("--allow-missing", "GLOB", "a library name that may be absent, as for repair")
    repeatable("--exclude", "GLOB", "a native file that repair left alone")
    repeatable("--dlopen", "FILE_GLOB=NAME", "what repair was told; advice then repeats it")
    add("--files-only", action="store_true", help="import nothing: --company will, later")
    add("--company", metavar="FILE", help="a JSON list of the arguments for the pin's other wheels")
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
    if args.jobs < 1 or not args.timeout > 0:
        raise UsageError("--jobs and --timeout must be above zero")
    store = _directory("--store", args.store) if args.store_only else None
    paths = [_directory("--path", path) for path in args.path]
    site = _directory("--site", args.site)
    shared = verify.Request(site, site, interpreter.inspect(args.python), paths, store=store)
    members = _members(args)
    company = [site, *(_directory("--site", member.site) for member in members)] if members else []
    shared = dataclasses.replace(shared, company=company, jobs=args.jobs)
    requests = [_request(args, shared)]
    shared = dataclasses.replace(shared, paths=list(dict.fromkeys([site, *paths])), only="python")
    requests += [_request(member, shared) for member in members]

    # The children have sessions of their own, so no signal for us reaches them: unwind instead.
    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        reports = verify.verify_all(requests)
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
    failed = any(report.failures for report in reports)
    if args.json:
        result = {"ok": not failed, **dataclasses.asdict(reports[0])}
        result["company"] = list(map(dataclasses.asdict, reports[1:]))
        print(json.dumps(result, indent=2))
    else:
        verify_output.show(list(zip(map(voice.Voice, [args, *members]), reports, strict=True)))
    return 1 if failed else 0


def _members(args: argparse.Namespace) -> list[argparse.Namespace]:
    """Each starts from the settings that a whole pin shares."""
    if not args.company:
        return []
    parser = argparse.ArgumentParser(prog=f"wheelmoor verify --company {args.company}")
    configure(parser)
    voice.configure("verify", parser)
    parser.set_defaults(command="verify", deep=args.deep, env=args.env, timeout=args.timeout)
    try:
        lists = json.loads(Path(args.company).read_bytes())
        return [parser.parse_args([*map(os.fspath, words)]) for words in lists]
    except (ValueError, TypeError):
        raise UsageError(f"--company {args.company} is not a JSON list of lists of text") from None


def _request(args: argparse.Namespace, shared: verify.Request) -> verify.Request:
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
        allow_missing=args.allow_missing,
        exclude=args.exclude,
        only="files" if args.files_only else shared.only,
    )


def _directory(option: str, path: str) -> Path:
    if not os.path.isdir(path):
        raise UsageError(f"{option} {path} is not a directory; was anything installed there?")
    return Path(os.path.abspath(path))
