"""A uv.lock, which is followed exactly. `uv export` selects from it."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.dependencies import Edges
from wheelmoor.tools.pins.graph.package import Package, Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import confirm
from wheelmoor.tools.pins.inputs import uv_lock_files
from wheelmoor.tools.pins.inputs.files import blaming
from wheelmoor.tools.pins.inputs.reader import LockBehind, Reader, uv_options
from wheelmoor.tools.pins.uv import annotated, indexes, output, settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Failed, NoSolution, Uv


class UvLock(Reader):
    """`member` is the folder of the workspace member to follow."""

    def __init__(self, edges: Edges, path: Path, member: Path) -> None:
        self._edges, self._path = edges, path
        self._folder = path.absolute().parent.resolve()
        self.root = member.resolve()
        self._uv = replace(edges.uv, project=self.root)
        self._exported = functools.cache(self._export)
        lock = settings.toml(path)
        with blaming(path):
            self.requires_python = SpecifierSet(lock["requires-python"])
            self.environments = list(lock.get("supported-markers", ()))
            self._packages = lock.get("package", ())
            self._options = lock.get("options", {})
            self._shared_groups = lock.get("manifest", {}).get("dependency-groups", {})
            self._local = {
                (self._folder / place).resolve(): package
                for package in self._packages
                for kind, place in package["source"].items()
                if kind in ("editable", "virtual", "directory")
            }

    def require_fresh(self, default_index: str) -> None:
        """Has uv compare the lock with the project, if uv finds a Python that the project allows.

        `default_index` is the one that uv would use here.
        """
        if not (self._folder / "pyproject.toml").is_file():
            return
        failure = self._check(self._as_when_locked(default_index), "--offline")
        failure = failure and self._check(self._uv)
        if isinstance(failure, NoSolution) or "needs to be updated" in str(failure):
            said = [line for line in str(failure).splitlines() if "cause:" in line]
            cause = "\n".join(["it no longer matches the project.", *said])
            raise LockBehind(self._path, cause, "uv lock")
        if failure:
            raise Failed(f"uv could not compare {self._path.name} with the project: {failure}")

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
        return replace(self._uv, variables={**self._uv.variables, **variables})

    def _check(self, uv: Uv, *options: str) -> Failed | None:
        try:
            uv.run("lock", "--check", INTERPRETER, *options)
        except Failed as error:
            if "incompatible with the project's Python requirement" not in str(error):
                return error
            try:
                uv.run("lock", "--check", *options)
            except Failed as again:
                has_none = re.search("No interpreter found|Failed to inspect Python", str(again))
                return None if has_none else again
        return None

    def solve(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Resolution:
        packages = confirm.with_indexes(self._edges.records, target, self._select(target, parts))
        requires: dict[str, set[str]] = {"": set()}
        for note in self._exported(*uv_options(parts)):
            name = annotated.named(note.requirement)
            name = name or annotated.package_of(note.requirement, packages, self._folder)
            if name and target.holds(note.marker):
                for parent in note.required_by or {""}:
                    requires.setdefault(parent, set()).add(name)
        with blaming(self._path):
            self._add_local_edges(requires, parts)
        return Resolution(packages, requires)

    def _add_local_edges(self, requires: dict[str, set[str]], parts: Sequence[Part]) -> None:
        """An export has no line for a project that is no package, and no edges from groups.

        It also counts the requirements of the project's extras as the project's own.
        """
        virtual = {p["name"] for p in self._local.values() if "virtual" in p["source"]}
        for package in self._local.values():
            direct = _names(package.get("dependencies", ()))
            requires.setdefault(package["name"], set()).update(direct & virtual)
        own = self._local.get(self.root or Path(), {})
        groups = {**self._shared_groups, **own.get("dev-dependencies", {})}
        for kind, name in parts:
            table = groups if kind == "groups" else own.get("optional-dependencies", {})
            requires[""] |= _names(table.get(name, ()))
        if own:
            requires[own["name"]] &= _names(own.get("dependencies", ()))
        requires[""] |= {own["name"]} if own else virtual

    def needs(self, target: Target, parts: Sequence[Part], whole: Resolution) -> set[str]:
        return set(self._select(target, parts))

    def _select(self, target: Target, parts: Sequence[Part]) -> dict[str, Package]:
        pruned = [f"--prune={name}" for name in self._edges.without]
        notes = self._exported(*uv_options(parts), *pruned)
        with blaming(self._path):
            entries = [
                uv_lock_files.entry_for(note, self._packages, self._folder)
                for note in notes
                if target.holds(note.marker)
            ]
            entries = output.without_forbidden_wheels(entries, self._folder)
            return output.from_pylock({"packages": entries}, self._folder, target)

    def _export(self, *options: str) -> list[annotated.Note]:
        fixed = ("--frozen", "--no-default-groups", "--no-header", f"--directory={self._folder}")
        try:
            text = self._uv.run("export", "--format=requirements.txt", *fixed, *options)
        except Failed as error:
            raise UsageError(f"uv cannot export {self._path}: {error}") from None
        return list(annotated.read(text))


def _names(edges: Sequence[settings.Table]) -> set[str]:
    return {edge["name"] for edge in edges}
