"""Run commands side by side, and print their cost."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NIX = str(ROOT / "tests/bootstrap/nix")
WHEELMOOR = str(Path(sys.executable).with_name("wheelmoor"))
UV = str(Path(sys.executable).with_name("uv"))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float
    """Of the largest single process."""
    written_mb: float


def output(command: Command) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"benchmark: {' '.join(map(str, command))[:300]} failed:\n{result.stderr}")
    return result.stdout


def checkouts(commit: str | None, scratch: Path) -> dict[str, Path]:
    """This checkout, after a clone at `commit` if one is given. Keys are endings for labels."""
    if not commit:
        return {"": ROOT}
    output(["git", "clone", "--quiet", "--no-checkout", ROOT, scratch / "earlier"])
    output(["git", "-C", scratch / "earlier", "checkout", "--quiet", commit, "--"])
    return {f", {commit}": scratch / "earlier", "": ROOT}


def repeated(times: int, command: Command) -> Command:
    """For what takes milliseconds."""
    return ["bash", "-ec", f'for ((n = 0; n < {times}; n++)); do "$@"; done', "-", *command]


def realise(attribute: str, apply: str) -> Any:
    """The value of `apply` on a flake attribute, with every store path in it built."""
    wrap = f"x: (p: builtins.attrNames (builtins.getContext (builtins.toJSON p))) (({apply}) x)"
    needed = json.loads(output([NIX, "eval", "--json", f".#{attribute}", "--apply", wrap]))
    if derivations := [f"{path}^*" for path in needed if path.endswith(".drv")]:
        output([NIX, "build", "--no-link", *derivations])
    return json.loads(output([NIX, "eval", "--json", f".#{attribute}", "--apply", apply]))


def _written() -> int:
    """Bytes passed to write calls, by this process and the children that it has waited for."""
    fields = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(fields["wchar"])


def measure(command: Command) -> Cost:
    os.sync()  # An earlier run's write-back must not slow this one.
    with tempfile.TemporaryFile() as log:
        before, start = _written(), time.perf_counter()
        process = subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        if status:
            log.seek(0)
            sys.exit(
                f"benchmark: {command[0]} failed:\n{log.read()[-3000:].decode(errors='replace')}"
            )
    return Cost(seconds, usage.ru_maxrss / 1024, (_written() - before) / 1e6)


def compare(title: str, variants: Mapping[str, Callable[[], Command]], repeats: int) -> None:
    """Each variant prepares one run and returns its command. They take turns; the first is 1.00."""
    costs: dict[str, list[Cost]] = {name: [] for name in variants}
    for _ in range(repeats):
        for name, prepare in variants.items():
            costs[name].append(measure(prepare()))

    print(f"\n| {title} | median s | range | relative | peak MiB | MB written |")
    print("|---|--:|--:|--:|--:|--:|")
    reference = None
    for name, runs in costs.items():
        times = [run.seconds for run in runs]
        median = statistics.median(times)
        reference = reference or median
        print(
            f"| {name} | {median:.3f} | {min(times):.3f}-{max(times):.3f}"
            f" | {median / reference:.3f}"
            f" | {max(run.peak_mib for run in runs):.0f}"
            f" | {statistics.median(run.written_mb for run in runs):.0f} |",
            flush=True,
        )
