"""The settings in a project's files that change which packages it gets, or where from."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import requirements
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import SHAPE, UV_SHAPE, Pyproject

# The uv settings in these two sets need no digest. `fit` checks the pin directly against those in
# the first set, and those in the second do not affect which packages are chosen.
_COMPARED_WITH_THE_PIN = {
    *("build-constraint-dependencies", "constraint-dependencies", "default-groups"),
    *("dev-dependencies", "package", "workspace"),
}
_CHANGE_NO_PACKAGE = {
    *("add-bounds", "build-backend", "cache-dir", "cache-keys", "check-url", "compile-bytecode"),
    *("concurrent-builds", "concurrent-downloads", "concurrent-installs", "keyring-provider"),
    *("link-mode", "managed", "native-tls", "no-cache", "publish-url", "python-downloads"),
    *("python-preference", "required-version", "system-certs", "trusted-publishing"),
}


def in_folder(files: Files, folder: Path) -> Table | None:
    """uv's settings in `folder`, or None if it has none, in which case uv tries the parent."""
    pyproject = files.toml(folder / "pyproject.toml", SHAPE).get("tool", {})
    if files.has(folder / "uv.toml"):
        return dict(pyproject.get("uv", {}) | files.toml(folder / "uv.toml", UV_SHAPE))
    return dict(pyproject["uv"]) if "uv" in pyproject else None


def of_project(files: Files, root: Path) -> Table:
    """uv's settings: those of the nearest folder that has any, from `root` upwards."""
    tables = (in_folder(files, folder) for folder in (root, *root.parents))
    return next((table for table in tables if table is not None), {})


class ResolverSettings:
    """The constraints, overrides and stated metadata that apply to a project's requirements.

    `root` is the folder of the workspace, or else the one that uv runs in.
    """

    def __init__(self, files: Files, root: Path) -> None:
        table = of_project(files, root)
        self.constraints = _parsed(table.get("constraint-dependencies", ()))
        self.build_constraints = _parsed(table.get("build-constraint-dependencies", ()))
        self._replaced: dict[str, list[Requirement]] = {}
        for override in _parsed(table.get("override-dependencies", ())):
            self._replaced.setdefault(requirements.package_name(override), []).append(override)
        for excluded in _parsed(table.get("exclude-dependencies", ())):
            self._replaced[requirements.package_name(excluded)] = []
        pdm = Pyproject(files, root / "pyproject.toml").tool("pdm").get("resolution", {})
        self._any_version = set(map(canonicalize_name, pdm.get("overrides", ())))
        self._metadata: list[Table] = table.get("dependency-metadata", [])

    def applied(self, requirement: Requirement) -> list[Requirement]:
        """What takes the requirement's place, after overrides and exclusions."""
        name = requirements.package_name(requirement)
        if name in self._any_version:
            return [Requirement(f"{name}[{','.join(requirement.extras)}]")]
        return self._replaced.get(name, [requirement])

    def metadata(self, name: str, version: str) -> list[Requirement] | None:
        """The requirements that `dependency-metadata` gives a package in place of its own."""
        entries = [entry for entry in self._metadata if canonicalize_name(entry["name"]) == name]
        for wanted in (version, None):
            for entry in entries:
                if entry.get("version") == wanted or not version:
                    return _parsed(entry.get("requires-dist", ()))
        return None


def digests(files: Files, root: Path, projects: Iterable[Pyproject]) -> dict[str, dict[str, str]]:
    """Digests of the settings whose effect only a resolver can tell, by file and key."""
    found = {files.name(project.path): dict(_in_pyproject(project)) for project in projects}
    for folder in (root, *root.parents):
        path = folder / "pyproject.toml"
        own = Pyproject(files, path).tool("uv")
        found.setdefault(files.name(path), dict(_of_uv(own, "tool.uv.")))
        found[files.name(folder / "uv.toml")] = dict(_of_uv(files.toml(folder / "uv.toml"), ""))
        if in_folder(files, folder) is not None:
            break
    return {
        name: {
            key: requirements.digest(json.dumps(value, sort_keys=True, default=str))
            for key, value in values.items()
        }
        for name, values in found.items()
        if values
    }


def _in_pyproject(project: Pyproject) -> Iterator[tuple[str, object]]:
    """The settings in a pyproject.toml that need a digest, as pairs of key and value.

    Each dependency has its own key, so that two git branches that change different dependencies
    change different lines of the pin.
    """
    yield from _of_uv(project.tool("uv"), "tool.uv.")
    poetry, pdm = project.tool("poetry"), project.tool("pdm")
    for key in ("extras", "source"):
        if key in poetry:
            yield f"tool.poetry.{key}", poetry[key]
    for name, wanted in poetry.get("dependencies", {}).items():
        yield f"tool.poetry.dependencies.{name}", wanted
    for group, table in project.poetry_groups.items():
        yield f"tool.poetry.group.{group}", {**table, "dependencies": None}
        for name, wanted in table.get("dependencies", {}).items():
            yield f"tool.poetry.group.{group}.dependencies.{name}", wanted
    for key in ("resolution", "source"):
        if key in pdm:
            yield f"tool.pdm.{key}", pdm[key]


def _of_uv(table: Table, prefix: str) -> Iterator[tuple[str, object]]:
    for key in table.keys() - _COMPARED_WITH_THE_PIN - _CHANGE_NO_PACKAGE:
        if key == "sources":
            yield from ((f"{prefix}sources.{name}", value) for name, value in table[key].items())
        else:
            yield prefix + key, table[key]


def _parsed(items: Iterable[object]) -> list[Requirement]:
    """Parses the items that are strings.

    An item that is a table applies only to some packages. It is skipped, and left to uv.
    """
    return [requirements.parse(item) for item in items if isinstance(item, str)]
