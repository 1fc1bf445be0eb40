"""What a project's folder says about how to install it. uv reads the file that is chosen here."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins import settings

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
    project = _pyproject().get("project", {})
    declares = "dependencies" in project or "dependencies" in project.get("dynamic", ())
    has_list = os.path.isfile("requirements.txt")
    # A setup.py that does not read the list seldom names all that the list does.
    reads_list = os.path.isfile("setup.py") and b"requirements" in Path("setup.py").read_bytes()
    for name, counts in (
        ("uv.lock", True),
        ("pylock.toml", True),
        ("pyproject.toml", declares or (project and not has_list)),
        ("setup.py", reads_list or not has_list),
        ("requirements.txt", True),
        ("requirements.in", True),
        ("pyproject.toml", True),
    ):
        if counts and os.path.isfile(name):
            return Path(name)
    raise UsageError(
        f"{Path.cwd()} has no requirements.txt, pyproject.toml, setup.py, uv.lock or pylock.toml. "
        "Run this in the project's folder, or name its requirements with -r FILE."
    )


def development(files: list[Path]) -> Development:
    """The `dev` group, which uv installs unasked, and whatever is named for tests."""
    if not {file.name for file in files} & {"pyproject.toml", "uv.lock"}:
        return Development([], [])
    document = _pyproject()
    groups = {name.lower() for name in document.get("dependency-groups", ())}
    if "dev-dependencies" in document.get("tool", {}).get("uv", {}):
        groups.add("dev")
    groups &= {"dev", *_FOR_TESTS}
    extras = {name.lower() for name in document.get("project", {}).get("optional-dependencies", ())}
    for_tests = extras.intersection(_FOR_TESTS)
    return Development(
        sorted(groups), sorted(for_tests if groups or for_tests else extras & {"dev"})
    )


def preferred_python() -> str | None:
    """The version in .python-version, if nixpkgs has it."""
    file = Path(".python-version")
    named = re.search(rb"(?m)^[^#\d\n]*(3\.\d+)", file.read_bytes()) if file.is_file() else None
    return named[1].decode() if named and named[1].decode() in PYTHONS else None


def _pyproject() -> settings.Table:
    file = Path("pyproject.toml")
    return settings.toml(file) if file.is_file() else {}
