"""Findings about the GPU packages in a Python environment, read from their files."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wheelmoor.builder.gpu import inject
from wheelmoor.tools.doctor import probe
from wheelmoor.tools.doctor.finding import DoctorFinding


class _Names(NamedTuple):
    version: str
    """The variable of the framework's `version` module that has its release."""
    cuda: str
    """The variable that has its CUDA release."""
    our_package: str


_FRAMEWORKS = {
    "torch": _Names("__version__", "cuda", "pytorch-bin"),
    "paddle": _Names("full_version", "cuda_version", "paddlepaddle-gpu"),
}
NAME_THE_PYTHON = "Pass the interpreter that you train with as `--python`."


@dataclass(frozen=True)
class Framework:
    """An installed copy of torch or Paddle."""

    name: str
    directory: Path
    # The version is None if the version module is unreadable. `cuda` then means nothing.
    version: str | None
    cuda: tuple[int, int] | None
    kernels: str  # The architectures that its version module lists, if any, as nvcc names them.

    def __str__(self) -> str:
        return f"{self.name} {self.version or '(unknown version)'}"


@dataclass(frozen=True)
class GpuPackages:
    """What one Python environment has that may use a GPU."""

    findings: list[DoctorFinding]
    frameworks: tuple[Framework, ...] = ()  # The copy of each that an import would get.
    loader: Path | None = None  # A wheel's copy of the driver finder.
    uses_no_gpu: bool = False  # False also if the environment could not be read.


def examine(python: str | None) -> GpuPackages:
    if not python:
        return GpuPackages(
            [DoctorFinding.problem("python", "no python3 is on PATH", NAME_THE_PYTHON)]
        )
    try:
        path = probe.search_path(python)
    except probe.ProbeError as error:
        remedy = "Name Python 3.7 or later with `--python`; check PYTHONHOME and LD_LIBRARY_PATH."
        return GpuPackages(
            [DoctorFinding.problem("python", f"{python} {error}", remedy, fatal=True)]
        )

    sites = [entry for entry in path if entry.is_absolute()]
    loaders: dict[str, Path] = {}
    for site in reversed(sites):  # An earlier entry of the path hides a later one.
        loaders.update(reversed(list(_loaders(site))))
    found = [copies for name in _FRAMEWORKS if (copies := _copies(name, path))]
    installed = tuple(copies[0] for copies in found)
    has_cuda = any(package.cuda for package in installed)
    others = sorted(loaders)
    if found:  # The frameworks get findings of their own, and triton comes with torch.
        others = [name for name in others if name not in (*_FRAMEWORKS, "triton")]
    # NVIDIA's own wheels show that some other wheel is meant to use a GPU.
    runtimes = any(os.path.isdir(site / "nvidia") for site in sites)

    findings = [DoctorFinding.ok("python", python)]
    if others:
        findings.append(DoctorFinding.ok("wheels", f"these load the driver: {', '.join(others)}"))
    elif runtimes and not found:
        message = "NVIDIA's libraries are installed, but no wheel looks for the host's driver"
        remedy = "Take the wheels that use them from a pin, or run `wheelmoor venv`."
        findings.append(DoctorFinding.problem("wheels", message, remedy))
    for first, *hidden in found:
        findings += _examine_framework(first, alone=not has_cuda and not others)
        if hidden:
            rest = ", ".join(f"{other} in {other.directory.parent}" for other in hidden)
            message = f"more than one is on the path: {first.directory} hides {rest}"
            remedy = (
                f"Keep one: `pip uninstall` the stray {first.name}, take it off PYTHONPATH, or "
                "leave the folder that holds it."
            )
            findings.append(DoctorFinding.problem(first.name, message, remedy))
    on_cpu = all(_is_cpu_build(copy) for copies in found for copy in copies)
    # torch's or Paddle's copy of the driver finder is preferred, because their own libraries tell
    # it where to look.
    loader = next((loaders[name] for name in (*_FRAMEWORKS, *loaders) if name in loaders), None)
    uses_no_gpu = on_cpu and not loaders and not runtimes
    return GpuPackages(findings, installed, loader, uses_no_gpu)


def _is_cpu_build(package: Framework) -> bool:
    """Whether the build is for the CPU only. On a Mac, a build with no CUDA still uses the GPU."""
    return bool(package.version) and not package.cuda and sys.platform == "linux"


def assignments(file: Path) -> dict[str, str | None]:
    """Reads a module's top-level assignments of a string, None or a list, without running it.

    A list is returned as its source text.
    """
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


def _copies(name: str, path: list[Path]) -> list[Framework]:
    # An environment of links reaches one copy by several paths.
    copies: dict[str, Path] = {}
    for entry in path:
        if os.path.isfile(marker := entry / name / "__init__.py"):
            copies.setdefault(os.path.realpath(marker), entry.absolute() / name)
    return [_read(name, directory) for directory in copies.values()]


def _loaders(folder: Path, within: str = "") -> Iterator[tuple[str, Path]]:
    """The modules that have a copy of the driver finder, also those in namespace packages."""
    for path in sorted(folder.glob("*")):
        if path.suffix == ".py" and path.stem.startswith(f"{inject.COPY}_"):
            yield within + path.stem.removeprefix(f"{inject.COPY}_"), path
        elif os.path.isfile(copy := path / f"{inject.COPY}.py"):
            yield within + path.name, copy
        elif within.count(".") < 3 and _is_namespace(path):
            yield from _loaders(path, f"{within}{path.name}.")


def _is_namespace(path: Path) -> bool:
    is_folder = path.name.isidentifier() and os.path.isdir(path)
    return is_folder and not os.path.exists(path / "__init__.py")


def _read(name: str, directory: Path) -> Framework:
    names = _FRAMEWORKS[name]
    values = assignments(directory / "version.py") or assignments(directory / "version/__init__.py")
    cuda = re.match(r"(\d+)\.(\d+)", values.get(names.cuda) or "")
    kernels = re.findall(r"\d+[af]?", values.get("compiled_cuda_archs") or "")
    return Framework(
        name,
        directory,
        values.get(names.version),
        (int(cuda[1]), int(cuda[2])) if cuda else None,
        " ".join(f"sm_{number}" for number in kernels),
    )


def _examine_framework(package: Framework, alone: bool) -> list[DoctorFinding]:
    """`alone` says that nothing else here can use a GPU, so this one's fault is an error."""
    where = f"{package} in {package.directory.parent}"
    ours = _FRAMEWORKS[package.name].our_package
    if not package.version:
        message = f"{package.directory} has no readable version module"
        remedy = (
            "If it is a source checkout or a folder of your own, work elsewhere; else reinstall."
        )
        return [DoctorFinding.problem(package.name, message, remedy, fatal=alone)]
    if sys.platform != "linux":
        return [DoctorFinding.ok(package.name, where)]
    if not package.cuda:
        remedy = f"If you want to use a GPU, pin its CUDA build, or use wheelmoor's `{ours}`."
        return [DoctorFinding.problem(package.name, f"{where} has no CUDA", remedy, fatal=alone)]
    findings = [
        DoctorFinding.ok(package.name, f"{where}, for CUDA {package.cuda[0]}.{package.cuda[1]}")
    ]
    if not os.path.isfile(package.directory / f"{inject.COPY}.py"):
        message = "it is not wheelmoor's build, so under Nix it won't look for the host's driver"
        remedy = f"Use wheelmoor's `{ours}`. In a virtual environment, run `wheelmoor venv`."
        findings.append(DoctorFinding.problem(package.name, message, remedy))
    return findings
