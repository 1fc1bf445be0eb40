"""Runs steps within a time limit, and keeps the report up to date after each."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

MOST_LINES = 150


class StepError(Exception):
    """Its text is what the report shows for the step."""


class Report:
    def __init__(self, file: Path, heading: str, seconds: int) -> None:
        self.failures = 0
        self._file, self._heading, self._seconds = file, heading, seconds
        self._start = time.monotonic()
        self._summary: list[str] = []
        self._details: list[str] = []

    def output_of(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> str:
        """A command gets at most half of the time, so that one that hangs leaves some to others."""
        limit = min(self._seconds / 2, self._start + self._seconds - time.monotonic())
        if limit <= 0:
            raise StepError("not run: no time is left")
        # A file, since a compiler that outlives the command would keep a pipe open.
        with tempfile.TemporaryFile("w+", errors="replace", dir=self._file.parent) as log:
            process = subprocess.Popen(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
            try:
                status = process.wait(limit)
                problem = f"exit status {status}" if status else ""
            except subprocess.TimeoutExpired:
                problem = f"stopped after {limit:.0f} s"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            log.seek(0)
            output = log.read()
        if problem:
            raise StepError(output + problem)
        return output.strip()

    def step(self, name: str, action: Callable[[], str]) -> None:
        start = time.monotonic()
        try:
            outcome, text = "ok", action()
        except (StepError, OSError) as error:
            outcome, text = "FAILED", str(error)
            self.failures += 1
        lines = text.splitlines()
        if len(lines) > MOST_LINES:
            lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["[...]"]
        self._summary.append(f"{outcome:<8}{name} ({time.monotonic() - start:.0f} s)")
        self._details.append("\n".join([f"== {name}", *lines]))
        print(self._summary[-1], flush=True)
        parts = [self._heading, "\n".join(self._summary), *self._details]
        self._file.write_text("\n\n".join(parts) + "\n", "utf-8", "replace")
