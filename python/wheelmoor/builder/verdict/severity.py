"""Whether a failure is an error or a warning. docs/verdict.md has the same rules as a table."""

import tomllib
from pathlib import Path

from wheelmoor.builder.verdict.roles import Role
from wheelmoor.core import library_names
from wheelmoor.core.verify import strict
from wheelmoor.core.verify.observations import Observation
from wheelmoor.core.verify.strict import Severity

BASE_SYSTEM = frozenset(
    soname
    for sonames in tomllib.loads(Path(__file__).with_name("base_system.toml").read_text()).values()
    for soname in sonames
)

_CAUSED_BY_NIX = {
    "broken-stdlib",  # Other distributions link those libraries into Python itself.
    "not-repaired",
    "old-library",
    "outside-library",
    "unmet-requirement",  # uv has met every requirement but those that come from nixpkgs.
    "wrote-into-package",
}


def severity(failure: Observation, role: Role) -> Severity:
    if role.is_unchecked or strict.severity(failure) == "warning":
        return "warning"
    if role.policy == "strict":
        return _in_release(failure, role)
    return _in_project(failure, role)


def _in_release(failure: Observation, role: Role) -> Severity:
    """A module may be an adapter for an absent package, unless the release needs it."""
    if failure.cause != "missing-module" or failure.kind == "script":
        return "error"
    if role.place == "own" and (failure.is_essential or failure.kind == "command"):
        return "error"
    return "warning"


def _in_project(failure: Observation, role: Role) -> Severity:
    if failure.cause in _CAUSED_BY_NIX or any(map(_is_of_base_system, failure.libraries)):
        return "error"
    if failure.kind == "script":  # A test that the facts or the user have asked for.
        return "error"
    if failure.tried_network:
        return "warning"
    if failure.kind == "command":  # Only those of the project's own code are tried.
        is_import_error = failure.cause in ("import-error", "missing-module", "missing-library")
        return "error" if is_import_error else "warning"
    if not failure.is_essential or role.place == "indirect":
        return "warning"
    if failure.cause == "missing-module" and role.is_required:
        return "warning"
    return "error"


def _is_of_base_system(library: str) -> bool:
    """Code that opens a library by name may leave the version out."""
    if library.endswith(".so"):
        return library_names.stem(library) in map(library_names.stem, BASE_SYSTEM)
    return library in BASE_SYSTEM
