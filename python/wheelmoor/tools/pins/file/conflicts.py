"""Makes one pin of a file in which git has left conflict markers, so that it can be pinned again.

The result has the options of both sides, and the later version of each package. A model that
both sides have gets our side's commit.
"""

import contextlib
import json
import re
from collections.abc import Iterator

from packaging.version import Version

from wheelmoor.builder.pin import layout
from wheelmoor.builder.pin.documents import Table

_CONFLICT = re.compile(
    rb"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}[^\n]*\n(?P<theirs>.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)
_LISTS = ("bundle", "extras", "groups", "pythons", "systems", "with", "without")


def has_markers(content: bytes) -> bool:
    return bool(_CONFLICT.search(content))


def resolved(content: bytes) -> Table:
    """Both sides of the file as one pin. Raises ValueError if neither side is JSON."""
    sides: list[Table] = []
    for side in (rb"\g<ours>", rb"\g<theirs>"):
        with contextlib.suppress(ValueError):
            sides.append(layout.from_file(json.loads(_CONFLICT.sub(side, content))))
    if not sides:
        raise ValueError("it has conflict markers, and neither side of them is JSON")
    # Of a single package's two releases, only the later one is kept.
    latest = max(Version(side.get("version", "0")) for side in sides)
    sides = [side for side in sides if Version(side.get("version", "0")) == latest]
    ours, theirs = sides[0], sides[-1]

    pin = theirs | ours | {"request": _request(ours["request"], theirs["request"])}
    for key in ("wheels", "sources"):
        pin[key] = theirs.get(key, {}) | ours.get(key, {})
    pin["models"] = dict(_models(sides))
    overruled = [key for side in sides for key in side.get("made_from", {}).get("overruled", ())]
    if overruled:
        pin["made_from"] |= {"overruled": overruled}
    pin["variants"] = {
        name: _tables(pin, [s["variants"][name] for s in sides if name in s.get("variants", ())])
        for name in theirs.get("variants", {}) | ours.get("variants", {})
    }
    return pin | _tables(pin, sides)


def _request(ours: Table, theirs: Table) -> Table:
    request = theirs | ours
    for key in request.keys() & _LISTS:
        request[key] = sorted({*ours.get(key, ()), *theirs.get(key, ())})
    if ours.get("usual_groups") != theirs.get("usual_groups"):  # One side has named its groups.
        del request["usual_groups"]
    return request


def _models(sides: list[Table]) -> Iterator[tuple[str, Table]]:
    """A record may have lines of both sides, so its files are to be listed again."""
    for side in reversed(sides):
        for name, record in side.get("models", {}).items():
            yield name, {"request": record["request"], "commit": record["commit"], "files": {}}


def _tables(pin: Table, sides: list[Table]) -> Table:
    merged: Table = {"targets": {}, "tools": {}, "builds": {}, "parts": {}}
    for side in sides:
        for key in ("targets", "tools", "builds"):
            for system, pythons in side.get(key, {}).items():
                for python, content in pythons.items():
                    into = merged[key].setdefault(system, {}).setdefault(python, {})
                    if key == "builds":
                        for source, entries in content.items():
                            _add(pin, into.setdefault(source, {}), entries)
                    else:
                        _add(pin, into, content)
    return merged


def _add(pin: Table, into: Table, entries: Table) -> None:
    """An entry may have lines of both sides, so what it `declares` is to be read again."""
    for name, entry in entries.items():
        if entry.get("wheel") in pin["wheels"] or entry.get("source") in pin["sources"]:
            candidates: list[Table] = [into[name], entry] if name in into else [entry]
            later = max(candidates, key=lambda one: Version(layout.record(pin, one)["version"]))
            into[name] = {"requires": [], **later, "declares": {}}
