"""Which packages a project's tests need: its tool's default groups, and whatever brings pytest."""

import re
from pathlib import Path
from typing import Any

from environment import Environment, inspect
from hosts import read_toml, table
from plain import Venv, groups_of

_FOR_TESTS = re.compile(r"tests?|testing")


def install(venv: Venv, production: Environment) -> Path | None:
    """Installs the project editable, as its developers do.

    Returns its `manage.py` if it is a Django project whose own packages do not include pytest.
    """
    pyproject = read_toml(venv.project / "pyproject.toml")
    is_poetry = venv.tool == "poetry"
    groups = groups_of(venv.project) if is_poetry else table(pyproject, "dependency-groups")
    extras = _for_tests(table(pyproject, "project.optional-dependencies") or _extras(production))
    group_option, extra_option = {
        "uv": ("--group", "--extra"),
        "poetry": ("--with", "--extras"),
        "pdm": ("--group", "--group"),
        "pip": ("--group", None),
    }[venv.tool]
    chosen = _for_tests(groups)
    # pip has no default group. The other tools install `dev` unasked, and so do pyjwt's developers.
    if venv.tool == "pip" and "dev" in groups and "dev" not in chosen:
        chosen.append("dev")
    options = [f"{group_option}={group}" for group in chosen]
    if extra_option:
        options += [f"{extra_option}={extra}" for extra in extras]
    installed = venv.install(options, ("-e", f".[{','.join(extras)}]" if extras else "."))
    if not installed.find("pytest") and (files := _requirements_files(venv)):
        venv.pip(*files)
        installed = inspect(venv.folder, venv.isolation)
    if installed.find("pytest"):
        return None
    managers = [*venv.project.glob("manage.py"), *sorted(venv.project.glob("*/manage.py"))]
    if managers and installed.find("django"):
        return managers[0]
    venv.pip("pytest")
    return None


def _for_tests(lists: dict[str, Any]) -> list[str]:
    """Those that are named for tests, or else those that have pytest."""
    named = [name for name in lists if _FOR_TESTS.fullmatch(name)]
    return named or [name for name, requirements in lists.items() if "pytest" in str(requirements)]


def _extras(production: Environment) -> dict[str, list[str]]:
    """The extras that the back end reported, as for a setup.py."""
    extras: dict[str, list[str]] = {}
    for own in production.own[:1]:
        for requirement in own.requires:
            for extra in re.findall(r"""extra == ["']([^"']+)""", requirement):
                extras.setdefault(extra, []).append(requirement)
    return extras


def _requirements_files(venv: Venv) -> list[str]:
    patterns = ("*requirements*.txt", "requirements/*.txt", "test*/requirements*.txt")
    paths = [path for pattern in patterns for path in sorted(venv.project.glob(pattern))]
    names = [str(path.relative_to(venv.project)) for path in paths]
    chosen = [name for name in names if "test" in name] or [name for name in names if "dev" in name]
    chosen = chosen or [name for name in names if b"pytest" in (venv.project / name).read_bytes()]
    # sklearn-crfsuite's tests need scikit-learn, which only its requirements.txt names.
    if not chosen and venv.tool == "pip" and "requirements.txt" in names:
        chosen = ["requirements.txt"]
    return [f"--requirements={name}" for name in chosen]
