"""`wheelmoor unshadow`: move aside the source files that would hide an installed package."""

import argparse
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from wheelmoor.core.command import guarded
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.unshadow import search, stash


def main() -> int:
    """The hook's entry point. It takes the options of the command."""
    parser = argparse.ArgumentParser("wheelmoor unshadow")
    configure(parser)
    arguments = parser.parse_args()
    return guarded("unshadow", lambda: run(arguments))


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", required=True, type=Path, metavar="DIR", help="the top of the source tree")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--site", type=Path, metavar="DIR", help="the package's own site-packages")
    mode.add_argument("--restore", action="store_true", help="put moved files back")
    add(
        "--root",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="another directory that holds packages, relative to the source; repeatable",
    )
    add(
        "--keep",
        action="append",
        default=[],
        metavar="GLOB",
        help="files to leave in place, relative to the source; repeatable",
    )
    add(
        "--forward",
        action="store_true",
        help="let tests inside the package keep their full module names in every case",
    )
    add("--pytest-root", type=Path, metavar="DIR", help="a further folder with pytest's settings")
    add(
        "--pytest-flag",
        action="append",
        default=[],
        metavar="FLAG",
        help="an option that pytest will get, such as --doctest-modules; repeatable",
    )
    add("--dry-run", action="store_true", help="list the files and change nothing")


def run(args: argparse.Namespace) -> int:
    for option, path in (("--source", args.source), ("--site", args.site)):
        if path is not None and not path.is_dir():
            raise UsageError(f"{option} {path} is not a directory")
    if args.restore:
        return _restore(args.source.resolve(), args.dry_run)
    for root in args.root:
        if not (args.source / root).is_dir():
            raise UsageError(f"--root {root} is not a directory; name it relative to --source")

    plan = search.plan(
        *(args.source, args.site, args.root),
        keep=args.keep,
        forward=args.forward,
        pytest_root=args.pytest_root,
        pytest_flags=args.pytest_flag,
    )
    for root in plan.skipped:
        print(f"note: {root} leads out of the source tree and is left alone")
    if not plan.moves:
        print(f"nothing in {plan.source} hides the installed package")
        return 0
    if args.dry_run:
        _list("would move", plan.moves, plan.source)
        _list("would write a forwarder as", plan.forwarders, plan.source)
        _list("would link to the installed copy", plan.links, plan.source)
        return 0
    kept_in = search.apply(plan).relative_to(plan.source)
    _list("moved", plan.moves, plan.source)
    _list("wrote a forwarder as", plan.forwarders, plan.source)
    _list("linked to the installed copy", plan.links, plan.source)
    undo = shlex.join(["wheelmoor", "unshadow", "--restore", "--source", str(plan.source)])
    print(f"the moved files are in {kept_in}; to put them back: {undo}")
    return 0


def _restore(source: Path, dry_run: bool) -> int:
    restored, left = stash.restore(source, dry_run=dry_run)
    _list("would restore" if dry_run else "restored", restored, source)
    if left:
        raise WheelmoorError(
            "these stay where they are, because something else has taken their place; "
            "compare them with it and delete the one you do not want:\n  "
            + "\n  ".join(map(str, left))
        )
    if not restored:
        print(f"nothing to restore in {source}")
    return 0


def _list(verb: str, files: Iterable[Path], source: Path) -> None:
    """One line for each directory."""
    names = defaultdict(list)
    for file in files:
        names[file.parent.relative_to(source)].append(file.name)
    for directory, held in sorted(names.items()):
        listing = held[0] if len(held) == 1 else "{" + ",".join(held) + "}"
        print(verb, directory / listing)
