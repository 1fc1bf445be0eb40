"""Changes to a wheel's text files. An edit fits exactly as it says, or it is an error."""

import fnmatch
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wheelmoor.builder.wheel.install import messages

_KEYS = {"name", "file", "from", "to", "count", "alternatives", "note", "optional"}
_REQUIREMENT = re.compile(
    rb"^(Requires-Dist:\s*)([\w.-]+)(\s*\[[^]\n]*\])?[^;\r\n]*(;[^\r\n]*)?(\r?\n|\Z)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Replacement:
    file: str
    old: bytes
    new: bytes
    count: int = 1


@dataclass(frozen=True)
class Edit:
    """Exactly one of the alternatives must occur, as often as it says."""

    name: str
    alternatives: tuple[Replacement, ...]
    note: str = ""
    """Shown if it does not fit."""
    is_optional: bool = False
    """If this is true, the text may occur any number of times.

    An optional edit that does not fit is left out.
    """


@dataclass(frozen=True)
class Changes:
    """Paths are relative to site-packages, or are bin/NAME."""

    edits: Sequence[Edit] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    relax: Sequence[str] = ()
    """Globs of requirements that lose their version bounds."""
    remove: Sequence[str] = ()
    """Globs of requirements that go."""


def parse_edit(record: Mapping[str, Any]) -> Edit:
    """Parse one edit, and raise ValueError if it is malformed.

    An alternative inherits from the edit each key that it does not set itself.
    """
    alternatives = []
    for own in record.get("alternatives", [{}]):
        one = {"count": 1, **record, **own}
        if unknown := sorted(one.keys() - _KEYS):
            raise ValueError(f"an edit has the unknown key `{unknown[0]}`")
        file, old, new, count = (one.get(key) for key in ("file", "from", "to", "count"))
        if not (isinstance(file, str) and isinstance(old, str) and isinstance(new, str) and old):
            raise ValueError("an edit lacks `file`, `from` or `to`")
        if type(count) is not int or count < 1:
            raise ValueError(f"the `count` of an edit of {file} is not 1 or more")
        alternatives.append(Replacement(file, old.encode(), new.encode(), count))
    if not alternatives:
        raise ValueError("an edit has an empty list of alternatives")
    name = str(record.get("name", alternatives[0].file))
    return Edit(
        name, tuple(alternatives), str(record.get("note", "")), bool(record.get("optional"))
    )


def read(paths: Sequence[Path]) -> tuple[list[Edit], dict[str, bytes]]:
    """The `edits` and `addFiles` of some JSON objects. Their other keys are not ours."""
    edits: list[Edit] = []
    files: dict[str, bytes] = {}
    for path in paths:
        try:
            document = json.loads(path.read_bytes())
            edits += map(parse_edit, document.get("edits", []))
            for name, source in document.get("addFiles", {}).items():
                is_file = isinstance(source, str)
                files[name] = Path(source).read_bytes() if is_file else source["text"].encode()
        except ValueError as error:
            raise messages.bad_changes(path, error) from None
        except (AttributeError, KeyError, TypeError):
            raise messages.bad_changes(path, "a value is of the wrong type") from None
    return edits, files


def without(edits: Sequence[Edit], names: Sequence[str]) -> list[Edit]:
    known = list(dict.fromkeys(edit.name for edit in edits))
    if unknown := [name for name in names if name not in known]:
        raise messages.unknown_edits(unknown, known)
    return [edit for edit in edits if edit.name not in names]


def apply(edits: Sequence[Edit], original: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """The new content of each edited file. Every edit that does not fit is reported at once."""
    texts: dict[str, bytes] = {}
    faults = []
    for edit in edits:
        sources = {
            a.file: texts[a.file] if a.file in texts else original(a.file)
            for a in edit.alternatives
        }
        found = [(a, n) for a in edit.alternatives if (n := (sources[a.file] or b"").count(a.old))]
        if len(found) == 1 and (edit.is_optional or found[0][0].count == found[0][1]):
            chosen = found[0][0]
            texts[chosen.file] = (sources[chosen.file] or b"").replace(chosen.old, chosen.new)
        elif not edit.is_optional:
            faults.append((edit.name, _fault(edit, sources, found), edit.note))
    if faults:
        raise messages.stale_edits(faults)
    return texts


def left_out(edits: Sequence[Edit], site: Path) -> list[Edit]:
    """The optional edits that an installed wheel does not have."""

    def has(one: Replacement) -> bool:
        return (site / one.file).is_file() and one.new in (site / one.file).read_bytes()

    return [edit for edit in edits if edit.is_optional and not any(map(has, edit.alternatives))]


def _fault(
    edit: Edit, sources: Mapping[str, bytes | None], found: Sequence[tuple[Replacement, int]]
) -> str:
    if len(found) > 1:
        return f"{len(found)} of its alternatives match, and only one may"
    one, count = found[0] if found else (edit.alternatives[0], 0)
    if sources[one.file] is None:
        return f"the wheel has no {one.file}"
    return f"{one.file} holds {one.old.decode()!r} {count} times, not {one.count}"


def loosen(metadata: bytes, relax: Sequence[str], remove: Sequence[str]) -> bytes:
    """A METADATA file that asks only for what is going to be there, so `pip check` agrees."""
    from packaging.utils import canonicalize_name  # Slow to import, and seldom needed.

    def line(match: re.Match[bytes]) -> bytes:
        def top_level_modules_in(globs: Sequence[str]) -> bool:
            name = canonicalize_name(match[2].decode())
            return any(fnmatch.fnmatchcase(name, canonicalize_name(glob)) for glob in globs)

        if top_level_modules_in(remove):
            return b""
        return b"".join(match.groups(b"")) if top_level_modules_in(relax) else match[0]

    body = re.search(rb"\n\r?\n", metadata)
    cut = body.start() + 1 if body else len(metadata)
    return _REQUIREMENT.sub(line, metadata[:cut]) + metadata[cut:]
