"""Which hosts the default index has, and whether a project names any other."""

import json
import re
import subprocess
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from isolation import UV, base_variables
from relay import Address, address_of
from report import CannotJudge, with_log

_URL = re.compile(r"\b(?!file:|git\+file:)[a-z][a-z+]*://[^\s\"',;]+")
_SSH = re.compile(r"\bgit@([\w.-]+):(?!\d)")

_PLACES = {
    "pyproject.toml": (
        *("build-system", "dependency-groups", "project.dependencies"),
        *("project.optional-dependencies", "tool.uv", "tool.pdm.dev-dependencies"),
        *("tool.pdm.source", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"),
        *("tool.poetry.group", "tool.poetry.source"),
    ),
    "uv.toml": ("",),
    "uv.lock": ("package",),
    "poetry.lock": ("package",),
    "pdm.lock": ("package",),
    "pylock.toml": ("packages",),
    "Cargo.lock": ("package",),
}
"""The tables that say where packages come from. Others hold links for people."""

_NEVER_FETCHED = {"check-url", "description", "extras", "publish-url", "summary"}


def of_default_index(empty: Path) -> set[Address]:
    """Asks uv for its index, and for the address of one file there."""
    answers = ""
    for option in ("--emit-index-url", "--format=pylock.toml"):
        done = subprocess.run(
            [UV, "pip", "compile", "-", "--no-header", "--only-binary=:all:", option],
            input="pip",
            cwd=empty,
            env=base_variables(empty),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            message = "uv can't reach its default index. Check the network, or UV_DEFAULT_INDEX."
            raise CannotJudge(with_log(message, done.stderr))
        answers += done.stdout
    return {address_of(url) for url in _URL.findall(answers)}


def read_toml(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    try:
        return tomllib.loads(path.read_text()) if path.is_file() else {}
    except ValueError as error:
        raise CannotJudge(f"{path.name} is not TOML: {error}. Mend it.") from error


def table(document: dict[str, Any], dotted: str) -> Any:
    for key in filter(None, dotted.split(".")):
        document = document.get(key, {})
    return document


def check_project(project: Path, allowed: Collection[Address]) -> None:
    """Stops early and names the file. The relay refuses whatever this overlooks."""
    for name, places in _PLACES.items():
        document = read_toml(project / name)
        _check(name, [table(document, place) for place in places], allowed)
    if (path := project / "requirements.txt").is_file():
        _check(path.name, re.sub(r"(?m)(^|\s)#.*", "", path.read_text(errors="replace")), allowed)


def check_pin(pin: Path, allowed: Collection[Address]) -> None:
    """Nix downloads what the pin names, and does not go through the relay."""
    _check(pin.name, json.loads(pin.read_text()), allowed)


def _check(name: str, value: object, allowed: Collection[Address]) -> None:
    text = "\n".join(_strings(value))
    urls = [url for url in _URL.findall(text) if not url.startswith("mirror://pypi/")]
    others = {_host(url) for url in urls} | set(_SSH.findall(text))
    if others := others - {host for host, _ in allowed}:
        raise CannotJudge(
            f"{name} names {', '.join(sorted(others))}, and the judge allows only the default "
            "index. Judge a copy that needs nothing from there."
        )


def _host(url: str) -> str:
    """Unlike urlsplit, this accepts `${VARIABLE}` anywhere in the address."""
    return url.split("/")[2].rpartition("@")[2].partition(":")[0].lower()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict) and not (value.get("explicit") and "publish-url" in value):
        yield from _strings([item for key, item in value.items() if key not in _NEVER_FETCHED])
