"""What to verify, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wheelmoor.errors import Setting
from wheelmoor.target.interpreter import Interpreter

Kind = Literal["import", "script", "command", "requirement", "library", "program", "bystander"]
UnderPip = Literal["fails", "works", "unknown"]
"""How a failed check would go where pip had installed the package, on a plain Ubuntu."""


@dataclass(frozen=True)
class Request:
    """Paths are absolute. docs/checks.md describes the options of the same names."""

    site: Path
    prefix: Path
    """Whatever lies below it is the package's own."""
    python: Interpreter
    paths: Sequence[Path] = ()
    modules: Sequence[str] = ()
    extensions: bool = False
    skip_extensions: Sequence[str] = ()
    scripts: Sequence[Path] = ()
    store: Path | None = None
    """If set, every mapped library must lie below it or match `allow_mapped`."""
    allow_mapped: Sequence[str] = ()
    relax: Sequence[str] = ()
    ignore: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 300
    jobs: int = 1
    deep: bool = True
    """Whether to examine native files, programs, commands and bystanders."""
    commands: bool = True
    """Whether each entry point that is a command must import."""
    allow_missing: Sequence[str] = ()
    exclude: Sequence[str] = ()
    only: Literal["files", "python"] | None = None
    """A pin's member has its files checked as it is built, and its Python with the whole pin."""
    pin_sites: Sequence[Path] = ()
    """The sites of the same pin. A module may need one of them to be imported before it."""
    files: frozenset[str] | None = None
    """If the site holds other packages too: this one's files."""
    pin_files: Sequence[frozenset[str]] = ()
    """The `files` of each package there. They count as `pin_sites` do."""
    merged: bool = False
    """`paths` is a tree of links that has the package too. It is imported from there."""
    unsettled: Sequence[str] | None = None
    """If set, a resolver has chosen every project but these, and only these are checked."""


@dataclass(frozen=True)
class Result:
    kind: Kind
    name: str
    problem: str = ""
    """Empty if the check passed."""
    remedy: str = ""
    traceback: str = ""
    output: str = ""
    seconds: float = 0
    settings: Sequence[Setting] = ()
    """Options that would get past the problem."""
    missing: str = ""
    """The module whose absence is the problem."""
    libraries: Sequence[str] = ()
    """The libraries whose absence is the problem."""
    site: str = ""
    """That of the package which lacks them, where an import may have led to another."""
    under_pip: UnderPip = "unknown"
    is_main: bool = False
    """Whether the project can't be used without it."""
    status: int | None = 0
    """How its process ended: minus the number of a fatal signal, or None at the time limit."""


@dataclass(frozen=True)
class PythonFindings:
    """The part of a report that comes of requirements, imports and scripts."""

    results: list[Result] = field(default_factory=list)
    requirements_checked: int = 0
    excused: dict[str, str] = field(default_factory=dict)
    skips_used: set[str] = field(default_factory=set)
    unused: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    results: list[Result]
    """Every import and script, and whatever else failed."""
    requirements_checked: int
    unused: list[str]
    """Settings that matched nothing."""
    loaded: int = 0
    """How many native files were loaded."""
    excused: Mapping[str, str] = field(default_factory=dict)
    """The other native files, by their paths, and some modules, each with the reason."""
    left_over: Sequence[Result] = ()
    """The failures that do not count."""

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.problem]
