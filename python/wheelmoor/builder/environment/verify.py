"""An environment: a tree of links to its wheels. Nix describes it in pkgs/builder/environment/finish.nix."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from wheelmoor.builder.environment import imports, linking
from wheelmoor.builder.environment.imports import Subject
from wheelmoor.builder.verdict import roles
from wheelmoor.builder.wheel.manifest import Manifest
from wheelmoor.core.settings import Settings
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import run
from wheelmoor.core.verify.log import WarningLine
from wheelmoor.core.verify.observations import Report
from wheelmoor.core.verify.package import described_by
from wheelmoor.core.verify.remedies import Judged

WARNINGS = "nix-support/wheelmoor-leftovers.json"
"""Where an environment keeps its warnings, for `wheelmoor doctor`."""


@dataclass(frozen=True)
class Environment:
    route: Literal["project", "uv2nix"]
    members: Sequence[str]
    """Their store paths."""
    requires: Mapping[str, Sequence[str]]
    """The direct requirements of each package of the project, also of those that are not here."""
    named: Sequence[str] = ()
    """The packages that the project's own requirements name."""
    own: Sequence[str] = ()
    unchecked: Sequence[str] = ()
    from_python_set: Sequence[str] = ()
    """The packages that uv did not choose, so that the bounds on them are checked."""
    not_imported: Sequence[str] = ()
    """The members that are imported in another environment."""
    base: str | None = None
    """A smaller environment, whose warnings this one takes over."""
    tkinter: str | None = None
    """The site-packages that has tkinter."""
    folders: Sequence[str] = ()
    """For a development shell: libraries for code that no build has seen."""


def read(file: str) -> Environment:
    return Environment(**json.loads(Path(file).read_bytes()))


def verify(
    environment: Environment, members: Sequence[Manifest], settings: Settings
) -> list[Judged]:
    whole = described_by(settings, interpreter.inspect(settings.python))
    role = roles.in_project(
        environment.requires,
        named=environment.named,
        own=environment.own,
        unchecked=environment.unchecked,
    )
    everyone = [described_by(member.plan.settings, whole.python) for member in members]
    sites = [package.site for package in everyone]
    offered = linking.offered_libraries(members)
    subjects = []
    for member, alone in zip(members, everyone, strict=True):
        if member.name in environment.not_imported:
            continue
        package = replace(
            imports.within(whole, alone),
            dependencies=[whole.site],
            is_among_dependencies=True,
            other_sites=sites,
            has_commands_checked=member.name in environment.own,
            requirements_to_check=environment.from_python_set,
        )
        failures = linking.failures_now(whole, member, package, offered)
        subjects.append(Subject(member.plan, package, role[member.name], Report(failures)))
    with run.read_only(settings.prefix):
        return imports.together(subjects, everyone, settings.jobs)


def keep_warnings(file: Path, warnings: Sequence[WarningLine]) -> None:
    file.write_text(json.dumps([warning._asdict() for warning in warnings]))


def kept_warnings(file: Path) -> list[WarningLine]:
    return [WarningLine(**fields) for fields in json.loads(file.read_bytes())]
