"""Carries out the plans of a venv that has changed."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.builder.gpu import inject
from wheelmoor.builder.verdict.kept import keep_warnings
from wheelmoor.builder.wheel import startup
from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.core import fallback
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.repair import checked, journal, searchpath
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.verify import log
from wheelmoor.core.verify.observations import Report
from wheelmoor.core.verify.remedies import Judged
from wheelmoor.tools.venv import (
    changes,
    earlier,
    messages,
    projects,
    repairing,
    roots,
    settings,
    state,
)
from wheelmoor.tools.venv.environment import Venv
from wheelmoor.tools.venv.plans import Installed, Planner
from wheelmoor.tools.venv.renderer import VenvRenderer
from wheelmoor.tools.venv.settings import Choices, Store


@dataclass
class Outcome:
    """The results of a run, which each step adds to."""

    changed: Counter[str] = field(default_factory=Counter)
    """The number of changed files, by project name."""
    copied: list[int] = field(default_factory=list)
    """The sizes of the files that had other links, and now take room of their own."""
    notes: list[str] = field(default_factory=list)
    results: dict[str, earlier.Result] = field(default_factory=dict)
    verdicts: list[Judged] = field(default_factory=list)
    """For the projects that have problems."""
    lacked_room: bool = False

    @property
    def failed(self) -> list[str]:
        return sorted(verdict.package for verdict in self.verdicts if verdict.errors)


def repair_all(
    planner: Planner, given: Choices, remembered: Choices, *, is_temporary: bool = False
) -> Outcome:
    """`given` are the choices of this command, and `remembered` those to keep for the next.

    A temporary venv gets no roots against garbage collection.
    """
    # No saved result is reused if the user gave an option, since it is checked against every
    # package.
    kept = {} if any(given.values()) else earlier.still_true(planner)
    venv, packages, outcome = planner.venv, planner.packages(without=kept), Outcome(results=kept)
    _refuse_unknown(given, packages)
    planner.refuse_newer_glibc()
    state.begin(venv)
    made: list[Path] = []
    try:
        state.save(venv, "options.json", remembered)
        planner.originals.save()
        for package in packages:
            projects.detach(package.project, venv.root)
        problems = [_repair(planner, package, outcome) for package in packages]
        made = _write_startup(planner, outcome)
        for package, found in zip(packages, problems, strict=True):
            if found := [*found, *_audit(planner, package, is_repaired=not found)]:
                from wheelmoor.builder.environment import imports  # Slow, and seldom needed.

                report = Report(repairing.as_observations(planner, package, found))
                outcome.verdicts.append(imports.judged(package.plan, report, package.role))
        keep_warnings(venv.root / state.WARNINGS, log.warnings_of(outcome.verdicts, VenvRenderer()))
        _finish(planner, outcome, is_temporary=is_temporary)
        # An editable install's extensions change while its RECORD does not.
        again = {v.package for v in outcome.verdicts} | {
            p.name for p in planner.installed if p.outside
        }
        earlier.save(planner, {n: one for n, one in outcome.results.items() if n not in again})
    finally:
        made += [Path(path) for project in planner.installed for path in project.claimed]
        state.give_to_owner(venv, made)
    return outcome


def repair_for_a_build(venv: Venv, store: Store) -> None:
    """Repairs a build's temporary requirements.

    What stays broken is not reported, as the back end may never load it.
    """
    choices = settings.merged()
    repair_all(Planner(venv, store, choices), choices, choices, is_temporary=True)


def _refuse_unknown(given: Choices, packages: Sequence[Installed]) -> None:
    known = sorted({edit.name for package in packages for edit in package.plan.wheel.edits})
    for name in set(given["skip_edits"]).difference(known):
        listed = ", ".join(known) or "none"
        raise messages.unknown("--skip-edit", name, f"; the edits are: {listed}")
    for name in set(given["unchecked"]).difference(one.project.name for one in packages):
        raise messages.unknown("--unchecked", name, "")
    for text in given["dlopen"]:
        pattern, _ = checked.dlopen_edge(text)
        files = (path for package in packages for path in package.plan.given.paths)
        if not any(searchpath.matches(path, [f"*/{pattern}"]) for path in files):
            raise messages.unknown("--dlopen", text, "")


def _repair(planner: Planner, package: Installed, outcome: Outcome) -> list[Finding]:
    """Returns the problems."""
    project, plan, name = package.project, package.plan, package.project.name
    count, faults = changes.apply(project, plan, planner.store, planner.choices["skip_edits"])
    problems = [Finding("stale-edit", "", fault) for fault in faults]
    search_paths = {path: planner.records[path].search_path for path in package.originals}
    try:
        done = repairing.repair(planner, package) if plan.given.paths else None
    except WheelmoorError as error:
        done = None
        outcome.lacked_room |= messages.is_for_lack_of_room(error)
        problems.append(Finding("unwritten", "", VenvRenderer().error(error)))
    used: set[str] = set()
    if done:
        edits = done.plan.edits
        problems += done.plan.problems
        count += len(edits) + len(done.plan.modules)
        search_paths |= {edit.file.path: edit.search_path for edit in edits}
        used.update(to for made in done.plan.links.values() for to in made.values())
        used.update(done.survey.for_python.values())
        outcome.copied += map(os.path.getsize, done.copied)
        outcome.notes += [messages.stack_cleared(e.file.path) for e in edits if e.clear_stack]
        if absent := _absent_by_facts(done.plan.notes, plan.given.allow_missing):
            outcome.notes.append(messages.lacks(name, absent))
    used |= {entry for path in search_paths.values() for entry in path} - {planner.store.driver}
    outcome.results[name] = earlier.Result(done.survey if done else Survey(), used)
    for attribute in plan.wheel.large_libraries:
        if not any(re.split("[-_]", attribute)[0] in entry for entry in used):
            outcome.notes.append(messages.wants(name, attribute))
    if count:
        outcome.changed[name] = count
    return problems


def _absent_by_facts(notes: Sequence[Finding], allowed_by_user: Collection[str]) -> list[str]:
    """Returns the missing libraries that the facts, and not the user, allow to be absent.

    The driver's libraries are left out, since the finder loads them and no Nix package has them.
    """
    absent = (n for n in notes if n.kind == "allowed-missing" and n.library not in inject.LIBRARIES)
    return sorted(
        {
            n.library
            for n in absent
            if not searchpath.may_be_absent(n.library, n.file, allowed_by_user)
        }
    )


def _audit(planner: Planner, package: Installed, *, is_repaired: bool) -> list[Finding]:
    """What would still not load, in the venv or outside it."""
    project = package.project
    inside = repairing.audit(planner, package, project.native) if is_repaired else []
    # A program that was left to the host's loader has been reported in a note already.
    problems = [problem for problem in inside if problem.kind != "missing-interpreter"]
    for problem in repairing.audit(planner, package, project.outside):
        if problem.library in planner.offered_libraries():
            # As anywhere, an extension of torch finds torch's libraries once torch is imported.
            continue
        folders = package.plan.given.libraries
        holders = [folder for folder in folders if os.path.isfile(f"{folder}/{problem.library}")]
        problems.append(messages.outside(problem, holders[:1]))
    return problems


def _write_startup(planner: Planner, outcome: Outcome) -> list[Path]:
    """Writes the `.pth` file for the libraries that Python code opens, and its modules.

    These files belong to the venv as a whole, so no RECORD lists them.
    """
    site, folders = str(planner.site), [*planner.inputs, planner.libc]
    surveys = {name: result.survey for name, result in sorted(outcome.results.items())}
    files = startup.pth_files(site, "venv", surveys, planner.offered_libraries(), folders)
    for path, content in fallback.changed(files).items():
        journal.replace_file(path, content)
    return list(map(Path, files))


def _finish(planner: Planner, outcome: Outcome, *, is_temporary: bool) -> None:
    """Protects what the venv uses from garbage collection, and notes a run that had no error."""
    venv, store = planner.venv, planner.store
    used = [planner.python, str(venv.python), venv.configuration.get("home", "")]
    # settings.json refers to the shell, the toolchain and every library that wheelmoor supplies, so
    # one root for it protects them all.
    used.append(str(settings.BUILT_IN))
    used += {p for one in outcome.results.values() for p in one.used} - {
        *store.libraries,
        *store.usual,
    }
    rooted = [] if is_temporary else list(filter(os.path.isabs, used))
    links = state.home(venv) / "roots"
    if unrooted := roots.keep(links, store.store, rooted, remove_others=not outcome.failed):
        outcome.notes.append(messages.unrooted(unrooted))
    elif not outcome.failed:
        seen = {project.record: project.stamp for project in planner.installed}
        outside = [path for project in planner.installed for path in project.outside]
        state.finish(venv, (store, planner.choices), seen, outside)
