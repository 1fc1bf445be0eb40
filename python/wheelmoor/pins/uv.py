"""Runs uv, with the user's settings, and passes on its explanations."""

import functools
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins.targets import NEWEST_MACOS

INTERPRETER = f"--python={sys.executable}"
"""The Python that runs a setup.py. That of a target need not be installed."""
COMPILE = ("pip", "compile", INTERPRETER, "--no-header")
_FIXED = {
    "MACOSX_DEPLOYMENT_TARGET": f"{NEWEST_MACOS}.0",
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "1",  # A setup.py may import the user's code.
    "UV_NO_WRAP": "1",
    "UV_PYTHON_DOWNLOADS": "never",
}
_NOISE = re.compile(
    r"Python version \S+ is not available|does not contain any dep|No dependencies found in stdin"
    r"|experimental|^ +Updat"
)


class Failed(WheelmoorError):
    """The message is uv's own explanation."""


class NoSolution(Failed):
    """uv read everything, and found nothing that fits."""


def executable() -> str:
    """uv from the Python package if that is installed, else from PATH."""
    try:
        return str(importlib.import_module("uv").find_uv_bin())
    except (ImportError, AttributeError, FileNotFoundError):
        if found := shutil.which("uv"):
            return found
    raise WheelmoorError(
        "pinning needs uv, which was not found. Run `pip install uv` beside wheelmoor, "
        "put uv on PATH, or use `nix run .#pin`, which brings it."
    )


@dataclass(frozen=True)
class Uv:
    """One way to run uv. `dataclasses.replace` gives another."""

    warn: Callable[[str], None]
    project: Path | None = None
    """Where uv looks for settings. By default, in the current folder."""
    variables: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    """Changes to the environment; None unsets. Logins go here, where `ps` does not show them."""

    @property
    def environment(self) -> dict[str, str]:
        merged = {**os.environ, **_FIXED, **self.variables}
        return {name: value for name, value in merged.items() if value is not None}

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """uv's output. Raises Failed."""
        project = [f"--project={self.project}"] if self.project else []
        done = subprocess.run(
            [executable(), *project, *arguments],
            input=stdin,
            env=self.environment,
            capture_output=True,
        )
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode:
            lines = [line for line in said.splitlines() if line and not _NOISE.search(line)]
            message = "\n  ".join(lines).removeprefix("error: ")
            kind = NoSolution if "No solution found when resolving" in said else Failed
            raise kind(message or f"uv ended with status {done.returncode}, and no word of why.")
        for line in said.splitlines():
            if line.startswith("warning: ") and not _NOISE.search(line):
                self.warn(line)
        return done.stdout.decode(errors="replace")


@functools.cache
def newest_python() -> int:
    """The minor number of the newest CPython 3 in uv's built-in list."""
    listing = Uv(print).run(
        *("python", "list", "--only-downloads", "--all-platforms", "--offline", "--no-config"),
        "--output-format=json",
    )
    return max(
        int(entry["version_parts"]["minor"])
        for entry in json.loads(listing)
        if entry["implementation"] == "cpython" and entry["version_parts"]["major"] == 3
    )
