"""`wheelmoor pin`: write pin files, or check them against their indexes."""

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelmoor.builder.pin import models
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.cli import pin_output
from wheelmoor.tools.pins import check, release
from wheelmoor.tools.pins.file import conflicts, pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs import detect, remembered
from wheelmoor.tools.pins.project import ProjectPinner
from wheelmoor.tools.pins.request import PinOptions, parse, parse_wanted
from wheelmoor.tools.pins.session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME[==VERSION]",
        help="a single package to pin, by default at its newest version. With no name and no -r, "
        "the project in this folder is pinned again. --check also takes pin files",
    )
    parser.add_argument(
        "-r",
        "--requirement",
        type=Path,
        action="append",
        metavar="FILE",
        help="pin a whole project: requirements files, pyproject.toml, setup.py, pylock.toml, or "
        "the lock of uv, Poetry or PDM; repeatable",
    )
    for option, metavar, summary in (
        ("--system", "SYSTEM", "pin only for this Nix system"),
        ("--python", "VERSION", "pin only for this Python, such as 3.13"),
        ("--extra", "NAME", "the extras of the project to pin"),
        ("--group", "NAME", "the dependency groups to pin"),
    ):
        summary += "; repeatable. The list replaces the one that the pin remembers; '' clears it"
        parser.add_argument(option, action="append", metavar=metavar, help=summary)
    parser.add_argument(
        "--index",
        "--index-url",
        metavar="URL",
        help="an index to use instead of the default one. The pin remembers it, without "
        "its login, and '' clears it",
    )
    parser.add_argument(
        "--bundle",
        action="append",
        metavar="GLOB",
        help="with a single package, pin the dependencies that match too; repeatable, or '' for "
        "none (default: the GPU runtimes, or as in the existing pin)",
    )
    parser.add_argument(
        "--with",
        dest="added",
        action="append",
        default=[],
        metavar="REQUIREMENT",
        help="with a single package, pin this one too; repeatable. The pin remembers it",
    )
    parser.add_argument(
        "--without",
        dest="dropped",
        action="append",
        default=[],
        metavar="NAME",
        help="in a project, take this package from nixpkgs instead; the pin remembers it, and '' "
        "clears it. With a single package, undo an earlier --with",
    )
    parser.add_argument(
        "--upgrade",
        action="store_true",
        help="move all packages to the newest versions that fit, and all models too",
    )
    parser.add_argument(
        "-P",
        "--upgrade-package",
        action="append",
        metavar="NAME",
        help="move only this package; repeatable",
    )
    parser.add_argument(
        "--upgrade-model",
        action="append",
        default=[],
        metavar="NAME",
        help="move only this model, to the newest commit of its revision; repeatable",
    )
    parser.add_argument(
        "--prune",
        action="store_true",
        help="allow the pin to lose systems or Python versions that it had",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the pin file (default for a project: wheels.json)",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing. In a project, fail if pinning again would change the pin. Given pin "
        "files, fail if the index has lost or changed one of their wheels",
    )


def run(args: argparse.Namespace) -> int:
    with pin_output.session() as session:
        options = _options(args)
        if args.requirement:
            return _pin_project(
                session, args, args.requirement, replace(options, are_files_named=True)
            )
        if not args.names:
            found = remembered.find(args.output, session.say)
            if found:
                with contextlib.chdir(found.folder):
                    options = replace(options, output=found.output)
                    return _pin_project(session, args, found.files, options)
        if args.check:
            return _check(session, args.names, options)
        return _pin_releases(session, args.names, options)


def _options(args: argparse.Namespace) -> PinOptions:
    options = PinOptions(
        index=args.index and urls.checked_index(args.index, "--index"),
        systems=_given(args.system),
        pythons=_given(args.python, lambda word: re.sub(r"^(?:python)?3\.?(\d+)", r"3.\1", word)),
        extras=_given(args.extra, canonicalize_name),
        groups=_given(args.group, canonicalize_name),
        bundle=args.bundle,
        added=tuple(args.added),
        without=tuple(map(_name, args.dropped)),
        output=args.output,
        upgrade=args.upgrade,
        upgrade_packages=tuple(map(_name, args.upgrade_package or ())),
        upgrade_models=tuple(args.upgrade_model),
        prune=args.prune,
    )
    # `targets.parse` is called only to refuse a bad system or Python. It needs both, so a valid
    # value stands in for the one that the user did not give.
    for system in options.systems or targets.SYSTEMS[:1]:
        for python in options.pythons or ["3.13"]:
            targets.parse(system, python)
    if args.names and (args.extra or args.group):
        raise UsageError(
            "--extra and --group are for a project. To add to a single package, use --with."
        )
    if args.names and args.upgrade_model:
        raise UsageError("--upgrade-model is for a project. Leave out the package's name.")
    return options


def _name(word: str) -> str:
    if "/" in word and models.NAME.fullmatch(word):
        raise UsageError(f"{word} is no package. To move a model, use --upgrade-model {word}.")
    if word and parse(word).specifier:
        raise UsageError(f"{word} is more than a name. Versions go into the requirements.")
    return word and canonicalize_name(parse(word).name)


def _given(words: list[str] | None, tidy: Callable[[str], str] = str) -> list[str] | None:
    """The values of a repeatable option: None if it is absent, and [] if it is given as ''."""
    if words is None:
        return None
    return sorted({tidy(word.strip().lower()) for word in words} - {""})


