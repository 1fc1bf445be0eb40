"""`steps.py SECONDS`: what `run` does. It runs under `enter`, on the machine's venv."""

import json
import os
import platform
import shutil
import statistics
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import loaded
from report import Report, StepError

HERE = Path(__file__).parent
WORK = HERE / "work"
VENV = WORK / "venv"
PARTS = json.loads((HERE / "parts.json").read_text())

# All else is read-only. Both venvs compile their bytecode anew, so that they are timed alike.
COMMON = {
    "HOME": f"{WORK}/home",
    "XDG_CACHE_HOME": f"{WORK}/home/.cache",
    "TMPDIR": f"{WORK}/tmp",
    "PYTHONPYCACHEPREFIX": f"{WORK}/bytecode",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONUNBUFFERED": "1",
    "USER": "wheelmoor",  # torch.compile asks for a name, and a container's user may have none.
}
CHOICES = ("CUDA_VISIBLE_DEVICES", "WHEELMOOR_DRIVER")
BARE = COMMON | {"PATH": f"{VENV}/bin"} | {n: os.environ[n] for n in CHOICES if n in os.environ}
WATCHED = BARE | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{WORK}/loaded/process"}


@dataclass(frozen=True)
class Side:
    """One of the two venvs that are timed."""

    name: str
    python: str
    variables: Mapping[str, str]


REPAIRED = Side("repaired", f"{VENV}/bin/python", BARE)
SIDES = (Side("untouched", sys.executable, os.environ | COMMON), REPAIRED)


def heading() -> str:
    """Exits if this Python does not suit the archive."""
    version = "{}.{}".format(*sys.version_info)
    if version != PARTS["version"]:
        sys.exit(
            f"run: {sys.executable} is Python {version}, and this archive is for "
            f"{PARTS['version']}. Name another Python, or give `pack` the version {version}."
        )
    try:
        torch = metadata.version("torch")
    except metadata.PackageNotFoundError:
        sys.exit(f"run: {sys.executable} has no torch. Name the Python of a venv that has it.")
    return (
        f"wheelmoor {(HERE / 'commit').read_text().strip()}, on the stand-in for nixpkgs\n"
        f"machine: {platform.platform()}, {os.cpu_count()} processors\n"
        f"untouched: {sys.executable}, Python {platform.python_version()}, torch {torch}\n"
        f"repaired: a copy of its torch, on {PARTS['python']}"
    )


def check_libraries() -> str:
    found = loaded.read(WORK / "loaded", HERE)
    lines = [f"{len(found.ours)} from the store and the copy"]
    lines += [f"the driver's: {path}" for path in sorted(found.driver)]
    lines += [f"a program of the machine's was started: {name}" for name in sorted(found.programs)]
    lines += [f"the machine's: {path}" for path in sorted(found.foreign)]
    if found.foreign or not found.ours:
        raise StepError("\n".join(lines))
    return "\n".join(lines)


def time_import(report: Report) -> str:
    """The venvs take turns. The first round, which writes bytecode, does not count."""
    seconds: dict[str, list[float]] = {side.name: [] for side in SIDES}
    for side in SIDES * 6:
        start = time.perf_counter()
        report.output_of([side.python, "-c", "import torch"], side.variables)
        seconds[side.name].append(time.perf_counter() - start)
    return "\n".join(
        f"{name}: {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"
        for name, (_, *times) in seconds.items()
    )


def time_product(report: Report, *arguments: str) -> str:
    """Each venv has two turns. If only one of them fails, the machine is not at fault."""
    lines, has_failed = [], False
    for side in SIDES * 2:
        command = [side.python, f"{HERE}/time_product.py", *arguments]
        try:
            lines.append(f"{side.name}: {report.output_of(command, side.variables)}")
        except StepError as error:
            lines.append(f"{side.name}: {error}")
            has_failed = True
    if has_failed:
        raise StepError("\n".join(lines))
    return "\n".join(lines)


def main(seconds: int) -> int:
    report = Report(HERE / "report.txt", heading(), seconds)
    shutil.rmtree(WORK, ignore_errors=True)
    for name in ("home", "tmp", "loaded"):
        (WORK / name).mkdir(parents=True)

    def watched(name: str, *command: str | Path) -> None:
        report.step(name, lambda: report.output_of(command, WATCHED))

    copy = [PARTS["python"], HERE / "copy_venv.py", VENV, *sys.path[1:]]
    report.step("copy", lambda: report.output_of(copy, BARE | {"PYTHONPATH": PARTS["modules"]}))
    watched("repair", PARTS["wheelmoor"], "venv", VENV)
    watched("driver finder", REPAIRED.python, "find_driver.py")
    watched("doctor", PARTS["wheelmoor"], "doctor", "--python", VENV)
    watched("gpu-check", REPAIRED.python, "gpu_check.py")
    report.step("import torch", lambda: time_import(report))
    report.step("product on the card", lambda: time_product(report, "cuda", "bfloat16", "8192"))
    report.step("product on the CPU", lambda: time_product(report, "cpu", "float32", "2048"))
    watched("torch.compile on the CPU", REPAIRED.python, "torch_compile.py")
    report.step("loaded libraries", check_libraries)
    print(
        f"run: {report.failures} steps failed. The report is report.txt, in the archive's folder."
    )
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
