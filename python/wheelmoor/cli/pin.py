"""`wheelmoor pin`: write pin files, or check them against their indexes."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.cli import pin_output
from wheelmoor.errors import UsageError, WheelmoorError
from wheelmoor.pins import catalog, check, pinfile, targets, urls
from wheelmoor.pins.catalog import Stored
from wheelmoor.pins.project import file as project_file
from wheelmoor.pins.project import update as project
from wheelmoor.pins.request import parse_wanted
from wheelmoor.pins.session import Session
from wheelmoor.pins.update import Options, update


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME[==VERSION]",
        help="the project, by default at its newest release; with --check, also a pin file",
    )
    parser.add_argument(
        "-r",
        "--requirement",
        type=Path,
        action="append",
        metavar="FILE",
        help="pin a whole project: requirements.txt, pyproject.toml, uv.lock or pylock.toml",
    )
    for option, metavar, summary in (
        ("--system", "SYSTEM", "pin only for this Nix system"),
        ("--python", "VERSION", "pin only for this Python, such as 3.13"),
        ("--extra", "NAME", "with -r, also this extra of the project"),
        ("--group", "NAME", "with -r, also this dependency group"),
    ):
        summary += "; repeatable. Later pins keep it, and '' forgets it"
        parser.add_argument(option, action="append", metavar=metavar, help=summary)
    parser.add_argument(
        "--index",
        "--index-url",
        metavar="URL",
        help="a simple index to use instead of the default one; a login in it is never recorded",
    )
    parser.add_argument(
        "--bundle",
        action="append",
        metavar="GLOB",
        help="pin the dependencies that match (default: as in the existing pins, else the GPU "
        "runtimes; '' for none)",
    )
    parser.add_argument(
        "--with",
        dest="added",
        action="append",
        default=[],
        metavar="REQUIREMENT",
        help="also pin a wheel that the release does not declare; later pins keep it",
    )
    parser.add_argument(
        "--without",
        dest="dropped",
        action="append",
        default=[],
        metavar="NAME",
        help="forget an earlier --with; with -r, leave this project to the Python set",
    )
    parser.add_argument(
        "--upgrade",
        action="store_true",
        help="take the newest bundled dependencies that fit, not the ones already pinned",
    )
    parser.add_argument(
        "--prune", action="store_true", help="drop pinned targets whose wheels are gone"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write this file")
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; fail on vanished or changed files, and report newer releases",
    )


def run(args: argparse.Namespace) -> int:
    options = Options(
        index=None if args.index is None else urls.parse_address(args.index, "--index"),
        bundle=args.bundle,
        added=tuple(args.added),
        dropped=tuple(args.dropped),
        output=args.output,
        upgrade=args.upgrade,
        prune=args.prune,
        systems=_given(args.system),
        pythons=_given(args.python, lambda word: re.sub(r"^(?:python)?3\.?(\d+)", r"3.\1", word)),
    )
    for system in options.systems or targets.SYSTEMS[:1]:
        for python in options.pythons or ["3.13"]:
            targets.parse(system, python)
    if not args.requirement and (args.extra or args.group):
        raise UsageError("--extra and --group go with -r. To add a wheel to a release, use --with.")
    with Session(_say) as session:
        if args.requirement:
            return _pin_project(session, args, options)
        return (_check if args.check else _pin)(session, args.names, options)


def _given(words: list[str] | None, tidy: Callable[[str], str] = str) -> list[str] | None:
    return None if words is None else sorted({tidy(w.strip().lower()) for w in words} - {""})


def _say(line: str) -> None:
    sys.stdout.flush()  # Keeps the order where both streams go to one log.
    sys.stderr.write(f"{line}\n")  # One write, so that threads' lines do not mix.


def _is_file(word: str) -> bool:
    return not urls.resembles_url(word) and (word.lower().endswith(".json") or os.sep in word)


def _is_project_file(word: str) -> bool:
    """A project's name may have dots too, so the ending alone does not tell."""
    usual = re.search(r"require.*\.(txt|in)$|\.toml$|uv\.lock$", word.lower())
    exists = os.path.isfile(word) and not word.lower().endswith(".json") and "." in word
    return bool(usual or exists) and not urls.resembles_url(word)


