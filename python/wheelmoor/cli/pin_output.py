"""What `wheelmoor pin` prints about a file, and how to use it."""

import re
from collections.abc import Sequence
from pathlib import Path

from wheelmoor import facts
from wheelmoor.pins import check, update
from wheelmoor.pins.pinfile import Pin, Targets
from wheelmoor.pins.project import update as projects


def release(outcome: update.Outcome) -> None:
    pin, path = outcome.pin, outcome.path
    _heading(
        outcome.written, path, f"{pin.name} {pin.version}, {_count(len(pin.wheels))}", pin.targets
    )
    if outcome.previous and outcome.previous.version == pin.version:
        for filename in sorted(outcome.previous.wheels.keys() - pin.wheels.keys()):
            print(f"  no longer pinned: {filename}")
    if not outcome.siblings:
        print(f"Add the file to git and use it as: {_builder(pin)} {{ pins = {_nix_path(path)}; }}")
        if ordinary := _ordinary(pin.targets):
            print(f"It takes these from the Python set: {ordinary}.")
            print("If the set lacks one or has the wrong version, pin it too: --with NAME.")
    elif all(item.pin.version < pin.version for item in outcome.siblings):
        print(f"{pin.version} is newer than the other pins, but not yet the default version.")
        print("To make it so, add the file to git and set the package's `defaultVersion`.")


def project(path: Path, outcome: projects.Outcome) -> None:
    pin = outcome.pin
    _heading(outcome.written, path, _count(len(pin.wheels)), pin.targets)
    if outcome.previous is None:
        print(
            f"Add the file to git and use it as: ps.buildPinnedEnv {{ pins = {_nix_path(path)}; }}"
        )
    else:
        old, new = (
            {(w.name, w.version) for w in p.wheels.values()} for p in (outcome.previous, pin)
        )
        for name, version in sorted(old ^ new):
            print(f"  {'added' if (name, version) in new else 'dropped'}: {name} {version}")
    if ordinary := _ordinary(pin.targets):
        print(f"It takes these from the Python set: {ordinary}.")


def checked(path: Path, wheels: int, findings: Sequence[check.Finding]) -> bool:
    """Whether the pin is sound."""
    sound = not any(finding.breaks_builds for finding in findings)
    print(f"{path}: {'ok' if sound else 'BROKEN'} ({_count(wheels)})")
    for finding in findings:
        print(f"  {finding.kind}: {finding.detail}")
    if not sound:
        print("  Pin it again (with --prune if files vanished), or pin another release.")
        print("  Trust no changed file until its publisher has explained it.")
    return sound


def _heading(written: bool, path: Path, summary: str, targets: Targets) -> None:
    print(f"{'wrote' if written else 'unchanged:'} {path} ({summary})")
    for system, pythons in targets.items():
        print(f"  {system}: {' '.join(pythons)}")


def _builder(pin: Pin) -> str:
    """Our own package for the project, if there is one."""
    ours = {
        index: name for name, (project, index) in facts.packages().items() if project == pin.name
    }
    package = ours.get(pin.request.index) or ours.get(None)
    return f"ps.{package}.override" if package else "ps.buildPinnedWheel"


def _ordinary(targets: Targets) -> str:
    names = {
        name
        for pythons in targets.values()
        for members in pythons.values()
        for entry in members.values()
        for name in entry.requires
        if name not in members
    }
    return ", ".join(sorted(names))


def _nix_path(path: Path) -> str:
    """A Nix expression for the path. A literal can hold only some characters."""
    base, rest = ("/", str(path)[1:]) if path.is_absolute() else ("./", str(path))
    if re.fullmatch(r"[A-Za-z0-9._+/-]+", rest):
        return base + rest
    escaped = re.sub(r'["\\$]', r"\\\g<0>", rest)
    return f'{base}. + "/{escaped}"'


def _count(wheels: int) -> str:
    return f"{wheels} wheel{'' if wheels == 1 else 's'}"
