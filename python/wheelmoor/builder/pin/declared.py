"""All that a project declares, read from the files that a pin's request names."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wheelmoor.builder.pin import locks, requirements, settings
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import FOR_TESTS, PROJECT_FILES, Part, Pyproject
from wheelmoor.builder.pin.requirements import Listed

BASE: Part = ("base", "")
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
    """`request` is a pin's: see docs/maintainers/formats.md. `stdin` stands for the file "-"."""

    def __init__(self, files: Files, request: Mapping[str, Any], stdin: bytes = b"") -> None:
        self.files, self._request = files, request
        self.folder = files.path(request.get("folder", "."))
        self.without = frozenset[str](request["without"])
        """The projects that are left to the Python set."""
        self.project: Pyproject | None = None
        self.lock: Lock | None = None
        self.is_complete = bool(request["files"] or stdin)
        """Whether these files name all that the project requires."""
        if "project" in request:
            path = files.path(request["project"])
            self.is_complete &= files.can_read(path)
            path = path.with_name("pyproject.toml") if path.name in PROJECT_FILES else path
            self.project = Pyproject(files, path)
        if "lock" in request:
            path = files.path(request["lock"])
            self.lock = Lock(files, path) if files.can_read(path) else None
            self.is_complete &= path.name in locks.LOCKS and self.project is not None

        home = self.project.folder if self.project else self.folder
        self.root = files.path(request["workspace"]) if "workspace" in request else home
        self.settings = settings.Settings(files, self.root)
        self.lists = [
            files.path(name)
            for name in request["files"]
            if name not in (request.get("project"), request.get("lock"))
        ]
        self._listed = {BASE: self._read(self.lists)}
        if stdin:
            self._listed[BASE].add_text(files, self.folder / "-", stdin)
        self.projects = self._local_projects()

    def listed(self, part: Part) -> Listed:
        """What the requirements files of this part say."""
        if part not in self._listed:
            is_group = part[0] == "groups"
            self._listed[part] = self._read(self.group_files(part[1]) if is_group else [])
        return self._listed[part]

    def group_files(self, group: str) -> list[Path]:
        """Beside a lock, only those count that the pin had before the lock was made."""
        home = self.project.folder if self.project else self.folder
        named = self._request.get("group_files", {}).get(group, ())
        found = list(map(self.files.path, named))
        if "lock" in self._request:
            return found
        for pattern in GROUP_FILES:
            self.files.watched.add(self.files.name(home / pattern.format("*")))
            if (path := home / pattern.format(group)).is_file() and not self.files.is_hidden(path):
                found.append(path)
        return [path for path in dict.fromkeys(found) if path not in self.lists]

    @property
    def tool_groups(self) -> dict[str, list[str]]:
        """The groups in PDM's or Hatch's own tables, which uv does not read."""
        project, lock = self.project, Path(self._request.get("lock", "")).name
        if not project or lock not in ("", "pdm.lock"):
            return {}
        return project.pdm_groups or ({} if lock or project.groups else project.hatch_groups)

    def usual_groups(self) -> list[str]:
        """The groups that the project's tool installs unasked, and those that its tests need."""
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
            own = {*project.groups, *project.pdm_groups}
            return (
                sorted(own & self.lock.pdm_groups) if self.lock else list(self._request["groups"])
            )
        return sorted(found | project.default_groups())

    def digests(
        self, parts: Iterable[Part], projects: Iterable[Pyproject]
    ) -> dict[str, dict[str, str]]:
        """By file and key, the settings of these parts' files, of `projects` and of uv."""
        found = settings.digests(self.files, self.root, projects)
        for part in (BASE, *parts):
            for name, options in self.listed(part).options.items():
                found[name] = {"options": requirements.digest("\n".join(options))}
        return found

    def _read(self, paths: Iterable[Path]) -> Listed:
        listed = Listed()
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
