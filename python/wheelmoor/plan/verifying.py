"""The last step: a package's files are checked as it is built, and its Python with its pin's."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from wheelmoor.errors import UsageError
from wheelmoor.plan import joining, model, verdict
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.plan.verdict import Leftover, Standing
from wheelmoor.target import interpreter
from wheelmoor.target.interpreter import Interpreter
from wheelmoor.verify.request import Report, Request, Result
from wheelmoor.verify.run import verify_all
from wheelmoor.wording import option

Checked = list[tuple[Plan, Report]]


def verify(plan: Plan) -> tuple[Checked, list[Leftover]]:
    """A report on the package, unless it is an environment, and one on each of its members."""
    settings = plan.settings
    own = request(plan, interpreter.inspect(settings.python))
    if plan.route == "environment":
        return _environment(plan, own)
    checked = _member(plan, own) if plan.is_member else _package(plan, own)
    return checked, verdict.leftovers(checked)


def _member(plan: Plan, own: Request) -> Checked:
    """Only its files. What pip's installation would have too is for its pin to weigh."""
    (report,) = verify_all([own])
    if plan.awaits_verdict:
        plan.seen.faults = [asdict(r) for r in report.results if r.under_pip == "fails"]
        report = replace(report, results=[r for r in report.results if r.under_pip != "fails"])
    model.save(plan)
    return [(plan, verdict.weighed(plan, report, Standing(pip_judges=False)))]


def _package(plan: Plan, own: Request) -> Checked:
    members = [request(member, own.python) for member in plan.members]
    sites = [own.site, *(member.site for member in members)] if members else []
    paths = list(dict.fromkeys([own.site, *own.paths, *sites]))
    requests = [replace(own, pin_sites=sites), *(_beside(own, m, paths, sites) for m in members)]
    with _sealed(plan):
        reports = verify_all(requests)
    checked: Checked = []
    for one, report in zip([plan, *plan.members], reports, strict=True):
        report = replace(report, results=[*report.results, *_earlier_faults(one)])
        standing = Standing(pip_judges=False, is_helper=one is not plan)
        checked += _weighed(one, report, standing, plan.members)
    return checked


def _environment(plan: Plan, own: Request) -> tuple[Checked, list[Leftover]]:
    joining.link_tkinter(plan)
    offered = joining.offered_libraries(plan)
    joining.tell_modules(plan, offered, own.python)
    gainers = joining.link_libraries(plan, offered)
    sites = [Path(member.settings.site) for member in plan.members]
    members = [member for member in plan.members if member.name not in plan.deferred]
    requests = [
        # pip installs commands that can't start, and here it is the judge.
        replace(
            _beside(own, request(member, own.python), [own.site], sites),
            commands=member.route == "own",
            merged=True,
            unsettled=plan.unsettled,
        )
        for member in members
    ]
    with _sealed(plan):
        reports = verify_all(requests)
    checked: Checked = []
    for member, asked, report in zip(members, requests, reports, strict=True):
        faults = _earlier_faults(member)
        if member in gainers:
            faults = joining.tried_again(plan, member, asked, faults)
        standing = Standing(
            pip_judges=member.route != "own",
            is_asked=member.name in plan.asked,
            is_helper=member.name in plan.helpers,
        )
        report = replace(report, results=[*report.results, *faults])
        checked += _weighed(member, report, standing, plan.members)

    left_over = verdict.kept(Path(plan.base, verdict.LEFTOVERS)) if plan.base else []
    left_over += verdict.leftovers(checked)
    file = own.prefix / verdict.LEFTOVERS
    joining.unfold(own.prefix, [file.parent])
    verdict.keep(file, left_over)
    return checked, left_over


def verify_installed(packages: Sequence[tuple[Plan, frozenset[str], Standing]]) -> Checked:
    """A report on each of some packages that share one site, as in a venv. Each has its files."""
    if not packages:
        return []
    python = interpreter.inspect(packages[0][0].settings.python)
    everyone = [files for _, files, _ in packages]
    requests = [
        replace(request(plan, python), files=files, pin_files=everyone, merged=True, commands=False)
        for plan, files, _ in packages
    ]
    return [
        (plan, verdict.weighed(plan, replace(report, unused=[]), standing))
        for (plan, _, standing), report in zip(packages, verify_all(requests), strict=True)
    ]


