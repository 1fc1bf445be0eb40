"""The locks that wheelmoor does not read, and how to turn each into a file that it does."""

from collections.abc import Collection, Iterator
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
_READABLE = ("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml", "requirements*.lock")


def advice(path: Path) -> str | None:
    """What to do about this file, if it is such a lock."""
    for pattern, command in _EXPORTS.items():
        if fnmatchcase(path.name, pattern):
            return (
                f"wheelmoor does not read {path.name}. To export its versions, run "
                f"`{command} >requirements.txt`, and pin with `-r requirements.txt`."
            )
    return None


def passed_over(folder: Path, followed: Collection[str]) -> Iterator[str]:
    """A sentence on each lock in the folder that is not among the `followed` file names."""
    names = {path.name for path in folder.iterdir()} - set(followed)
    if "Pipfile.lock" in names:
        names.discard("Pipfile")
    for name in sorted(names):
        if sentence := advice(folder / name):
            yield sentence
        elif any(fnmatchcase(name, pattern) for pattern in _READABLE):
            yield f"{name} is not followed. To use its versions, pin with `-r {name}`."
