"""Asks the back end of the source in this folder for its build requirements, as pip and uv do.

Usage: ask_backend.py PYTHON, where PYTHON has the source's build requirements.

The pin holds the answer already, but the call has effects on the wheel. setuptools writes its
SOURCES.txt then, and without that it leaves mmh3's C sources out.
"""

import sys
from pathlib import Path

import tomli
from pyproject_hooks import BuildBackendHookCaller


def main(python: str) -> None:
    file = Path("pyproject.toml")
    document = tomli.loads(file.read_text("utf-8")) if file.is_file() else {}
    table = document.get("build-system", {})
    backend = table.get("build-backend", "setuptools.build_meta:__legacy__")
    hooks = BuildBackendHookCaller(".", backend, table.get("backend-path"), None, python)
    hooks.get_requires_for_build_wheel()


if __name__ == "__main__":
    main(*sys.argv[1:])
