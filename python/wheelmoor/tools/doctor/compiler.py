"""Findings about the tools that `torch.compile`, triton and C++ extensions run."""

import os
import shlex
import shutil
import subprocess

from wheelmoor.tools.doctor.finding import DoctorFinding
from wheelmoor.tools.doctor.library_path import in_store
from wheelmoor.tools.doctor.packages import Framework, assignments

# Each key is a tool's variable in _wheelmoor_toolchain.py. Its value says what the tool is, and
# which programs torch looks for on PATH.
_TOOLS = {
    "CC": ("C compiler", ("gcc", "clang")),
    "CXX": ("C++ compiler", ("g++", "c++")),
    "NINJA": ("ninja", ("ninja",)),
}


def examine(installed: tuple[Framework, ...]) -> list[DoctorFinding]:
    """Nothing here is an error: the GPU computes without a compiler."""
    return [
        _tool(name, package)
        for package in installed
        if package.name == "torch" and package.version
        for name in _TOOLS
    ]


def _tool(name: str, torch: Framework) -> DoctorFinding:
    topic, fallbacks = _TOOLS[name]
    chosen = os.environ.get(name) if name != "NINJA" else None
    recorded = assignments(torch.directory / "_wheelmoor_toolchain.py").get(name)
    command = chosen or recorded or next(filter(None, map(shutil.which, fallbacks)), None)
    if chosen:
        origin = f"from {name}"
        remedy = f"Unset {name}, or set it to a compiler from Nix."
    elif recorded:
        origin = "torch's default"
        remedy = "Repair the store with `nix-store --verify --repair`, or build the package again."
    else:
        origin = "from PATH"
        remedy = (
            f"Use `pytorch-bin` with `withCompiler = true`, or put Nix's {fallbacks[0]} on PATH."
        )

    if not command:
        needs = "C++ extensions need" if name == "NINJA" else "torch.compile needs"
        return DoctorFinding.problem(topic, f"none is set or on PATH, and {needs} one", remedy)
    try:
        words = [command] if shutil.which(command) else shlex.split(command) or [command]
        subprocess.run(
            [*words, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=20,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return DoctorFinding.problem(topic, f"{command} ({origin}) does not run", remedy)
    programs = [program for word in words if (program := shutil.which(word))]
    if name != "NINJA" and in_store(torch.directory) and not in_store(programs[-1]):
        message = f"{command} ({origin}) is the host's: Nix's Python may not load what it builds"
        return DoctorFinding.problem(topic, message, remedy)
    return DoctorFinding.ok(topic, f"{command} ({origin})")
