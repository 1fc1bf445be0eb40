"""Reads a pylock.toml. uv turns its own lock into one."""

import json
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.pins import urls, uv
from wheelmoor.pins.index import direct_link
from wheelmoor.pins.project import messages
from wheelmoor.pins.project.wants import Locked, Wants, text_of

Table = dict[str, Any]


def read_pylock(path: Path, document: Table, extras: Sequence[str], groups: Sequence[str]) -> Wants:
    """Raises ValueError, or worse, for a value of the wrong kind."""
    if str(document["lock-version"]).partition(".")[0] != "1":
        raise messages.malformed(path, "only lock-version 1 is known")
    for kind, key, names in (("extra", "extras", extras), ("group", "dependency-groups", groups)):
        known = list(map(canonicalize_name, document.get(key, ())))
        if unknown := [name for name in names if name not in known]:
            raise messages.unknown_choice(path, kind, unknown[0], known)
    wants = Wants(
        requires_python=SpecifierSet(document.get("requires-python", "")),
        environments=list(map(Marker, document.get("environments", ()))),
        choices={
            "extras": frozenset(extras),
            "dependency_groups": frozenset([*document.get("default-groups", ()), *groups]),
        },
    )
    wants.locked = []
    for package in document.get("packages", ()):
        name = canonicalize_name(package["name"])
        files = [*package.get("wheels", ()), *filter(None, [package.get("archive")])]
        links = [
            direct_link(file.get("url", ""), file.get("hashes"), file.get("size")) for file in files
        ]
        wheels = [link for link in links if link and link.name == name]
        if "vcs" in package:
            wants.unbuilt[name] = "comes from a git repository"
        elif "directory" in package or any("url" not in file for file in files):
            # The project itself is what the pin is for.
            if package.get("directory", {}).get("path", "?") not in (".", ""):
                wants.unbuilt[name] = "is editable, or comes from a local folder or file"
        else:
            marker = Marker(package["marker"]) if "marker" in package else None
            index = package.get("index") and urls.parse_address(package["index"], f"{path}: index")
            wants.locked.append(Locked(name, package.get("version", ""), marker, index, wheels))
    return wants


def read_uv_lock(
    path: Path, document: Table, extras: Sequence[str], groups: Sequence[str]
) -> Wants:
    """uv needs a project beside its lock. It gets one that says no more than the lock does."""
    members = document.get("manifest", {}).get("members", ())
    places = {
        package["name"]: source.get("editable") or source.get("virtual")
        for package in document.get("package", ())
        if (source := package["source"]).keys() & {"editable", "virtual"}
    }
    root = next((p for p in document.get("package", ()) if places.get(p["name"]) == "."), None)
    tables = {"extra": "optional-dependencies", "group": "dev-dependencies"}
    for kind, names in (("extra", extras), ("group", groups)):
        known = (root or {}).get(tables[kind], {})
        if unknown := [name for name in names if name not in known]:
            raise messages.unknown_choice(path, kind, unknown[0], known)

    with tempfile.TemporaryDirectory(prefix="wheelmoor-") as scratch:
        Path(scratch, "uv.lock").write_text(text_of(path), "utf-8")
        lines = _project(root["name"], root, tables) if root else []
        others = [name for name in members if places.get(name) != "."]
        lines += [
            "[tool.uv.workspace]",
            f"members = {json.dumps([f'm{n}' for n, _ in enumerate(others)])}",
        ]
        Path(scratch, "pyproject.toml").write_text("\n".join(lines))
        for number, name in enumerate(others):
            Path(scratch, f"m{number}").mkdir()
            Path(scratch, f"m{number}/pyproject.toml").write_text(
                "\n".join(_project(name, {}, tables))
            )
        exported = uv.export(Path(scratch), extras, groups, everything=root is None)
    wants = read_pylock(path, tomllib.loads(exported), (), ())
    wants.environments = list(map(Marker, document.get("supported-markers", ())))
    return wants


def _project(name: str, package: Table, tables: dict[str, str]) -> list[str]:
    lines = ["[project]", f"name = {json.dumps(name)}", 'version = "0"']
    for heading, kind in (
        ("project.optional-dependencies", "extra"),
        ("dependency-groups", "group"),
    ):
        lines += [
            f"[{heading}]",
            *(f"{json.dumps(key)} = []" for key in package.get(tables[kind], ())),
        ]
    return lines
