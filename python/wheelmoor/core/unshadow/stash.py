"""Move files of a source tree aside, and back. Only renames: an interruption loses nothing."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from wheelmoor.core.unshadow import forwarder, messages

# Each run has a numbered directory in it.
NAME = ".unshadowed"
# A file gets one of these endings there, so that no tool takes it for code. The second says that a
# link to the installed file has taken its place.
_MOVED, _LINKED = ".moved", ".linked"


def move_aside(source: Path, files: Sequence[Path], linked: Collection[Path]) -> Path:
    """Move `files`, which lie below `source`, to a new directory of the stash; return that."""
    runs = _runs(source)
    run = source / NAME / str(int(runs[-1].name) + 1 if runs else 1)
    try:
        for file in files:
            target = run / f"{file.relative_to(source)}{_LINKED if file in linked else _MOVED}"
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)
    except OSError as error:
        raise messages.cannot_move(file, error) from None
    return run


def restore(source: Path, *, dry_run: bool = False) -> tuple[list[Path], list[Path]]:
    """Put files back, the latest run's first, overwriting nothing but our own forwarders and links.

    Returns the restored files, and those left in the stash because their place is taken.
    """
    restored: dict[Path, None] = {}
    left = []
    for run in reversed(_runs(source)):
        for file in _files(run):
            target = source / file.relative_to(run)
            if target.suffix in (_MOVED, _LINKED):  # An earlier release gave them no ending.
                target = target.with_suffix("")
            if target in restored or not _is_free(target, source, file.suffix == _LINKED):
                left.append(file)
                continue
            restored[target] = None
            if not dry_run:
                target.parent.mkdir(parents=True, exist_ok=True)
                file.rename(target)
    if not dry_run:
        for directory, _, _ in os.walk(source / NAME, topdown=False):
            if not os.listdir(directory):
                os.rmdir(directory)
    return list(restored), left


def _runs(source: Path) -> list[Path]:
    stash = source / NAME
    if not os.path.lexists(stash):
        return []
    if stash.is_symlink() or not stash.is_dir():
        raise messages.stash_taken(stash)
    runs = [path for path in stash.iterdir() if path.name.isdecimal()]
    for run in runs:
        if run.is_symlink() or not run.is_dir():
            raise messages.not_ours(run)
    return sorted(runs, key=lambda run: int(run.name))


def _files(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from _files(path)
        else:
            yield path


def _is_free(target: Path, source: Path, was_linked: bool) -> bool:
    for parent in target.relative_to(source).parents:
        directory = source / parent
        if directory.is_symlink() or (directory.exists() and not directory.is_dir()):
            return False
    if was_linked and target.is_symlink():
        return True
    return not os.path.lexists(target) or forwarder.is_forwarder(target)
