"""Reads which libraries each process loaded, from the files that glibc writes under LD_DEBUG."""

import os
from dataclasses import dataclass, field
from pathlib import Path

DRIVER = ("libcuda.so", "libcudadebugger.so", "libnvidia-")


@dataclass
class Loaded:
    ours: set[str] = field(default_factory=set)
    """From the store or the archive's folder, or made in memory by the driver finder."""
    driver: set[str] = field(default_factory=set)
    foreign: set[str] = field(default_factory=set)
    """Any other library that the store's loader took from the machine."""
    programs: set[str] = field(default_factory=set)
    """The machine's programs that were started. They have its loader, and so its libraries."""


def read(logs: Path, folder: Path) -> Loaded:
    loaded = Loaded()
    for log in logs.iterdir():
        has_store_loader = True
        for line in log.read_text(errors="replace").splitlines():
            event, _, name = line.partition("\t")[2].partition(": ")
            if event == "initialize program" and not has_store_loader:
                loaded.programs.add(name)
            if event != "calling init":
                continue
            path = os.path.realpath(name)
            # One log has all the programs that a process executes. Each begins with its loader.
            if os.path.basename(name).startswith("ld-linux"):
                has_store_loader = path.startswith("/nix/store/")
            elif not has_store_loader:
                continue
            elif path.startswith(("/nix/store/", f"{folder}/", "/proc/")):
                loaded.ours.add(path)
            elif os.path.basename(path).startswith(DRIVER):
                loaded.driver.add(path)
            else:
                loaded.foreign.add(path)
    return loaded
