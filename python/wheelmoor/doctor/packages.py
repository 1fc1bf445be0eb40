"""Findings about the frameworks in a Python environment, read from their files, never imported."""

import ast
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.doctor import probe
from wheelmoor.doctor.finding import Finding

# Import name: the variables of its `version` module for release and CUDA, and our GPU package.
_FRAMEWORKS = {
    "torch": ("__version__", "cuda", "pytorch-bin"),
    "paddle": ("full_version", "cuda_version", "paddlepaddle-gpu"),
}
_NAME_ONE = "Pass the interpreter that you train with as `--python`."


@dataclass(frozen=True)
class Package:
    name: str
    directory: Path
    version: str | None  # None: its version module is unreadable, so `cuda` says nothing.
    cuda: tuple[int, int] | None
    loader: Path | None  # Its copy of the driver module.

    def __str__(self) -> str:
        return f"{self.name} {self.version or '(unknown version)'}"


def examine(python: str | None) -> tuple[list[Package], list[Finding]]:
    """The copy of each framework that an import would get, and what there is to say."""
    if not python:
        return [], [Finding.problem("python", "no python3 is on PATH to examine", _NAME_ONE)]
    try:
        path = probe.search_path(python)
    except probe.ProbeError as error:
        remedy = "Name Python 3.7 or later with `--python`; check PYTHONHOME and LD_LIBRARY_PATH."
        return [], [Finding.problem("python", f"{python} {error}", remedy, fatal=True)]

    found = [copies for name in _FRAMEWORKS if (copies := _copies(name, path))]
    if not found:
        return [], [Finding.problem("python", f"{python} has neither torch nor paddle", _NAME_ONE)]
    installed = [copies[0] for copies in found]
    findings = [Finding.ok("python", python)]
    for first, *hidden in found:
        findings += _build(first, alone=not any(package.cuda for package in installed))
        if hidden:
            others = ", ".join(f"{other} in {other.directory.parent}" for other in hidden)
            message = f"more than one is on the path: {first.directory} hides {others}"
            remedy = (
                f"Keep one: `pip uninstall` the stray {first.name}, take it off PYTHONPATH, or "
                "leave the folder that holds it."
            )
            findings.append(Finding.problem(first.name, message, remedy))
    return installed, findings


def assignments(file: Path) -> dict[str, str | None]:
    """The names that a module sets to a plain string or None; empty if it can't be read."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return {}
    values: dict[str, str | None] = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str() | None as value)):
                values[name] = value
            case ast.AnnAssign(ast.Name(name), _, ast.Constant(str() | None as value)):
                values[name] = value
    return values


def _copies(name: str, path: list[Path]) -> list[Package]:
    # An environment of links reaches one copy by several paths.
    copies: dict[str, Path] = {}
    for entry in path:
        if os.path.isfile(marker := entry / name / "__init__.py"):
            copies.setdefault(os.path.realpath(marker), entry / name)
    return [_read(name, directory) for directory in copies.values()]


def _read(name: str, directory: Path) -> Package:
    release, cuda_release, _ = _FRAMEWORKS[name]
    values = assignments(directory / "version.py") or assignments(directory / "version/__init__.py")
    cuda = re.match(r"(\d+)\.(\d+)", values.get(cuda_release) or "")
    loader = directory / "_wheelmoor_driver.py"
    return Package(
        name,
        directory,
        values.get(release),
        (int(cuda[1]), int(cuda[2])) if cuda else None,
        loader if os.path.isfile(loader) else None,
    )


def _build(package: Package, alone: bool) -> list[Finding]:
    where = f"{package} in {package.directory.parent}"
    use_ours = f"Use wheelmoor's `{_FRAMEWORKS[package.name][2]}`."
    if not package.version:
        message = f"{package.directory} has no readable version module"
        remedy = (
            "If it is a source checkout or a folder of your own, work elsewhere; else reinstall."
        )
        return [Finding.problem(package.name, message, remedy, fatal=alone)]
    if sys.platform != "linux":
        return [Finding.ok(package.name, where)]
    if not package.cuda:
        return [Finding.problem(package.name, f"{where} has no CUDA", use_ours, fatal=alone)]
    findings = [Finding.ok(package.name, f"{where}, for CUDA {package.cuda[0]}.{package.cuda[1]}")]
    if not package.loader:
        message = "it is not wheelmoor's build, so under Nix it won't look for the host's driver"
        remedy = f"{use_ours} In a virtual environment, run `wheelmoor venv`."
        findings.append(Finding.problem(package.name, message, remedy))
    return findings
