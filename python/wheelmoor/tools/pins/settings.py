"""The few values in uv's TOML files that uv does not report: uv itself judges the files."""

import json
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.indexes import settings_folders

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


def forbids_building(tables: Sequence[Table], name: str) -> bool:
    """uv obeys `no-build` where it resolves. From a lock, it is we who choose a source."""
    packages = os.environ.get("UV_NO_BUILD_PACKAGE", "").split()
    packages += [package for table in tables for package in table.get("no-build-package", ())]
    is_set = next((table["no-build"] for table in tables if "no-build" in table), False)
    is_set = is_set or os.environ.get("UV_NO_BUILD", "").lower() in ("1", "true")
    return bool(is_set) or any(canonicalize_name(package) == name for package in packages)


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
