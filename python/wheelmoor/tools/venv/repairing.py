"""Repairs one project in a venv, which has other projects too and may be in use by a process."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.builder.wheel import startup
from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.builder.wheel.repair import (
    as_observation,
    change_sonames,
    lacks_a_linked_library,
    plan_repair,
)
from wheelmoor.core import essential, fallback
from wheelmoor.core.repair import checked, run
from wheelmoor.core.repair.audit import audit as audit_tree
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.plan import RepairPlan
from wheelmoor.core.verify.observations import Observation
from wheelmoor.tools.venv import messages, shared
from wheelmoor.tools.venv.plans import Installed, Planner


@dataclass(frozen=True)
class Done:
    plan: RepairPlan
    """What has been carried out, and the problems with the files that were left as they were."""
    survey: Survey
    copied: Sequence[str]
    """The files that had other links, and now take room of their own."""


def repair(planner: Planner, installed: Installed) -> Done:
    """Repairs the project's files, skipping only those that have a problem.

    Each changed file is replaced by a copy, and none is edited in place.
    """
    project, plan, site = installed.project, installed.plan, str(planner.site)
    renamed = [name for name in plan.wheel.sonames if f"{site}/{name}" in plan.given.paths]
    project.add_to_record([f"{site}/{name}" for name in renamed])
    change_sonames(plan, renamed)

    neighbours = {folder for folders in planner.folders.values() for folder in folders}
    planning = functools.partial(
        plan_repair,
        plan,
        start_from=installed.start_from,
        root=plan.given.prefix,
        neighbours=neighbours,
    )
    planned, survey = planning()
    if beside := _links_beside_their_targets(planned.plan):
        project.add_to_record(beside)
        for link, target in beside.items():
            os.symlink(target, link)
        planned, survey = planning()
    # A problem that names no file is about a setting. It is dropped, because a setting is for the
    # whole venv and need not fit this project.
    problems = [problem for problem in planned.plan.problems if problem.file]
    # A program that lacks a library which may be missing is left unchanged. Under the host's own
    # loader, it may well find the library that we could not.
    lacking = {note.file for note in planned.plan.notes if note.kind == "allowed-missing"}
    programs = {edit.file.path for edit in planned.plan.edits if edit.changes_interpreter}
    partial = planned.plan.without({problem.file for problem in problems} | (programs & lacking))
    modules = fallback.changed(startup.driver_files(site, project.name, survey))
    planned = replace(planned, plan=replace(partial, problems=problems, modules=modules))

    places = {edit.file.path: place for edit in partial.edits if (place := shared.place_of(edit))}
    ready = {file: str(place) for file, place in places.items() if place.exists()}
    steps = [
        replace(step, copy=True, ready=ready.get(step.edit.file.path))
        for step in run.prepare(planned)
    ]
    if partial.edits:
        planner.originals.note(partial.edits, installed.originals)
    links = [link for made in partial.links.values() for link in made]
    project.add_to_record([*links, *modules, *(edit.file.path for edit in partial.edits)])
    run.carry_out(planned, steps)
    project.drop_old_links()
    if new := {file: place for file, place in places.items() if file not in ready}:
        shared.keep(new)
    return Done(planned.plan, survey, list(new))


def _links_beside_their_targets(plan: RepairPlan) -> dict[str, str]:
    """Returns links to make beside a library that opens its neighbour by a short name.

    `libcudnn_graph.so` is such a name. If the neighbour were opened through one of repair's private
    links, it would need the venv's own path in its search path. Then no other venv could share the
    file, and cuDNN's files take 900 MB.
    """
    beside = {}
    for caller, links in plan.links.items():
        for link, target in links.items():
            name, place = os.path.basename(target), Path(caller).with_name(os.path.basename(link))
            is_short_name = name.startswith(f"{place.name}.") and target == f"../../{name}"
            if is_short_name and not os.path.lexists(place):
                beside[str(place)] = name
    return beside


def audit(planner: Planner, installed: Installed, files: Sequence[str]) -> list[Finding]:
    """What would keep these files of the project from loading."""
    if not files:
        return []
    # Every folder is trusted, because each entry of a search path either came with the file or was
    # asked for by the user.
    settings = replace(installed.plan.settings, paths=files, trust=["/"])
    arch = checked.architecture(settings)
    problems = audit_tree(run.find_files(settings, arch, settings.prefix), arch, settings).problems
    # Another project's file is judged by that project's facts.
    return [p for p in problems if p.file in files or p.file not in planner.records]


def as_observations(
    planner: Planner, installed: Installed, problems: Sequence[Finding]
) -> list[Observation]:
    """Turns repair's problems into observations for the verdict.

    No file is loaded here, so a file counts as broken if it links a broken file.
    """
    settings = installed.plan.settings
    tree = run.find_files(settings, planner.arch, settings.prefix)
    faulty = {problem.file for problem in problems}
    broken = [path for path in essential.entry_files(tree) if tree.linked_by([path]) & faulty]
    needed = essential.files(tree, broken)
    observations = []
    for problem in problems:
        is_outside = problem.file in installed.project.outside  # It has its remedy.
        seen = as_observation(problem if is_outside else messages.for_venv(problem), settings.site)
        if problem.kind == "missing-library" and lacks_a_linked_library(tree, problem):
            seen = replace(seen, cause="missing-library", remedies=(), libraries=[problem.library])
        name = problem.file if is_outside else seen.name
        observations.append(replace(seen, name=name, is_essential=problem.file in needed))
    return observations
