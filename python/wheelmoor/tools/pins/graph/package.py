"""What uv chose: a file, a commit or a folder."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wheelmoor.tools.pins.index.credentials import Logins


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

    @property
    def is_folder(self) -> bool:
        return self.kind == "local" and not self.filename


Chosen = dict[str, Package]
"""The packages of one target, by name."""
