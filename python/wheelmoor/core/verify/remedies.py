"""Sorts a package's failures into errors and warnings, and says what can be done about each."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.core import advice
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.strict import Severity


@dataclass(frozen=True)
class Judged:
    package: str
    """The name of the package that the remedies are for, or "" if it is not known."""
    report: Report
    errors: Sequence[Observation]
    warnings: Sequence[Observation]
    checked_for: str = ""
    """The package that was being checked.

    It differs from `package` if its import failed because `package` lacks a library.
    """

    @property
    def suggestions(self) -> list[Suggestion]:
        return [suggestion for error in self.errors for suggestion in error.suggestions]


def judged(
    package: str, site: str, report: Report, severity: Callable[[Observation], Severity]
) -> Judged:
    failures = [_with_libraries(one, package, site, report) for one in report.failures]
    errors = [one for one in failures if severity(one) == "error"]
    warnings = [
        one
        for one in failures
        if severity(one) == "warning" and not _has_working_variant(one, site, report)
    ]
    return Judged(package, report, errors, warnings, checked_for=package)


def _has_working_variant(failure: Observation, site: str, report: Report) -> bool:
    """Whether this is one of several builds of an extension, of which another has its libraries.

    mpi4py has MPI.mpich.TAG.so and MPI.openmpi.TAG.so, and takes the one whose MPI is installed.
    """
    folder, name = os.path.split(failure.name)
    parts = re.fullmatch(r"(\w+)\.\w+\.((?:cpython-[\w-]+|abi3)\.so)", name)
    if not parts or not failure.libraries:
        return False
    failed = {one.name for one in report.failures}
    variants = Path(site, folder).glob(f"{parts[1]}.*.{parts[2]}")
    return any(os.path.join(folder, variant.name) not in failed for variant in variants)


def with_excuses(result: Judged) -> Judged:
    """Suggests a setting that excuses the error, for each error that leaves the package usable."""
    return replace(result, errors=[_with_excuse(one, result.report) for one in result.errors])


def _with_libraries(failure: Observation, package: str, site: str, report: Report) -> Observation:
    """Adds the remedy for missing libraries to a failure.

    An essential failure gets one remedy for the libraries of all essential failures. Any other
    failure gets one for the remaining libraries, or for the essential ones if none remain.
    """
    if not failure.libraries:
        return failure
    needed = {name for one in report.failures if one.is_essential for name in one.libraries}
    optional = {name for one in report.failures for name in one.libraries} - needed
    found = advice.for_libraries(
        needed if failure.is_essential else optional or needed, package, site
    )
    remedies = failure.remedies + found.remedies
    # The name is empty if `verify` runs by itself, and then repair may not have run yet.
    if not package:
        remedies += (Remedy("then-repair"),)
    suggestions = [*found.suggestions, *failure.suggestions]
    return replace(failure, remedies=remedies, suggestions=suggestions)


def _with_excuse(error: Observation, report: Report) -> Observation:
    is_file = error.kind in ("library", "program")
    excuses: list[Suggestion] = []
    if error.libraries and (error.is_essential or error.kind == "command"):
        return error  # No excuse is suggested, because the package would then build but not work.
    if error.libraries and is_file:
        excuses = [("allow_missing", name) for name in error.libraries]
        remedy = Remedy("excuse-library")
    elif error.suggestions or error.cause == "outside-library":
        return error
    elif error.cause == "missing-module" and _lacks_a_requirement(report):
        return error  # Adding the requirement may mend it, and an excuse would only hide it.
    elif is_file or error.kind == "command":
        excuses = [("skip_extensions", error.name)]
        remedy = Remedy("excuse-file")
    elif error.kind == "import" and not any(one.is_essential for one in report.failures):
        imported = (one for one in report.observations if one.kind == "import" and not one.cause)
        excuses = [("modules", one.name) for one in imported]
        remedy = Remedy("excuse-module")
    if not excuses:
        return error
    suggestions = [*error.suggestions, *excuses]
    return replace(error, remedies=(*error.remedies, remedy), suggestions=suggestions)


def _lacks_a_requirement(report: Report) -> bool:
    return any(
        setting == "dependencies" for one in report.failures for setting, _ in one.suggestions
    )
