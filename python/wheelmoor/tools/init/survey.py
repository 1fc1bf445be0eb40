"""What a project's folder says about how to install it. uv reads the file that is chosen here."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.inputs import exporters
from wheelmoor.tools.pins.inputs import files as inputs
from wheelmoor.tools.pins.uv import settings

PYTHONS = ("3.13", "3.12", "3.11", "3.14")
"""Those that nixpkgs has, in the order in which they are tried."""
_FOR_TESTS = ("test", "testing", "tests")


@dataclass(frozen=True)
class Development:
    """The groups and extras that the shell and the tests get, and production does not."""

    groups: list[str]
    extras: list[str]


def requirements() -> Path:
    """The file that says most about what to install."""
    if lock := inputs.lock_in(Path()):
        return lock
    project = _pyproject().get("project", {})
    declares = "dependencies" in project or "dependencies" in project.get("dynamic", ())
    has_list = os.path.isfile("requirements.txt")
    # A setup.py that does not read the list seldom names all that the list does.
    reads_list = os.path.isfile("setup.py") and b"requirements" in Path("setup.py").read_bytes()
    for name, counts in (
        ("pylock.toml", True),
        ("pyproject.toml", declares or (project and not has_list)),
        ("setup.py", reads_list or not has_list),
        ("requirements.txt", True),
        ("requirements.in", True),
        ("pyproject.toml", True),
    ):
        if counts and os.path.isfile(name):
            return Path(name)
    if advice := next(inputs.locks_passed_over(Path(), ()), None):
        raise UsageError(advice)
    raise UsageError(
        f"{Path.cwd()} has no requirements.txt, pyproject.toml, setup.py or lock. "
        "Run this in the project's folder, or name its requirements with -r FILE."
    )


def files() -> list[Path]:
    """What `init` pins. A package whose requirements are in a list of their own needs both."""
    chosen = requirements()
    if (
        chosen.name.startswith("requirements")
        and {"project", "build-system"} <= _pyproject().keys()
    ):
        return [Path("pyproject.toml"), chosen]
    return [chosen]


def development(files: list[Path]) -> Development:
    """The `dev` group, which uv installs unasked, and whatever is named for tests.

    With a lock of Poetry or PDM, it is the groups that the tool installs unasked.
    """
    folders = [file.parent for file in files if file.name in ("pyproject.toml", *inputs.LOCKS)]
    if not folders:
        return Development([], [])
    lock = next((file for file in files if file.name in inputs.LOCKS), inputs.lock_in(folders[0]))
    if lock and lock.name in exporters.FOR_LOCK:
        return Development(exporters.FOR_LOCK[lock.name](lock).development_groups(), [])
    document = settings.toml(folders[0] / "pyproject.toml")
    groups = {name.lower() for name in document.get("dependency-groups", ())}
    if "dev-dependencies" in document.get("tool", {}).get("uv", {}):
        groups.add("dev")
    groups &= {"dev", *_FOR_TESTS}
    extras = {name.lower() for name in document.get("project", {}).get("optional-dependencies", ())}
    for_tests = extras.intersection(_FOR_TESTS)
    return Development(
        sorted(groups), sorted(for_tests if groups or for_tests else extras & {"dev"})
    )


def preferred_python(warn: Callable[[str], None]) -> str | None:
    """The version in .python-version, if nixpkgs has it."""
    file = Path(".python-version")
    if not file.is_file():
        return None
    settings.refuse_large(file)
    named = re.search(rb"(?m)^[^#\d\n]*(3\.\d+)", file.read_bytes())
    if not named:
        warn(f"warning: {file} is not followed: it is not UTF-8 text with a version such as 3.13.")
    elif (version := named[1].decode()) not in PYTHONS:
        have = ", ".join(sorted(PYTHONS))
        warn(f"warning: {file} is not followed: it names {version}, and nixpkgs has only {have}.")
    else:
        return version
    return None


def _pyproject() -> settings.Table:
    file = Path("pyproject.toml")
    return settings.toml(file) if file.is_file() else {}
