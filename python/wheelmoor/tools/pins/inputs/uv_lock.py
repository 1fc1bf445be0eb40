"""A uv.lock, which is followed exactly. `uv export` selects from it."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.builder.pin import documents, requirements
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import confirm
from wheelmoor.tools.pins.inputs import uv_lock_files
from wheelmoor.tools.pins.inputs.selector import OutdatedLock, Selector, uv_options
from wheelmoor.tools.pins.uv import annotations, indexes, output, settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, NoSolution, Uv, UvError

_EDGES = [{"!name": str, "extra": [str], "marker": Marker}]
_FILE = {"hash": str, "path": str, "url": str}
_SHAPE = {
    "!requires-python": SpecifierSet,
    "options": dict,
    "package": [
        {
            "!source": {"*": str},
            "dependencies": _EDGES,
            "optional-dependencies": {"*": _EDGES},
            "sdist": _FILE,
            "wheels": [_FILE],
        }
    ],
    "supported-markers": [Marker],
}


class UvLockSelector(Selector):
    def __init__(self, recorder: Recorder, uv: Uv, declared: Declared, lock: Lock) -> None:
        self._recorder, self._path, self._folder = recorder, lock.path, lock.path.parent
        self._uv = replace(
            uv, project=declared.project.folder if declared.project else self._folder
        )
        self._exported = functools.cache(self._export)
        self.without = declared.without
        documents.require_shape(lock.document, _SHAPE, lock.path.name)
        self.requires_python = SpecifierSet(lock.document["requires-python"])
        self.environments = list(lock.document.get("supported-markers", ()))
        self._packages = lock.document.get("package", ())
        self._options = lock.document.get("options", {})

    def require_fresh(self, default_index: str) -> None:
        """Has uv compare the lock with the project, if uv finds a Python that the project allows.

        `default_index` is the one that uv would use here.
        """
        if not (self._folder / "pyproject.toml").is_file():
            return
        failure = self._check(self._as_when_locked(default_index), "--offline")
        if failure:
            failure = self._check(self._uv)
        if isinstance(failure, NoSolution) or "needs to be updated" in str(failure):
            said = [line for line in str(failure).splitlines() if "cause:" in line]
            cause = "\n".join(["it no longer matches the project.", *said])
            raise OutdatedLock(self._path, cause, "uv lock")
        if failure:
            raise UvError(f"uv could not compare {self._path.name} with the project: {failure}")

    def _as_when_locked(self, default_index: str) -> Uv:
        """uv without two differences between machines, for which it would call the lock outdated.

        This machine may use a mirror, and the lock's author may have had an `exclude-newer` of
        their own. Neither says anything about the project.
        """
        variables = {"UV_DEFAULT_INDEX": indexes.built_in(), "UV_INDEX_URL": None}
        if "UV_INDEX" not in self._uv.environment:
            variables["UV_INDEX"] = default_index
        cutoff = self._options.get("exclude-newer-span") or self._options.get("exclude-newer")
        if cutoff and "exclude-newer" not in settings.of_project(self._folder):
            variables["UV_EXCLUDE_NEWER"] = str(cutoff)
        return self._uv.with_variables(variables)

    def _check(self, uv: Uv, *options: str) -> UvError | None:
        try:
            uv.run("lock", "--check", INTERPRETER, *options)
        except UvError as error:
            if "incompatible with the project's Python requirement" not in str(error):
                return error
            try:
                uv.run("lock", "--check", *options)
            except UvError as again:
                lacks_python = re.search(
                    "No interpreter found|Failed to inspect Python", str(again)
                )
                self.is_confirmed = not lacks_python
                return None if lacks_python else again
        return None

    def choose(
        self, target: PinTarget, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> PackagesByName:
        pruned = [f"--prune={name}" for name in sorted(self.without)]
        entries = [
            uv_lock_files.entry_for(line, self._packages, self._folder)
            for line in self._exported(*uv_options(parts), *pruned)
            if target.holds(line.marker)
        ]
        entries = output.without_forbidden_wheels(entries, self._folder)
        packages = output.packages_for({"packages": entries}, self._folder, target)
        return confirm.with_indexes(self._recorder, target, packages)

    def locked_requirements(self, source: ResolvedPackage) -> list[Requirement] | None:
        for entry in self._packages:
            if (entry["name"], entry.get("version")) == (source.name, source.version):
                found = list(map(_requirement, entry.get("dependencies", ())))
                for extra, edges in entry.get("optional-dependencies", {}).items():
                    found += [
                        requirements.limit_to_extra(_requirement(edge), extra) for edge in edges
                    ]
                return found
        return None

    def _export(self, *options: str) -> list[annotations.AnnotatedLine]:
        fixed = ("--frozen", "--no-default-groups", "--no-header", f"--directory={self._folder}")
        try:
            text = self._uv.run("export", "--format=requirements.txt", *fixed, *options)
        except UvError as error:
            raise UsageError(f"uv cannot export {self._path}: {error}") from None
        return list(annotations.read(text))


def _requirement(edge: Table) -> Requirement:
    found = requirements.parse(f"{edge['name']}[{','.join(edge.get('extra', ()))}]")
    found.marker = Marker(edge["marker"]) if "marker" in edge else None
    return found
