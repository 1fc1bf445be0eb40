"""Pins a whole project: solves each target, and keeps what the earlier pin decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement

from wheelmoor.builder.pin import models, requirements
from wheelmoor.builder.pin.declared import BASE
from wheelmoor.builder.pin.fit import Fault
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.core.wording import count
from wheelmoor.tools.pins.file import addresses, made_from, pinfile, safeguards
from wheelmoor.tools.pins.file.pinfile import ByTarget, Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph import dependencies, project_targets, solving, targets
from wheelmoor.tools.pins.graph.dependencies import Dependencies
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.graph.variants import Variants
from wheelmoor.tools.pins.inputs import choice, opening
from wheelmoor.tools.pins.models import records as model_records
from wheelmoor.tools.pins.repository import FlakeView
from wheelmoor.tools.pins.request import Options
from wheelmoor.tools.pins.session import RESOLVERS, Session
from wheelmoor.tools.pins.sources.build_requirements import Builds
from wheelmoor.tools.pins.sources.described import Sources


@dataclass(frozen=True)
class Solved:
    request: Record
    variants: Mapping[str, Mapping[Target, Chosen]]
    """The default first. A project with no variants has one, with no name."""

    def packages(self) -> Iterator[Package]:
        for by_target in self.variants.values():
            for chosen in by_target.values():
                yield from chosen.values()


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
        if previous and previous.format == pinfile.RELEASE:
            raise UsageError(
                f"{output} pins a single package, not a project. Choose another --output."
            )
        self._session, self._output, self._previous = session, output, previous
        self._options, self._paths = options, paths
        self.named = " and ".join(map(str, paths))
        if not previous:
            session.client.get_ready()
        opened = opening.opened(session, paths, output.parent, previous, options)
        self.declared, self.request, self._given = opened.declared, opened.request, opened.given
        self._view = FlakeView(output.parent)
        self._models = models.listed(self.declared)
        self._records = Records(session, previous, output.parent)
        self._for_builds = session.for_builds(opened.setup)
        self._sources = Sources(self._records, self._for_builds)
        self.reader = choice.reader(self._records, opened, previous, options)
        self.variants = Variants(self.declared, self.request, previous, options)

    def solve(self, python: str | None = None) -> Solved:
        """For this Python, or else for those that the options or the earlier pin name."""
        session, named = self._session, self.named
        request = self.request | ({"pythons": [python]} if python else {})
        candidates = project_targets.candidates(named, self.reader, request)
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
        return Solved(request, found)

    def _earlier(self, variant: str) -> Pin | None:
        return self._previous.variant(variant) if self._previous else None

    def _solve_variant(
        self, variant: str, candidates: Sequence[Target], default: Mapping[Target, Chosen]
    ) -> tuple[dict[Target, Chosen], dict[Target, str]]:
        """The `default` variant's versions are preferred, so that the two share their wheels."""
        always, optional = self.variants.parts(variant)
        earlier = self._earlier(variant)

        def solve(target: Target) -> Chosen:
            old = earlier.records(pinfile.at(earlier.targets, target)) if earlier else {}
            preferred = self._options.staying(old)
            for name, package in default.get(target, {}).items():
                if package.version and "+" not in package.version:  # Not 2.9+cpu.
                    preferred[name] = self._records.brief(package)
            found = self.reader.choose(target, [*always, *optional], preferred)
            where = f"{target} with {variant}" if variant else target
            self._session.say(f"{where}: {count(len(found), 'package')}")
            return found

        return solving.for_each(self._session, candidates, solve)

    def pin(self, solved: Solved) -> Pin:
        records, declared = self._records, self.declared
        tables = {name: self._tables(name, found) for name, found in solved.variants.items()}
        own = records.location(declared.project.folder if declared.project else declared.folder)
        for source in records.sources.values():
            if source.get("location") == own:
                source["project"] = True
        records.note_missing_licences()
        default = tables.pop(self.variants.names[0])
        pinned = self._previous.models if self._previous else {}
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
            models=model_records.of(self._session, self._models, pinned, self._options),
            has_tests=any(any(Path().glob(f"{name}/**/test_*.py")) for name in ("test", "tests")),
        )
        pin, faults = made_from.recorded(
            pin, self._view, self._sources.computed, self._links(solved)
        )
        self._judge(faults)
        written = addresses.in_project(declared, self._view, self._given.stdin)
        refused = addresses.refused(pin, self._session, written, self._previous)
        safeguards.refuse(refused, self._losses(pin))
        return pin

    def why_stale(self, previous: Pin, fresh: Pin) -> list[str]:
        return list(made_from.why_stale(previous, fresh, self._view, self._sources.computed))

    def _tables(self, variant: str, solved: Mapping[Target, Chosen]) -> dict[str, ByTarget]:
        records, earlier = self._records, self._earlier(variant)
        always, optional = self.variants.parts(variant)
        records.add_wheels(package for found in solved.values() for package in found.values())
        builds = Builds(records, self._for_builds, self._sources, earlier, self._options)
        closures = builds.of(solved)

        def of(target: Target) -> dict[str, Record]:
            walks = Dependencies(records, target, self._requirements, earlier)
            entries, needed = walks.of_project(
                solved[target], self.declared, self.reader, always, optional
            )
            built = closures.get(target, {})
            return {
                "targets": entries,
                "parts": self._parts(needed),
                "builds": {key: walks.of_build(b.packages, b.roots) for key, b in built.items()},
                "tools": builds.tools(target, built),
            }

        found = self._session.each("following requirements", of, solved, RESOLVERS)
        by_target = dict(zip(solved, found, strict=True))
        return {
            key: pinfile.nested(
                {t: own[key] for t, own in by_target.items() if own[key] or key == "targets"}
            )
            for key in pinfile.TABLES
        }

    def _requirements(self, package: Package) -> Sequence[Requirement]:
        if package.kind == "wheel":
            return self._records.metadata(package).requires
        locked = None if package.kind == "local" else self.reader.locked_requirements(package)
        return self._sources.requirements(package) if locked is None else locked

    def _parts(self, needed: Mapping[Part, set[str]]) -> Record:
        """A part that conflicts with the variant adds nothing to it."""
        if not (self.request["extras"] or self.request["groups"]):
            return {}
        found: Record = {"base": sorted(needed[BASE])}
        for kind in ("extras", "groups"):
            names = self.request[kind]
            found[kind] = {name: sorted(needed.get((kind, name), needed[BASE])) for name in names}
        return found

    def _links(self, solved: Solved) -> dict[str, str | None]:
        """The package of each bare path and URL in the requirements."""
        parts = [("groups", name) for name in self.request["groups"]]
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

    def _judge(self, faults: Sequence[Fault]) -> None:
        """Stops at those of a new pin's faults that the user must settle."""
        choice.require_met(self.declared, self.reader, faults)
        known = self._previous.made_from.get("overruled", ()) if self._previous else ()
        for fault in faults:
            if fault.kind == "unmet":
                self._session.warn(f"warning: {fault.text}. Does a setting override it?")
            elif fault.kind == "choice" and fault.key not in known:
                if not self._options.are_files_named:
                    raise choice.undecided(fault, self._paths)
                self._session.warn(f"warning: {fault.text}.")

    def _losses(self, pin: Pin) -> Iterator[str]:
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
