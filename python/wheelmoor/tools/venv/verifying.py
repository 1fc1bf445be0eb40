"""`wheelmoor venv --verify`: loads each native file, and imports each package."""

from dataclasses import replace

from wheelmoor.builder.environment import imports
from wheelmoor.builder.environment.imports import Subject
from wheelmoor.builder.verdict.kept import keep_warnings
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.settings import Settings
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import log, python, run
from wheelmoor.core.verify.package import described_by
from wheelmoor.core.verify.remedies import Judged
from wheelmoor.tools.venv import messages, state
from wheelmoor.tools.venv.plans import Planner
from wheelmoor.tools.venv.renderer import VenvRenderer


def verify(planner: Planner, options: Settings) -> None:
    """`options` has what the command line says about the checks."""
    target = interpreter.inspect(str(planner.venv.python))
    subjects = []
    for installed in planner.packages():
        given = replace(
            installed.plan.given,
            allow_mapped=[*installed.plan.given.allow_mapped, *options.allow_mapped],
            environment=options.environment,
            jobs=options.jobs,
            timeout=options.timeout,
        )
        plan = replace(installed.plan, given=given)
        package = replace(
            described_by(plan.settings, target),
            files=frozenset(installed.project.rows),
            is_imported_from_environment=True,
        )
        # Requirements are not checked, since a user may overrule one on purpose, and `pip check`
        # reports that.
        request = python.Request(package, commands=False, requirements=())
        with run.ending_children_on_signals():
            subjects.append(Subject(plan, request, installed.role, run.check_files(package)))
    results = imports.check_together(subjects, [one.package for one in subjects], options.jobs)
    results = [_with_absent_requirements(result, planner) for result in results]
    renderer = VenvRenderer()
    warnings = log.warnings_of(results, renderer)
    keep_warnings(planner.venv.root / state.WARNINGS, warnings)
    log.show(results, warnings, renderer)
    if failed := sorted({result.checked_for for result in results if result.errors}):
        raise WheelmoorError(f"{log.summary(results)}\n{messages.unchecked_advice(failed)}")
    print(log.summary(results))


def _with_absent_requirements(result: Judged, planner: Planner) -> Judged:
    """A module that fails to import is an error if its package's requirements are not installed."""
    absent = planner.requires[result.checked_for] - planner.requires.keys()
    if not absent or result.checked_for in planner.choices["unchecked"]:
        return result
    names = ", ".join(sorted(absent))
    remedy = Remedy.of("install-requirements", project=result.checked_for, names=names)
    failed = [one for one in result.warnings if one.cause == "missing-module"]
    errors = [*result.errors, *(replace(one, remedies=(remedy,)) for one in failed)]
    return replace(result, errors=errors, warnings=[w for w in result.warnings if w not in failed])
