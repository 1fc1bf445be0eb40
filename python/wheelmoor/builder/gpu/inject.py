"""A wheel that opens NVIDIA's driver gets a copy of finder.py, which runs before its own code."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from wheelmoor.core import fallback
from wheelmoor.core.target import contents

COPY = f"{fallback.PREFIX}driver"
LIBRARIES = ("libcuda.so", "libcuda.so.1", "libnvidia-ml.so.1")
"""The names by which code asks for the driver."""
# CUDA's run time opens the driver for whoever links it.
_LEADS_TO_IT = re.compile(r"lib(cuda|cudart(-\w+)?|nvidia-ml)\.so")

Use = Literal["none", "versioned", "unversioned"]
"""Whether a wheel opens the driver, and whether also as `libcuda.so`, which few hosts have."""


def use(names: Collection[str]) -> Use:
    """Say how a wheel uses the driver, judging by the library names in its files."""
    if "libcuda.so" in names:
        return "unversioned"
    return "versioned" if any(map(_LEADS_TO_IT.match, names)) else "none"


def finder() -> bytes:
    return Path(__file__).with_name("finder.py").read_bytes()


def module_name(project: str) -> str:
    return f"{COPY}_{project.replace('-', '_')}"


def module(name: str, how: Use, top_level: Iterable[str]) -> bytes:
    """The source of the top-level module `name`, whose import loads the driver."""
    folders = [package.replace(".", "/") for package in top_level]
    call = f"""

if __name__ == {name!a}:  # The doctor runs this file under another name, and calls `load` itself.
    PACKAGE_FOLDERS += [os.path.join(PACKAGE_FOLDERS[0], folder) for folder in {folders!a}]
    load({how == "unversioned"})
"""
    return finder() + call.encode()


def top_level(files: Iterable[str], site: str) -> list[str]:
    """The outermost modules and regular packages among a wheel's files.

    It goes by this wheel's files alone: in a venv, another wheel may have a file at the same path.
    """
    modules, packages = set(), set()
    start = os.path.realpath(site) + "/"
    for file in (file.removeprefix(start) for file in files if file.startswith(start)):
        *folders, name = file.split("/")
        stem = contents.module_stem(name)
        is_module = not name.endswith(".so") or contents.is_extension(Path(start, file))
        if not (stem and is_module and all(map(str.isidentifier, folders))):
            continue
        if stem == "__init__":
            packages.add(tuple(folders))
        else:
            modules.add((*folders, stem))
    outermost = (
        m
        for m in modules | packages
        if not any(m[:depth] in packages for depth in range(1, len(m)))
    )
    return sorted(".".join(m) for m in outermost if m and not m[0].startswith(fallback.PREFIX))
