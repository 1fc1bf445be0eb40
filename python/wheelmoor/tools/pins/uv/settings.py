"""The few values in uv's TOML files that uv does not report: uv itself judges the files."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import documents, settings
from wheelmoor.builder.pin.documents import Table, Unreadable
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import SHAPE, UV_SHAPE
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.uv.indexes import settings_folders

_FILE_CHOICE = {"no-binary", "no-binary-package", "no-build", "no-build-package"}


def tool(folder: Path, name: str) -> Table:
    """The `[tool.NAME]` table of the folder's pyproject.toml."""
    return dict(documents.toml(folder / "pyproject.toml", SHAPE).get("tool", {}).get(name, {}))


def of_project(root: Path) -> Table:
    """uv's settings for the project or workspace in this folder."""
    return settings.of_project(Files(Path()), root.resolve())


def tables(root: Path) -> list[Table]:
    """The settings that uv reads for this folder: the project's, then the machine's."""
    file = os.environ.get("UV_CONFIG_FILE")
    if file or _is_set("UV_NO_CONFIG"):
        own = {key: value for key, value in tool(root, "uv").items() if key not in _FILE_CHOICE}
        return [own | (documents.toml(Path(file), UV_SHAPE) if file else {})]
    machine = [documents.toml(folder / "uv/uv.toml", UV_SHAPE) for folder in settings_folders()]
    return [of_project(root), *machine]


def machine_texts() -> Iterator[str]:
    """The files with uv's settings that are outside the project's repository."""
    above = (repository.top() or Path.cwd()).parents
    paths = [folder / "uv/uv.toml" for folder in settings_folders()]
    paths += [folder / name for folder in above for name in ("uv.toml", "pyproject.toml")]
    for path in (*paths, Path(os.environ.get("UV_CONFIG_FILE", ""))):
        with contextlib.suppress(Unreadable):  # uv reports that, if it reads the file.
            yield documents.text(documents.content(path), path) if os.path.isfile(path) else ""


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "on", "t", "true", "y", "yes")


def extra_build_requirements(tables: Sequence[Table], name: str) -> list[str]:
    return [
        _line(item)
        for table in tables
        for package, items in table.get("extra-build-dependencies", {}).items()
        if canonicalize_name(package) == name
        for item in items
    ]


def build_constraints(tables: Sequence[Table]) -> list[str]:
    key = "build-constraint-dependencies"
    return [_line(item) for table in tables for item in table.get(key, ())]


def _line(item: str | Table) -> str:
    """A requirement in uv's settings, which may be a table with further keys."""
    return item if isinstance(item, str) else item["requirement"]


def forbids(setting: Literal["no-binary", "no-build"], tables: Sequence[Table], name: str) -> bool:
    """Whether this setting holds for a package. uv obeys it where uv chooses the file.

    A lock lists both wheels and sources, and there it is we who choose.
    """
    opposite = "no-build" if setting == "no-binary" else "no-binary"
    if name in _packages_for(setting, tables):
        return True
    for_all = next((table[setting] for table in tables if setting in table), False)
    for_all = for_all or _is_set(_variable(setting))
    return bool(for_all) and name not in _packages_for(opposite, tables)


def _packages_for(setting: str, tables: Sequence[Table]) -> set[str]:
    """Those of `no-build-package`, say, for `no-build`."""
    names = os.environ.get(_variable(f"{setting}-package"), "").split()
    names += [name for table in tables for name in table.get(f"{setting}-package", ())]
    return set(map(canonicalize_name, names))


def _variable(setting: str) -> str:
    return "UV_" + setting.upper().replace("-", "_")


def names_an_index(table: Table) -> bool:
    """Whether the settings add an index for all packages, which an `explicit` index is not."""
    indexes = table.get("index", ())
    return "extra-index-url" in table or any(not index.get("explicit") for index in indexes)


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = [f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
