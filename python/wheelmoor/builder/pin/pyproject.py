"""What a project's pyproject.toml states, which can be read without running its build back end."""

from pathlib import Path
from typing import NamedTuple

from packaging.dependency_groups import DependencyGroupResolver
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import requirements
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
FOR_TESTS = ("test", "testing", "tests")
"""The usual names of the group or the extra that the tests need."""
DEFAULT_BUILD_SYSTEM = {
    "requires": ["setuptools>=40.8.0"],
    "build-backend": "setuptools.build_meta:__legacy__",
    "backend-path": [],
}
_HATCH_NAMES = {"default": "dev", "hatch-test": "test"}
_SOURCE = {"name": str, "url": str}
UV_SHAPE = {
    "build-constraint-dependencies": list,
    "conflicts": [[{"extra": str, "group": str, "package": str}]],
    "constraint-dependencies": list,
    "default-groups": (str, [str]),
    "dependency-metadata": [{"!name": str, "version": str, "requires-dist": [str]}],
    "dev-dependencies": [str],
    "environments": ([Marker], Marker),
    "exclude-dependencies": list,
    "index": [{"!url": str, "name": str}],
    "override-dependencies": list,
    "sources": {"*": ([{"path": str}], {"path": str})},
    "workspace": {"members": [str], "exclude": [str]},
}
BUILD_SYSTEM_SHAPE = {"requires": [str], "build-backend": str, "backend-path": [str]}
SHAPE = {
    "build-system": BUILD_SYSTEM_SHAPE,
    "dependency-groups": {"*": [(dict, str)]},
    "project": {
        "classifiers": [str],
        "dependencies": [str],
        "dynamic": [str],
        "license": (dict, str),
        "name": str,
        "optional-dependencies": {"*": [str]},
        "requires-python": SpecifierSet,
        "version": str,
    },
    "tool": {
        "hatch": {"envs": {"*": {"dependencies": [str], "extra-dependencies": [str]}}},
        "pdm": {"dev-dependencies": {"*": [str]}, "resolution": dict, "source": [_SOURCE]},
        "poetry": {
            "dependencies": dict,
            "dev-dependencies": dict,
            "group": {"*": {"dependencies": dict}},
            "name": str,
            "source": [_SOURCE],
        },
        "uv": UV_SHAPE,
    },
}


class Part(NamedTuple):
    """An extra or a dependency group of a project."""

    kind: str
    """Either "extras" or "groups", as the keys in a pin are. Only `declared.BASE` has "base"."""
    name: str

    @property
    def noun(self) -> str:
        """Either "extra" or "group", for messages and for uv's options."""
        return self.kind.removesuffix("s")


