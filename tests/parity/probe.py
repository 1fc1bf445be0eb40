"""Runs in an environment's own Python, and writes what is installed there as JSON.

Its arguments are the output file, the environment, and the distributions to look at closely besides
those that were installed from a folder. It imports none of their modules.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import sys
from importlib import metadata, util
from pathlib import Path
from typing import Any


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def recorded(distribution: metadata.Distribution) -> list[str]:
    """Relative to site-packages, also where RECORD has absolute paths, as Poetry's does."""
    site = str(distribution.locate_file(""))
    return [os.path.relpath(os.path.join(site, file), site) for file in distribution.files or []]


def entry_points(distribution: metadata.Distribution) -> dict[str, str]:
    groups = ("console_scripts", "gui_scripts")
    return {point.name: point.value for point in distribution.entry_points if point.group in groups}


def commands(distribution: metadata.Distribution, folder: Path) -> dict[str, bool]:
    """Each command that it claims, and whether the file in bin is recognisably this one's."""
    claimed = {}
    for file in distribution.files or []:
        if file.parts[0] == ".." and file.parent.name == "bin" and (folder / file.name).is_file():
            digest = hashlib.sha256((folder / file.name).read_bytes()).digest()
            encoded = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            claimed[file.name] = bool(file.hash and file.hash.value == encoded)
    for name, value in entry_points(distribution).items():
        if (folder / name).is_file():
            line = f"from {value.partition(':')[0].strip()} import "
            claimed[name] = line.encode() in (folder / name).read_bytes()
    return claimed


def own_files(distribution: metadata.Distribution, site: Path, claimed: set[str]) -> list[str]:
    """Those in its RECORD, and those in its folders that no RECORD has."""
    names = set(recorded(distribution))
    for top in {Path(name).parts[0] for name in names} - {".."}:
        for folder, _, files in os.walk(site / top, followlinks=True):
            names |= {os.path.relpath(Path(folder, file), site) for file in files} - claimed
    ignored = re.compile(r"\.pyc$|^[^/]*\.(dist|egg)-info/")
    return sorted(name for name in names if not ignored.search(name))


def origins(files: list[str]) -> dict[str, str]:
    """The file that importing each top-level module would run."""
    found = {}
    for name in {
        file.split("/")[0].split(".")[0] for file in files if file.endswith((".py", ".so"))
    }:
        if name.isidentifier() and (spec := util.find_spec(name)):
            found[name] = spec.origin or next(iter(spec.submodule_search_locations or []), "")
    return found


def describe(environment: Path, wanted: list[str]) -> list[dict[str, Any]]:
    distributions = [found for found in metadata.distributions() if found.metadata["Name"]]
    claimed = {name for distribution in distributions for name in recorded(distribution)}
    described = []
    for distribution in distributions:
        name = normalized(distribution.metadata["Name"])
        site = Path(str(distribution.locate_file("")))
        source = json.loads(distribution.read_text("direct_url.json") or "{}")
        is_own = name in wanted or "dir_info" in source
        files = own_files(distribution, site, claimed) if is_own else []
        described.append(
            {
                "name": name,
                "version": distribution.version,
                "requires": distribution.requires or [],
                "site": str(site),
                "folder_url": source["url"] if "dir_info" in source else None,
                "editable": source.get("dir_info", {}).get("editable", False),
                "entry_points": entry_points(distribution),
                "commands": commands(distribution, environment / "bin"),
                "files": files,
                "origins": origins(files),
            }
        )
    return described


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(describe(Path(sys.argv[2]), sys.argv[3:])))