def _beside(own: Request, member: Request, paths: list[Path], sites: list[Path]) -> Request:
    """The request for a member's Python, in the release or environment that `own` is for."""
    return replace(
        member, paths=paths, pin_sites=sites, only="python", store=own.store, jobs=own.jobs
    )


def _weighed(plan: Plan, report: Report, standing: Standing, members: Sequence[Plan]) -> Checked:
    """An import that fails for another member's libraries gets the advice for that one."""
    checked = []
    for other in members if report.failures else ():
        if other is not plan and (
            led := [r for r in report.results if r.site == other.settings.site]
        ):
            report = replace(report, results=[r for r in report.results if r not in led])
            checked.append((other, verdict.weighed(other, Report(led, 0, []), standing)))
    return [(plan, verdict.weighed(plan, report, standing)), *checked]


def _earlier_faults(member: Plan) -> list[Result]:
    return [Result(**fields) for fields in member.seen.faults]


@contextlib.contextmanager
def _sealed(plan: Plan) -> Iterator[None]:
    """Meanwhile nothing can be written into the package, as nothing can once it is in the store."""
    places = os.walk(plan.settings.prefix) if plan.settings.seal else ()
    paths = (
        os.path.join(folder, name)
        for folder, _, files in places
        for name in (".", *files)
        if not name.endswith((".h", ".pyc"))  # Most of torch's files, and nobody's data.
    )
    modes = {path: mode for path in paths if not stat.S_ISLNK(mode := os.lstat(path).st_mode)}
    try:
        for path, mode in modes.items():
            os.chmod(path, mode & ~0o222)
        yield
    finally:
        for path, mode in modes.items():
            os.chmod(path, mode)


def request(plan: Plan, python: Interpreter) -> Request:
    """What to check of one package, by its settings and its facts."""
    settings, actions = plan.settings, Actions(plan.wheel)
    if settings.jobs < 1 or not settings.timeout > 0:
        raise UsageError(f"{option('jobs')} and {option('timeout')} must be above zero")
    for name in settings.modules:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
            raise UsageError(f"{name!r} is not a module name; give what follows `import`")
    for script in settings.scripts:
        if not os.path.isfile(script):
            raise UsageError(f"{option('scripts')} {script} is not a file")
    for setting in settings.environment:
        if setting.find("=") < 1:
            raise UsageError(f"{option('environment')} {setting} is not of the form NAME=VALUE")
    site = _directory("site", settings.site)
    # Without a sandbox, a wheel would see the builder's driver, which lies outside the store.
    environment = {"WHEELMOOR_DRIVER": "off"} if plan.wheel else {}
    return Request(
        site=site,
        prefix=_directory("prefix", settings.prefix) if settings.prefix else site,
        python=python,
        paths=[_directory("dependencies", path) for path in settings.dependencies],
        modules=settings.modules or actions.modules,
        extensions=settings.extensions,
        skip_extensions=[*actions.skip_extensions, *settings.skip_extensions],
        scripts=[Path(script).absolute() for script in (*actions.scripts, *settings.scripts)],
        store=_directory("store", settings.store) if settings.store_only else None,
        allow_mapped=settings.allow_mapped,
        relax=[*actions.relax, *settings.relax],
        ignore=settings.ignore_requirements,
        environment=environment | dict(entry.split("=", 1) for entry in settings.environment),
        timeout=settings.timeout,
        jobs=settings.jobs,
        deep=not settings.shallow,
        allow_missing=[*settings.allow_missing, *actions.allow_missing],
        exclude=settings.exclude,
        only="files" if plan.is_member else None,
    )


def _directory(setting: str, path: str) -> Path:
    if not os.path.isdir(path):
        problem = f"{option(setting)} {path} is not a directory"
        raise UsageError(f"{problem}; was anything installed there?")
    return Path(os.path.abspath(path))
