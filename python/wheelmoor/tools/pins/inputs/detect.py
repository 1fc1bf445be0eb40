"""What to pin in a folder where the user has named no file: what its own tool would install."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import FOR_TESTS, Pyproject
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.index import wheel_metadata
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.inputs import given_files, locking, project_inputs
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.sources.backend import Backend
from wheelmoor.tools.pins.sources.fetch import SourceTree
from wheelmoor.tools.pins.uv import indexes

_LISTS = ("requirements.txt", "requirements.in")
_FOR_DEVELOPERS = {"dev", "doc", "docs", "lint", *FOR_TESTS}
_ANY_LIST = ("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "*/requirements*.txt")


@dataclass(frozen=True)
class DetectedFiles:
    files: list[Path]
    other_list: Path | None = None
    """The requirements.txt of a project that states its dependencies in another way."""


class ProjectFolder:
    """A project's folder. Its build back end is asked for what no pyproject.toml states.

    The back end is installed from `index`, if that is given, and from the indexes in the `named`
    files, which are those given to -r. With none, the folder's requirements.txt is read for them.
    """

    def __init__(
        self, session: Session, path: Path, index: str | None, named: Sequence[Path] = ()
    ) -> None:
        self._session, self._path, self._index, self._named = session, path, index, named
        self._files = Files(path)
        self.project = Pyproject(self._files, self._files.path("pyproject.toml"))

    def at(self, path: Path) -> "ProjectFolder":
        return (
            self
            if path == self._path
            else ProjectFolder(self._session, path, self._index, self._named)
        )

    @property
    def project_file(self) -> Path | None:
        """The file that describes the project. A pyproject.toml that only sets up ruff does not."""
        own = self.project
        if "project" not in own.document and (self._path / "setup.py").is_file():
            return self._path / "setup.py"
        describes = own.is_package or "project" in own.document or own.default_groups()
        return self._path / "pyproject.toml" if describes or own.members() else None

    @property
    def name(self) -> str:
        return self.project.name or canonicalize_name(self._computed.fields.get("name", ""))

    def requirements(self) -> list[Requirement]:
        return self._computed.requires if self._is_computed else self.project.requirements()

    def extras(self, lock: Path | None) -> list[str]:
        """The project's extras. With a pdm.lock, only those that it has locked."""
        names = self._computed.fields.get("provides_extra", []) if self._is_computed else []
        found = {*map(canonicalize_name, names), *self.project.extras}
        if lock and lock.name == "pdm.lock":
            found &= Lock(self._files, lock.absolute()).pdm_groups
        return sorted(found)

    def detect(self) -> DetectedFiles:
        path = self._path
        if lock := locking.lock_in(path):
            return DetectedFiles([lock])
        if (path / "pylock.toml").is_file():
            return DetectedFiles([path / "pylock.toml"])
        file, listed = self.project_file, self._usual_list
        if file and listed:
            if self._states_its_dependencies():
                self._refuse_to_pass_over_indexes(file, listed)
                return DetectedFiles([file], listed)
            return DetectedFiles([file, listed])
        if only := file or listed:
            return DetectedFiles([only])
        if (path / "pyproject.toml").is_file() and self.project.is_dynamic:
            return DetectedFiles([path / "pyproject.toml"])  # Its error says to run `poetry lock`.
        if advice := next(given_files.locks_passed_over(path, ()), None):
            raise UsageError(advice)
        if others := self.lists():
            raise UsageError(
                f"it is not clear which of {', '.join(map(str, others))} the project runs with. "
                "Name it with -r FILE."
            )
        raise UsageError(
            f"{path.resolve()} has no requirements.txt, pyproject.toml, setup.py or lock. "
            "Run this in the project's folder, or name its requirements with -r FILE."
        )

    def lists(self) -> list[Path]:
        """The files that are named as requirements files usually are."""
        found = {path for pattern in _ANY_LIST for path in self._path.glob(pattern)}
        return sorted(path for path in found if path.is_file() and str(path)[0] != ".")

    def _states_its_dependencies(self) -> bool:
        """Whether the project file lists what the project needs, leaving none to requirements.txt.

        python-dotenv needs nothing, but its extra `cli` shows that this is where it would say so.
        """
        if any(not wheel_metadata.takes_an_extra(item.marker) for item in self.requirements()):
            return True
        return self.project.is_package and bool(set(self.extras(None)) - _FOR_DEVELOPERS)

    def _refuse_to_pass_over_indexes(self, file: Path, listed: Path) -> None:
        """Without a private index, uv would take public packages of the same names."""
        uv = replace(self._session.uv, project=self.project.folder)
        named = indexes.in_use(uv, self._for_uv([listed])).urls
        if set(named) - {*indexes.in_use(uv).urls, indexes.built_in()}:
            raise UsageError(
                f"{listed} names an index that {file} does not. To use it, pass `-r {file} -r "
                f"{listed}`. To pass it over, pass `-r {file}`. Nothing was written."
            )

    def _for_uv(self, paths: Sequence[Path]) -> list[str]:
        """The requirements files among the paths. The session learns the logins in them."""
        lists = given_files.classify(paths, self._session.new_folder()).files
        files = Files(Path(), download=self._session.download)
        project_inputs.learn_addresses(
            self._session, Declared(files, {"files": lists, "without": []}), ()
        )
        return lists

    @property
    def _usual_list(self) -> Path | None:
        return next((self._path / name for name in _LISTS if (self._path / name).is_file()), None)

    @property
    def _is_computed(self) -> bool:
        return self.project.is_dynamic and self.project.is_package

    @functools.cached_property
    def _computed(self) -> Metadata:
        session, folder = self._session, self.project.folder
        paths = list(self._named)
        if not paths and self._usual_list:
            paths = [self._usual_list]
        paths = [path for path in paths if path.is_file()]  # A pipe can be read only once.
        lists = self._for_uv(paths)
        setup = session.configure(replace(session.uv, project=folder), self._index, lists)
        session.say(f"asking the build back end about {self.project_file}")
        tree = SourceTree(folder, is_checkout=True)
        try:
            return Backend(session, session.for_builds(setup), tree, self.project.name).metadata()
        except WheelmoorError as error:
            raise WheelmoorError(
                f"cannot learn what {self.project_file} describes: {error}\n"
                "Correct that. If this folder is no package, name its requirements with -r FILE."
            ) from None


def taken_from_an_index(
    here: ProjectFolder,
    declared: Declared,
    chosen: Iterable[ResolvedPackage],
    previous: Pin | None = None,
) -> Path | None:
    """The file of the package in this folder, if requirements files have named it by its name.

    uv would take that name from an index. It is to be pinned as the user's own code instead. Its
    back end may have to tell the name, so packages that the `previous` pin had are not looked at.
    """
    if declared.project or declared.lock or not here.project.is_package:
        return None
    packages = list(chosen)
    if any(package.location == str(here.project.folder) for package in packages):
        return None
    new = {package.name for package in packages}
    if previous and previous.format == pinfile.PROJECT:
        new -= {record["name"] for record in (previous.wheels | previous.sources).values()}
    try:
        is_named = bool(new) and here.name in new
    except WheelmoorError:  # Its back end fails, so it is no package that can be built.
        return None
    return here.project_file if is_named else None
