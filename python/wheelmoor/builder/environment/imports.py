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
    """One of the wheels."""

    plan: Plan
    request: python.Request
    role: Role
    earlier: Report
    """What has been seen of its files."""

    @property
    def package(self) -> Package:
        return self.request.package


def together(subjects: Sequence[Subject], everyone: Sequence[Package], jobs: int) -> list[Judged]:
    """Imports the subjects' modules. `everyone` are all the wheels that are installed with them."""
    requests = import_order.with_retries([subject.request for subject in subjects], everyone)
    with run.ending_children_on_signals():
        reports = python.check(requests, jobs)
    by_site = {str(one.package.site): one.plan for one in subjects if one.package.files is None}
    results = []
    for subject, report in zip(subjects, reports, strict=True):
        own, others = _by_who_lacks(subject, report + subject.earlier, set(by_site))
        results.append(judged(subject.plan, own, subject.role))
        # The import that failed decides the verdict; the advice is for who lacks the library.
        for one in others:
            result = judged(by_site[one.site], Report([one]), subject.role)
            results.append(replace(result, checked_for=subject.plan.wheel.name))
    return results


def judged(plan: Plan, report: Report, role: Role) -> Judged:
    judge = functools.partial(severity, role=role)
    result = remedies.judged(plan.wheel.name, plan.given.site, report, judge)
    # A project has `unchecked` in place of a setting for each kind of excuse.
    return remedies.with_excuses(result) if role.policy == "strict" else result


def release(plan: Plan, wheels: Sequence[Manifest]) -> list[Judged]:
    """A pinned release, and the other wheels of its pin."""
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
            package = replace(within(own, other), dependencies=closure, other_sites=sites)
            request, earlier = python.Request(package), Report(dependency.failures)
            subjects.append(Subject(dependency.plan, request, RELEASE_DEPENDENCY, earlier))
        return together(subjects, [own, *others], settings.jobs)


def within(whole: Package, part: Package) -> Package:
    """A wheel's package, as the release or environment `whole` has it checked."""
    shared = {name: getattr(whole.settings, name) for name in ("jobs", "store", "store_only")}
    return replace(part, settings=replace(part.settings, **shared))


def _by_who_lacks(
    subject: Subject, report: Report, sites: set[str]
) -> tuple[Report, list[Observation]]:
    """The report less the imports that failed for another wheel's libraries, and those imports."""
    elsewhere = sites - {str(subject.package.site)}
    kept = [one for one in report.observations if one.site not in elsewhere]
    return replace(report, observations=kept), [o for o in report.observations if o not in kept]
