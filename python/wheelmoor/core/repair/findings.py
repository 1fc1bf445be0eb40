"""What repair and audit have to say about a file, and how it is printed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Finding(NamedTuple):
    """`kind` is stable and documented; `message` and `remedy` are for people."""

    kind: str
    file: str
    message: str
    remedy: str = ""
    library: str = ""


def render(label: str, findings: Iterable[Finding], limit: int | None = None) -> Iterator[str]:
    """Lines that say each thing once, followed by the files that it is true of.

    A remedy comes once, after all that it is for.
    """
    groups: dict[str, dict[str, list[str]]] = {}
    for finding in sorted(set(findings), key=lambda f: (f.message, f.file)):
        groups.setdefault(finding.remedy, {}).setdefault(finding.message, []).append(finding.file)
    for remedy, messages in groups.items():
        for message, files in messages.items():
            yield f"{label}: {message}"
            yield from (f"    in {file}" for file in files[:limit] if file)
            if limit is not None and len(files) > limit:
                yield f"    and {len(files) - limit} more"
        if remedy:
            yield f"    remedy: {remedy}"
