"""What `wheelmoor pin` prints: its progress, what a file holds, and how to use it."""

import contextlib
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.version import Version

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools import facts
from wheelmoor.tools.pins import check, pinfile
from wheelmoor.tools.pins.catalog import Stored
from wheelmoor.tools.pins.pinfile import Pin, Record
from wheelmoor.tools.pins.release import Outcome
from wheelmoor.tools.pins.session import Session


@contextlib.contextmanager
def session() -> Iterator[Session]:
    """One whose errors show no secret."""
    with Session(_say) as opened:
        try:
            yield opened
        except WheelmoorError as error:
            error.args = (opened.shown(str(error)),)
            raise


def _say(line: str) -> None:
    sys.stdout.flush()  # Keeps the order where both streams go to one log.
    sys.stderr.write(f"{line}\n")  # One write, so that threads' lines do not mix.


def release(outcome: Outcome, written: bool, siblings: Sequence[Stored]) -> None:
    """`siblings` are the pins that the package's folder held; none for a user's own file."""
    pin, path = outcome.pin, outcome.path
    _heading(written, path, f"{pin.name} {pin.version}, {_count(pin)}", pin)
    if outcome.previous:
        _print_changes(pin, outcome.previous)
    if outcome.previous and outcome.previous.version == pin.version:
        for filename in sorted(outcome.previous.wheels.keys() - pin.wheels.keys()):
            print(f"  no longer pinned: {filename}")
    if not siblings:
        print(f"Add the file to git and use it as: {_builder(pin)} {{ pins = {_nix_path(path)}; }}")
        if ordinary := _ordinary(pin):
            print(f"It takes these from the Python set: {ordinary}.")
            print("If the set lacks one or has the wrong version, pin it too: --with NAME.")
    elif all(Version(item.pin.version) < Version(pin.version) for item in siblings):
        print(f"{pin.version} is newer than the other pins, but not yet the default version.")
        print("To make it so, add the file to git and set the package's `defaultVersion`.")


def project(path: Path, pin: Pin, previous: Pin | None, written: bool) -> None:
    _heading(written, path, _count(pin), pin)
    if previous:
        _print_changes(pin, previous)
    else:
        print(
            f"Add the file to git and use it as: ps.buildPinnedEnv {{ pins = {_nix_path(path)}; }}"
        )
    if ordinary := _ordinary(pin):
        print(f"It takes these from the Python set: {ordinary}.")
    if local := sorted({s["name"] for s in pin.sources.values() if s["kind"] == "local"}):
        print(f"These are built only when buildPinnedEnv gets `src`: {', '.join(local)}.")


def compared(path: Path, pin: Pin, previous: Pin) -> bool:
    """Whether the old pin says the same. A folder's version is left aside: git may move it."""

    def built(one: Pin) -> object:
        members = {
            (where, name): entry | {"asked": None}  # It changes no package, and old pins lack it.
            for where, entries in pinfile.each(one.targets)
            for name, entry in entries.items()
        }
        return members, one.parts, one.builds, one.tools, set(one.request.get("without", ()))

    is_same = built(pin) == built(previous)
    print(f"{path}: {'ok' if is_same else 'OUT OF DATE'} ({_count(previous)})")
    if not is_same and not _print_changes(pin, previous):
        print("  the versions stay, but targets, files, requirements, extras or groups differ")
    return is_same


def _print_changes(pin: Pin, previous: Pin) -> bool:
    """Whether there are any."""
    old, new = _versions(previous), _versions(pin)
    changed = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    for name in changed:
        if name in old and name in new:
            print(f"  {name} {old[name]} -> {new[name]}")
        else:
            print(f"  {'added' if name in new else 'dropped'}: {name} {(old | new)[name]}")
    return bool(changed)


def _versions(pin: Pin) -> dict[str, str]:
    def label(record: Record) -> str:
        return (
            f"{record['version']} ({record['rev'][:12]})" if "rev" in record else record["version"]
        )

    found: dict[str, set[str]] = {}
    for record in (*pin.wheels.values(), *pin.sources.values()):
        found.setdefault(record["name"], set()).add(label(record))
    return {name: ", ".join(sorted(versions)) for name, versions in found.items()}


def checked(path: Path, pin: Pin, findings: Sequence[check.Finding]) -> bool:
    """Whether the pin is sound."""
    sound = not any(finding.breaks_builds for finding in findings)
    print(f"{path}: {'ok' if sound else 'BROKEN'} ({_count(pin)})")
    for finding in findings:
        print(f"  {finding.kind}: {finding.detail}")
    if not sound:
        print("  Pin it again (with --prune if files vanished), or pin another release.")
        print("  Trust no changed file until its publisher has explained it.")
    return sound


def _heading(written: bool, path: Path, summary: str, pin: Pin) -> None:
    print(f"{'wrote' if written else 'unchanged:'} {path} ({summary})")
    for system, pythons in pin.targets.items():
        print(f"  {system}: {' '.join(pythons)}")


def _builder(pin: Pin) -> str:
    """Our own package for the project, if there is one."""
    ours = {
        index: name for name, (project, index) in facts.packages().items() if project == pin.name
    }
    package = ours.get(pin.request["index"]) or ours.get(None)
    return f"ps.{package}.override" if package else "ps.buildPinnedWheel"


def _ordinary(pin: Pin) -> str:
    names = {
        name
        for _, members in pinfile.each(pin.targets)
        for entry in members.values()
        for name in entry["requires"]
        if name not in members
    }
    return ", ".join(sorted(names.union(pin.request.get("without", ()))))


def _nix_path(path: Path) -> str:
    """A Nix expression for the path. A literal can hold only some characters."""
    base, rest = ("/", str(path)[1:]) if path.is_absolute() else ("./", str(path))
    if re.fullmatch(r"[A-Za-z0-9._+/-]+", rest):
        return base + rest
    escaped = re.sub(r'["\\$]', r"\\\g<0>", rest)
    return f'{base}. + "/{escaped}"'


def _count(pin: Pin) -> str:
    counts = [(len(pin.wheels), "wheel"), *[(len(pin.sources), "source")] * bool(pin.sources)]
    return ", ".join(f"{number} {noun}{'s' * (number != 1)}" for number, noun in counts)
