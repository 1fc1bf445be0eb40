"""Makes uv build the user's own packages with their pinned build tools, while those still fit.

uv takes such settings for single packages only from a file. The project's and the user's files are
not ours to change, so this module writes a uv.toml that the shell's uv reads in place of the
system's. pkgs/wheelmoor/uv-in-a-shell.sh has that file written again after an edit of any file that
it depends on.
"""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Unreadable
from wheelmoor.core.repair import journal
from wheelmoor.tools.shell import description, installed, pinned_tools
from wheelmoor.tools.shell.description import Local, Shell
from wheelmoor.tools.venv import environment, state


def main(home: str) -> int:
    """`home` is the `.wheelmoor` folder of a venv whose shell has been entered."""
    venv = environment.at(Path(home).parent)
    if venv and (entered := state.load(venv, "entered.json").get("arguments")):
        # Until the next entry, a package does not return to its pinned tools. Otherwise a sync that
        # restores the pinned numpy would leave the package out of date again.
        left = state.load(venv, "left-tools.json").get("names", ())
        write(description.read(entered[0]), entered[1], venv.root, left=left)
    return 0


def write(shell: Shell, top: str, venv: Path, *, left: Iterable[str] = ()) -> None:
    """`top` is the project's top folder, or empty if it was not found.

    `left` names the packages that have left their pinned tools for another runtime.
    """
    folders = _folders(shell.local, top)
    project = Path(top, shell.folder)
    settings = _uv_settings(project)
    shared = {
        package: pinned_tools.shared_with_runtime(shell, package, folder)
        for package, folder in folders.items()
    }
    left = {*left} | {
        package.name
        for package, folder in folders.items()
        if not pinned_tools.runtime_is_as_pinned(shell, shared[package], folder, venv)
    }
    fitting = [
        package
        for package, folder in folders.items()
        if package.name not in left
        and pinned_tools.meet_requirements(shell, package, folder, settings, venv)
    ]
    with_tools = [package for package in folders if package.build_tools]
    watched: list[Path] = []
    # Without pinned build tools, no edit can change the settings.
    if with_tools:
        watched = [
            project / "uv.toml",
            *(f / "pyproject.toml" for f in [project, *folders.values()]),
        ]
    if any(shared.values()):
        watched += [venv / shell.site, project / "uv.lock"]
    files = {
        "left-tools.json": json.dumps({"names": sorted(left)}),
        "watched": "".join(f"{file}\0" for file in dict.fromkeys(watched)),
        "uv/uv.toml": _with_system_settings(_settings(shell, with_tools, fitting)),
    }
    for name, text in files.items():
        journal.replace_file(str(venv / ".wheelmoor" / name), os.fsencode(text))


def write_requirements(shell: Shell, packages: Iterable[Local], top: str, venv: Path) -> None:
    """Lists the packages that install-local.sh is to install."""
    lines = [
        f"{'--editable ' if package.is_editable else ''}{package.name} @ {folder.as_uri()}\n"
        for package, folder in _folders(packages, top).items()
    ]
    if lines:
        lines += [f"{name}\n" for name in matching_runtime(shell, top, venv)]
    journal.replace_file(str(venv / ".wheelmoor/local.txt"), os.fsencode("".join(lines)))


def matching_runtime(shell: Shell, top: str, venv: Path) -> list[str]:
    """The venv's packages that are build dependencies with `match-runtime`, as torch often is.

    uv refuses to build unless it is asked to install these too.
    """
    settings = _uv_settings(Path(top, shell.folder))
    with contextlib.suppress(InvalidRequirement, LookupError, TypeError, AttributeError):
        names = {
            canonicalize_name(Requirement(entry["requirement"]).name)
            for entries in settings.get("extra-build-dependencies", {}).values()
            for entry in entries
            if isinstance(entry, dict) and entry.get("match-runtime")
        }
        return sorted(installed.in_site(venv / shell.site).keys() & names)
    return []  # uv reports the malformed setting.


def has_config_settings(shell: Shell, top: str) -> bool:
    """Whether the project itself has uv pass settings to build back ends."""
    settings = _uv_settings(Path(top, shell.folder))
    return bool(settings.get("config-settings") or settings.get("config-settings-package"))


def _folders(packages: Iterable[Local], top: str) -> dict[Local, Path]:
    if not top:
        return {}
    return {package: Path(os.path.normpath(Path(top, package.location))) for package in packages}


def _uv_settings(project: Path) -> Any:
    return pinned_tools.table(project / "uv.toml") or pinned_tools.table(
        project / "pyproject.toml", "tool", "uv"
    )


def _settings(shell: Shell, packages: Iterable[Local], fitting: list[Local]) -> str:
    lines = [f"no-build-isolation-package = {json.dumps([package.name for package in fitting])}"]
    for package in packages:
        # Cython keeps a C file that is newer than its sources, even one that it generated for
        # another numpy. The pinned tools may have one numpy, and uv, `uv build` or tox another.
        variables = ['CYTHON_FORCE_REGEN = "1"']
        if package in fitting:
            site = json.dumps(f"{package.build_tools}/{shell.site}")
            # With the second, pkgs/wheelmoor/sitecustomize.py hides the venv's packages.
            variables += [f"PYTHONPATH = {site}", f"WHEELMOOR_BUILD_TOOLS = {site}"]
        lines.append(
            f"extra-build-variables.{json.dumps(package.name)} = {{ {', '.join(variables)} }}"
        )
    return "".join(f"{line}\n" for line in lines)


def _with_system_settings(ours: str) -> str:
    """Returns our settings followed by those of the system's uv.toml.

    uv reads only the first system-wide file, which is ours, and the system's file may name a
    company's index.
    """
    folders = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    files = (Path(folder, "uv/uv.toml") for folder in folders if ".wheelmoor" not in folder)
    theirs = next((file.read_text() for file in files if file.is_file()), "")
    # If the system's file sets the same keys, the joined text is invalid, and ours is left out.
    with contextlib.suppress(Unreadable):
        documents.parse_toml((ours + theirs).encode(), "uv.toml")
        return ours + theirs
    return theirs
