"""What the checks saw. Nothing here says whether a failure matters: a verdict does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from wheelmoor.core.errors import Suggestion
from wheelmoor.core.remedy import Remedies

Kind = Literal["import", "script", "command", "requirement", "library", "program", "stdlib"]
"""What was checked. `script` is one that the user gave to run; a file in `bin` is a `program`."""

Cause = Literal[
    "missing-library",  # The loader did not find `libraries`.
    "old-library",  # It found one that lacks a symbol version.
    "outside-library",  # It loaded one from outside the store.
    "undefined-symbol",
    "unloadable",  # It refused the file for another reason, or the file is damaged.
    "not-repaired",  # The file needs an edit that it has not had.
    "missing-module",  # Python did not find the module `missing`.
    "import-error",  # Any other ImportError, or a SyntaxError.
    "exception",  # Any other exception.
    "wrote-into-package",
    "wrong-origin",  # The import succeeded, but gave no code of this package.
    "died",  # The process crashed, exited early or ran out of time.
    "illegal-instruction",
    "plugin-exited",  # A library that links the package's others, but that none of them links.
    "no-sys",  # It aborted and named a path in /sys, which a sandbox lacks.
    "bad-script",  # It does not compile, or has no interpreter.
    "unmet-requirement",
    "broken-stdlib",  # A module of the standard library no longer computes.
]


@dataclass(frozen=True)
class Observation:
    kind: Kind
    name: str
    cause: Cause | None = None
    """None if the check passed."""
    problem: str = ""
    """What the loader or Python said."""
    remedies: Remedies = ()
    suggestions: Sequence[Suggestion] = ()
    libraries: Sequence[str] = ()
    """The libraries that were not found."""
    missing: str = ""
    """The module that was not found."""
    site: str = ""
    """The site-packages of the package that lacks `libraries`, which the import may have led to."""
    is_essential: bool = False
    """The package can't be imported because of it, or none of its extensions loads."""
    is_top_level: bool = False
    """It is an import of a top-level module, or of one that the user named."""
    tried_network: bool = False
    traceback: str = ""
    output: str = ""
    seconds: float = 0
    status: int | None = 0
    """How its process ended: minus the number of a fatal signal, or None at the time limit."""


@dataclass(frozen=True)
class Report:
    """All that was seen of one package."""

    observations: Sequence[Observation] = ()
    """Every import, command and script, and whatever else failed."""
    requirements_checked: int = 0
    loaded: int = 0
    """How many native files were loaded."""
    excused: Mapping[str, str] = field(default_factory=dict)
    """The native files and commands that were not tried or need not load, each with the reason."""
    used: frozenset[tuple[str, str]] = frozenset()
    """The settings that matched something: each one's name, and the value."""

    @property
    def failures(self) -> list[Observation]:
        return [one for one in self.observations if one.cause]

    def __add__(self, other: "Report") -> "Report":
        return Report(
            [*self.observations, *other.observations],
            self.requirements_checked + other.requirements_checked,
            self.loaded + other.loaded,
            {**self.excused, **other.excused},
            self.used | other.used,
        )
