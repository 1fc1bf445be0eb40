"""What the checks saw. Nothing here says whether a failure matters: a verdict does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from wheelmoor.core.errors import Suggestion
from wheelmoor.core.remedy import Remedies

Kind = Literal["import", "script", "command", "requirement", "library", "program", "stdlib"]
"""The kind of thing that was checked.

A `script` is a Python file that a setting names to be run. A script in the package's `bin` counts
as a `program`.
"""

Cause = Literal[
    "missing-library",  # The loader did not find `libraries`.
    "old-library",  # The loader found a library that lacks a symbol version.
    "outside-library",  # The loader loaded a library from outside the store.
    "undefined-symbol",
    "unloadable",  # The loader refused the file for another reason, or the file is damaged.
    "not-repaired",  # The file needs an edit that it has not had.
    "missing-module",  # Python did not find the module `missing`.
    "import-error",  # Any other ImportError, or a SyntaxError.
    "exception",  # Any other exception.
    "wrote-into-package",
    "wrong-origin",  # The import succeeded, but gave no code of this package.
    "died",  # The process crashed, exited early or ran out of time.
    "illegal-instruction",
    # Loading a plugin ended the process. A plugin here is a library that links another of the
    # package's libraries, and that none of the package's files links.
    "plugin-exited",
    "no-sys",  # The process aborted and printed a path in /sys, which the sandbox lacks.
    "bad-script",  # A script in `bin` has a syntax error, or its interpreter does not exist.
    "unmet-requirement",
    "broken-stdlib",  # The import left a module of the standard library broken.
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
    """The site-packages of the package that lacks `libraries`.

    That may be a package which the checked one imports.
    """
    is_essential: bool = False
    """Whether the package is unusable without this module or file, as core/essential.py decides."""
    is_top_level: bool = False
    """Whether this is the import of a top-level module, or of a module that the user named."""
    tried_network: bool = False
    traceback: str = ""
    output: str = ""
    seconds: float = 0
    status: int | None = 0
    """The exit status of the process that ran the import, command or script.

    It is minus the signal's number after a fatal signal, and None after a timeout.
    """


@dataclass(frozen=True)
class Report:
    """All that was seen of one package."""

    observations: Sequence[Observation] = ()
    """Imports, commands and scripts are listed even if they passed.

    Other checks are listed only if they failed.
    """
    requirements_checked: int = 0
    loaded: int = 0
    """How many native files were loaded."""
    excused: Mapping[str, str] = field(default_factory=dict)
    """The native files and commands that were not tried or need not load, each with the reason."""
    used: frozenset[tuple[str, str]] = frozenset()
    """The setting values that matched something, as pairs of the setting's name and the value."""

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
