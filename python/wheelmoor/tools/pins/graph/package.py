"""What uv chose: a file, a commit or a folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from wheelmoor.tools.pins.index.credentials import Logins


@dataclass(frozen=True)
class ResolvedPackage:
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

    @classmethod
    def of_project(cls, name: str, folder: Path) -> Self:
        """The user's own package, which locks other than uv's don't list."""
        return cls(name, "", "local", str(folder), editable=True)

    def link(self, logins: Logins, extras: Iterable[str] = ()) -> str:
        """A requirement of exactly this file, commit or folder."""
        if self.kind == "local":
            url = Path(self.location).as_uri()
        elif self.kind == "git":
            url = f"git+{logins.added_to(self.location)}@{self.rev}"
        else:
            url = logins.added_to(self.location)
        fragment = [f"sha256={self.hashes['sha256']}"] if "sha256" in self.hashes else []
        fragment += [f"subdirectory={self.subdirectory}"] if self.subdirectory else []
        return f"{self.name}[{','.join(extras)}] @ {url}#{'&'.join(fragment)}".removesuffix("#")

    @property
    def is_folder(self) -> bool:
        return self.kind == "local" and not self.filename


PackagesByName = dict[str, ResolvedPackage]
"""The packages of one target, by name."""
