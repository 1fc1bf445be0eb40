"""Changes a source tree, and changes it back. An interruption at any point loses nothing."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wheelmoor.core.unshadow import messages

# Each run has a numbered directory in it.
NAME = ".unshadowed"
# These are the endings of files in the stash. A file moved from the source ends in `.moved`, so
# that no tool takes it for code. A `.copied` file holds the hash of the copy that was put into the
# source. A `.partial` file is a copy that is still being written.
_MOVED, _COPIED, _PARTIAL = ".moved", ".copied", ".partial"

# Earlier releases put links and small modules in the place of files. Their trees are restored too.
_LINKED = ".linked"
_FORWARDER = b"# Written by `wheelmoor unshadow`;"


def apply(source: Path, moves: Sequence[Path], copies: Mapping[Path, Path]) -> Path:
    """Move files to a new directory of the stash, then copy others in. Returns that directory."""
    runs = _runs(source)
    run = source / NAME / str(int(runs[-1].name) + 1 if runs else 1)

    def stashed(file: Path, ending: str) -> Path:
        path = run / f"{file.relative_to(source)}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    try:
        for file in moves:
            file.rename(stashed(file, _MOVED))
            _remove_empty_folders(file, source)  # Python would import one as a namespace package.
        for file, installed in copies.items():
            partial = stashed(file, _PARTIAL)
            _copy(installed, partial)
            stashed(file, _COPIED).write_text(_fingerprint(partial))
            file.parent.mkdir(parents=True, exist_ok=True)
            partial.rename(file)
    except OSError as error:
        raise messages.cannot_replace(file, error) from None
    return run


def restore(source: Path, *, dry_run: bool = False) -> tuple[list[Path], list[Path]]:
    """Undo each run, the latest first. Nothing is deleted or overwritten but what a run put there.

    Returns the places that were restored, and the files that stay in the stash because something
    else has taken their place.
    """
    # Whether each place that has been changed is now free. A dry run can't ask the disk.
    is_free: dict[Path, bool] = {}
    left = []
    for run in reversed(_runs(source)):
        for file in sorted(_files(run), key=lambda file: file.suffix not in (_COPIED, _PARTIAL)):
            place = source / file.relative_to(run)
            # Stashed files originally had no ending, so a name without one is used as it is.
            if place.suffix in (_MOVED, _COPIED, _PARTIAL, _LINKED):
                place = place.with_suffix("")
            if file.suffix in (_COPIED, _PARTIAL):
                if file.suffix == _COPIED and _is_unchanged_copy(place, file, source):
                    is_free[place] = True
                    if not dry_run:
                        place.unlink()
                        _remove_empty_folders(place, source)
                if not dry_run:
                    file.unlink()
            elif is_free.get(place, _can_take(place, file, source)):
                is_free[place] = False
                if not dry_run:
                    place.parent.mkdir(parents=True, exist_ok=True)
                    file.rename(place)
            else:
                left.append(file)
    if not dry_run:
        for directory, _, _ in os.walk(source / NAME, topdown=False):
            if not os.listdir(directory):
                os.rmdir(directory)
    return sorted(is_free), left


def _copy(installed: Path, target: Path) -> None:
    if not os.path.isfile(installed):  # A link to a folder, or to nothing.
        target.symlink_to(os.path.realpath(installed))
        return
    shutil.copyfile(installed, target)
    if installed.stat().st_mode & 0o100:
        target.chmod(0o755)


def _fingerprint(file: Path) -> str:
    if file.is_symlink():
        return hashlib.sha256(os.fsencode(os.readlink(file))).hexdigest()
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _remove_empty_folders(file: Path, source: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in file.relative_to(source).parents[:-1]:
            (source / folder).rmdir()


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


def _is_unchanged_copy(place: Path, record: Path, source: Path) -> bool:
    is_there = _is_in_real_folders(place, source) and (place.is_symlink() or place.is_file())
    return is_there and _fingerprint(place) == record.read_text()


def _can_take(place: Path, stashed: Path, source: Path) -> bool:
    if not _is_in_real_folders(place, source):
        return False
    if place.is_symlink():
        return stashed.suffix == _LINKED
    if place.name == "__init__.py" and place.is_file():
        return place.read_bytes().startswith(_FORWARDER)
    return not place.exists()


def _is_in_real_folders(place: Path, source: Path) -> bool:
    for parent in place.relative_to(source).parents:
        directory = source / parent
        if directory.is_symlink() or (directory.exists() and not directory.is_dir()):
            return False
    return True
