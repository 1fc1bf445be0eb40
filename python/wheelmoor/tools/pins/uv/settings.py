"""The few values in uv's TOML files that uv does not report: uv itself judges the files."""

import json
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from packaging.utils import canonicalize_name

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.uv.indexes import settings_folders

Table = dict[str, Any]
LARGEST_FILE = 64 << 20


def refuse_large(path: Path) -> None:
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise WheelmoorError(f"{path} is larger than 64 MiB, the limit. Check what it holds.")


def toml(path: Path) -> Table:
    """Empty if there is no such file."""
    try:
        refuse_large(path)
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except OSError as error:
        raise WheelmoorError(f"cannot read {path}: {error.strerror}. Make it readable.") from None
    except UnicodeError:
        raise WheelmoorError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WheelmoorError(f"{path} is not valid TOML: {error}. Correct it.") from None


def tool(folder: Path, name: str) -> Table:
    """The `[tool.NAME]` table of the folder's pyproject.toml."""
    return dict(toml(folder / "pyproject.toml").get("tool", {}).get(name, {}))


def of_project(root: Path) -> Table:
    """uv's settings in the folder of a project or a workspace."""
    return tool(root, "uv") | toml(root / "uv.toml")


def tables(root: Path) -> list[Table]:
    """uv's settings for the project or workspace in this folder: its own, then the machine's."""
    if file := os.environ.get("UV_CONFIG_FILE"):
        return [tool(root, "uv") | toml(Path(file))]
    return [of_project(root), *(toml(folder / "uv/uv.toml") for folder in settings_folders())]


def forbids(setting: Literal["no-binary", "no-build"], tables: Sequence[Table], name: str) -> bool:
    """Whether this setting holds for a package. uv obeys it where uv chooses the file.

    A lock lists both wheels and sources, and there it is we who choose.
    """
    opposite = "no-build" if setting == "no-binary" else "no-binary"
    if name in _packages_for(setting, tables):
        return True
    for_all = next((table[setting] for table in tables if setting in table), False)
    for_all = for_all or os.environ.get(_variable(setting), "").lower() in ("1", "true")
    return bool(for_all) and name not in _packages_for(opposite, tables)


def _packages_for(setting: str, tables: Sequence[Table]) -> set[str]:
    """Those of `no-build-package`, say, for `no-build`."""
    names = os.environ.get(_variable(f"{setting}-package"), "").split()
    names += [name for table in tables for name in table.get(f"{setting}-package", ())]
    return set(map(canonicalize_name, names))


def _variable(setting: str) -> str:
    return "UV_" + setting.upper().replace("-", "_")


def names_an_index(table: Table) -> bool:
    """One that any package may come from. An `explicit` index serves only those that ask for it."""
    indexes = table.get("index", ())
    return "extra-index-url" in table or any(not index.get("explicit") for index in indexes)


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_toml(k)} = {as_toml(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
