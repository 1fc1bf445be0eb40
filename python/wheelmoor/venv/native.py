"""Repairs a venv's ELF files: one plan for all of them, carried out project by project."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.errors import WheelmoorError
from wheelmoor.facts import family
from wheelmoor.repair import elf, journal, plan, searchpath, tree, write
from wheelmoor.repair.choose import usable
from wheelmoor.repair.findings import Finding
from wheelmoor.repair.libraries import Libraries
from wheelmoor.venv import messages
from wheelmoor.venv.projects import Project
from wheelmoor.venv.settings import Settings


@dataclass
class Outcome:
    changed: dict[Project, int] = field(default_factory=dict)
    copied: list[int] = field(default_factory=list)
    """The sizes of the files that had to be copied, as they had other links."""
    problems: list[tuple[Project, Finding]] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """Every entry of a search path."""


class Repair:
    """Reads and plans. `inputs` are the places to look in beyond those of the settings."""

    def __init__(
        self,
        root: Path,
        python: str,
        projects: Sequence[Project],
        inputs: Sequence[str],
        settings: Settings,
    ) -> None:
        self.root, self.projects, self.settings = root, projects, settings
        arch = elf.architecture(python)
        loader = arch and (record := elf.read(python, arch)) and record.interpreter
        if not arch or not loader or not loader.startswith(f"{settings.store}/"):
            raise messages.foreign_python(root, python)
        self.arch, self.libc = arch, os.path.dirname(os.path.realpath(loader))
        self.tree = tree.scan([str(root)], arch, settings.exclude)
        if self.tree.leftovers:
            journal.recover(self.tree.leftovers)
            self.tree = tree.scan([str(root)], arch, settings.exclude)
        self.libraries = Libraries(self.tree, arch, [*settings.libraries, *inputs])
        self.refuse_newer_glibc()
        options = plan.Options(
            interpreter=loader,
            libc=self.libc,
            driver_dir=settings.driver,
            trust=tuple(self.still_needed()),
            dlopen=tuple(self.opened()),
        )
        self.plan = plan.make(self.tree, self.libraries, options)

    def refuse_newer_glibc(self) -> None:
        """The process has the interpreter's glibc, whichever the libraries were built with."""
        for name in sorted({name for file in self.tree.files.values() for name in file.elf.needed}):
            for offer in self.libraries.in_inputs(name)[:1]:
                for part, versions in offer.elf.versions_needed.items() if offer.elf else ():
                    own = searchpath.is_glibc(part) and self.libraries.at(self.libc, part)
                    if own and own.elf and (lacking := own.elf.lacks(versions)):
                        raise messages.older_glibc(self.root, offer.path, max(lacking))

    def still_needed(self) -> Iterator[str]:
        """Store directories on a search path that hold what no input does. The others go.

        They come from an earlier --lib, or from the compiler if the wheel was built here.
        """
        for file in self.tree.files.values():
            entries = [e for e in file.elf.search_path if e.startswith(f"{self.settings.store}/")]
            for name in file.elf.needed if entries else ():
                offers = self.libraries.in_inputs(name)
                if not searchpath.is_glibc(name) and not any(usable(o, file) for o in offers):
                    yield from (entry for entry in entries if os.path.exists(f"{entry}/{name}"))

    def opened(self) -> Iterator[tuple[str, str]]:
        families = {family(project.name) for project in self.projects}
        for project in self.projects:
            for edge in project.facts.get("opens", ()):
                if edge.get("from", family(project.name)) in families:
                    yield from ((project.facts["opener"], name) for name in edge["names"])

    def owners(self) -> dict[str, Project]:
        """Files that no project installed, and those that a build leaves out, are left alone."""
        native = {*self.tree.files, *(finding.file for finding in self.tree.damaged)}
        return {
            path: project
            for project in self.projects
            for path in native & project.rows.keys()
            if not project.excludes(path)
        }

    def is_excused(self, problem: Finding, project: Project) -> bool:
        optional = [*project.facts.get("optional", ()), *self.settings.allow_missing]
        name = problem.library
        return bool(name) and searchpath.may_be_absent(name, problem.file, optional)

    def apply(self) -> Outcome:
        owners, outcome = self.owners(), Outcome()
        outcome.problems = [
            (owner, problem)
            for problem in self.plan.problems
            if (owner := owners.get(problem.file)) and not self.is_excused(problem, owner)
        ]
        parts: dict[Project, plan.Plan] = defaultdict(plan.Plan)
        for edit in self.plan.edits:
            if owner := owners.get(edit.file.path):
                parts[owner].edits.append(edit)
        for caller, links in self.plan.links.items():
            if owner := owners.get(caller):
                parts[owner].links[caller] = links
        paths = {path: self.tree.files[path].elf.search_path for path in self.tree.files}
        for project, part in parts.items():
            try:
                self.apply_part(project, part, outcome)
                paths |= {edit.file.path: edit.search_path for edit in part.edits}
            except WheelmoorError as error:
                outcome.problems.append((project, Finding("unwritten", "", str(error))))
        outcome.used = {entry for path in owners.keys() & paths for entry in paths[path]}
        outcome.used.discard(self.settings.driver)
        return outcome

    def apply_part(self, project: Project, part: plan.Plan, outcome: Outcome) -> None:
        links = [link for made in part.links.values() for link in made]
        project.claim([*links, *(edit.file.path for edit in part.edits)])
        shared = [os.path.getsize(e.file.path) for e in part.edits if e.file.hard_linked]
        steps = [write.prepare(edit, use_patchelf=False) for edit in part.edits]
        write.apply(part, steps, "patchelf", self.arch, os.cpu_count() or 1)
        outcome.copied += shared
        if steps:
            outcome.changed[project] = len(steps)
