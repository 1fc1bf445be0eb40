"""Converts a format 3 pin to and from its file layout, which lets git merge two branches' pins.

A list of all that the project requires, or of all that a group needs, would be changed by every
branch that adds a package. In the file, each package says in its own entry who needs it instead.
pkgs/builder/pin/read.nix does what `from_file` does.
"""

import copy
from collections.abc import Iterator

from wheelmoor.builder.pin.documents import Table

FORMAT = 3
_KINDS = ("extras", "groups")


def to_file(pin: Table) -> Table:
    """Returns a copy of the pin in its file layout.

    `parts` becomes `only_for` in the entries. A local package's requirements on pinned packages
    become `required_by` in the entries of those packages.
    """
    if pin["format"] != FORMAT:
        return pin
    pin = copy.deepcopy(pin)
    for tables, system, python, entries in targets(pin):
        for name, entry in sorted(entries.items()):
            if is_local(pin, entry):
                for other in entries.keys() & entry["requires"]:
                    entries[other].setdefault("required_by", []).append(name)
                entry["requires"] = [other for other in entry["requires"] if other not in entries]
        if parts := tables.get("parts", {}).get(system, {}).get(python):
            for name in entries.keys() - parts["base"]:
                entries[name]["only_for"] = [
                    f"{kind}.{part}"
                    for kind in _KINDS
                    for part, names in sorted(parts[kind].items())
                    if name in names
                ]
    for tables in (pin, *pin.get("variants", {}).values()):
        tables.pop("parts", None)
    return pin


def from_file(pin: Table) -> Table:
    """Undoes `to_file`, in place."""
    if pin["format"] != FORMAT:
        return pin
    request = pin["request"]
    for tables, system, python, entries in targets(pin):
        for name, entry in entries.items():
            for other in entries.keys() & entry.pop("required_by", ()):
                entries[other]["requires"] = sorted([*entries[other]["requires"], name])
        only_for = {name: entry.pop("only_for", None) for name, entry in entries.items()}
        if not any(request.get(kind) for kind in _KINDS):
            continue
        parts: Table = {"base": sorted(name for name in entries if only_for[name] is None)}
        for kind in _KINDS:
            parts[kind] = {
                part: sorted(
                    name
                    for name, listed in only_for.items()
                    if listed is None or f"{kind}.{part}" in listed
                )
                for part in request.get(kind, ())
            }
        tables.setdefault("parts", {}).setdefault(system, {})[python] = parts
    return pin


def targets(pin: Table) -> Iterator[tuple[Table, str, str, Table]]:
    """For each variant and target: the variant's tables, the system, the Python and the entries."""
    for tables in (pin, *pin.get("variants", {}).values()):
        for system, pythons in tables["targets"].items():
            for python, entries in pythons.items():
                yield tables, system, python, entries


def record_key(entry: Table) -> str:
    """The key in `wheels` or `sources` that an entry of a target refers to."""
    return str(entry.get("wheel") or entry["source"])


def record(pin: Table, entry: Table) -> Table:
    """The wheel or source that an entry stands for."""
    found: Table = (
        pin["wheels"][entry["wheel"]] if "wheel" in entry else pin["sources"][entry["source"]]
    )
    return found


def is_local(pin: Table, entry: Table) -> bool:
    return "location" in pin.get("sources", {}).get(entry.get("source"), {})
