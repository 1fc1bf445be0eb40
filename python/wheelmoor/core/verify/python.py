"""Checks the Python side of packages: their requirements, imports, commands and scripts."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from wheelmoor.core import essential
from wheelmoor.core.verify import commands, imports, messages, names, requirements
from wheelmoor.core.verify.imports import Imported, Target
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.package import Package

_Read = Callable[..., list[requirements.Distribution]]


@dataclass(frozen=True)
class Request:
    """What to check of one package, besides its imports and the scripts in its settings."""

    package: Package
    commands: bool = True
    """Whether to import what its entry points call."""
    requirements: Sequence[str] | None = None
    """The package's requirements are checked only if they name one of these projects.

    With None, all are checked.
    """
    import_first: Callable[[], Sequence[str]] = tuple
    """Returns the modules to import first when a failed import is retried."""


@dataclass(frozen=True)
class _Prepared:
    package: Package
    projects: Sequence[str]
    """The names of the distributions that it installs."""
    targets: Sequence[Target]
    report: Report
    """What is known before any target has run."""


def check(requests: Sequence[Request], jobs: int) -> list[Report]:
    """Returns one report for each request. At most `jobs` processes run at once, in total."""
    # Packages often share dependencies, so each site's metadata is read only once.
    read = functools.cache(requirements.distributions)
    prepared = [_prepare(request, read) for request in requests]
    results = iter(imports.run([target for one in prepared for target in one.targets], jobs))
    return [_finish(one, [next(results) for _ in one.targets]) for one in prepared]


def _prepare(request: Request, read: _Read) -> _Prepared:
    package, settings = request.package, request.package.settings
    own = read(package.site) if package.files is None else read(package.site, package.files)
    projects = [distribution.name for distribution in own]
    modules, skips_used = names.to_import(package, projects)
    targets = [Target(package, "script", os.path.abspath(path)) for path in settings.scripts]
    targets += [
        Target(package, "import", name, retry_after=request.import_first) for name in modules
    ]
    excused = {}
    if request.commands and not settings.shallow:
        found = commands.to_import(package)
        targets += found.targets
        excused = found.excused
        skips_used |= found.skips_used
    if not targets and not own and package.files is None:
        raise messages.nothing_installed(package.site)
    skipped = frozenset(("skip_extensions", glob) for glob in skips_used)
    report = _requirements(request, own, read) + Report(excused=excused, used=skipped)
    return _Prepared(package, projects, targets, report)


def _requirements(request: Request, own: list[requirements.Distribution], read: _Read) -> Report:
    package, settings = request.package, request.package.settings
    found = requirements.check(
        own,
        [distribution for path in package.dependencies for distribution in read(path)],
        package.python.markers,
        relax=settings.relax,
        ignore=settings.ignore_requirements,
        only=request.requirements,
    )
    used = frozenset(
        (setting, glob)
        for setting in ("relax", "ignore_requirements")
        for glob in getattr(settings, setting)
        if any(requirements.matches(name, glob) for name in {*found.named, "python"})
    )
    unmet = [Observation("requirement", u.requirement, **u.fault._asdict()) for u in found.unmet]
    return Report(unmet, found.checked, used=used)


def _finish(prepared: _Prepared, results: Sequence[Imported]) -> Report:
    seen = [observation for observation, _ in results]
    if any(observation.cause for observation in seen):
        seen = _mark_essential(prepared, seen)
    broken_stdlib = {one.name: one for _, broken in reversed(results) for one in broken}
    return prepared.report + Report([*seen, *broken_stdlib.values()])


def _mark_essential(prepared: _Prepared, seen: Sequence[Observation]) -> list[Observation]:
    """Marks the imports that are top-level, and those that the package can't do without."""
    package, settings = prepared.package, prepared.package.settings
    without_extensions = replace(package, settings=replace(settings, extensions=False))
    top_level, _ = names.to_import(without_extensions, prepared.projects)
    imports = {one.name: one for one in seen if one.kind == "import"}
    if settings.modules:
        needed = set(top_level)
    else:
        has_failed = {name: bool(imports[name].cause) for name in top_level if name in imports}
        needed = essential.modules(prepared.projects, has_failed)
    return [
        replace(one, is_top_level=one.name in top_level, is_essential=one.name in needed)
        if one.kind == "import"
        else one
        for one in seen
    ]
