"""Installs a project as its users do without Nix. Nothing here comes from wheelmoor's code."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from environment import Environment, inspect
from hosts import read_toml, table
from isolation import ROOT, UV, Isolation, activated
from report import CannotJudge, progress, with_log

TOOLS = ("uv", "poetry", "pdm", "pip")
_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "pylock.toml": "pip"}


def host_python(request: str, empty: Path) -> Path:
    """`request` is a path, a version such as 3.13, or a range."""
    # pyenv's shim for python3.13 works only while that version is selected.
    selected = {"PYENV_VERSION": request} if re.fullmatch(r"[\d.]+", request) else {}
    command = [str(UV), "python", "find", "--no-project", "--system", "--no-python-downloads"]
    for variables in ({}, selected):
        done = subprocess.run(
            [*command, "--", request], cwd=empty, env=os.environ | variables, capture_output=True
        )
        if not done.returncode:
            return Path(os.fsdecode(done.stdout.strip()))
    raise CannotJudge(f"uv finds no Python {request} here. Install it, or name one with --python.")


def tool_of(project: Path) -> str:
    for lock, tool in _LOCKS.items():
        if (project / lock).is_file():
            return tool
    pyproject = read_toml(project / "pyproject.toml")
    if table(pyproject, "tool.poetry.dependencies"):
        return "poetry"
    if table(pyproject, "tool.uv.workspace"):
        return "uv"
    # `uv sync` locks for every Python and extra, which fails for pip's projects, such as mmh3.
    # With no [build-system], it would not install the package that a setup.py describes.
    is_for_uv = table(pyproject, "tool.uv") and "build-system" in pyproject
    if "project" in pyproject and (is_for_uv or not _is_package(project)):
        return "uv"
    if _is_package(project) or any(project.glob("requirements*.txt")):
        return "pip"
    raise CannotJudge(
        "the folder has no lock, setup.py, requirements.txt or pyproject.toml that describes a "
        "project. Name the folder that has one."
    )


def groups_of(project: Path) -> dict[str, Any]:
    """The dependency groups, in the standard's table and in Poetry's."""
    pyproject = read_toml(project / "pyproject.toml")
    groups = {**table(pyproject, "dependency-groups"), **table(pyproject, "tool.poetry.group")}
    if legacy := table(pyproject, "tool.poetry.dev-dependencies"):
        groups.setdefault("dev", legacy)
    return groups


def _has_setup(project: Path) -> bool:
    return (project / "setup.py").is_file()


def _is_package(project: Path) -> bool:
    return _has_setup(project) or "build-system" in read_toml(project / "pyproject.toml")


@dataclass(frozen=True)
class Venv:
    """A new venv, and the copy of the project that is installed into it."""

    project: Path
    tool: str
    python: Path
    isolation: Isolation

    @property
    def folder(self) -> Path:
        return self.project.parent.with_name(f"{self.project.parent.name}-venv")

    def install_production(self, build_tools: Sequence[str]) -> Environment:
        """`build_tools` are versions to build the project with.

        No lock holds those, and a build may write them into its files, as Babel does.
        """
        options = {
            "uv": ["--no-default-groups", "--no-editable"],
            # `--only main` fails in a project with no dependencies, such as cleo.
            "poetry": [f"--without={name}" for name in groups_of(self.project) if name != "main"],
            "pdm": ["--prod", "--no-editable"],
            "pip": [],
        }
        installed = self.install(options[self.tool])
        # This also ends an editable install, which is all that Poetry or a line `-e .` can give.
        urls = [own.folder_url for own in installed.own if own.folder_url]
        if not urls:
            return installed
        # setuptools would take the first build's `build` folder for a package, as in django-todo.
        self.isolation.offline(["git", "clean", "-xdf"], self.project)
        constraints = self.folder / "build-tools.txt"
        constraints.write_text("\n".join(build_tools))
        folders = (url2pathname(urlsplit(url).path) for url in urls)
        self.pip("--no-deps", "--reinstall", f"--build-constraints={constraints}", *folders)
        return inspect(self.folder, self.isolation)

    def install(self, options: list[str], target: tuple[str, ...] = (".",)) -> Environment:
        """`options` are the tool's own. `target` is how pip is to name the project."""
        # A new uv.lock must not make a version from git "dirty", as it would toolz's.
        (self.project / ".git/info").mkdir(exist_ok=True)
        (self.project / ".git/info/exclude").write_text("*\n")
        self._run(UV, "venv", "--no-project", "--python", self.python, self.folder)
        if self.tool == "uv":
            self._run(UV, "sync", "--python", self.python, *options)
        elif self.tool in ("poetry", "pdm"):
            self._run(self._held(self.tool), "install", *options)
        else:
            lock = ["-r", "pylock.toml"] if (self.project / "pylock.toml").is_file() else []
            if arguments := [*lock, *(target if _is_package(self.project) else ()), *options]:
                self.pip(*arguments)
        installed = inspect(self.folder, self.isolation)
        if not self._relies_on_requirements_file(installed):
            return installed
        self.pip("-r", "requirements.txt")
        return inspect(self.folder, self.isolation)

    def pip(self, *arguments: str) -> None:
        self._run(UV, "pip", "install", "--python", self.folder, *arguments)

    def _relies_on_requirements_file(self, installed: Environment) -> bool:
        """Whether there is one, and the project declares no dependencies in any other way."""
        declared = [line for own in installed.own for line in own.requires if "extra" not in line]
        declared += table(read_toml(self.project / "pyproject.toml"), "project.dependencies")
        is_locked = any((self.project / lock).is_file() for lock in _LOCKS)
        file = self.project / "requirements.txt"
        if not file.is_file() or declared or is_locked:
            return False
        # python-dotenv declares only an extra, and lists its developers' tools in that file.
        has_extras = any(own.requires for own in installed.own)
        return not (has_extras and b"pytest" in file.read_bytes())

    def _held(self, tool: str) -> Path:
        """Poetry or PDM, at the version that the repository holds."""
        folder = self.isolation.scratch / tool
        if not folder.exists():
            [versions] = (ROOT / "python").rglob(f"exporters/{tool}.txt")
            self._run(UV, "venv", "--no-config", "--no-project", "--python", sys.executable, folder)
            self._run(UV, "pip", "install", "--no-config", "--python", folder, "-r", versions)
        return folder / "bin" / tool

    def _run(self, program: Path, *arguments: str | Path) -> None:
        variables = {
            **activated(self.folder),
            "VIRTUAL_ENV": str(self.folder),
            "UV_PROJECT_ENVIRONMENT": str(self.folder),
            "UV_CACHE_DIR": str(self.isolation.scratch / "uv-cache"),
            "PDM_CHECK_UPDATE": "false",
            "PDM_PYTHON": str(self.folder / "bin/python"),
            "POETRY_KEYRING_ENABLED": "false",
            "POETRY_NO_INTERACTION": "1",
            "POETRY_VIRTUALENVS_CREATE": "false",
        }
        shown = " ".join([program.name, *map(str, arguments)])
        progress(shown.replace(f"{self.isolation.scratch}/", ""))
        done = self.isolation.with_index([program, *arguments], self.project, variables)
        if done.failed:
            message = (
                f"the plain install failed with {done.ending}: {shown}\n"
                "Make the project install without Nix, or try another --tool or --python."
            )
            raise CannotJudge(with_log(message, done.log))
