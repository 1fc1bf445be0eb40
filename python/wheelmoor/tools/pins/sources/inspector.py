"""What each source says of itself: its version, its licence, and what it and its build require."""

import threading
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import UvSetup
from wheelmoor.tools.pins.sources import fetch
from wheelmoor.tools.pins.sources.backend import Backend

_REUSED = {"version", "sha256", "license", "license_hints", "build_requires"}
"""The fields that are taken from the previous pin's record of the same source."""


class SourceInspector:
    """Each source is fetched once, and only if the previous pin does not say enough of it."""

    def __init__(self, recorder: Recorder, setup: UvSetup) -> None:
        self._recorder, self._setup = recorder, setup
        self._backends: dict[str, Backend] = {}
        self._locks: dict[str, threading.RLock] = {}
        self.build_requires: dict[str, list[str]] = {}
        """By the source's key. A local wheel has none."""
        self.computed: dict[str, list[str]] = {}
        """The Requires-Dist of each local package that has no pyproject.toml which states it."""

    def backend(self, source: ResolvedPackage) -> Backend:
        key, session = self._recorder.key(source), self._recorder.session
        with self._lock(source):
            if key not in self._backends:
                session.say(f"reading the source of {source.name} {source.version}".strip())
                tree = fetch.fetch(self._recorder, source)
                self._backends[key] = Backend(session, self._setup, tree, source.name)
            return self._backends[key]

    def requirements(self, source: ResolvedPackage) -> list[Requirement]:
        with self._lock(source):
            if source.filename.endswith(".whl"):
                found = _of_local_wheel(source)
            elif (stated := self.backend(source).tree.requirements()) is not None:
                return stated
            else:
                try:
                    found = self.backend(source).metadata()
                except WheelmoorError as error:
                    raise WheelmoorError(
                        f"cannot learn what {source.name} requires: {error}\n"
                        "You can state it with uv's `dependency-metadata`."
                    ) from None
        if source.kind == "local":
            self.computed[source.name] = found.fields.get("requires_dist", [])
        return found.requires

    def is_described(self, source: ResolvedPackage) -> bool:
        """Whether `add` needs none of the source's files."""
        old = self._recorder.previous_record(source) or {}
        return source.filename.endswith(".whl") or "build_requires" in old

    def add(self, source: ResolvedPackage, *, asks_backend: bool) -> None:
        """Records the source. Without `asks_backend`, its back end runs only to tell a version."""
        key = self._recorder.key(source)
        record: Record = {"name": source.name, "kind": source.kind, **self._recorder.place(source)}
        if source.kind == "sdist":
            record["file"] = source.filename
        if source.kind == "local":
            record["editable"] = source.editable
        if source.ref:
            record["ref"] = source.ref
        if source.subdirectory:
            record["subdirectory"] = source.subdirectory
        if source.filename.endswith(".whl"):
            found = _of_local_wheel(source)
            record |= {"version": source.version} | found.licence | found.linking(source.filename)
        elif (old := self._recorder.previous_record(source)) and "build_requires" in old:
            record |= {name: old[name] for name in old.keys() & _REUSED}
            self.build_requires[key] = old["build_requires"]
        else:
            record |= self._inspect(source, asks_backend)
        self._recorder.sources[key] = record

    def _inspect(self, source: ResolvedPackage, asks_backend: bool) -> Record:
        backend, session = self.backend(source), self._recorder.session
        tree = backend.tree
        found, requires = tree.stated, list(tree.build_system["requires"])
        version = source.version or found.fields.get("version")
        is_complete = True
        if asks_backend or not version:
            try:
                requires += backend.requires()
                if not found.fields.get("version"):
                    found = backend.metadata()
            except WheelmoorError as error:
                if not version:
                    raise WheelmoorError(f"cannot learn {source.name}'s version: {error}") from None
                is_complete = False
                session.warn(
                    f"warning: {source.name} was not asked for further build requirements: {error}"
                    "\nIf its build lacks one, add it to uv's `extra-build-dependencies`."
                )
        self.build_requires[self._recorder.key(source)] = requires = sorted(set(requires))
        session.linked.update([*requires, tree.links()])
        record = {"version": _normal(source, version or found.fields.get("version", ""))}
        record |= found.licence | ({"sha256": tree.sha256} if source.kind == "sdist" else {})
        if source.kind == "local":
            is_static = source.is_folder and tree.requirements() is not None
            return record if is_static else record | {"dynamic": True}
        # The list only saves asking again, so one whose URLs hold a secret is not kept.
        is_public = all(urls.redact(line) == line for line in requires)
        return record | {"build_requires": requires} if is_complete and is_public else record

    def _lock(self, source: ResolvedPackage) -> threading.RLock:
        return self._locks.setdefault(self._recorder.key(source), threading.RLock())


def _of_local_wheel(wheel: ResolvedPackage) -> Metadata:
    with Path(wheel.location).open("rb") as file:
        return wheel_metadata.of_wheel(wheel.name, wheel.location, file)


def _normal(source: ResolvedPackage, version: str) -> str:
    try:
        return str(Version(version))
    except InvalidVersion:
        raise WheelmoorError(
            f"{source.name} says that its version is {version!r}, which is not a valid one. "
            "Correct it if it is yours, or else pin another release."
        ) from None