def _pin(session: Session, words: list[str], options: Options) -> int:
    if file := next(filter(_is_project_file, words), None):
        raise UsageError(f"{file} is a project's file. Use `wheelmoor pin -r {file}`.")
    if file := next(filter(_is_file, words), None):
        raise UsageError(f"{file} is a file. Use `--check {file}` or `NAME --output {file}`.")
    wanted = parse_wanted(words)
    if not wanted:
        raise UsageError("name a project, as NAME or NAME==VERSION, or pass --check.")
    if options.output and len(wanted) > 1:
        raise UsageError("a pin file holds one release. Give --output one name at a time.")
    for item in wanted:
        known = catalog.load(catalog.paths(), lambda fault: _say(f"warning: {fault}"))
        pin_output.release(update(session, item, options, known))
    _say(session.traffic)
    return 0


def _pin_project(session: Session, args: argparse.Namespace, options: Options) -> int:
    if args.names or args.check or args.added or args.bundle or args.requirement[1:]:
        raise UsageError(
            "-r takes one file, and no names, --with, --bundle or --check. "
            "Put what else you want into the file, or into one that includes it."
        )
    output = options.output or Path("wheels.json")
    chosen = {
        "systems": options.systems,
        "pythons": options.pythons,
        "extras": _given(args.extra, canonicalize_name),
        "groups": _given(args.group, canonicalize_name),
        "without": _given(args.dropped or None, canonicalize_name),
    }
    outcome = project.update(
        session,
        args.requirement[0],
        output,
        chosen,
        index=options.index,
        upgrade=options.upgrade,
        prune=options.prune,
    )
    pin_output.project(output, outcome)
    _say(session.traffic)
    return 0


def _check(session: Session, words: list[str], options: Options) -> int:
    if options != Options(index=options.index):
        raise UsageError("--check writes nothing. It takes only names, pin files and --index.")
    unreadable: list[str] = []
    projects = [word for word in words if _is_file(word) and _holds_project(Path(word))]
    rest = [word for word in words if word not in projects]
    chosen, known = _select(session, rest, options, unreadable) if rest or not words else ([], [])
    if options.index:
        session.recorded(options.index)
    for fault in unreadable:
        print(fault)
    failed = len(unreadable)
    releases = {item.path: item for item in chosen}
    for path in (*releases, *map(Path, projects)):
        try:
            failed += not _check_one(session, path, releases.get(path), known)
        except WheelmoorError as error:
            print(f"{path}: not checked: {error}")
            failed += 1
    sys.stdout.flush()
    if failed:
        raise WheelmoorError(
            f"{failed} of {len([*chosen, *projects, *unreadable])} pin files failed."
        )
    return 0


def _holds_project(path: Path) -> bool:
    try:
        return project_file.holds_project(path)
    except WheelmoorError:
        return False


def _select(
    session: Session, words: list[str], options: Options, unreadable: list[str]
) -> tuple[list[Stored], list[Stored]]:
    """The pins to check, and all those of the checkout."""
    known = catalog.load(catalog.paths(), (lambda _: None) if words else unreadable.append)
    chosen = catalog.load([Path(word) for word in words if _is_file(word)], unreadable.append)
    for wanted in parse_wanted([word for word in words if not _is_file(word)]):
        namesakes = catalog.named(wanted.name, known)
        found = [x for x in namesakes if wanted.versions.contains(x.pin.version, prereleases=True)]
        if not found:
            versions = ", ".join(str(item.pin.version) for item in namesakes)
            advice = f"Pinned: {versions}." if versions else catalog.suggestion(wanted.name, known)
            raise UsageError(
                f"no pin file below pkgs/ is for {wanted.name}{wanted.versions}. {advice} "
                "To check a file of your own, give its path."
            )
        chosen += found
    if not words:
        chosen = known
    if not chosen and not unreadable:
        raise UsageError("there is no pkgs/*/pins/*.json here. Name the pin files to check.")
    if options.index and chosen:
        recorded = session.recorded(options.index)
        chosen = [item for item in chosen if item.pin.request.index == recorded]
        if not chosen:
            raise UsageError(f"none of these pins is from {options.index.url}. Drop --index.")
    return list({item.path.resolve(): item for item in chosen}.values()), known


def _check_one(session: Session, path: Path, item: Stored | None, known: list[Stored]) -> bool:
    """`item` is None for a project's pin."""
    if encoding := pinfile.foreign_encoding(path):
        raise WheelmoorError(f"it is saved as {encoding}, which Nix cannot read. Save it as UTF-8.")
    pin = item.pin if item else project_file.read(path)
    sound = pin_output.checked(path, len(pin.wheels), check.examine(session, pin))
    if item is None:
        return sound
    folder = item.path.resolve().parent
    pinned = {other.pin.version for other in known if other.path.resolve().parent == folder}
    if item.pin.version >= max(pinned, default=item.pin.version) and (
        newer := check.newer_release(session, item.pin)
    ):
        print(f"  newer: {item.pin.name} {newer} is available")
    return sound
