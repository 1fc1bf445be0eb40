"""All that a project declares, read from the files that a pin's request names."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wheelmoor.builder.pin import locks, requirements, settings
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import FOR_TESTS, PROJECT_FILES, Part, Pyproject
from wheelmoor.builder.pin.requirements import RequirementsFiles

BASE = Part("base", "")
"""What the project needs with no extra and no group."""
GROUP_FILES = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "{}-requirements.txt",
    "{}_requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)
"""Where a project with no lock may keep a group in a requirements file."""


class Declared:
    """A project's requirements, lock and settings.

    `request` names the files: see docs/maintainers/formats.md. `stdin` stands for the file "-".
    """

    def __init__(self, files: Files, request: Mapping[str, Any], stdin: bytes = b"") -> None:
        self.files, self._request = files, request
        self.folder = files.path(request.get("folder", "."))
        self.without = frozenset[str](request["without"])
        """The packages that come from nixpkgs' Python set, as `--without` asks."""
        self.project: Pyproject | None = None
        self.lock: Lock | None = None
        self.is_complete = bool(request["files"] or stdin)
        """Whether all of the project's requirements can be read from these files."""
        if "project" in request:
            path = files.path(request["project"])
            self.is_complete &= files.require(path)
            path = path.with_name("pyproject.toml") if path.name in PROJECT_FILES else path
            self.project = Pyproject(files, path)
        if "lock" in request:
            path = files.path(request["lock"])
            self.lock = Lock(files, path) if files.require(path) else None
            self.is_complete &= path.name in locks.LOCKS and self.project is not None

        home = self.project.folder if self.project else self.folder
        self.root = files.path(request["workspace"]) if "workspace" in request else home
        self.settings = settings.ResolverSettings(files, self.root)
        self.requirements_files = [
            files.path(name)
            for name in request["files"]
            if name not in (request.get("project"), request.get("lock"))
        ]
        self._listed = {BASE: self._read(self.requirements_files)}
        if stdin:
            self._listed[BASE].add_text(files, self.folder / "-", stdin)
        self.projects = self._local_projects()

    def listed(self, part: Part) -> RequirementsFiles:
        """What the requirements files of this part say."""
        if part not in self._listed:
            paths = self.group_files(part.name) if part.kind == "groups" else []
            self._listed[part] = self._read(paths)
        return self._listed[part]

    def group_files(self, group: str) -> list[Path]:
        """The requirements files of a group, such as requirements-dev.txt.

        A lock has its own groups. So if there is a lock, only the files that the pin already names
        are returned, and no others are looked for.
        """
        home = self.project.folder if self.project else self.folder
        named = self._request.get("group_files", {}).get(group, ())
        found = list(map(self.files.path, named))
        if "lock" in self._request:
            return found
        for pattern in GROUP_FILES:
            self.files.watched.add(self.files.name(home / pattern.format("*")))
            if (path := home / pattern.format(group)).is_file() and not self.files.is_hidden(path):
                found.append(path)
        return [path for path in dict.fromkeys(found) if path not in self.requirements_files]

    @property
    def tool_groups(self) -> dict[str, list[str]]:
        """The groups in PDM's or Hatch's own tables, which uv does not read."""
        project, lock = self.project, Path(self._request.get("lock", "")).name
        if not project or lock not in ("", "pdm.lock"):
            return {}
        if project.pdm_groups:
            return project.pdm_groups
        if lock or project.groups:
            return {}
        return project.hatch_groups

    def usual_groups(self) -> list[str]:
        """The groups that the project's tool installs by default, and those for its tests."""
        found = {
            name
            for name in ("dev", *FOR_TESTS)
            if self.group_files(name) or name in self.tool_groups
        }
        project, tool = self.project, Path(self._request.get("lock", "uv.lock")).name
        if not project or tool not in locks.LOCKS:
            return sorted(found)
        if tool == "poetry.lock":
            groups = dict.fromkeys(project.groups, Table()) | project.poetry_groups
            wanted = [
                name for name in groups if name in FOR_TESTS or not groups[name].get("optional")
            ]
            return sorted(set(wanted) - {"main"})
        if tool == "pdm.lock":
            if not self.lock:
                return list(self._request["groups"])
            return sorted({*project.groups, *project.pdm_groups} & self.lock.pdm_groups)
        return sorted(found | project.default_groups())

    def digests(
        self, parts: Iterable[Part], projects: Iterable[Pyproject]
    ) -> dict[str, dict[str, str]]:
        """A digest of each setting, by file and key.

        A requirements file has the one key "options", for lines such as `--index-url URL`.
        """
        found = settings.digests(self.files, self.root, projects)
        for part in (BASE, *parts):
            for name, options in self.listed(part).options.items():
                found[name] = {"options": requirements.digest("\n".join(options))}
        return found

    def _read(self, paths: Iterable[Path]) -> RequirementsFiles:
        listed = RequirementsFiles()
        for path in paths:
            listed.add_file(self.files, path)
        return listed

    def _local_projects(self) -> dict[str, Pyproject]:
        """By name: the project, the members of its workspace, and the folders that they require."""
        if not self.project:
            return {}
        workspace = Pyproject(self.files, self.root / "pyproject.toml")
        pending, seen = [*workspace.members(), workspace, self.project], set()
        found: dict[str, Pyproject] = {}
        while pending:
            project = pending.pop()
            if project.path not in seen:
                seen.add(project.path)
                if project.name:
                    found.setdefault(project.name, project)
                pending += project.path_sources()
        return found
