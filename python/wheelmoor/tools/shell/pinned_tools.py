"""Says whether the pinned build tools of one of the user's own packages still fit it."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Unreadable
from wheelmoor.tools.shell import installed, managed
from wheelmoor.tools.shell.description import Local, Shell
from wheelmoor.tools.venv import environment


def table(file: Path, *keys: str) -> Any:
    """Returns the table at `keys` in a TOML file, or {} if the file is absent or malformed.

    uv itself reports a malformed file.
    """
    with contextlib.suppress(Unreadable, OSError, LookupError, TypeError):
        table: Any = documents.toml(file)
        for key in keys:
            table = table[key]
        return table
    return {}


def meet_requirements(
    shell: Shell, package: Local, folder: Path, settings: Mapping[str, Any], venv: Path
) -> bool:
    """Whether the package's pinned build tools are ones that uv itself might choose today."""
    unisolated = [canonicalize_name(n) for n in settings.get("no-build-isolation-package", ())]
    if not package.build_tools or settings.get("no-build-isolation") or package.name in unisolated:
        return False
    tools = installed.in_site(Path(package.build_tools, shell.site))
    runtime = installed.in_site(venv / shell.site)
    wanted = list(table(folder / "pyproject.toml", "build-system", "requires"))
    for name, more in settings.get("extra-build-dependencies", {}).items():
        wanted += more if canonicalize_name(name) == package.name else []

    constraints = settings.get("build-constraint-dependencies", [])

    def is_met(entry: str | Mapping[str, Any], *, is_needed: bool = True) -> bool:
        fields = {"requirement": entry} if isinstance(entry, str) else entry
        requirement = Requirement(fields["requirement"])
        if requirement.marker and not requirement.marker.evaluate(shell.markers):
            return True
        tool = tools.get(name := canonicalize_name(requirement.name))
        if not tool:
            return not is_needed
        if not requirement.specifier.contains(tool.version, prereleases=True):
            return False
        return not fields.get("match-runtime") or runtime.get(name, tool).version == tool.version

    with contextlib.suppress(InvalidRequirement, LookupError, TypeError):  # uv reports those.
        return all(map(is_met, wanted)) and all(is_met(c, is_needed=False) for c in constraints)
    return False


def shared_with_runtime(shell: Shell, package: Local, folder: Path) -> dict[str, str]:
    """The version of each native build requirement, such as numpy, that the pin runs with too.

    The pin has chosen that version for the project's sake, where uv would take the newest.
    """
    if not package.build_tools:
        return {}
    tools = installed.in_site(Path(package.build_tools, shell.site))
    names = {r.name for r in _requirements(folder, "build-system", "requires")}
    return {
        name: tool.version
        for name, tool in tools.items()
        if name in names
        and name in shell.pinned
        and Path(shell.pinned[name].path, shell.site, tool.info.name).exists()
        and "-none-any" not in (tool.info / "WHEEL").read_text()
    }


def runtime_is_as_pinned(
    shell: Shell, versions: Mapping[str, str], folder: Path, venv: Path
) -> bool:
    """Whether the venv, the lock and the package's dependencies all agree with these versions."""
    if not versions:
        return True
    present, made = installed.in_site(venv / shell.site), environment.at(venv)
    locked = (managed.lock_entries(made) if made else None) or {}
    return all(
        (name not in present or present[name].version == version)
        and version in [entry.partition(" ")[0] for entry in locked.get(name, [version])]
        for name, version in versions.items()
    ) and all(
        wanted.specifier.contains(versions[wanted.name], prereleases=True)
        for wanted in _requirements(folder, "project", "dependencies")
        if wanted.name in versions and (not wanted.marker or wanted.marker.evaluate(shell.markers))
    )


def _requirements(folder: Path, *keys: str) -> list[Requirement]:
    """A list in pyproject.toml, with normalized names. uv itself reports a malformed one."""
    with contextlib.suppress(InvalidRequirement, TypeError):
        found = list(map(Requirement, table(folder / "pyproject.toml", *keys)))
        for requirement in found:
            requirement.name = canonicalize_name(requirement.name)
        return found
    return []