def _is_file(word: str) -> bool:
    return not urls.resembles_url(word) and (word.lower().endswith(".json") or os.sep in word)


def _is_project_file(word: str) -> bool:
    """Tells `requirements.txt` from a package whose name has a dot, such as `ruamel.yaml`."""
    usual = re.search(r"require.*\.(txt|in)$|\.toml$|\.lock$", word.lower())
    exists = os.path.isfile(word) and not word.lower().endswith(".json") and "." in word
    return bool(usual or exists) and not urls.resembles_url(word)


def _pin_releases(session: Session, words: list[str], options: PinOptions) -> int:
    if file := next(filter(_is_project_file, words), None):
        raise UsageError(f"{file} is a project's file. Use `wheelmoor pin -r {file}`.")
    if file := next(filter(_is_file, words), None):
        raise UsageError(f"{file} is a file. Use `--check {file}` or `NAME --output {file}`.")
    wanted = parse_wanted(words)
    if not wanted:
        raise UsageError(
            "there is no wheels.json here to pin again. Name the project's requirements with "
            "-r FILE, or a single package as NAME or NAME==VERSION."
        )
    if not options.output and remembered.is_in_project():
        raise UsageError(
            f"this folder has a project's pin. To add {wanted[0].name} to the project, run `uv add "
            f"{wanted[0].name}` or edit the requirements, and then `wheelmoor pin`. To pin it "
            "alone, into a file of its own, give --output FILE."
        )
    if options.output and len(wanted) > 1:
        raise UsageError("--output takes the pin of one package. Pin the packages one at a time.")
    for item in wanted:
        made = release.make(session, item, options)
        pin_output.release(made, pinfile.write(made.path, made.pin))
    return 0


def _pin_project(
    session: Session, args: argparse.Namespace, files: list[Path], options: PinOptions
) -> int:
    if args.names or args.added or args.bundle:
        raise UsageError(
            "package names, --with and --bundle are not for a project. Add further packages to "
            "its requirements. To name the pin file, use --output."
        )
    output = options.output or Path("wheels.json")
    previous = pinfile.existing(output)
    if args.check and not previous:
        raise WheelmoorError(f"there is no {output} to check. Pin without --check first.")
    options = replace(options, prune=options.prune or args.check, may_write=not args.check)
    if args.check and conflicts.has_markers(output.read_bytes()):
        raise WheelmoorError(f"{output} has conflict markers. Run `wheelmoor pin`.")
    pinner = ProjectPinner(session, files, output, previous, options)
    solved = pinner.solve()
    here = detect.ProjectFolder(
        session, Path(), options.index or pinner.request.get("index"), files
    )
    if own := detect.taken_from_an_index(here, pinner.declared, solved.packages(), previous):
        session.say(f"{pinner.named} requires the package in this folder, so {own} is pinned too")
        return _pin_project(session, args, [own, *files], options)
    pin = pinner.pin(solved)
    if not (args.check and previous):
        pin_output.project(output, pin, previous, pinfile.write(output, pin))
        if Path(".wheelmoor").is_dir():
            from wheelmoor.tools.shell import repinned

            repinned.note(Path(), output.name)
        if not previous or previous.variant_names != pin.variant_names:
            pin_output.variants(pin, pinner.variants.why_default)
    elif not pin_output.compared(output, pin, previous, pinner.why_stale(previous, pin)):
        raise WheelmoorError(f"{output} is out of date. Run `wheelmoor pin`.")
    return 0


def _check(session: Session, words: list[str], options: PinOptions) -> int:
    if options != PinOptions(index=options.index):
        raise UsageError("--check writes nothing. It takes only pin files and --index.")
    if not words or not all(map(_is_file, words)):
        raise UsageError("there is no project's pin to check here. Name the pin files to check.")
    # This makes the session learn the logins for the index.
    session.configure(session.uv, options.index or session.default_index)
    paths = list({Path(word).resolve(): Path(word) for word in words}.values())
    pins: dict[Path, Pin] = {}
    for path in paths:
        try:
            pins[path] = pinfile.read(path)
        except WheelmoorError as error:
            print(session.redact(str(error)))
    failed = len(paths) - len(pins)
    for path, pin in pins.items():
        try:
            if not _check_one(session, path, pin, pins.values()):
                failed += 1
        except WheelmoorError as error:
            print(f"{path}: not checked: {session.redact(str(error))}")
            failed += 1
    sys.stdout.flush()
    if failed:
        raise WheelmoorError(f"{failed} of {len(paths)} pin files failed.")
    return 0


def _check_one(session: Session, path: Path, pin: Pin, all_pins: Iterable[Pin]) -> bool:
    """Checks one pin file, and returns whether it can still be built.

    If a package has several pins, a newer release is reported only for the latest of them.
    """
    if b"\0" in path.read_bytes():
        raise WheelmoorError("it is saved as UTF-16, which Nix cannot read. Save it as UTF-8.")
    sound = pin_output.checked(path, pin, check.examine(session, pin))
    is_latest = pin.name and all(
        Version(other.version) <= Version(pin.version)
        for other in all_pins
        if (other.name, other.request.get("index")) == (pin.name, pin.request.get("index"))
    )
    if is_latest and (newer := check.newer_release(session, pin)):
        print(f"  newer: {pin.name} {newer} is available")
    return sound
