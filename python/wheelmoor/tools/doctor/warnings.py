"""The warnings that a project's build or `wheelmoor venv` has given."""

import json
import os
from pathlib import Path

from wheelmoor.builder.environment import verify
from wheelmoor.tools.doctor.finding import DoctorFinding
from wheelmoor.tools.venv import state

TOPIC = "package"
_FILES = {
    verify.WARNINGS: "Repair the store with `nix-store --verify --check-contents --repair`.",
    state.WARNINGS: "Delete it, and run `wheelmoor venv --verify`.",
}


def examine(python: str) -> list[DoctorFinding]:
    # The interpreter's link is not resolved, because it leads to a Python that has no packages.
    prefix = Path(os.path.abspath(python)).parent.parent
    return [found for name, remedy in _FILES.items() for found in _read(prefix / name, remedy)]


def _read(file: Path, if_damaged: str) -> list[DoctorFinding]:
    try:
        entries = json.loads(file.read_bytes())
        if not isinstance(entries, list):
            raise ValueError("it holds no list")
        return [_finding(entry) for entry in entries]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, RecursionError) as error:
        return [DoctorFinding.problem(TOPIC, f"{file} can't be read: {error}", if_damaged)]


def _finding(entry: object) -> DoctorFinding:
    match entry:
        case {"project": str(project), "problem": str(problem), "remedy": str(remedy)}:
            return DoctorFinding.problem(TOPIC, f"{project}: {problem}", remedy)
    raise ValueError("an entry lacks its project, problem or remedy")
