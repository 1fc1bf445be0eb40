"""The last step: a package's files are checked as it is built, and its Python with its pin's."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wheelmoor.errors import UsageError
from wheelmoor.plan import model
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.target import interpreter
from wheelmoor.target.interpreter import Interpreter
from wheelmoor.verify.request import Report, Request
from wheelmoor.verify.run import verify_all
from wheelmoor.wording import option


def verify(plan: Plan) -> list[tuple[Plan, Report]]:
    """A report on the package, unless it is an environment, and one on each of its members."""
    settings = plan.settings
    if settings.jobs < 1 or not settings.timeout > 0:
        raise UsageError(f"{option('jobs')} and {option('timeout')} must be above zero")
    python = interpreter.inspect(settings.python)
    own = request(plan, python)
    members = [request(member, python) for member in plan.members]
    sites = [member.site for member in members]

    if plan.route == "environment":
        plans = list(plan.members)
        requests = [
            # In a project pip is the judge, and it installs commands that can't start.
            replace(r, commands=p.route == "own", merged=True, unsettled=plan.unsettled)
            for p, r in zip(plans, members, strict=True)
        ]
        paths, pin_sites = [own.site], sites
    else:
        plans, requests = [plan, *plan.members], members
        paths = list(dict.fromkeys([own.site, *own.paths, *sites]))
        pin_sites = [own.site, *sites] if sites else []
    requests = [
        replace(r, paths=paths, pin_sites=pin_sites, store=own.store, jobs=own.jobs, only="python")
        for r in requests
    ]
    if plan.route != "environment":
        requests.insert(0, replace(own, pin_sites=pin_sites))
    reports = verify_all(requests)
    if plan.is_member:
        model.save(plan)
    return list(zip(plans, reports, strict=True))


def verify_installed(packages: Sequence[tuple[Plan, frozenset[str]]]) -> list[tuple[Plan, Report]]:
    """A report on each of some packages that share one site, as in a venv. Each has its files."""
    if not packages:
        return []
    python = interpreter.inspect(packages[0][0].settings.python)
    everyone = [files for _, files in packages]
    requests = [
        # pip is the judge, and it installs commands that can't start.
        replace(request(plan, python), files=files, pin_files=everyone, merged=True, commands=False)
        for plan, files in packages
    ]
    reports = (replace(report, unused=[]) for report in verify_all(requests))
    return [(plan, report) for (plan, _), report in zip(packages, reports, strict=True)]


def request(plan: Plan, python: Interpreter) -> Request:
    """What to check of one package, by its settings and its facts."""
    settings, actions = plan.settings, Actions(plan.wheel)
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
        excuse_optional=plan.wheel is not None,
        only="files" if plan.is_member else None,
    )


def _directory(setting: str, path: str) -> Path:
    if not os.path.isdir(path):
        problem = f"{option(setting)} {path} is not a directory"
        raise UsageError(f"{problem}; was anything installed there?")
    return Path(os.path.abspath(path))
