"""A pylock.toml, which is followed exactly."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.dependencies import Edges
from wheelmoor.tools.pins.graph.package import Package, Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import confirm
from wheelmoor.tools.pins.inputs.files import blaming
from wheelmoor.tools.pins.inputs.reader import Reader
from wheelmoor.tools.pins.uv import output, settings


class Pylock(Reader):
    def __init__(self, edges: Edges, path: Path) -> None:
        self._edges, self._path = edges, path
        self.root = self._folder = path.absolute().parent.resolve()
        self._lock = lock = settings.toml(path)
        with blaming(path):
            if str(lock["lock-version"]).partition(".")[0] != "1":
                raise WheelmoorError(f"{path} is of a newer format than 1. Update wheelmoor.")
            self.requires_python = SpecifierSet(lock.get("requires-python", ""))
            self.environments = list(lock.get("environments", ()))

    def solve(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Resolution:
        packages = confirm.with_indexes(self._edges.records, target, self._select(target, parts))
        return Resolution(packages, self._edges.from_metadata(target, packages, {}))

    def needs(self, target: Target, parts: Sequence[Part], whole: Resolution) -> set[str]:
        return set(self._select(target, parts))

    def _select(self, target: Target, parts: Sequence[Part]) -> dict[str, Package]:
        lock = self._lock
        with blaming(self._path):
            for kind, name in parts:
                listed = lock.get("extras" if kind == "extras" else "dependency-groups", ())
                if name not in set(map(canonicalize_name, listed)):
                    have = ", ".join(sorted(listed)) or "none"
                    raise UsageError(f"{self._path} has no {kind[:-1]} {name}. It has: {have}.")
            extras = frozenset(name for kind, name in parts if kind == "extras")
            groups = frozenset(name for kind, name in parts if kind == "groups")
            groups |= frozenset(lock.get("default-groups", ()))
            kept = [p for p in lock.get("packages", ()) if p["name"] not in self._edges.without]
            kept = output.without_forbidden_wheels(kept, self._folder)
            return output.from_pylock(
                {"packages": kept}, self._folder, target, extras=extras, dependency_groups=groups
            )
