"""A pylock.toml, which is followed exactly."""

from collections.abc import Mapping, Sequence

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import documents, walk
from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.locks import Lock
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.builder.pin.requirements import project
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import confirm
from wheelmoor.tools.pins.inputs.reader import Reader
from wheelmoor.tools.pins.session import REQUESTS
from wheelmoor.tools.pins.uv import output

_FILE = {"hashes": {"*": str}, "name": str, "size": int, "subdirectory": str}
_PLACED = ({"!path": str, **_FILE}, {"!url": str, **_FILE})
_SHAPE = {
    "dependency-groups": [str],
    "environments": [Marker],
    "extras": [str],
    "packages": [
        {
            "archive": _PLACED,
            "directory": {"!path": str, "subdirectory": str},
            "index": str,
            "sdist": _PLACED,
            "vcs": ({"!commit-id": str, "!path": str}, {"!commit-id": str, "!url": str}),
            "wheels": [_PLACED],
        }
    ],
    "requires-python": SpecifierSet,
}


class Pylock(Reader):
    def __init__(self, records: Records, declared: Declared, lock: Lock) -> None:
        self._records, self._project, self._lock = records, declared.project, lock
        self.without = declared.without
        if str(lock.document["lock-version"]).partition(".")[0] != "1":
            raise WheelmoorError(f"{lock.path.name} is of a newer format than 1. Update wheelmoor.")
        documents.require_shape(lock.document, _SHAPE, lock.path.name)
        self.requires_python = SpecifierSet(lock.document.get("requires-python", ""))
        self.environments = list(lock.document.get("environments", ()))

    def choose(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Chosen:
        lock, path = self._lock.document, self._lock.path
        for kind, name in parts:
            listed = lock.get("extras" if kind == "extras" else "dependency-groups", ())
            if name not in set(map(canonicalize_name, listed)):
                have = ", ".join(sorted(listed)) or "none"
                raise UsageError(f"{path.name} has no {kind[:-1]} {name}. It has: {have}.")
        kept = [entry for entry in lock.get("packages", ()) if entry["name"] not in self.without]
        kept = output.without_forbidden_wheels(kept, path.parent)
        chosen = self._lock.chosen(parts)
        packages = output.from_pylock({"packages": kept}, path.parent, target, **chosen)
        own = self._project
        is_installed = own and own.name and own.is_package and own.name not in self.without
        if own and is_installed and not (own.name in packages and packages[own.name].is_folder):
            packages[own.name] = Package(own.name, "", "local", str(own.folder), editable=True)
        return confirm.with_indexes(self._records, target, packages)

    def roots(self, target: Target, part: Part, packages: Chosen) -> list[Requirement]:
        """With no project beside it, a lock does not say which extras it was asked for.

        Those count that explain a package which no other requires, as with `jax[cuda13]`.
        """
        if self._project or part != BASE:
            return []
        wheels = [package for package in packages.values() if package.kind == "wheel"]
        read = self._records.session.each(
            "reading wheels", self._records.metadata, wheels, REQUESTS
        )
        plain = [walk.under(metadata.requires, "", target.holds) for metadata in read]
        required = {project(item) for items in plain for item in items}
        found = []
        for wheel, metadata in zip(wheels, read, strict=True):
            for extra in metadata.fields.get("provides_extra", ()):
                more = set(map(project, walk.under(metadata.requires, extra, target.holds)))
                if more <= packages.keys() and more - required - {wheel.name}:
                    found.append(Requirement(f"{wheel.name}[{extra}]"))
        return found
