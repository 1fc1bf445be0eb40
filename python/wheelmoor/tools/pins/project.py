"""Pins a whole project: solves each target, and keeps what the previous pin decided."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement

from wheelmoor.builder.pin import models, requirements
from wheelmoor.builder.pin.declared import BASE
from wheelmoor.builder.pin.fit import Mismatch
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.core.wording import count
from wheelmoor.tools.pins.file import addresses, made_from, pinfile, safeguards
from wheelmoor.tools.pins.file.pinfile import ByTarget, Pin, Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph import dependencies, project_targets, solving, targets
from wheelmoor.tools.pins.graph.dependencies import Dependencies
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.graph.variants import Variants
from wheelmoor.tools.pins.inputs import dispatch, locking, project_inputs
from wheelmoor.tools.pins.models import records as model_records
from wheelmoor.tools.pins.repository import FlakeView
from wheelmoor.tools.pins.request import PinOptions
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.sources.build_requirements import BuildResolver
from wheelmoor.tools.pins.sources.inspector import SourceInspector


@dataclass(frozen=True)
class Solution:
    request: Record
    variants: Mapping[str, Mapping[PinTarget, PackagesByName]]
    """By name, the default one first. A project without variants has one, named ""."""

    def packages(self) -> Iterator[ResolvedPackage]:
        for by_target in self.variants.values():
            for chosen in by_target.values():
                yield from chosen.values()


class ProjectPinner:
    """Pins the project that `paths` describe. `solve` asks uv, and `pin` records its solution.

    `previous` is the pin that lies at `output` now.
    """

    def __init__(
        self,
        session: Session,
        paths: Sequence[Path],
        output: Path,
        previous: Pin | None,
        options: PinOptions,
    ) -> None:
        if previous and previous.format == pinfile.RELEASE:
            raise UsageError(
                f"{output} pins a single package, not a project. Choose another --output."
            )
        self._session, self._output, self._previous = session, output, previous
        self._options, self._paths = options, paths
        self.named = " and ".join(map(str, paths))
        if not previous:
            session.client.get_ready()
        inputs = project_inputs.load(session, paths, output.parent, previous, options)
        self.declared, self.request, self._given = inputs.declared, inputs.request, inputs.given
        self._view = FlakeView(output.parent)
        self._models = models.listed(self.declared)
        self._recorder = Recorder(session, previous, output.parent)
        self._for_builds = session.for_builds(inputs.setup)
        self._sources = SourceInspector(self._recorder, self._for_builds)
        self.selector = dispatch.selector_for(self._recorder, inputs, previous, options)
        self.variants = Variants(self.declared, self.request, previous, options)

    def solve(self, python: str | None = None) -> Solution:
        """Chooses packages for this Python, or else for those that the request names."""
        session, named = self._session, self.named
        request = self.request | ({"pythons": [python]} if python else {})
        candidates = project_targets.candidates(named, self.selector, request)
        session.say(f"resolving {named} for {count(len(candidates), 'target')}")
        default, *others = self.variants.names
        solved, reasons = self._solve_variant(default, candidates, {})
        first = project_targets.kept(session, named, solved, reasons, request, self._previous)
        found = {default: first}
        for variant in others:
            solved, reasons = self._solve_variant(variant, list(first), first)
            for line in targets.grouped(reasons.items()):
                session.say(f"warning: the extra {variant} is left out for {line}")
            if solved:
                found[variant] = solved
        return Solution(request, found)

    def _earlier(self, variant: str) -> Pin | None:
        return self._previous.variant(variant) if self._previous else None

    def _solve_variant(
        self,
        variant: str,
        candidates: Sequence[PinTarget],
        default: Mapping[PinTarget, PackagesByName],
    ) -> tuple[dict[PinTarget, PackagesByName], dict[PinTarget, str]]:
        """The `default` variant's versions are preferred, so that the two share their wheels."""
        always, optional = self.variants.parts(variant)
        earlier = self._earlier(variant)

        def solve(target: PinTarget) -> PackagesByName:
            old = earlier.records(pinfile.at(earlier.targets, target)) if earlier else {}
            preferred = self._options.not_upgraded(old)
            for name, package in default.get(target, {}).items():
                if package.version and "+" not in package.version:  # Not 2.9+cpu.
                    preferred[name] = self._recorder.preference(package)
            found = self.selector.choose(target, [*always, *optional], preferred)
            where = f"{target} with {variant}" if variant else target
            self._session.say(f"{where}: {count(len(found), 'package')}")
            return found

        return solving.for_each(self._session, candidates, solve)

    def pin(self, solved: Solution) -> Pin:
        recorder, declared = self._recorder, self.declared
        tables = {name: self._tables(name, found) for name, found in solved.variants.items()}
        own = recorder.location(declared.project.folder if declared.project else declared.folder)
        for source in recorder.sources.values():
            if source.get("location") == own:
                source["project"] = True
        recorder.note_missing_licences()
        default = tables.pop(self.variants.names[0])
        pinned = self._previous.models if self._previous else {}
        pin = Pin(
            format=pinfile.PROJECT,
            request=solved.request,
            wheels=recorder.wheels,
            sources=recorder.sources,
            targets=default["targets"],
            parts=default["parts"],
            builds=default["builds"],
            tools=default["tools"],
            variants={
                name: {key: table for key, table in found.items() if table}
                for name, found in tables.items()
            },
            models=model_records.pin(self._session, self._models, pinned, self._options),
            has_tests=any(any(Path().glob(f"{name}/**/test_*.py")) for name in ("test", "tests")),
        )
        pin, mismatches = made_from.recorded(
            pin, self._view, self._sources.computed, self._links(solved)
        )
        self._judge(mismatches)
        written = addresses.in_project(declared, self._view, self._given.stdin)
        refused = addresses.refused(pin, self._session, written, self._previous)
        safeguards.refuse(refused, self._losses(pin))
        return pin

    def why_stale(self, previous: Pin, fresh: Pin) -> list[str]:
        return list(made_from.why_stale(previous, fresh, self._view, self._sources.computed))

    def _tables(
        self, variant: str, solved: Mapping[PinTarget, PackagesByName]
    ) -> dict[str, ByTarget]:
        recorder, earlier = self._recorder, self._earlier(variant)
        always, optional = self.variants.parts(variant)
        recorder.add_wheels(package for found in solved.values() for package in found.values())
        builds = BuildResolver(recorder, self._for_builds, self._sources, earlier, self._options)
        closures = builds.resolve_all(solved)

        def tables_of(target: PinTarget) -> dict[str, Record]:
            walks = Dependencies(recorder, target, self._requirements, earlier)
            entries, needed = walks.of_project(
                solved[target], self.declared, self.selector, always, optional
            )
            built = closures.get(target, {})
            return {
                "targets": entries,
                "parts": self._parts(needed),
                "builds": {key: walks.of_build(b.packages, b.roots) for key, b in built.items()},
                "tools": builds.tools(target, built),
            }

        found = self._session.in_parallel("following requirements", tables_of, solved, RESOLVERS)
        tables: dict[str, dict[PinTarget, Record]] = {key: {} for key in pinfile.TABLES}
        for target, own in zip(solved, found, strict=True):
            for key, content in own.items():
                if content or key == "targets":  # A target with no packages is still pinned.
                    tables[key][target] = content
        return {key: pinfile.nested(table) for key, table in tables.items()}

    def _requirements(self, package: ResolvedPackage) -> Sequence[Requirement]:
        if package.kind == "wheel":
            return self._recorder.metadata(package).requires
        locked = None if package.kind == "local" else self.selector.locked_requirements(package)
        return self._sources.requirements(package) if locked is None else locked

    def _parts(self, needed: Mapping[Part, set[str]]) -> Record:
        """A target's `parts`. One that conflicts with the variant gets only the base's packages."""
        if not (self.request["extras"] or self.request["groups"]):
            return {}
        found: Record = {"base": sorted(needed[BASE])}
        for kind in ("extras", "groups"):
            names = self.request[kind]
            found[kind] = {
                name: sorted(needed.get(Part(kind, name), needed[BASE])) for name in names
            }
        return found

    def _links(self, solved: Solution) -> dict[str, str | None]:
        """The package of each bare path and URL in the requirements."""
        parts = [Part("groups", name) for name in self.request["groups"]]
        stated = [
            item for part in (BASE, *parts) for item in self.declared.listed(part).requirements
        ]
        lines = [line for _, name in parts for line in self.declared.tool_groups.get(name, ())]
        stated += map(requirements.parse, lines)
        packages = {package.name: package for package in solved.packages()}
        return {
            item.url: dependencies.linked(item.url, packages, self.declared.folder)
            for item in stated
            if item.url and not item.name
        }

    def _judge(self, mismatches: Sequence[Mismatch]) -> None:
        """Raises for a new pin's mismatches that the user must settle, and warns of others."""
        locking.require_up_to_date(self.declared, self.selector, mismatches)
        known = self._previous.made_from.get("overruled", ()) if self._previous else ()
        for mismatch in mismatches:
            if mismatch.kind == "unmet":
                self._session.warn(f"warning: {mismatch.text}. Does a setting override it?")
            elif mismatch.kind == "unfollowed" and mismatch.key not in known:
                if not self._options.are_files_named:
                    raise self._ask_which_to_follow(mismatch)
                self._session.warn(f"warning: {mismatch.text}.")

    def _ask_which_to_follow(self, mismatch: Mismatch) -> UsageError:
        """The error for a file that disagrees with those that the pin is made from."""
        same = shlex.join(word for path in self._paths for word in ("-r", str(path)))
        if mismatch.key.endswith(".lock"):
            remedy = f"To follow it, pass `-r {shlex.quote(mismatch.key)}`"
        else:
            remedy = f"To pin that too, pass `-r pyproject.toml {same}`"
        return UsageError(
            f"{mismatch.text}. {remedy}. To pass it over, pass `{same}`. Nothing was written."
        )

    def _losses(self, pin: Pin) -> Iterator[str]:
        """A sentence for each hash, index or target of the previous pin that would be lost."""
        previous, output, names = self._previous, self._output, self.variants.names
        if not previous:
            return
        yield from safeguards.new_hashes(pin, previous, output)
        yield from safeguards.new_model_hashes(pin, previous, output)
        for name in names:
            if name != names[0] and name not in previous.variant_names:
                continue
            old = previous.variant(name)
            new = pin.variant(name) if name in pin.variant_names else replace(pin, targets={})
            yield from safeguards.lost_indexes(new, old, output, self._options)
            if not self._options.prune:
                yield from safeguards.lost_targets(new, old, output)
