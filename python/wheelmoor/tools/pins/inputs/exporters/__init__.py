"""Runs Poetry or PDM, so that each selects from its own lock.

uv installs the tool into its cache when it is first needed, at the versions in the `.txt` file
here. So neither is in wheelmoor's closure, and the user's own copy needs no plugin.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.environment import declared
from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.inputs.reader import LockBehind
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Failed, Uv

_QUIET = {
    "PDM_CHECK_UPDATE": "false",
    "PDM_LOCKFILE": None,
    "PDM_PROJECT": None,
    "POETRY_VIRTUALENVS_CREATE": "false",
    "PYTHONDONTWRITEBYTECODE": None,  # Each start would compile the tool again.
}


# PDM would look for a Python that the project allows, note it in the project, and perhaps make a
# venv. An export needs none of that.
_START_PDM = """import sys
from pdm.core import main
from pdm.models.python import PythonInfo
from pdm.project import Project
Project.resolve_interpreter = lambda project: PythonInfo.from_path(sys.executable)
main()
"""


class Exporter(ABC):
    name: str
    start: tuple[str, str]
    """Python's arguments to run the tool."""

    def __init__(self, lock: Path) -> None:
        self.lock, self.folder = lock, lock.absolute().parent.resolve()
        self.document = settings.toml(self.folder / "pyproject.toml")
        self.own = settings.tool(self.folder, self.name)

    @abstractmethod
    def development_groups(self) -> list[str]:
        """The groups that the tool installs unasked."""

    @abstractmethod
    def is_package(self) -> bool:
        """Whether the tool installs the project itself."""

    @abstractmethod
    def require_fresh(self, uv: Uv) -> None: ...

    @abstractmethod
    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        """A requirements file with no hashes."""

    def requirements(self, parts: Sequence[Part]) -> list[Requirement]:
        """What the project's own file names."""
        return declared.in_pyproject(self.document, parts)

    def _run(self, uv: Uv, *arguments: str) -> str:
        held = Path(__file__).with_name(f"{self.name}.txt")
        return replace(uv, variables={**uv.variables, **_QUIET}).run(
            *("run", "--quiet", "--no-project", "--isolated", INTERPRETER),
            f"--with-requirements={held}",
            *("--", "python", "-I", *self.start, *arguments),
        )


class Poetry(Exporter):
    name = "poetry"
    start = ("-m", "poetry")

    def _groups(self) -> dict[str, settings.Table]:
        groups: dict[str, settings.Table] = {
            name: {} for name in self.document.get("dependency-groups", ())
        }
        if self.own.get("dev-dependencies"):
            groups["dev"] = {"dependencies": self.own["dev-dependencies"]}
        groups |= self.own.get("group", {})
        return {canonicalize_name(name): group for name, group in groups.items()}

    def development_groups(self) -> list[str]:
        groups = self._groups()
        return sorted(name for name in groups.keys() - {"main"} if not groups[name].get("optional"))

    def is_package(self) -> bool:
        """Without a build system, only Poetry itself could install it."""
        return bool(self.own.get("package-mode", True)) and "build-system" in self.document

    def requirements(self, parts: Sequence[Part]) -> list[Requirement]:
        """Of those in Poetry's own tables, only the names: Poetry compares the rest."""
        tables = [self.own.get("dependencies", {})]
        tables += [
            group.get("dependencies", {})
            for name, group in self._groups().items()
            if ("groups", name) in parts
        ]
        names = [
            name
            for table in tables
            for name, wanted in table.items()
            if name != "python" and not (isinstance(wanted, dict) and wanted.get("optional"))
        ]
        return [*super().requirements(parts), *map(Requirement, names)]

    def require_fresh(self, uv: Uv) -> None:
        """Each export sees to that."""

    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        groups = ["main", *(name for kind, name in parts if kind == "groups")]
        options = [f"--only={group}" for group in groups]
        options += [f"--extras={name}" for kind, name in parts if kind == "extras"]
        options += ["--without-hashes", "--without-urls", "--no-interaction"]
        try:
            return self._run(uv, "export", f"--directory={self.folder}", *options)
        except Failed as error:
            if "changed significantly" in str(error):
                raise LockBehind(self.lock, "pyproject.toml has changed.", "poetry lock") from None
            raise Failed(f"Poetry cannot export {self.lock}: {error}") from None


class Pdm(Exporter):
    name = "pdm"
    start = ("-c", _START_PDM)

    def _groups(self) -> dict[str, list[str]]:
        groups = {**self.own.get("dev-dependencies", {})}
        groups |= self.document.get("dependency-groups", {})
        return {canonicalize_name(name): lines for name, lines in groups.items()}

    def _locked_groups(self) -> set[str]:
        """PDM's word for extras and groups alike."""
        listed = settings.toml(self.lock).get("metadata", {}).get("groups", ())
        return set(map(canonicalize_name, listed))

    def development_groups(self) -> list[str]:
        return sorted(self._groups().keys() & self._locked_groups())

    def is_package(self) -> bool:
        default = self.own.get("package-type") != "application" and "build-system" in self.document
        return bool(self.own.get("distribution", default))

    def requirements(self, parts: Sequence[Part]) -> list[Requirement]:
        document = {**self.document, "dependency-groups": self._groups()}
        return declared.in_pyproject(document, parts)

    def require_fresh(self, uv: Uv) -> None:
        try:
            self._run(uv, "lock", "--check", f"--project={self.folder}")
        except Failed as error:
            if "Lockfile" in str(error):
                raise LockBehind(self.lock, "pyproject.toml has changed.", "pdm lock") from None
            raise Failed(f"PDM cannot read {self.lock}: {error}") from None

    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        for kind, name in parts:
            if name not in self._locked_groups():
                raise UsageError(
                    f"{self.lock} has no {kind[:-1]} {name}. If the project has it, run "
                    f"`pdm lock --group {name}`."
                )
        options = [f"--group={name}" for _, name in parts]
        if all(kind != "groups" for kind, _ in parts):
            options.append("--production")  # Or else PDM adds every development group.
        try:
            return self._run(uv, "export", f"--project={self.folder}", "--no-hashes", *options)
        except Failed as error:
            raise Failed(f"PDM cannot export {self.lock}: {error}") from None


FOR_LOCK: dict[str, type[Poetry] | type[Pdm]] = {"poetry.lock": Poetry, "pdm.lock": Pdm}
