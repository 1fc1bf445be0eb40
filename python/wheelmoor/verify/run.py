"""Runs every check that some requests ask for, whatever fails on the way."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wheelmoor.verify import imports, messages, names, native, requirements, scripts
from wheelmoor.verify.imports import Target
from wheelmoor.verify.request import Report, Request, Result


def verify(request: Request) -> Report:
    return verify_all([request])[0]


def verify_all(requests: Sequence[Request]) -> list[Report]:
    """One report for each. Their imports share the first one's workers."""
    read = functools.cache(requirements.distributions)  # The packages of a pin share their paths.
    packages = [_Package(request) for request in requests]
    for package in packages:
        if package.request.only != "files":
            package.examine_python(read)
        if package.request.only != "python" and package.request.deep is not False:
            package.files = native.check(package.request)
            scripts.check(package.request, package.files)
    targets = [target for package in packages for target in package.targets]
    outcomes = iter(imports.run(targets, requests[0].jobs))
    return [package.report([next(outcomes) for _ in package.targets]) for package in packages]


@dataclass
class _Package:
    request: Request
    targets: list[Target] = field(default_factory=list)
    needs: requirements.Findings = field(default_factory=requirements.Findings)
    files: native.Findings = field(default_factory=native.Findings)
    skips_used: set[str] = field(default_factory=set)
    projects: list[str] = field(default_factory=list)

    def examine_python(self, read: Callable[[Path], list[requirements.Distribution]]) -> None:
        request = self.request
        own = read(request.site)
        self.projects = [distribution.name for distribution in own]
        modules, self.skips_used = names.to_import(request)
        self.targets = [Target(request, "script", str(path)) for path in request.scripts]
        self.targets += [Target(request, "import", name) for name in modules]
        if not self.targets and not own:
            raise messages.nothing_installed(request.site)
        self.needs = requirements.check(
            own,
            [found for path in request.paths for found in read(path)],
            request.python.markers,
            relax=request.relax,
            ignore=request.ignore,
        )

    def report(self, outcomes: list[tuple[Result, list[Result]]]) -> Report:
        results = [
            Result("requirement", u.requirement, u.problem, u.remedy, settings=u.settings)
            for u in self.needs.unmet
        ]
        imported = [result for result, _ in outcomes]
        optional = self.optional(imported)
        results += self.with_advice([r for r in imported if r.name not in optional])
        bystanders = {found.name: found for _, broken in reversed(outcomes) for found in broken}
        deeper = [*self.files.faults, *bystanders.values()]
        return Report(
            results + deeper if self.request.deep else results,
            self.needs.checked,
            self.unused(),
            warnings=[] if self.request.deep else deeper,
            loaded=self.files.loaded,
            excused=self.files.excused | optional,
        )

    def optional(self, results: list[Result]) -> dict[str, str]:
        """Side modules that fail as they would under pip: for want of an undeclared package."""
        request = self.request
        if not request.excuse_optional or request.modules or all(r.problem for r in results):
            return {}
        tops = {result.name.partition(".")[0] for result in results}
        return {
            r.name: f"an optional module: it imports {r.missing}, which is not required"
            for r in results
            if r.kind == "import"
            and r.missing
            and r.missing.partition(".")[0] not in tops
            and not any(requirements.matches(r.name, name) for name in self.projects)
        }

    def with_advice(self, results: list[Result]) -> list[Result]:
        """A module that nobody named may be optional. Naming the others gets past it."""
        passed = [("MODULE", r.name) for r in results if r.kind == "import" and not r.problem]
        if self.request.modules or not passed:
            return results
        return [
            replace(r, remedy=r.remedy + messages.OPTIONAL_MODULE, settings=passed)
            if r.kind == "import" and r.problem and not r.settings
            else r
            for r in results
        ]

    def unused(self) -> list[str]:
        request = self.request
        if request.only:  # The other half may have used them.
            return []
        used = self.skips_used | self.files.skips_used
        unused = [f"--skip-extension {g}" for g in request.skip_extensions if g not in used]
        for option, globs in (("--relax", request.relax), ("--ignore-requirement", request.ignore)):
            unused += [
                f"{option} {glob}"
                for glob in globs
                if not any(requirements.matches(n, glob) for n in {*self.needs.named, "python"})
            ]
        return unused
