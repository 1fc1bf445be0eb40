"""`wheelmoor unshadow`: put the installed package in the place of its source, for its tests."""

import argparse
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from wheelmoor.core.command import guarded
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.unshadow import plan, search, stash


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
        "--pytest-root",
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
        "--no-copy",
        action="store_true",
        help="only move the modules aside, so that the tests import from site-packages",
    )
    add(
        "--path-file",
        type=Path,
        metavar="FILE",
        help="append to it the directories that belong on PYTHONPATH, one on each line",
    )
    # The next two options are accepted but ignored. Tests inside the package and doctests once
    # needed them, and now work without them.
    add("--forward", action="store_true", help=argparse.SUPPRESS)
    add("--pytest-flag", action="append", help=argparse.SUPPRESS)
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

    source = args.source.resolve()
    found = search.find(source, args.site.resolve(), args.root)
    changes = plan.make(source, found.shadows, keep=args.keep, copy=not args.no_copy)
    for root in found.skipped:
        print(f"note: {root} leads out of the source tree and is left alone")
    for name, file in changes.immovable.items():
        print(f"note: {file} would not find its libraries in a copy.")
        print(f"So {name} is imported from site-packages, and its doctests are not collected.")

    if not (changes.moves or changes.copies):
        print(f"nothing in {source} hides or differs from the installed package")
    elif args.dry_run:
        _describe(changes, source, ("would move", "would replace", "would add"))
    else:
        kept_in = stash.apply(source, changes.moves, changes.copies).relative_to(source)
        _describe(changes, source, ("moved", "replaced", "added"))
        undo = shlex.join(["wheelmoor", "unshadow", "--restore", "--source", str(source)])
        print(f"the source's own files are in {kept_in}; to put them back: {undo}")

    if args.path_file and not args.dry_run:
        with args.path_file.open("ab") as stream:
            stream.writelines(bytes(root) + b"\n" for root in changes.roots)
    elif changes.roots:
        print(f"run the tests with PYTHONPATH={shlex.quote(':'.join(map(str, changes.roots)))}")
    return 0


def _describe(changes: plan.Removal, source: Path, verbs: tuple[str, str, str]) -> None:
    moved, copied = set(changes.moves), set(changes.copies)
    for verb, files in zip(verbs, (moved - copied, moved & copied, copied - moved), strict=True):
        _list(verb, sorted(files), source)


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
    for directory, entries in sorted(names.items()):
        listing = entries[0] if len(entries) == 1 else "{" + ",".join(entries) + "}"
        print(verb, directory / listing)
