"""Runs our `*_child.py` files in the package's interpreter, without the caller's environment."""

import ast
import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelmoor.core.target.interpreter import child_command
from wheelmoor.core.verify import supervise
from wheelmoor.core.verify.package import Package

_HOST = Path(__file__).with_name("host.json")


@dataclass(frozen=True)
class Job:
    """One run of a child script.

    The script's arguments are its scratch directory and then `arguments`. It writes its result to
    the file `report` in that directory.
    """

    package: Package
    script: str
    arguments: Sequence[str]
    label: str
    """What it does, for the lines that show progress."""


@dataclass(frozen=True)
class Finished:
    outcome: supervise.Exit
    scratch: Path

    def read(self, name: str) -> str:
        with contextlib.suppress(OSError):
            return (self.scratch / name).read_text("utf-8", "backslashreplace")
        return ""

    def report(self) -> dict[str, Any] | None:
        with contextlib.suppress(SyntaxError, ValueError):
            return dict(ast.literal_eval(self.read("report")))
        return None


@contextlib.contextmanager
def run(jobs: Sequence[Job], workers: int, timeout: float) -> Iterator[list[Finished]]:
    """The scratch directories last as long as the block."""
    # The prefix is short because a socket made in TMPDIR has only about 100 bytes for its path.
    with tempfile.TemporaryDirectory(prefix="wm", ignore_cleanup_errors=True) as top:
        commands = []
        for index, job in enumerate(jobs):
            scratch = Path(top, str(index)).resolve()
            scratch.mkdir()
            child = child_command(job.package.python.executable, job.script)
            arguments = [*child, str(scratch), *job.arguments]
            commands.append(supervise.Command(arguments, _environment(job.package), scratch))

        def show_progress(done: int, running: Sequence[int]) -> None:
            doing = ", ".join(jobs[index].label for index in running)
            print(f"{done} of {len(jobs)} done; waiting for {doing}", file=sys.stderr, flush=True)

        outcomes = supervise.run_all(commands, workers, timeout, show_progress)
        yield [Finished(o, command.scratch) for o, command in zip(outcomes, commands, strict=True)]


def _environment(package: Package) -> dict[str, str]:
    # host.json has the PATH and the certificates that stand in for those of an ordinary machine.
    # hooks/host.nix writes that file, so it is absent outside Nix.
    host = json.loads(_HOST.read_bytes()) if _HOST.exists() else {"PATH": ""}
    return {
        **host,
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",  # Buffered output would be lost in a crash.
        **dict(entry.split("=", 1) for entry in package.settings.environment),
    }
