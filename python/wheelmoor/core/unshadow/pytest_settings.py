"""What a source tree's pytest configuration says about imports."""

import configparser
import shlex
import tomllib
from pathlib import Path
from typing import Any

_INI_SECTIONS = {
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


def words(directory: Path, option: str) -> list[str]:
    """The option's values in all of the directory's configuration files.

    All the files are read, because the one that pytest uses depends on its version and arguments.
    A file that does not parse is left for pytest to complain about.
    """
    found = []
    for name in ("pytest.toml", ".pytest.toml", "pyproject.toml", *_INI_SECTIONS):
        try:
            value = _section(directory / name).get(option, [])
            found += shlex.split(value) if isinstance(value, str) else [str(v) for v in value]
        except (OSError, ValueError, configparser.Error, AttributeError, TypeError):
            continue
    return found


def _section(file: Path) -> Any:
    text = file.read_text("utf-8-sig")
    if file.name == "pyproject.toml":
        table = tomllib.loads(text).get("tool", {}).get("pytest", {})
        return table.get("ini_options", table)
    if file.suffix == ".toml":
        return tomllib.loads(text).get("pytest", {})
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return dict(parser.items(_INI_SECTIONS[file.name]))
