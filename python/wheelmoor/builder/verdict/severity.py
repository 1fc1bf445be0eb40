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
    # Other distributions link the standard library's native dependencies into Python itself.
    "broken-stdlib",
    "not-repaired",
    "old-library",
    "outside-library",
    # uv resolved the pin, so only a package that comes from nixpkgs can leave a requirement unmet.
    "unmet-requirement",
    "wrote-into-package",
}


def severity(failure: Observation, role: Role) -> Severity:
    if role.is_unchecked or strict.severity(failure) == "warning":
        return "warning"
    if role.policy == "strict":
        return _in_release(failure, role)
    return _in_project(failure, role)


def _in_release(failure: Observation, role: Role) -> Severity:
    """The verdict for a release, where every failure is an error except some missing modules.

    A module may be an adapter for a package that is not installed. So a missing module is a
    warning, unless it breaks a script, or an essential import or a command of the release itself.
    """
    if failure.cause != "missing-module" or failure.kind == "script":
        return "error"
    if role.place == "own" and (failure.is_essential or failure.kind == "command"):
        return "error"
    return "warning"


def _in_project(failure: Observation, role: Role) -> Severity:
    if failure.cause in _CAUSED_BY_NIX or any(map(_is_of_base_system, failure.libraries)):
        return "error"
    # A script is a test that the facts or the user asked for, so it must pass.
    if failure.kind == "script":
        return "error"
    if failure.tried_network:
        return "warning"
    if failure.kind == "command":  # Only the commands of the project's own code are checked.
        is_import_error = failure.cause in ("import-error", "missing-module", "missing-library")
        return "error" if is_import_error else "warning"
    if not failure.is_essential or role.place == "indirect":
        return "warning"
    if failure.cause == "missing-module" and role.is_required:
        return "warning"
    return "error"


def _is_of_base_system(library: str) -> bool:
    """Whether base_system.toml lists the library.

    A name that ends in `.so` matches any version, because code that opens a library by name may
    leave the version out.
    """
    if library.endswith(".so"):
        return library_names.stem(library) in map(library_names.stem, BASE_SYSTEM)
    return library in BASE_SYSTEM
