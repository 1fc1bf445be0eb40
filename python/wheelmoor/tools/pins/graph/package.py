"""What uv chose: for one project, and for one target."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index.credentials import Logins
from wheelmoor.tools.pins.request import project


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    """Empty for a folder, whose version uv does not state."""
    kind: Literal["wheel", "sdist", "git", "local"]
    location: str = field(repr=False)
    """A URL, which may hold secrets, or the absolute path of what is local."""
    filename: str = ""
    hashes: Mapping[str, str] = field(default_factory=dict, compare=False)
    size: int | None = None
    index: str | None = None
    """The index that lists it, with no login."""
    rev: str = ""
    ref: str = ""
    """The branch or tag that led to the commit `rev`."""
    subdirectory: str = ""
    editable: bool = False

    def link(self, logins: Logins, extras: Iterable[str] = ()) -> str:
        """A requirement of exactly this file, commit or folder."""
        url = (
            Path(self.location).as_uri() if self.kind == "local" else logins.added_to(self.location)
        )
        url = f"git+{url}@{self.rev}" if self.kind == "git" else url
        fragment = [f"sha256={self.hashes['sha256']}"] if "sha256" in self.hashes else []
        fragment += [f"subdirectory={self.subdirectory}"] if self.subdirectory else []
        return f"{self.name}[{','.join(extras)}] @ {url}#{'&'.join(fragment)}".removesuffix("#")


@dataclass(frozen=True)
class Resolution:
    packages: dict[str, Package]
    requires: dict[str, set[str]]
    """Each project's direct requirements. The user's files are the project with no name."""
    extras: dict[str, set[str]] = field(default_factory=dict)
    """The extras that are asked of each project."""


def asks(requirement: Requirement) -> list[tuple[str, str]]:
    """The project itself, as the extra "", and each extra that the requirement asks of it."""
    extras = ["", *map(canonicalize_name, requirement.extras)]
    return [(project(requirement), extra) for extra in extras]


def walk(
    asked: Iterable[tuple[str, str]],
    target: Target,
    declared: Callable[[str], Sequence[Requirement]],
) -> dict[str, list[Requirement]]:
    """For each project that these lead to, its `declared` requirements that count."""
    found: dict[str, list[Requirement]] = {}
    pending, seen = list(asked), set()
    while pending:
        name, extra = pair = pending.pop()
        if pair not in seen:
            seen.add(pair)
            needed = [item for item in declared(name) if target.needs(item, extra)]
            found.setdefault(name, []).extend(needed)
            pending += [pair for item in needed for pair in asks(item)]
    return found


def names(walked: Mapping[str, Iterable[Requirement]]) -> dict[str, set[str]]:
    return {name: set(map(project, requirements)) for name, requirements in walked.items()}
