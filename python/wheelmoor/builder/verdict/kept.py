"""The file in which an environment or a venv keeps its warnings, for `wheelmoor doctor`."""

import json
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.core.verify.log import WarningLine


def keep_warnings(file: Path, warnings: Sequence[WarningLine]) -> None:
    file.write_text(json.dumps([warning._asdict() for warning in warnings]))


def kept_warnings(file: Path) -> list[WarningLine]:
    return [WarningLine(**fields) for fields in json.loads(file.read_bytes())]
