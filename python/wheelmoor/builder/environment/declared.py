"""The requirements that a project's own files state, and whether some versions meet them."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

Part = tuple[str, str]
"""A part of a project: ("extras", NAME) or ("groups", NAME)."""


def in_pyproject(document: Mapping[str, Any], parts: Sequence[Part] = ()) -> list[Requirement]:
    """The project's dependencies, and those of these parts. Dynamic ones are not among them."""
    project = document.get("project", {})
    tables = {
        "extras": project.get("optional-dependencies", {}),
        "groups": document.get("dependency-groups", {}),
    }
    lines = list(project.get("dependencies", ()))
    for kind, table in tables.items():
        for name, listed in table.items():
            if (kind, canonicalize_name(name)) in parts:
                lines += [line for line in listed if isinstance(line, str)]
    own_name = canonicalize_name(project.get("name", ""))
    return [found for found in _parsed(lines) if canonicalize_name(found.name) != own_name]


def in_requirements_file(text: str) -> list[Requirement]:
    """The lines that name a project. Options, paths and included files are passed over."""
    lines = text.replace("\\\n", "").splitlines()
    return _parsed(re.split(r"(?:^|\s)(?:#|--)", line)[0] for line in lines)


def _parsed(lines: Iterable[str]) -> list[Requirement]:
    found = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            found.append(Requirement(line))
    return found


def set_aside(document: Mapping[str, Any]) -> set[str]:
    """The projects whose requirements the project's uv or PDM settings replace or drop."""
    tools = document.get("tool", {})
    settings = tools.get("uv", {})
    listed = [*settings.get("override-dependencies", ()), *settings.get("exclude-dependencies", ())]
    listed += tools.get("pdm", {}).get("resolution", {}).get("overrides", ())
    lines = [line for line in listed if isinstance(line, str)]
    return {canonicalize_name(found.name) for found in _parsed(lines)}


def unmet(
    requirements: Iterable[Requirement],
    versions: Mapping[str, str],
    holds: Callable[[Marker | None], bool],
) -> list[str]:
    """A clause for each requirement that applies and is not met. An empty version meets any."""
    found = []
    for requirement in requirements:
        name = canonicalize_name(requirement.name)
        if not holds(requirement.marker):
            continue
        if name not in versions:
            found.append(f"{name} is required, but is not there")
        elif versions[name] and not requirement.specifier.contains(versions[name], True):
            found.append(f"{name}{requirement.specifier} is required, but it has {versions[name]}")
    return found
