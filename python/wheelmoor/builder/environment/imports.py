"""Imports the packages of a release or an environment together, and gives the verdict."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wheelmoor.builder.environment import import_order
from wheelmoor.builder.verdict.roles import RELEASE, RELEASE_DEPENDENCY, Role
from wheelmoor.builder.verdict.severity import severity
from wheelmoor.builder.wheel.manifest import Manifest
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import python, remedies, run
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.package import Package, described_by
from wheelmoor.core.verify.remedies import Judged


@dataclass(frozen=True)
class Subject:
    """A wheel whose imports are to be checked, with all that its verdict needs."""

    plan: Plan
    request: python.Request
    role: Role
    earlier: Report
    """The results of the earlier check of the wheel's native files and scripts."""

    @property
    def package(self) -> Package:
        return self.request.package


def check_together(
    subjects: Sequence[Subject], everyone: Sequence[Package], jobs: int
) -> list[Judged]:
    """Imports the subjects' modules. `everyone` are all the wheels that are installed with them."""
    requests = import_order.with_retries([subject.request for subject in subjects], everyone)
    with run.ending_children_on_signals():
        reports = python.check(requests, jobs)
    by_site = {str(one.package.site): one.plan for one in subjects if one.package.files is None}
    results = []
    for subject, report in zip(subjects, reports, strict=True):
        own, others = _split_off_other_wheels(subject, report + subject.earlier, set(by_site))
        results.append(judged(subject.plan, own, subject.role))
        # These imports failed because another wheel lacks a library. The role of the importing
        # wheel decides the severity, but the remedy is for the other wheel.
        for one in others:
            result = judged(by_site[one.site], Report([one]), subject.role)
            results.append(replace(result, checked_for=subject.plan.wheel.name))
    return results


def judged(plan: Plan, report: Report, role: Role) -> Judged:
    judge = functools.partial(severity, role=role)
    result = remedies.judged(plan.wheel.name, plan.given.site, report, judge)
    # Only a release is offered settings that excuse single failures. A project is told to list the
    # package in `unchecked` instead.
    return remedies.with_excuses(result) if role.policy == "strict" else result


def release(plan: Plan, wheels: Sequence[Manifest]) -> list[Judged]:
    """Checks a pinned release and the other wheels of its pin, and returns their verdicts."""
    settings = plan.settings
    own = described_by(settings, interpreter.inspect(settings.python))
    others = [described_by(other.plan.settings, own.python) for other in wheels]
    sites = [own.site, *(other.site for other in others)]
    closure = list(dict.fromkeys([own.site, *own.dependencies, *sites]))
    with run.read_only(settings.prefix):
        with run.ending_children_on_signals():
            files = run.check_files(own)
        subjects = [Subject(plan, python.Request(replace(own, other_sites=sites)), RELEASE, files)]
        for dependency, other in zip(wheels, others, strict=True):
            package = replace(
                with_shared_settings(own, other), dependencies=closure, other_sites=sites
            )
            request, earlier = python.Request(package), Report(dependency.failures)
            subjects.append(Subject(dependency.plan, request, RELEASE_DEPENDENCY, earlier))
        return check_together(subjects, [own, *others], settings.jobs)


def with_shared_settings(whole: Package, part: Package) -> Package:
    """`part`, with the `jobs`, `store` and `store_only` of the release or environment `whole`."""
    shared = {name: getattr(whole.settings, name) for name in ("jobs", "store", "store_only")}
    return replace(part, settings=replace(part.settings, **shared))


def _split_off_other_wheels(
    subject: Subject, report: Report, sites: set[str]
) -> tuple[Report, list[Observation]]:
    """Splits off the imports that failed because another wheel lacks a library.

    Returns the report without those imports, and then the imports themselves.
    """
    elsewhere = sites - {str(subject.package.site)}
    kept = [one for one in report.observations if one.site not in elsewhere]
    return replace(report, observations=kept), [o for o in report.observations if o not in kept]
