"""The locks that wheelmoor does not read, and how to turn each into a file that it does."""

from fnmatch import fnmatchcase
from pathlib import Path

_EXPORTS = {
    "Pipfile.lock": "pipenv requirements --hash",
    "Pipfile": "pipenv lock && pipenv requirements --hash",
    "environment*.y*ml": "conda run --name ENVIRONMENT pip list --format=freeze",
    "*conda-lock.y*ml": "conda run --name ENVIRONMENT pip list --format=freeze",
    "conda-*.lock": "conda run --name ENVIRONMENT pip list --format=freeze",
    "pixi.lock": "pixi run uv pip list --format=freeze",
}


def advice(path: Path) -> str | None:
    """What to do about this file, if it is such a lock."""
    for pattern, command in _EXPORTS.items():
        if fnmatchcase(path.name, pattern):
            return (
                f"wheelmoor does not read {path.name}. To export its versions, run "
                f"`{command} >requirements.txt`, and pin with `-r requirements.txt`."
            )
    return None
