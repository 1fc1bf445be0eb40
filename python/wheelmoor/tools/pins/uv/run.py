"""Runs uv, with the user's settings, and passes on its explanations."""

import functools
import json
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.graph.targets import NEWEST_MACOS
from wheelmoor.tools.pins.uv import programs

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
    r"|experimental|^ +Updat|^ +Traceback \(most recent"
)
_WRONG_VERSION = re.compile(r"^error: (Required uv version `.*?`) does not match", re.MULTILINE)
# uv goes on after these warnings, without settings that may name a private index.
_SETTINGS_IGNORED = re.compile(
    r"during settings discovery|Ignoring unknown setting"
    r"|ignored in favor of the `uv.toml`.*^- [\w-]*(index|find-links)",
    re.DOTALL | re.MULTILINE,
)


class UvError(WheelmoorError):
    """The message is uv's own explanation."""


class NoSolution(UvError):
    """uv read everything, and found nothing that fits."""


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

    def with_variables(self, variables: Mapping[str, str | None]) -> "Uv":
        return replace(self, variables={**self.variables, **variables})

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """The output of the first uv that accepts the user's settings. Raises UvError."""
        project = [f"--project={self.project}"] if self.project else []
        objections = []
        for program in programs.usable():
            done = subprocess.run(
                [program.path, *project, *arguments],
                input=stdin,
                env=self.environment,
                capture_output=True,
            )
            said = done.stderr.decode(errors="replace").strip()
            if objection := _objection_to_settings(program, said):
                objections.append(objection)
                continue
            if objections:
                self.warn(f"note: using {program}, the first uv that accepts your uv settings")
            if done.returncode:
                raise _failure(done.returncode, said)
            for warning in _warnings(said):
                self.warn(warning)
            return done.stdout.decode(errors="replace")
        raise WheelmoorError(objections[0])

    def run_python(self, requirements: Path, *arguments: str, stdin: bytes = b"") -> str:
        """Runs a Python that has these requirements, which uv keeps in its cache."""
        # Without bytecode, each start would compile them again.
        return self.with_variables({"PYTHONDONTWRITEBYTECODE": None}).run(
            *("run", "--quiet", "--no-project", "--isolated", INTERPRETER),
            f"--with-requirements={requirements}",
            *("--", "python", "-I", *arguments),
            stdin=stdin,
        )


def _warnings(said: str) -> list[str]:
    """Each with the lines that belong to it: those that are indented, listed or quoted."""
    found = re.findall(r"^warning: .*(?:\n+(?:[ -]|\d+ \|).*)*", said, re.MULTILINE)
    return [warning for warning in found if not _NOISE.search(warning.partition("\n")[0])]


def _objection_to_settings(program: programs.UvProgram, said: str) -> str | None:
    """Why this uv can't pin by the user's settings, with the remedy. None if it can."""
    other_uv = f"put such a uv on PATH. It must be {programs.OLDEST} or later"
    if required := _WRONG_VERSION.search(said):
        return (
            f"{required[1]} rules out {program}, and no other uv on PATH fits. "
            f"Change `required-version` in your uv settings, or {other_uv}."
        )
    if ignored := list(filter(_SETTINGS_IGNORED.search, _warnings(said))):
        quoted = textwrap.indent("\n".join(ignored), "  ")
        return (
            f"{program} would ignore some of your uv settings:\n{quoted}\n"
            "Without them, it might choose other versions, or a public package in place of a "
            f"private one. Correct the settings. If they are for a later uv, {other_uv}."
        )
    return None


def _failure(status: int, said: str) -> UvError:
    lines = [line for line in said.splitlines() if line and not _NOISE.search(line)]
    message = "\n  ".join(lines).removeprefix("error: ")
    kind = NoSolution if "No solution found when resolving" in said else UvError
    return kind(message or f"uv ended with status {status}, and printed no reason.")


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
