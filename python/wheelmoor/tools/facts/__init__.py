"""What is known about projects. `data` is pkgs/facts, which pkgs/builder reads too."""

import functools
import re
import tomllib
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.version import Version

DATA = Path(__file__).with_name("data")
_CONDITIONS = {"before", "local", "projects", "since", "systems", "when"}

Facts = dict[str, Any]


@functools.cache
def cases() -> list[Facts]:
    """Every set of facts with its conditions: a file's top level, each `case` and each `edit`."""
    found = []
    for path in sorted(DATA.glob("*.toml")):
        top = tomllib.loads(path.read_text("utf-8"))
        own, edits = top.pop("case", []), top.pop("edit", [])
        for edit in edits:
            conditions = {key: edit.pop(key) for key in edit.keys() & _CONDITIONS}
            own.append({**conditions, "edits": [edit]})
        found += [{"projects": top["projects"], **case} for case in (top, *own)]
    return found


def family(name: str) -> str:
    """A normalised name without its CUDA version: nvidia-cublas for nvidia-cublas-cu12."""
    return re.sub(r"-cu\d+$", "", name)


def _matches(name: str, glob: str) -> bool:
    """fnmatch would compile each of the many plain names, and slow every `uv add`."""
    return fnmatchcase(name, glob) if "*" in glob or "?" in glob or "[" in glob else name == glob


def facts_for(
    name: str, version: str = "0", system: str = "", traits: Collection[str] = ()
) -> Facts:
    """The cases that apply to one wheel, merged. docs/maintainers/facts.md lists the keys."""
    parsed = Version(version)
    release = Version(parsed.base_version)
    names = {name, family(name)}

    def applies(case: Facts) -> bool:
        return (
            any(_matches(n, glob) for n in names for glob in case["projects"])
            and Version(case.get("since", "0")) <= release
            and ("before" not in case or release < Version(case["before"]))
            and fnmatchcase(parsed.local or "", case.get("local", "*"))
            and any(fnmatchcase(system, glob) for glob in case.get("systems", "*"))
            and all(trait in traits for trait in case.get("when", ()))
        )

    facts: Facts = {}
    for case in filter(applies, cases()):
        for key, value in case.items():
            if isinstance(value, list):
                value = [*facts.get(key, []), *value]
            elif isinstance(value, dict):
                value = facts.get(key, {}) | value
            facts[key] = value
    return {key: value for key, value in facts.items() if key not in _CONDITIONS}


def packages() -> dict[str, tuple[str, str | None]]:
    """The project and index of each package of ours with a name of its own, such as pytorch-bin."""
    found: dict[str, tuple[str, str | None]] = {}
    for case in cases():
        if "package" in case:
            others = {case["package"]: None, **case.get("otherPackages", {})}
            found |= {package: (case["projects"][0], index) for package, index in others.items()}
    return found
