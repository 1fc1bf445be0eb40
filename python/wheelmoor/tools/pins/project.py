"""Pins a whole project: solves each target, and keeps what the earlier pin decided."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.core.wording import count
from wheelmoor.tools.pins import made_from
from wheelmoor.tools.pins.file import pinfile, safeguards
from wheelmoor.tools.pins.file.pinfile import ByTarget, Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph import project_targets, solving, targets, variants
from wheelmoor.tools.pins.graph.dependencies import Edges
from wheelmoor.tools.pins.graph.package import Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs import files as inputs
from wheelmoor.tools.pins.inputs import readers
from wheelmoor.tools.pins.request import Options
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.sources.build_requirements import Builds
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import Failed


@dataclass(frozen=True)
class Solved:
    request: Record
    variants: Mapping[str, Mapping[Target, Resolution]]
    """The default first. A project with no variants has one, with no name."""


class Project:
    """The pin at `output` is `previous`. `solve` asks uv, and `pin` records an answer."""

    def __init__(
        self,
        session: Session,
        paths: Sequence[Path],
        output: Path,
        previous: Pin | None,
        options: Options,
    ) -> None:
        if previous and previous.format != pinfile.PROJECT:
            raise UsageError(
                f"{output} pins a single package, not a project. Choose another --output."
            )
        self._session, self._output, self._previous = session, output, previous
        self._options = options
        self.named = " and ".join(map(str, paths))
        self._given = given = inputs.sort(paths, session.folder())
        self._request = _request(previous, options) | _remembered(paths, given, output.parent)

        file = given.project or given.lock
        self._folder = file.absolute().parent.resolve() if file else None
        uv = replace(session.uv, project=self._folder)
        self._workspace = session.workspace(uv)
        self._lock = readers.lock_of(given, self._workspace)
        index = options.index or self._request.get("index")
        self.uv, indexes, tables = session.configure(
            uv, index, given.files, given.stdin, root=self._workspace, is_locked=bool(self._lock)
        )
        if given.project and not self._lock and readers.needs_lock(self._workspace):
            self._lock = readers.make_lock(session, self.uv, self._workspace, options)
        if not (previous and previous.inputs):
            followed = [path.name for path in (*paths, self._lock) if path]
            for sentence in inputs.locks_passed_over(self._folder or Path(), followed):
                session.say(f"warning: {sentence}")

        self._records = Records(session, previous, output.parent)
        self._edges = Edges(self._records, self.uv, self._request["without"], previous)
        self._builds = Builds(self._records, self.uv, indexes, tables, previous, options)
        self.reader = readers.opened(self._edges, given, self._lock, indexes.urls[0], options)
        self.why_default = ""
        self._conflicts = variants.Conflicts([])
        self.variants = self._choose_variants()

    def _choose_variants(self) -> list[str]:
        """The default first. It becomes the request's `variant`, and leaves its `extras`."""
        if self._folder and (not self._lock or self._lock.name == "uv.lock"):
            with inputs.blaming(self._folder / "pyproject.toml"):
                document = settings.toml(self._folder / "pyproject.toml")
                self._conflicts = variants.conflicts_in(document)
        conflicts, extras = self._conflicts, self._request["extras"]
        remembered = self._previous.request.get("variant", "") if self._previous else ""
        wants_all = remembered or self._options.all_variants
        if not conflicts.extras or (conflicts.is_settled_by(extras) and not wants_all):
            return [""]
        default, self.why_default = conflicts.default(extras, remembered)
        self._request["variant"] = default
        if self._previous and extras == [default]:  # To choose a variant drops no other extra.
            extras = self._previous.request["extras"]
        self._request["extras"] = [name for name in extras if name not in conflicts.extras]
        return [default, *(name for name in conflicts.extras if name != default)]

    def _parts(self, variant: str) -> tuple[list[Part], list[Part]]:
        """Those that the variant always has, and those that an environment may leave out."""
        optional = [(kind, name) for kind in ("extras", "groups") for name in self._request[kind]]
        if not variant:
            return [], optional
        own = ("extras", variant)
        return [own], [part for part in optional if not self._conflicts.between(own, part)]

    def _earlier(self, variant: str) -> Pin | None:
        return self._previous.variant(variant) if self._previous else None

    def solve(self, python: str | None = None) -> Solved:
        """For this Python, or else for those that the options or the earlier pin name."""
        session, named = self._session, self.named
        request = self._request | ({"pythons": [python]} if python else {})
        candidates = project_targets.candidates(named, self.reader, request)
        session.say(f"resolving {named} for {count(len(candidates), 'target')}")
        default, *others = self.variants
        solved, reasons = self._solve_variant(default, candidates, {})
        first = project_targets.kept(session, named, solved, reasons, request, self._previous)
        found = {default: first}
        for variant in others:
            solved, reasons = self._solve_variant(variant, list(first), first)
            for line in targets.grouped(reasons.items()):
                session.say(f"warning: the extra {variant} is left out for {line}")
            if solved:
                found[variant] = solved
        return Solved(request, found)

    def _solve_variant(
        self, variant: str, candidates: Sequence[Target], default: Mapping[Target, Resolution]
    ) -> tuple[dict[Target, Resolution], dict[Target, str]]:
        """The `default` variant's versions are preferred, so that the two share their wheels."""
        always, optional = self._parts(variant)
        parts, earlier = [*always, *optional], self._earlier(variant)

        def solve(target: Target) -> Resolution:
            old = earlier.records(pinfile.at(earlier.targets, target)) if earlier else {}
            preferred = self._options.staying(old)
            if target in default:
                for name, package in default[target].packages.items():
                    if package.version and "+" not in package.version:  # Not 2.9+cpu.
                        preferred[name] = self._records.brief(package)
            found = self.reader.solve(target, parts, preferred)
            if self._lock and self._folder:
                without = self._request["without"]
                readers.require_met(self._lock, self._folder, target, parts, found, without)
            where = f"{target} with {variant}" if variant else target
            self._session.say(f"{where}: {count(len(found.packages), 'package')}")
            return found

        return solving.for_each(self._session, candidates, solve)

    def pin(self, solved: Solved) -> Pin:
        records = self._records
        tables = {name: self._tables(name, found) for name, found in solved.variants.items()}
        own = records.location(self.reader.root or Path.cwd())
        for source in records.sources.values():
            if source.get("location") == own:
                source["project"] = True
        records.note_missing_licences()
        default = tables.pop(self.variants[0])
        pin = Pin(
            format=pinfile.PROJECT,
            request=solved.request,
            wheels=records.wheels,
            sources=records.sources,
            targets=default["targets"],
            parts=default["parts"],
            builds=default["builds"],
            tools=default["tools"],
            variants={
                name: {key: table for key, table in found.items() if table}
                for name, found in tables.items()
            },
            inputs=self._fingerprints(),
            has_tests=any(any(Path().glob(f"{name}/**/test_*.py")) for name in ("test", "tests")),
        )
        safeguards.refuse(safeguards.secrets(pin, self._session.logins), self._losses(pin))
        return pin

    def _tables(self, variant: str, solved: Mapping[Target, Resolution]) -> dict[str, ByTarget]:
        records, earlier = self._records, self._earlier(variant)
        records.add_wheels(p for found in solved.values() for p in found.packages.values())
        builds = replace(self._builds, previous=earlier)
        edges = replace(self._edges, previous=earlier)
        closures = builds.of(solved)
        tools = {target: builds.tools(target, found) for target, found in closures.items()}
        tables = {
            "targets": {target: edges.entries(target, found) for target, found in solved.items()},
            "parts": self._needs(variant, solved),
            "builds": {
                target: {key: records.entries(closure) for key, closure in found.items()}
                for target, found in closures.items()
            },
            "tools": {target: toolkit for target, toolkit in tools.items() if toolkit},
        }
        return {key: pinfile.nested(table) for key, table in tables.items()}

    def _needs(self, variant: str, solved: Mapping[Target, Resolution]) -> dict[Target, Record]:
        """What the project needs alone, and with each of its extras and groups."""
        always, optional = self._parts(variant)
        if not (self._request["extras"] or self._request["groups"]):
            return {}

        def of(target: Target) -> Record:
            whole = solved[target]

            def needed(*more: Part) -> set[str]:
                if list(more) == optional:
                    return set(whole.packages)
                return self.reader.needs(target, [*always, *more], whole) & whole.packages.keys()

            base = needed()
            found: Record = {"base": sorted(base), "extras": {}, "groups": {}}
            for kind, name in optional:
                found[kind][name] = sorted(base | needed((kind, name)))
            return found

        found = self._session.each("resolving extras and groups", of, solved, RESOLVERS)
        return dict(zip(solved, found, strict=True))

    def _fingerprints(self) -> dict[str, Record]:
        sources = self._records.sources.values()
        folders = {self._records.folder / s["location"] for s in sources if s["kind"] == "local"}
        if self._folder:
            folders |= {self._folder, self._workspace, *self._members()}
        projects = {Path(os.path.normpath(folder)) for folder in folders if folder.is_dir()}
        projects = {folder for folder in projects if not self._session.is_scratch(folder)}
        return made_from.fingerprints(
            self._given, self._lock, self._workspace, projects, self._output.parent
        )

    def _members(self) -> list[Path]:
        """The folders of the workspace, also of those members that are no packages."""
        if "workspace" not in settings.tool(self._workspace, "uv"):
            return []
        try:
            return list(map(Path, self.uv.run("workspace", "list", "--paths").splitlines()))
        except Failed:
            return []

    def _losses(self, pin: Pin) -> Iterator[str]:
        previous, output = self._previous, self._output
        if not previous:
            return
        yield from safeguards.new_hashes(pin, previous, output)
        for name in self.variants:
            if name != self.variants[0] and name not in previous.variant_names:
                continue
            old = previous.variant(name)
            new = pin.variant(name) if name in pin.variant_names else replace(pin, targets={})
            yield from safeguards.lost_indexes(new, old, output, self._options)
            if not self._options.prune:
                yield from safeguards.lost_targets(new, old, output)


def _request(previous: Pin | None, options: Options) -> Record:
    """The options that later pins keep."""
    old = previous.request if previous else {}
    request: Record = {}
    for key in ("extras", "groups", "pythons", "systems"):
        given = getattr(options, key)
        request[key] = list(old.get(key, ()) if given is None else given)
    if options.usual_groups:
        request["usual_groups"] = True
    kept = () if "" in options.without else old.get("without", ())
    request["without"] = sorted({*kept, *options.without} - {""})
    if index := old.get("index") if options.index is None else options.index:
        request["index"] = urls.public(index)
    return request


def _remembered(paths: Sequence[Path], given: inputs.Inputs, pin_folder: Path) -> Record:
    """The files, and the folder that uv ran in, each from the pin's. A pipe can't be read again."""
    if "-" in given.files:
        return {"files": []}
    found: Record = {"files": [made_from.relative(path, pin_folder) for path in paths]}
    if (folder := os.path.relpath(Path.cwd(), pin_folder.resolve())) != ".":
        found["folder"] = folder
    return found
