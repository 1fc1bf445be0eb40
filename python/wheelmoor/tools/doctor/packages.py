"""Findings about the GPU packages in a Python environment, read from their files."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.gpu import inject
from wheelmoor.tools.doctor import probe
from wheelmoor.tools.doctor.finding import Finding

# Import name: the variables of its `version` module for release and CUDA, and our GPU package.
_FRAMEWORKS = {
    "torch": ("__version__", "cuda", "pytorch-bin"),
    "paddle": ("full_version", "cuda_version", "paddlepaddle-gpu"),
}
NAME_ONE = "Pass the interpreter that you train with as `--python`."


@dataclass(frozen=True)
class Package:
    name: str
    directory: Path
    version: str | None  # None: its version module is unreadable, so `cuda` says nothing.
    cuda: tuple[int, int] | None
    kernels: str  # As nvcc names them, where its version module lists them.

    def __str__(self) -> str:
        return f"{self.name} {self.version or '(unknown version)'}"


@dataclass(frozen=True)
class Environment:
    findings: list[Finding]
    frameworks: tuple[Package, ...] = ()  # The copy of each that an import would get.
    loader: Path | None = None  # A wheel's copy of the driver module.
    idle: bool = False  # It has been read, and nothing in it uses a GPU.


def examine(python: str | None) -> Environment:
    if not python:
        return Environment([Finding.problem("python", "no python3 is on PATH", NAME_ONE)])
    try:
        path = probe.search_path(python)
    except probe.ProbeError as error:
        remedy = "Name Python 3.7 or later with `--python`; check PYTHONHOME and LD_LIBRARY_PATH."
        return Environment([Finding.problem("python", f"{python} {error}", remedy, fatal=True)])

    sites = [entry for entry in path if entry.is_absolute()]
    loaders = dict(reversed([loader for site in sites for loader in _loaders(site)]))
    found = [copies for name in _FRAMEWORKS if (copies := _copies(name, path))]
    installed = tuple(copies[0] for copies in found)
    has_cuda = any(package.cuda for package in installed)
    others = sorted(loaders.keys() - _FRAMEWORKS.keys() - {"triton"} if found else loaders)
    # NVIDIA's own wheels show that some other wheel is meant to use a GPU.
    runtimes = any(os.path.isdir(site / "nvidia") for site in sites)

    findings = [Finding.ok("python", python)]
    if others:
        findings.append(Finding.ok("wheels", f"these load the driver: {', '.join(others)}"))
    elif runtimes and not found:
        message = "NVIDIA's libraries are installed, but no wheel looks for the host's driver"
        remedy = "Take the wheels that use them from a pin, or run `wheelmoor venv`."
        findings.append(Finding.problem("wheels", message, remedy))
    for first, *hidden in found:
        findings += _build(first, alone=not has_cuda and not others)
        if hidden:
            rest = ", ".join(f"{other} in {other.directory.parent}" for other in hidden)
            message = f"more than one is on the path: {first.directory} hides {rest}"
            remedy = (
                f"Keep one: `pip uninstall` the stray {first.name}, take it off PYTHONPATH, or "
                "leave the folder that holds it."
            )
            findings.append(Finding.problem(first.name, message, remedy))
    on_cpu = all(p.version and not p.cuda and sys.platform == "linux" for c in found for p in c)
    # torch's or Paddle's copy comes first, as their own libraries tell it where to look.
    loader = next((loaders[name] for name in (*_FRAMEWORKS, *loaders) if name in loaders), None)
    return Environment(findings, installed, loader, idle=on_cpu and not loaders and not runtimes)


def assignments(file: Path) -> dict[str, str | None]:
    """The names that a module sets to a string, None or a list, which is given as its source."""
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
            case ast.Assign([ast.Name(name)], ast.List() as items):
                values[name] = ast.unparse(items)
    return values


def _copies(name: str, path: list[Path]) -> list[Package]:
    # An environment of links reaches one copy by several paths.
    copies: dict[str, Path] = {}
    for entry in path:
        if os.path.isfile(marker := entry / name / "__init__.py"):
            copies.setdefault(os.path.realpath(marker), entry.absolute() / name)
    return [_read(name, directory) for directory in copies.values()]


def _loaders(folder: Path, within: str = "") -> Iterator[tuple[str, Path]]:
    """The modules with a copy of the driver module. A namespace's packages are looked into."""
    for path in sorted(folder.glob("*")):
        if path.suffix == ".py" and path.stem.startswith(f"{inject.COPY}_"):
            yield within + path.stem.removeprefix(f"{inject.COPY}_"), path
        elif os.path.isfile(copy := path / f"{inject.COPY}.py"):
            yield within + path.name, copy
        elif path.name.isidentifier() and within.count(".") < 3:  # noqa: SIM102
            if os.path.isdir(path) and not os.path.exists(path / "__init__.py"):
                yield from _loaders(path, f"{within}{path.name}.")


def _read(name: str, directory: Path) -> Package:
    release, cuda_release, _ = _FRAMEWORKS[name]
    values = assignments(directory / "version.py") or assignments(directory / "version/__init__.py")
    cuda = re.match(r"(\d+)\.(\d+)", values.get(cuda_release) or "")
    kernels = re.findall(r"\d+[af]?", values.get("compiled_cuda_archs") or "")
    return Package(
        name,
        directory,
        values.get(release),
        (int(cuda[1]), int(cuda[2])) if cuda else None,
        " ".join(f"sm_{number}" for number in kernels),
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
        ours = _FRAMEWORKS[package.name][2]
        remedy = f"If you want to use a GPU, pin its CUDA build, or use wheelmoor's `{ours}`."
        return [Finding.problem(package.name, f"{where} has no CUDA", remedy, fatal=alone)]
    findings = [Finding.ok(package.name, f"{where}, for CUDA {package.cuda[0]}.{package.cuda[1]}")]
    if not os.path.isfile(package.directory / f"{inject.COPY}.py"):
        message = "it is not wheelmoor's build, so under Nix it won't look for the host's driver"
        remedy = f"{use_ours} In a virtual environment, run `wheelmoor venv`."
        findings.append(Finding.problem(package.name, message, remedy))
    return findings
