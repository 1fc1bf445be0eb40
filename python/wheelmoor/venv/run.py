"""Carries out the plans of a venv that has changed."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wheelmoor.errors import WheelmoorError
from wheelmoor.plan import repairing, verdict
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.plan.verdict import Leftover
from wheelmoor.repair import searchpath, tree
from wheelmoor.repair.findings import Finding
from wheelmoor.repair.plan import Edit
from wheelmoor.repair.run import InUse
from wheelmoor.venv import changes, messages, projects, roots, state
from wheelmoor.venv.plans import Member, Planner
from wheelmoor.venv.settings import Choices
from wheelmoor.verify.request import Report as Checks
from wheelmoor.verify.request import Result


@dataclass
class Report:
    changed: Counter[str] = field(default_factory=Counter)
    """Files, by project."""
    copied: list[int] = field(default_factory=list)
    """The sizes of the files that had other links, and now take room of their own."""
    problems: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    left_over: list[Leftover] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """Every path that a mended file leads to."""


def mend(
    planner: Planner, given: Choices, remembered: Choices, *, is_temporary: bool = False
) -> Report:
    """`given` are the choices of this command, and `remembered` those to keep for the next.

    A temporary venv gets no roots against garbage collection.
    """
    venv, store, members, report = planner.venv, planner.store, planner.members(), Report()
    _refuse_unknown(given, members)
    planner.refuse_newer_glibc()
    state.begin(venv)
    try:
        state.save(venv, "options.json", remembered)
        planner.originals.save()
        for member in members:
            projects.detach(member.project, venv.root)
        for member in members:
            _mend(planner, member, report)
        for member in members:
            _audit(planner, member, report)
            _weigh(planner, member, report)
        verdict.keep(venv.root / state.LEFTOVERS, report.left_over)

        used = [planner.python, str(venv.python), venv.configuration.get("home", ""), store.shell]
        used = list(filter(os.path.isabs, [*used, *store.toolchain.values(), *report.used]))
        links = state.home(venv) / "roots"
        rooted = [] if is_temporary else used
        if unrooted := roots.keep(links, store.store, rooted, only=not report.problems):
            report.notes.append(messages.unrooted(unrooted))
        elif not report.problems:
            seen = {project.record: project.stamp for project in planner.installed}
            state.finish(venv, (store, planner.choices), seen)
    finally:
        made = [Path(path) for project in planner.installed for path in project.claimed]
        _give_to_owner(
            venv.root, [*made, *state.home(venv).glob("*"), *state.home(venv).glob("roots/*")]
        )
    return report


def _refuse_unknown(given: Choices, members: Sequence[Member]) -> None:
    known = sorted({edit.name for m in members for edit in Actions(m.plan.wheel).edits})
    for name in set(given["skip_edits"]).difference(known):
        raise messages.unknown(
            "--skip-edit", name, f"; the edits are: {', '.join(known) or 'none'}"
        )
    for text in given["dlopen"]:
        pattern, _ = repairing.dlopen_edge(text)
        files = (path for member in members for path in member.plan.settings.paths)
        if not any(searchpath.matches(path, [f"*/{pattern}"]) for path in files):
            raise messages.unknown("--dlopen", text, "")


def _mend(planner: Planner, member: Member, report: Report) -> None:
    project, plan, name = member.project, member.plan, member.project.name

    def announce(paths: Collection[str], edits: Sequence[Edit]) -> None:
        if edits:
            planner.originals.note(edits, member.originals)
        project.claim(paths)

    count, faults = changes.apply(project, plan, planner.store)
    problems = [Finding("stale-edit", "", fault) for fault in faults]
    paths = {p: planner.records[p].search_path for p in member.originals}
    if plan.settings.paths:
        neighbours = {folder for folders in planner.folders.values() for folder in folders}
        in_use = InUse(plan.settings.prefix, neighbours, member.start_from, announce)
        try:
            planned = repairing.repair(plan, in_use).plan
        except WheelmoorError as error:
            problems.append(Finding("unwritten", "", str(error)))
        else:
            # A setting is for the whole venv, so it need not fit this project.
            problems += [p for p in planned.problems if p.file]
            count += len(planned.edits) + len(planned.modules)
            project.drop_old_links()
            report.used.update(to for made in planned.links.values() for to in made.values())
            report.used |= planned.opened_by_modules
            paths |= {edit.file.path: edit.search_path for edit in planned.edits}
            report.copied += [
                os.path.getsize(edit.file.path) for edit in planned.edits if edit.file.hard_linked
            ]
            report.notes += [
                messages.stack_cleared(e.file.path) for e in planned.edits if e.clear_stack
            ]
            absent = {
                note.library
                for note in planned.notes
                if note.kind == "allowed-missing"
                and not searchpath.may_be_absent(
                    note.library, note.file, plan.settings.allow_missing
                )
            }
            report.notes += [messages.lacks(name, sorted(absent))] if absent else []
    used = {entry for entries in paths.values() for entry in entries} - {planner.store.driver}
    report.used |= used
    for package in Actions(plan.wheel).large_libraries:
        if not any(package.partition("-")[0] in entry for entry in used):
            report.notes.append(messages.wants(name, package))
    if count:
        report.changed[name] = count
    if problems:
        report.problems[name] += problems


def _audit(planner: Planner, member: Member, report: Report) -> None:
    """Name what would still not load, in the venv or outside it."""
    project, plan = member.project, member.plan

    def faults(paths: list[str]) -> list[Finding]:
        # Wherever a search path leads, the file came with it or the user has asked for it.
        whole = Plan(replace(plan.settings, paths=paths, trust=["/"]), plan.wheel)
        problems = repairing.audit(whole, plan.settings.prefix)[1].problems if paths else []
        # Another project's file is judged by that project's facts.
        return [p for p in problems if p.file in paths or p.file not in planner.records]

    found = [] if project.name in report.problems else faults(project.native)
    # A program that was left to the host's loader has had its note.
    problems = [p for p in found if p.kind != "missing-interpreter"]
    for problem in faults(project.outside):
        holders = [f for f in plan.settings.libraries if os.path.isfile(f"{f}/{problem.library}")]
        problems.append(messages.outside(problem, holders[:1]))
    if problems:
        report.problems[project.name] += problems


def _weigh(planner: Planner, member: Member, report: Report) -> None:
    """Give a project's problems their remedies, and set apart those that it has under pip too."""
    name, plan = member.project.name, member.plan
    if not (problems := report.problems.pop(name, [])):
        return
    found = tree.of_files(plan.settings.paths, plan.settings.prefix, planner.arch, ())

    def is_there_too(problem: Finding) -> bool:
        file = found.files.get(problem.file)
        if file and problem.kind == "missing-library" and "/" not in problem.library:
            return problem.library in file.elf.needed
        return problem in found.damaged

    faulty = {problem.file for problem in problems}
    main = [found.linked_by([path]) & faulty for path in found.vital_files()]
    vital = set().union(*main) if all(main) else set()
    failures = {
        problem: Result(
            "library",
            os.path.relpath(problem.file, planner.site),
            problem.message,
            messages.for_venv(problem).remedy if not problem.library else "",
            libraries=[problem.library] if problem.library else [],
            under_pip="fails",
            is_main=problem.file in vital,
        )
        for problem in filter(is_there_too, problems)
    }
    checked = verdict.weighed(plan, Checks([*failures.values()], 0, []), member.standing)
    report.left_over += verdict.leftovers([(plan, checked)])
    left = [p for p, failure in failures.items() if verdict.is_left_over(failure, member.standing)]
    counted, _ = repairing.advised(plan, found, [p for p in problems if p not in left])
    if counted:
        outside = member.project.outside  # These have their remedies.
        report.problems[name] = [p if p.file in outside else messages.for_venv(p) for p in counted]


def _give_to_owner(root: Path, paths: Sequence[Path]) -> None:
    """What root has made in another user's venv would be in that user's way."""
    owner = root.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        for path in {above for made in paths for above in (made, *made.parents)}:
            is_inside = path.parent.resolve().is_relative_to(root) and os.path.lexists(path)
            if is_inside and (path.is_dir() or path.lstat().st_nlink == 1):
                os.lchown(path, owner.st_uid, owner.st_gid)
