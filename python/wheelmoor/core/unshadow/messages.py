"""Why `wheelmoor unshadow` refuses."""

from pathlib import Path

from wheelmoor.core.errors import UsageError, WheelmoorError


def linked_install(installed: Path, file: Path) -> UsageError:
    return UsageError(
        f"{installed} is a link to {file}, so the source is the installed tree; "
        "install a copy instead"
    )


def not_a_source(source: Path) -> UsageError:
    return UsageError(
        f"{source} is an installed tree, not a source tree; "
        "give --source the directory that the package was built from"
    )


def cannot_replace(file: Path, error: OSError) -> WheelmoorError:
    return WheelmoorError(
        f"cannot replace {file}: {error.strerror}. Make the source tree writable and run "
        "again; --restore puts back what has been moved."
    )


def stash_taken(stash: Path) -> WheelmoorError:
    return WheelmoorError(f"{stash} is where moved files go, but it is no directory; rename it")


def not_ours(run: Path) -> WheelmoorError:
    return WheelmoorError(f"{run} was not made by `wheelmoor unshadow`; move it elsewhere")
