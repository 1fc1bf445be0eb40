"""A poetry.lock or a pdm.lock, which is followed exactly.

The lock's own tool lists the versions. uv finds their files and resolves nothing, and each file
must have one of the lock's hashes.
"""

import functools
import re
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.builder.pin.requirements import expand_variables, package_name
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs.exporters import Exporter
from wheelmoor.tools.pins.inputs.selector import Selector
from wheelmoor.tools.pins.uv import annotations, indexes, resolve
from wheelmoor.tools.pins.uv.run import NoSolution, Uv

# The hashes decide which file is right, so a version may come from whichever index has it.
_AS_LISTED = ("--no-deps", "--index-strategy=unsafe-first-match")
_FILES = [{"!hash": str}]
_SHAPE = {
    "metadata": {"files": {"*": _FILES}},
    "package": [{"!version": Version, "files": _FILES, "source": {"url": str}, "url": str}],
}


class ExportSelector(Selector):
    def __init__(
        self, recorder: Recorder, uv: Uv, tool: Exporter, without: Collection[str]
    ) -> None:
        self._recorder, self._tool, self._session = recorder, tool, recorder.session
        # In an empty folder, uv does not read a `[tool.uv]`, which the lock's tool did not follow.
        self._uv = replace(uv, project=self._session.new_folder())
        self._exported = functools.cache(self._export)
        self._exporting = threading.Lock()
        self._lock_name, lock = tool.lock.path.name, tool.lock.document
        documents.require_shape(lock, _SHAPE, self._lock_name)
        self._locked = {
            (canonicalize_name(entry["name"]), Version(entry["version"])): entry
            for entry in lock.get("package", ())
        }
        self._files_by_name = lock.get("metadata", {}).get("files", {})  # Before Poetry 1.3.
        self.requires_python, self.without = tool.project.requires_python, without
        self._session.logins.learn_settings([{"index": tool.sources}])
        self._session.say(f"asking {tool.name} to export {self._lock_name}")
        tool.require_fresh(self._session.machine.uv)

    def choose(
        self, target: PinTarget, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> PackagesByName:
        options, lines = self._lines(target, parts)
        by_index: dict[str | None, dict[str, list[str]]] = {}
        for line in lines:
            index, hashes = self._locked_as(line)
            by_index.setdefault(index, {})[line] = hashes
        packages: PackagesByName = {}
        for index, hashes_by_line in by_index.items():
            packages |= self._find(target, index, options, hashes_by_line)
        if (own := self._tool.project).is_package:
            packages[own.name] = ResolvedPackage.of_project(own.name, own.folder)
        return packages

    def roots(self, target: PinTarget, part: Part, packages: PackagesByName) -> list[Requirement]:
        return [item for item in self._tool.roots(part) if package_name(item) in packages]

    def _export(self, *parts: Part) -> list[str]:
        text = self._tool.export(self._session.machine.uv, parts)
        return [line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]

    def _lines(self, target: PinTarget, parts: Sequence[Part]) -> tuple[list[str], list[str]]:
        """The export's index options, and its requirements for the target."""
        with self._exporting:
            exported = self._exported(*parts)
        options, lines = [], []
        for line in exported:
            if line.startswith("--"):
                option, _, url = line.partition(" ")
                if option != "--trusted-host" and urls.public(url) != indexes.built_in():
                    # As the default index, it would give way to this machine's mirror.
                    option = option.replace("--index-url", "--extra-index-url")
                    url = expand_variables(url)
                    url = self._session.logins.added_to(url) if urls.is_web(url) else url
                    options.append(f"{option} {url}")
                continue
            requirement, _, marker = line.partition("; ")
            if not marker or target.holds(Marker(marker)):
                lines.append(self._for_uv(requirement.strip()))
        if not lines and any(not line.startswith("--") for line in exported):
            raise NoSolution(f"{self._lock_name} has no package for this Python and system.")
        left_out = {*self.without, self._tool.project.name}
        return options, [line for line in lines if annotations.named(line) not in left_out]

    def _for_uv(self, line: str) -> str:
        """Rewrites PDM's `${PROJECT_ROOT}`, relative paths and `#egg=` into what uv reads."""
        folder = self._tool.folder.as_uri()
        line = re.sub(r"file:///\$\{PROJECT_ROOT\}|\{root:uri\}", lambda _: folder, line)
        line = re.sub(r"^(-e |)(?=\.\.?/)", lambda start: f"{start[1]}{folder}/", line)
        if egg := re.fullmatch(r"(-e )?(\S+?)[#&]egg=([^&]+)&?(.*)", line):
            editable, url, name, more = egg.groups()
            url = f"{url}#{more}" if more else url
            return f"-e {url}" if editable and url.startswith("file:") else f"{name} @ {url}"
        return line

    def _locked_as(self, line: str) -> tuple[str | None, list[str]]:
        """The index that the lock names for the line, if any, and the sha256 of each file."""
        name, version = annotations.named(line), line.partition("==")[2]
        link = line.partition("@")[2].strip()
        if not name or (link and not urls.is_web(link)):  # A folder or a commit has no hash.
            return None, []
        if link:
            entry = self._linked(link)
        else:
            entry = self._locked.get((canonicalize_name(name), Version(version)))
        if not entry:
            raise documents.malformed(self._lock_name, f"it has no entry for {name}")
        files = entry.get("files") or self._files_by_name.get(entry["name"], ())
        hashes = [file["hash"].partition(":") for file in files]
        source = entry.get("source", {})
        index = source.get("url") if source.get("type") == "legacy" else None
        return index, [value for algorithm, _, value in hashes if algorithm == "sha256"]

    def _linked(self, link: str) -> Table | None:
        """The lock's entry for a file that is required by its URL."""
        for entry in self._locked.values():
            url = entry.get("url") or entry.get("source", {}).get("url", "")
            if urls.public(expand_variables(url)) == urls.public(expand_variables(link)):
                return dict(entry)
        return None

    def _find(
        self,
        target: PinTarget,
        index: str | None,
        options: Sequence[str],
        hashes_by_line: Mapping[str, Sequence[str]],
    ) -> dict[str, ResolvedPackage]:
        session, uv = self._session, self._uv
        if index and urls.public(index) != indexes.built_in():
            session.logins.learn(index)
            uv = indexes.with_only(uv, session.logins.added_to(index))
        file = session.new_folder() / "requirements.txt"
        file.write_text("\n".join([*options, *hashes_by_line]), "utf-8")
        request = resolve.CompileRequest(uv, files=[str(file)], options=_AS_LISTED)
        allowed = {annotations.named(line) or "": set(h) for line, h in hashes_by_line.items() if h}
        packages = resolve.resolve(session, request, target, {}, allowed)
        self._recorder.require_hashes(packages, allowed, self._lock_name)
        return packages