class Pyproject:
    """The project in one folder. `path` is its pyproject.toml, which need not exist."""

    def __init__(self, files: Files, path: Path) -> None:
        self._files, self.path, self.folder = files, path, path.parent
        self.document = files.toml(path, SHAPE)
        self._table: Table = self.document.get("project", {})
        self.name: str = canonicalize_name(
            self._table.get("name") or self.tool("poetry").get("name", "")
        )
        self.requires_python = SpecifierSet(self._table.get("requires-python", ""))
        self.build_system: Table = DEFAULT_BUILD_SYSTEM | self.document.get("build-system", {})

    def tool(self, name: str) -> Table:
        return dict(self.document.get("tool", {}).get(name, {}))

    @property
    def is_package(self) -> bool:
        """Whether the project itself is installed, and not only what it requires."""
        pdm = self.tool("pdm")
        if not self.tool("poetry").get("package-mode", True):
            return False
        if not pdm.get("distribution", pdm.get("package-type") != "application"):
            return False
        if "package" in self.tool("uv"):
            return bool(self.tool("uv")["package"])
        return "build-system" in self.document or self._files.has(self.folder / "setup.py")

    @property
    def is_dynamic(self) -> bool:
        """Whether only its build back end or Poetry can tell what it requires."""
        if "project" not in self.document:
            return self.is_package or "dependencies" in self.tool("poetry")
        if "dependencies" not in self._table and "dependencies" in self.tool("poetry"):
            return True
        return bool({"dependencies", "optional-dependencies"} & {*self._table.get("dynamic", ())})

    @property
    def extras(self) -> dict[str, list[str]]:
        return _by_name(self._table.get("optional-dependencies", {}))

    def requirements(self) -> list[Requirement]:
        """The dependencies in Requires-Dist form: an optional one has an `extra == ...` marker."""
        found = list(map(requirements.parse, self._table.get("dependencies", ())))
        for extra, lines in self.extras.items():
            found += [
                requirements.limit_to_extra(requirements.parse(line), extra) for line in lines
            ]
        return found

    @property
    def groups(self) -> set[str]:
        """The names of the groups that uv knows."""
        names = set(_by_name(self.document.get("dependency-groups", {})))
        return names | {"dev"} if "dev-dependencies" in self.tool("uv") else names

    @property
    def poetry_groups(self) -> dict[str, Table]:
        poetry = self.tool("poetry")
        legacy = poetry.get("dev-dependencies")
        return _by_name(
            ({"dev": {"dependencies": legacy}} if legacy else {}) | poetry.get("group", {})
        )

    @property
    def pdm_groups(self) -> dict[str, list[str]]:
        return _by_name(self.tool("pdm").get("dev-dependencies", {}))

    @property
    def hatch_groups(self) -> dict[str, list[str]]:
        """Hatch's environments, as groups. Lines with `{fields}`, which need Hatch, are skipped."""
        found: dict[str, list[str]] = {}
        for name, environment in self.tool("hatch").get("envs", {}).items():
            lines = [
                *environment.get("dependencies", ()),
                *environment.get("extra-dependencies", ()),
            ]
            if lines := [line for line in lines if "{" not in line]:
                found.setdefault(_HATCH_NAMES.get(name, canonicalize_name(name)), []).extend(lines)
        return found

    def group(self, name: str) -> list[Requirement] | None:
        """The group's requirements, with those of included groups. None if it is malformed."""
        lines = self.tool("uv").get("dev-dependencies", ()) if name == "dev" else ()
        found = list(map(requirements.parse, lines))
        table = self.document.get("dependency-groups", {})
        if name not in _by_name(table):
            return found
        try:
            return [*found, *DependencyGroupResolver(table).resolve(name)]
        except (ExceptionGroup, RecursionError):
            return None

    def default_groups(self) -> set[str]:
        """The groups that `uv sync` installs by default, and those named in FOR_TESTS."""
        named = self.tool("uv").get("default-groups", ["dev"])
        if named == "all":
            return self.groups
        return self.groups & {*map(canonicalize_name, named), *FOR_TESTS}

    def conflicts(self) -> list[list[Part]]:
        """The sets of its own extras and groups of which no two may be installed together."""
        found = []
        for items in self.tool("uv").get("conflicts", ()):
            parts = []
            for item in items:
                if canonicalize_name(item.get("package", self.name)) != self.name:
                    continue
                if "extra" in item:
                    parts.append(Part("extras", canonicalize_name(item["extra"])))
                if "group" in item:
                    parts.append(Part("groups", canonicalize_name(item["group"])))
            found.append(parts)
        return found

    def members(self) -> list["Pyproject"]:
        """The other projects of the workspace whose root this is."""
        workspace = self.tool("uv").get("workspace", {})
        included = self._pyprojects_in(workspace.get("members", ()))
        excluded = self._pyprojects_in(workspace.get("exclude", ()))
        return [Pyproject(self._files, path) for path in sorted(included - excluded - {self.path})]

    def _pyprojects_in(self, patterns: list[str]) -> set[Path]:
        found: set[Path] = set()
        for pattern in patterns:
            found.update(self._files.matching(self.folder, f"{pattern}/pyproject.toml"))
        return found

    def path_sources(self) -> list["Pyproject"]:
        """The projects that `tool.uv.sources` names by their folders."""
        found = []
        for entry in self.tool("uv").get("sources", {}).values():
            sources = entry if isinstance(entry, list) else [entry]
            for source in sources:
                if "path" in source:
                    path = self._files.path(f"{self.folder / source['path']}/pyproject.toml")
                    found.append(Pyproject(self._files, path))
        return found


def _by_name(table: Table) -> Table:
    return {canonicalize_name(name): value for name, value in table.items()}
