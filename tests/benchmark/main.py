"""Measure wheelmoor beside its baselines, and print Markdown tables. Needs about 25 GB of disk."""

import argparse
import tempfile
from pathlib import Path

import builds
import day
import models
import pinning
import repair
import sources
import starting
import tools
import venvs

PARTS = {
    "repair": repair.closures,
    "scaling": repair.scaling,
    "build": builds.whole,
    "project": builds.project,
    "day": day.working,
    "small": day.in_a_small_project,
    "sources": sources.building,
    "edit": sources.after_an_edit,
    "start": starting.python_and_a_command,
    "pin": pinning.beside_uv,
    "stale": pinning.staleness,
    "init": pinning.init_beside_pin,
    "model": models.beside_hf,
    "venv": venvs.repairing,
    "uv": venvs.second_venv,
    "tools": tools.second_run,
    "import": builds.importing,
    "evaluate": builds.evaluating,
}


def existing(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/benchmark/run", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all"
    )
    parser.add_argument("--repeats", type=int, default=3, help="default: 3")
    parser.add_argument(
        "--against", metavar="COMMIT", help="for `project`, `edit` and `day`: a release to time too"
    )
    parser.add_argument("--patchelf", type=existing, help="for `repair`; default: the bootstrap's")
    parser.add_argument("--auto-patchelf", type=existing, help="your copy of auto-patchelf.py")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="wheelmoor-benchmark-") as scratch:
            PARTS[part](options, Path(scratch))


if __name__ == "__main__":
    main()
