"""The package's interpreter, which need not be the one that runs wheelmoor."""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.core.target.interpreter_child import markers

OLDEST = (3, 7)


@dataclass(frozen=True)
class Interpreter:
    path: str
    """As the user named it, made absolute. Links are kept: they may select an environment."""
    executable: str
    """The program behind `path` if that is a launcher script; it starts with no environment."""
    version: tuple[int, int]
    abiflags: str
    markers: Mapping[str, str]

    @property
    def library_name(self) -> str:
        """`python3.13`: its directory below `lib` and `include`."""
        stem = "pypy" if self.markers["implementation_name"] == "pypy" else "python"
        free_threaded = "t" if "t" in self.abiflags else ""
        return f"{stem}{self.version[0]}.{self.version[1]}{free_threaded}"


def child_command(executable: str, script: str | Path) -> list[str]:
    """The command for a `*_child.py` file, given by its path from this folder.

    It sees no site directories, and writes no bytecode.
    """
    return [executable, "-S", "-s", "-B", str(Path(__file__).parent / script)]


def neutral_environment() -> dict[str, str]:
    """Our environment without the variables that configure Python."""
    return {name: value for name, value in os.environ.items() if "PYTHON" not in name}


def inspect(program: str) -> Interpreter:
    """Ask `program`, a path or a name on PATH, about itself."""
    found = shutil.which(program)
    if found is None:
        raise UsageError(f"{program} is not a program; give --python the package's interpreter")
    path = os.path.abspath(found)
    if path == sys.executable:
        return Interpreter(path, path, sys.version_info[:2], sys.abiflags, markers())
    refusal = (
        f"{program} does not run as Python {OLDEST[0]}.{OLDEST[1]} or later; "
        "give --python the package's interpreter"
    )
    try:
        answer = subprocess.run(
            child_command(path, "interpreter_child.py"),
            env=neutral_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"{refusal}\n  {error}") from None
    try:
        executable, version, abiflags, values = ast.literal_eval(answer.stdout.splitlines()[-1])
    except (IndexError, SyntaxError, TypeError, ValueError):
        raise UsageError("\n  ".join([refusal, *answer.stderr.splitlines()[-3:]])) from None
    if version < OLDEST:
        raise UsageError(refusal)
    return Interpreter(path, executable or path, version, abiflags, values)


def syntax_errors(python: Interpreter, sources: Mapping[str, bytes]) -> dict[str, str]:
    """Why each source that this interpreter can't compile fails, by its name."""
    if not sources:
        return {}
    answer = subprocess.run(
        child_command(python.executable, "syntax_child.py"),
        env=neutral_environment(),
        input=ascii(dict(sources)),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if answer.returncode:
        cause = answer.stderr.strip().rpartition("\n")[2] or f"exit status {answer.returncode}"
        raise WheelmoorError(f"{python.path} could not examine the scripts: {cause}")
    return dict(ast.literal_eval(answer.stdout))
