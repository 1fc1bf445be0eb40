"""Repairs a wheel: the core's repair, with the wheel's facts and the libraries that it names."""

import functools
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from wheelmoor.builder.wheel import by_name, soname, startup
from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core import fallback
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.repair import checked, command, messages, run
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.plan import Hints
from wheelmoor.core.repair.tree import Tree
from wheelmoor.core.verify.observations import Cause, Observation


@dataclass(frozen=True)
class Repaired:
    survey: Survey = Survey()  # noqa: RUF009
    written: Collection[str] = ()
    failures: Sequence[Observation] = ()


def plan_repair(
    plan: Plan,
    *,
    will_be_linked: bool = False,
    start_from: Mapping[str, tuple[str, ...]] = {},
    root: str | None = None,
    neighbours: Collection[str] = (),
) -> tuple[run.Planned, Survey]:
    """Plans the repair. `run.make_plan` and `Hints` describe the arguments."""
    names_in = functools.cache(by_name.in_native_file)
    hints = Hints(start_from, names_in, will_be_linked)
    planned = run.make_plan(plan.settings, hints, root, neighbours)
    reads_modules, finds_driver = not plan.wheel.is_headless, not plan.wheel.loads_driver
    survey = by_name.survey(
        planned, names_in, reads_modules=reads_modules, finds_driver=finds_driver
    )
    return planned, survey


def change_sonames(plan: Plan, libraries: Collection[str]) -> None:
    """Gives each of `libraries` the soname that the facts ask for.

    The libraries are named by their paths relative to site-packages.
    """
    settings = plan.settings
    for name in libraries:
        path, wanted = os.path.join(settings.site, name), plan.wheel.sonames[name]
        soname.change(path, wanted, checked.architecture(settings), settings.patchelf)


def release(plan: Plan, renderer: Renderer) -> Repaired:
    """Repairs a release's wheel. Any problem is an error, and then repair writes nothing."""
    planned, survey = _planned_alone(plan, will_be_linked=False)
    written = command.refuse_or_write(planned, renderer, plan.wheel.name)
    command.audit(plan.settings, renderer, plan.wheel.name)
    return Repaired(survey, written)


def one_of_many(plan: Plan, renderer: Renderer) -> Repaired:
    """Repairs what can be repaired. Only a problem with a setting is an error here."""
    planned, survey = _planned_alone(plan, will_be_linked=True)
    of_files = [problem for problem in planned.plan.problems if problem.file]
    # The environment may have a library that this build lacks, so such a file is still repaired.
    lacking = [problem for problem in of_files if lacks_a_linked_library(planned.tree, problem)]
    left = {problem.file for problem in of_files if problem not in lacking}
    of_settings = [problem for problem in planned.plan.problems if not problem.file]
    partial = replace(planned.plan.without(left), problems=of_settings)
    written = command.refuse_or_write(replace(planned, plan=partial), renderer, plan.wheel.name)

    settings = plan.settings
    unaudited = [os.path.relpath(path, os.path.realpath(settings.prefix)) for path in left]
    audited = replace(settings, allow_missing=["*"], exclude=[*settings.exclude, *unaudited])
    command.audit(audited, renderer, plan.wheel.name)
    # Damaged files and missing libraries are not recorded here, because loading the files reports
    # them again.
    shown_again = [p for p in lacking if p.kind == "missing-library"] + planned.tree.damaged
    failures = [as_observation(p, settings.site) for p in of_files if p not in shown_again]
    return Repaired(survey, written, failures)


def as_observation(problem: Finding, site: str) -> Observation:
    """One of repair's problems with a file, for the verdict."""
    causes: dict[str, Cause] = {"missing-version": "old-library", "damaged": "unloadable"}
    return Observation(
        "library",
        os.path.relpath(problem.file, os.path.realpath(site)) if problem.file else "",
        causes.get(problem.kind, "not-repaired"),
        problem.message,
        problem.remedies,
        suggestions=list(messages.suggestions([problem])),
        libraries=[problem.library] if problem.library and not problem.remedies else [],
    )


def _planned_alone(plan: Plan, *, will_be_linked: bool) -> tuple[run.Planned, Survey]:
    """Plans the repair of a wheel that has a prefix to itself, and adds its startup modules.

    The sonames that the facts ask for are changed first, on disk.
    """
    change_sonames(plan, plan.wheel.sonames)
    planned, survey = plan_repair(plan, will_be_linked=will_be_linked)
    write = startup.own_files if plan.wheel.is_own else startup.wheel_files
    files = write(os.path.realpath(plan.given.site), plan.wheel.name, survey)
    return replace(planned, plan=replace(planned.plan, modules=fallback.changed(files))), survey


def lacks_a_linked_library(tree: Tree, problem: Finding) -> bool:
    """Whether the problem is with a library that the file links, and not with one that it opens."""
    file = tree.files.get(problem.file)
    is_lack = problem.kind in ("missing-library", "missing-version") and "/" not in problem.library
    return bool(is_lack and file and problem.library in file.elf.needed)
