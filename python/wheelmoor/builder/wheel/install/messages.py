"""What `install` has to say."""

from collections.abc import Sequence
from os import PathLike

from wheelmoor.builder.wheel.install.settings import OPTIONS
from wheelmoor.core.errors import WheelmoorError

_Path = str | PathLike[str]


def not_a_wheel(wheel: _Path, cause: object) -> WheelmoorError:
    return WheelmoorError(f"{wheel} is not a wheel ({cause}); check that the download is complete")


def invalid(wheel: _Path, cause: str) -> WheelmoorError:
    return WheelmoorError(f"{wheel} is not a valid wheel: {cause}. Use another build of it.")


def too_large(wheel: _Path, what: str) -> WheelmoorError:
    return WheelmoorError(
        f"{wheel} exceeds a limit: {what}. No real wheel comes near that, so nothing was "
        "unpacked. Check where it came from."
    )


def unreadable(wheel: object, member: str, cause: object) -> WheelmoorError:
    return WheelmoorError(
        f"{wheel}: cannot read {member}: {cause}. The wheel is damaged; fetch it again."
    )


def stale_exclusions(globs: Sequence[str]) -> WheelmoorError:
    return WheelmoorError(
        "no file of the wheel matches ",
        OPTIONS["leave_out"],
        f" {', '.join(map(repr, globs))}. "
        "Globs match files (DIRECTORY/* for a whole directory) relative to site-packages, "
        "or bin/NAME. Correct or drop the setting.",
    )


def not_a_directory(path: _Path) -> WheelmoorError:
    return WheelmoorError(
        f"{path} is not a directory inside the prefix; remove it or use another prefix"
    )


def taken(path: _Path) -> WheelmoorError:
    return WheelmoorError(f"{path} exists already; use an empty prefix or leave the file out")


def no_bytecode(python: str, site: _Path, cause: str) -> WheelmoorError:
    return WheelmoorError(
        f"{python} could not write the bytecode in {site}: {cause}\n"
        "Remove the cause, then run the command again."
    )


def bad_changes(source: _Path, fault: object) -> WheelmoorError:
    return WheelmoorError(
        f"{source}: {fault}. `edits` is a list of {{ file, from, to }}, each with an optional "
        "name, count and list of alternatives. `addFiles` gives each path a file or a { text }."
    )


def stale_edits(faults: Sequence[tuple[str, str, str]]) -> WheelmoorError:
    """Each fault is an edit's name, what is wrong, and its note."""
    lines = [f"the edit {name} no longer fits: {fault}" for name, fault, _ in faults]
    lines += dict.fromkeys(note for _, _, note in faults if note)
    return WheelmoorError(
        "\n".join(lines),
        "\nCorrect the edit, or drop it with ",
        OPTIONS["skip_edits"],
        " and lose what it fixes.",
        suggestions=[("skip_edits", name) for name, _, _ in faults],
    )


def unknown_edits(names: Sequence[str], known: Sequence[str]) -> WheelmoorError:
    return WheelmoorError(
        OPTIONS["skip_edits"],
        f" names {', '.join(names)}, but this wheel's edits are: "
        f"{', '.join(known) or 'none'}. Correct or drop the setting.",
    )
