"""What `pin -r` has to say."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

from wheelmoor.errors import UsageError, WheelmoorError
from wheelmoor.pins import urls

_Path = str | PathLike[str]


def unreadable(path: _Path, cause: str | None) -> UsageError:
    return UsageError(
        f"cannot read {path}: {cause}. "
        "Give -r a requirements.txt, pyproject.toml, uv.lock or pylock.toml."
    )


def malformed(where: _Path, fault: str) -> WheelmoorError:
    return WheelmoorError(f"{where}: {urls.redact(fault)}. Correct it, and run the command again.")


def foreign_format(path: _Path) -> UsageError:
    return UsageError(
        f"{path} is not a requirements.txt, pyproject.toml, uv.lock or pylock.toml. "
        "Have its own tool export one of those."
    )


def unknown_choice(path: _Path, kind: str, name: str, known: Iterable[str]) -> UsageError:
    listed = ", ".join(sorted(known)) or "none"
    return UsageError(f"{path} has no {kind} {name}. It has: {listed}.")


def instead(names: Iterable[str]) -> str:
    options = " ".join(f"--without {name}" for name in sorted(names))
    return (
        f"Only wheels can be pinned. Pass `{options}` to take that from the Python set: a wheel "
        "that requires it gets it, and `extraPackages` of buildPinnedEnv adds it otherwise. To "
        "build it from source, use uv2nix with wheelmoor's lib.uv2nixOverlay."
    )


def unbuilt(path: _Path, what: Mapping[str, str]) -> WheelmoorError:
    lines = [f"{name} {how}" for name, how in sorted(what.items())]
    return WheelmoorError(
        "\n  ".join([f"{path} asks for what is not a wheel:", *lines]) + f"\n{instead(what)}"
    )


def nameless(where: str, text: str) -> WheelmoorError:
    return WheelmoorError(
        f"{where}: {urls.redact(text)} is not a wheel on an index. Take the line out, and add the "
        "package from the Python set with `extraPackages` of buildPinnedEnv. To build it from "
        "source, use uv2nix with wheelmoor's lib.uv2nixOverlay."
    )


def hash_disagrees(filename: str, found: str, wanted: Iterable[str]) -> WheelmoorError:
    listed = sorted(wanted)
    return WheelmoorError(
        f"{filename} has sha256 {found}, but the project's file allows only "
        f"{', '.join(listed[:3])}{' and others' if listed[3:] else ''}. Nothing was written. "
        "If the file has hashes for some platforms only, name those with --system and --python. "
        "Otherwise find out why they differ before you trust either."
    )


def no_target(path: _Path, reasons: Sequence[str], lacking: Iterable[str]) -> WheelmoorError:
    advice = instead(lacking) if lacking else "Correct the requirements, or choose other targets."
    return WheelmoorError("\n  ".join([f"{path} cannot be pinned.", *reasons]) + f"\n{advice}")


def held_back(name: str, chosen: object, newest: object, blocker: str) -> str:
    return (
        f"warning: {name} is held at {chosen}: {newest} requires {blocker}, which has no wheel. "
        f"To have the newer one, pass --without {blocker} and take that from the Python set."
    )
