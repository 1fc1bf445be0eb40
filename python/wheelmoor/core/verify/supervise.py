"""Run commands side by side, each under a time limit, and leave none of their processes behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

KEPT_OUTPUT = 16 * 1024
PROGRESS_SECONDS = 5.0

# A process that times out gets SIGUSR1, which asks for its stack, and SIGKILL this much later.
_GRACE_SECONDS = 0.25
_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str]
    scratch: Path
    """An empty directory for this command alone: it gets its HOME, TMPDIR and cwd there."""


@dataclass(frozen=True)
class Exit:
    status: int | None
    """The exit status; minus the number of a fatal signal; None at the time limit."""
    output: str
    """The end of standard output and standard error together."""
    seconds: float


def run_all(
    commands: Sequence[Command],
    jobs: int,
    timeout: float,
    show_progress: Callable[[int, Sequence[int]], None],
) -> list[Exit]:
    """The outcomes, in the order of the commands.

    Now and then, `show_progress` is told how many are done, and the indexes of those that run.
    """
    last_shown = time.monotonic()
    waiting = deque(enumerate(commands))
    running: dict[int, _Process] = {}
    outcomes: dict[int, Exit] = {}
    with selectors.DefaultSelector() as selector:
        try:
            while waiting or running:
                while waiting and len(running) < jobs:
                    index, command = waiting[0]
                    running[index] = _Process(command)
                    waiting.popleft()
                    selector.register(running[index].pipe, selectors.EVENT_READ, running[index])
                for key, _ in selector.select(_POLL_SECONDS):
                    if not key.data.read():
                        selector.unregister(key.fileobj)
                # The end of the output does not show when a process is over, because a descendant
                # may hold the pipe open. So each process is polled.
                for index, process in list(running.items()):
                    if process.is_over(timeout):
                        with contextlib.suppress(KeyError):
                            selector.unregister(process.pipe)
                        outcomes[index] = process.finish()
                        del running[index]
                if running and time.monotonic() - last_shown > PROGRESS_SECONDS:
                    show_progress(len(outcomes), list(running))
                    last_shown = time.monotonic()
        finally:
            for process in running.values():
                process.finish()
            if waiting:  # The interrupt may have come while the first of these was being started.
                _kill_strays(waiting[0][1].scratch.resolve())
    return [outcomes[index] for index in range(len(commands))]


class _Process:
    def __init__(self, command: Command) -> None:
        self._scratch = command.scratch.resolve()
        home, temporary, cwd = (self._scratch / name for name in ("home", "tmp", "cwd"))
        for directory in (home, temporary, cwd):
            directory.mkdir()
        self._popen = subprocess.Popen(
            command.arguments,
            env={"HOME": str(home), "TMPDIR": str(temporary), **command.environment},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._popen.stdout is not None
        self.pipe = self._popen.stdout
        os.set_blocking(self.pipe.fileno(), False)
        self._started = time.monotonic()
        self._late_since: float | None = None
        self._output = b""

    def read(self) -> bool:
        """Reads the output that is waiting in the pipe. Returns False if there was none."""
        try:
            data = os.read(self.pipe.fileno(), 1024 * 1024)
        except BlockingIOError:
            return False
        self._output = (self._output + data)[-KEPT_OUTPUT:]
        return bool(data)

    def is_over(self, timeout: float) -> bool:
        if self._popen.poll() is not None:
            return True
        now = time.monotonic()
        if self._late_since is None and now - self._started > timeout:
            self._late_since = now
            self._popen.send_signal(signal.SIGUSR1)
        return self._late_since is not None and now - self._late_since > _GRACE_SECONDS

    def finish(self) -> Exit:
        seconds = time.monotonic() - self._started
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)
        status = self._popen.wait()
        _kill_strays(self._scratch)
        if not self.pipe.closed:
            self.read()
            self.pipe.close()
        output = self._output.decode(errors="backslashreplace")
        return Exit(status if self._late_since is None else None, output, seconds)


def _kill_strays(scratch: Path) -> None:
    """End the descendants that left the process group, where /proc shows them.

    They are known by what they inherited: a HOME, TMPDIR or cwd in the command's own directory.
    """
    marks = {os.fsencode(f"HOME={scratch}/home"), os.fsencode(f"TMPDIR={scratch}/tmp")}
    killed: set[str] = set()
    # The scan is repeated after any kill, because the killed process may have forked first.
    while True:
        before = len(killed)
        for pid in os.listdir("/proc") if os.path.isdir("/proc") else ():
            if pid.isdigit() and pid not in killed:
                with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
                    inherited = marks.intersection(file.read().split(b"\0"))
                    if inherited or os.readlink(f"/proc/{pid}/cwd") == f"{scratch}/cwd":
                        os.kill(int(pid), signal.SIGKILL)
                        killed.add(pid)
        if len(killed) == before:
            return
