"""Runs Poetry or PDM, so that each selects from its own lock.

uv installs the tool into its cache when it is first needed, at the versions in the `.txt` file
here. So neither is in wheelmoor's closure, and the user's own copy needs no plugin.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement

from wheelmoor.builder.pin import requirements
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import Part, Pyproject
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.inputs.selector import OutdatedLock
from wheelmoor.tools.pins.uv.run import Uv, UvError

_QUIET = {
    "PDM_CHECK_UPDATE": "false",
    "PDM_LOCKFILE": None,
    "PDM_PROJECT": None,
    "POETRY_VIRTUALENVS_CREATE": "false",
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

    def __init__(self, declared: Declared, lock: Lock) -> None:
        self.lock, self.folder = lock, lock.path.parent
        self.project = Pyproject(declared.files, self.folder / "pyproject.toml")

    @property
    def sources(self) -> list[Table]:
        """The indexes in the tool's own table."""
        return list(self.project.tool(self.name).get("source", ()))

    @abstractmethod
    def require_fresh(self, uv: Uv) -> None: ...

    @abstractmethod
    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        """A requirements file with no hashes."""

    def roots(self, part: Part) -> list[Requirement]:
        """What the part names in a syntax of the tool's own."""
        return []

    def _run(self, uv: Uv, *arguments: str) -> str:
        versions = Path(__file__).with_name(f"{self.name}.txt")
        return uv.with_variables(_QUIET).run_python(versions, *self.start, *arguments)


class Poetry(Exporter):
    name = "poetry"
    start = ("-m", "poetry")

    def roots(self, part: Part) -> list[Requirement]:
        """The names and extras in Poetry's own tables. Poetry has judged versions and markers."""
        kind, name = part
        tables = {
            "base": self.project.tool("poetry"),
            "groups": self.project.poetry_groups.get(name),
        }
        found = []
        for package, wanted in (tables.get(kind) or {}).get("dependencies", {}).items():
            details = wanted if isinstance(wanted, dict) else {}
            if package != "python" and not details.get("optional"):
                found.append(
                    requirements.parse(f"{package}[{','.join(details.get('extras', ()))}]")
                )
        return found

    def require_fresh(self, uv: Uv) -> None:
        """Does nothing, because `poetry export` refuses a lock that is out of date."""

    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        groups = [name for kind, name in parts if kind == "groups"]
        project = self.project
        # Poetry knows the group `main` only if the project has something to put into it.
        if project.requirements() or project.tool("poetry").get("dependencies"):
            groups.append("main")
        if not groups:
            return ""
        options = [f"--only={group}" for group in groups]
        options += [f"--extras={name}" for kind, name in parts if kind == "extras"]
        options += ["--without-hashes", "--without-urls", "--no-interaction"]
        try:
            return self._run(uv, "export", f"--directory={self.folder}", *options)
        except UvError as error:
            if "changed significantly" in str(error):
                raise OutdatedLock(
                    self.lock.path, "pyproject.toml has changed.", "poetry lock"
                ) from None
            raise UvError(f"Poetry cannot export {self.lock.path.name}: {error}") from None


class Pdm(Exporter):
    name = "pdm"
    start = ("-c", _START_PDM)

    def require_fresh(self, uv: Uv) -> None:
        try:
            self._run(uv, "lock", "--check", f"--project={self.folder}")
        except UvError as error:
            if "Lockfile" in str(error):
                # A plain `pdm lock` would also upgrade every package.
                raise OutdatedLock(
                    self.lock.path, "pyproject.toml has changed.", "pdm lock --update-reuse"
                ) from None
            raise UvError(f"PDM cannot read {self.lock.path.name}: {error}") from None

    def export(self, uv: Uv, parts: Sequence[Part]) -> str:
        for part in parts:
            if part.name not in self.lock.pdm_groups:
                raise UsageError(
                    f"{self.lock.path.name} has no {part.noun} {part.name}. If the project has it, "
                    f"run `pdm lock --group {part.name}`."
                )
        options = [f"--group={name}" for _, name in parts]
        if all(kind != "groups" for kind, _ in parts):
            options.append("--production")  # Or else PDM adds every development group.
        try:
            return self._run(uv, "export", f"--project={self.folder}", "--no-hashes", *options)
        except UvError as error:
            raise UvError(f"PDM cannot export {self.lock.path.name}: {error}") from None


FOR_LOCK: dict[str, type[Poetry] | type[Pdm]] = {"poetry.lock": Poetry, "pdm.lock": Pdm}
