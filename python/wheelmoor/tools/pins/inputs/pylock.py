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
from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import confirm
from wheelmoor.tools.pins.inputs.selector import Selector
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


class PylockSelector(Selector):
    def __init__(self, recorder: Recorder, declared: Declared, lock: Lock) -> None:
        self._recorder, self._project, self._lock = recorder, declared.project, lock
        self.without = declared.without
        if str(lock.document["lock-version"]).partition(".")[0] != "1":
            raise WheelmoorError(f"{lock.path.name} is of a newer format than 1. Update wheelmoor.")
        documents.require_shape(lock.document, _SHAPE, lock.path.name)
        self.requires_python = SpecifierSet(lock.document.get("requires-python", ""))
        self.environments = list(lock.document.get("environments", ()))

    def choose(
        self, target: PinTarget, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> PackagesByName:
        lock, path = self._lock.document, self._lock.path
        for part in parts:
            listed = lock.get("extras" if part.kind == "extras" else "dependency-groups", ())
            if part.name not in set(map(canonicalize_name, listed)):
                have = ", ".join(sorted(listed)) or "none"
                raise UsageError(f"{path.name} has no {part.noun} {part.name}. It has: {have}.")
        kept = [entry for entry in lock.get("packages", ()) if entry["name"] not in self.without]
        kept = output.without_forbidden_wheels(kept, path.parent)
        chosen = self._lock.chosen(parts)
        packages = output.packages_for({"packages": kept}, path.parent, target, **chosen)
        own = self._project
        if own and own.name and own.is_package and own.name not in self.without:
            locked = packages.get(own.name)
            if not locked or not locked.is_folder:
                packages[own.name] = ResolvedPackage.of_project(own.name, own.folder)
        return confirm.with_indexes(self._recorder, target, packages)

    def roots(self, target: PinTarget, part: Part, packages: PackagesByName) -> list[Requirement]:
        """With no project beside it, a lock does not say which extras it was asked for.

        So an extra counts as asked for if it explains a package that no other requires, as
        `jax[cuda13]` explains jax-cuda13-plugin.
        """
        if self._project or part != BASE:
            return []
        wheels = [package for package in packages.values() if package.kind == "wheel"]
        read = self._recorder.session.in_parallel(
            "reading wheels", self._recorder.metadata, wheels, REQUESTS
        )
        plain = [walk.for_extra(metadata.requires, "", target.holds) for metadata in read]
        required = {package_name(item) for items in plain for item in items}
        found = []
        for wheel, metadata in zip(wheels, read, strict=True):
            for extra in metadata.fields.get("provides_extra", ()):
                more = set(
                    map(package_name, walk.for_extra(metadata.requires, extra, target.holds))
                )
                if more <= packages.keys() and more - required - {wheel.name}:
                    found.append(Requirement(f"{wheel.name}[{extra}]"))
        return found
