"""Imports the packages of an environment."""

from collections.abc import Sequence
from dataclasses import replace

from wheelmoor.builder.environment import imports, libraries
from wheelmoor.builder.environment.description import Environment
from wheelmoor.builder.environment.imports import Subject
from wheelmoor.builder.verdict import roles
from wheelmoor.builder.wheel.manifest import Manifest
from wheelmoor.core.settings import Settings
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import python, run
from wheelmoor.core.verify.log import WarningLine
from wheelmoor.core.verify.observations import Report
from wheelmoor.core.verify.package import described_by
from wheelmoor.core.verify.remedies import Judged

WARNINGS = "nix-support/wheelmoor-leftovers.json"
"""Where an environment keeps its warnings, for `wheelmoor doctor`."""


def verify(
    environment: Environment, wheels: Sequence[Manifest], settings: Settings
) -> list[Judged]:
    whole = described_by(settings, interpreter.inspect(settings.python))
    role = roles.in_project(
        environment.requires,
        named=environment.named,
        own=environment.own,
        unchecked=environment.unchecked,
    )
    everyone = [described_by(wheel.plan.settings, whole.python) for wheel in wheels]
    sites = [package.site for package in everyone]
    offered = libraries.offered_libraries(wheels)
    subjects = []
    for wheel, alone in zip(wheels, everyone, strict=True):
        if wheel.name in environment.not_imported:
            continue
        package = replace(
            imports.with_shared_settings(whole, alone),
            dependencies=[whole.site],
            is_imported_from_environment=True,
            other_sites=sites,
        )
        # Only requirements on packages from the Python set are checked, because uv satisfied the
        # others when it made the pin.
        request = python.Request(
            package,
            commands=wheel.name in environment.own,
            requirements=environment.from_python_set,
        )
        failures = libraries.failures_after_linking(whole, wheel, package, offered)
        subjects.append(Subject(wheel.plan, request, role[wheel.name], Report(failures)))
    with run.read_only(settings.prefix):
        return imports.check_together(subjects, everyone, settings.jobs)


def unfit_edits(wheels: Sequence[Manifest]) -> list[WarningLine]:
    return [
        WarningLine(
            wheel.name,
            f"wheelmoor's edit {name} does not fit {file} of this release, and was left out",
            "docs/packages.md says what the edit is for. If you need that, update wheelmoor.",
        )
        for wheel in wheels
        for name, file in wheel.unfit_edits
    ]
