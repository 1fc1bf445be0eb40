"""Which package requires which, where uv's `# via` comments (see annotated.py) do not say."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Package, Resolution, names, walk
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.request import project
from wheelmoor.tools.pins.session import REQUESTS
from wheelmoor.tools.pins.uv.resolve import Question, notes
from wheelmoor.tools.pins.uv.run import Uv


@dataclass(frozen=True)
class Edges:
    records: Records
    uv: Uv
    without: Collection[str]
    """The projects that are left to the Python set."""
    previous: Pin | None

    def _earlier(self, target: Target) -> Record:
        """The old pin's entries, if it left out the same projects."""
        if self.previous and set(self.previous.request.get("without", ())) == set(self.without):
            return pinfile.at(self.previous.targets, target)
        return {}

    def from_metadata(
        self,
        target: Target,
        packages: Mapping[str, Package],
        stated: Mapping[str, Sequence[Requirement]],
    ) -> dict[str, set[str]]:
        """For a lock that has none. `stated` are the requirements that need not be looked up."""
        records, known = self.records, dict(stated)
        old = self._earlier(target)
        if old.keys() == packages.keys():
            for name, package in packages.items():
                if records.held(package):
                    known[name] = list(map(Requirement, old[name]["requires"]))

        def declared(package: Package) -> Sequence[Requirement]:
            if package.name in known:
                return known[package.name]
            if package.kind == "wheel":
                return records.metadata(package).requires
            return self._of_source(target, package, packages)

        lists = records.session.each("reading requirements", declared, packages.values(), REQUESTS)
        requirements = dict(zip(packages, lists, strict=True))
        asked = [(name, "") for name in packages]
        edges = names(walk(asked, target, lambda name: requirements.get(name, ())))
        # A lock does not say which extras it was asked for. These explain otherwise stray wheels.
        required = set[str]().union(*edges.values())
        for name, package in packages.items():
            if package.kind != "wheel" or name in known:
                continue
            for extra in records.metadata(package).fields.get("provides_extra", ()):
                more = {project(r) for r in requirements[name] if target.needs(r, extra)}
                more -= {name, *edges[name]}
                if more <= packages.keys() and more - required:
                    asked.append((name, extra))
        edges = names(walk(asked, target, lambda name: requirements.get(name, ())))
        return {name: edges[name] & {*packages, *self.without} for name in packages}

    def _of_source(
        self, target: Target, source: Package, packages: Mapping[str, Package]
    ) -> list[Requirement]:
        session = self.records.session
        links = [
            p.link(session.logins) for p in packages.values() if not session.is_default(p.index)
        ]
        question = Question(self.uv, [source.link(session.logins)], constraints=links)
        found = notes(session, question, target, packages)
        return [Requirement(name) for name in found if source.name in found[name].required_by]

    def entries(self, target: Target, found: Resolution) -> Record:
        """The resolution in the shape of a pin's target."""
        requires = {name: set(found.requires.get(name, ())) for name in ("", *found.packages)}
        for name, left_out in self._to_left_out(target, found):
            requires[name] |= left_out
        # A workspace member that is no package passes its own requirements on.
        for required in requires.values():
            seen: set[str] = set()
            while virtual := required - found.packages.keys() - set(self.without):
                seen |= virtual
                required.update(*(found.requires.get(name, ()) for name in virtual))
                required -= seen
        entries = self.records.entries(replace(found, requires=requires))
        local = {name for name, package in found.packages.items() if package.kind == "local"}
        asked = set().union(*(requires[name] for name in ("", *local))) - local
        for name in asked & entries.keys():
            entries[name]["asked"] = True
        return entries

    def _to_left_out(self, target: Target, found: Resolution) -> Iterator[tuple[str, set[str]]]:
        """`uv pip compile` does not show the edges to what it was told to leave out."""
        without, old = set(self.without), self._earlier(target)

        def left_out(name: str) -> set[str]:
            package = found.packages[name]
            if old.get(name, {}).get("wheel") == package.filename:
                return without & set(old[name]["requires"])
            if package.kind != "wheel":
                return set()
            extras = ("", *found.extras[name])
            wanted = self.records.metadata(package).requires
            return without & {project(r) for r in wanted if any(target.needs(r, e) for e in extras)}

        unread = [name for name in found.extras if name in found.packages] if without else []
        more = self.records.session.each("reading wheels", left_out, unread, REQUESTS)
        return zip(unread, more, strict=True)
