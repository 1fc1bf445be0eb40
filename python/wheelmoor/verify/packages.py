"""The Python of some packages: their requirements, their imports and their scripts."""

import functools
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from wheelmoor.verify import commands, imports, messages, names, requirements
from wheelmoor.verify.imports import Target
from wheelmoor.verify.request import PythonFindings, Request, Result
from wheelmoor.wording import option


def check(requests: Sequence[Request]) -> list[PythonFindings]:
    read = functools.cache(requirements.distributions)  # The packages of a pin share their paths.
    packages = [_Package(request) for request in requests]
    for package in packages:
        if package.request.only != "files":
            package.examine(read)
    targets = [target for package in packages for target in package.targets]
    outcomes = iter(imports.run(targets, requests[0].jobs))
    return [package.findings([next(outcomes) for _ in package.targets]) for package in packages]


@dataclass
class _Package:
    request: Request
    targets: list[Target] = field(default_factory=list)
    needs: requirements.Findings = field(default_factory=requirements.Findings)
    skips_used: set[str] = field(default_factory=set)
    projects: list[str] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)

    def examine(self, read: Callable[..., list[requirements.Distribution]]) -> None:
        request = self.request
        shares_site = request.files is not None
        own = read(request.site, request.files) if shares_site else read(request.site)
        self.projects = [distribution.name for distribution in own]
        modules, self.skips_used = names.to_import(request)
        self.targets = [Target(request, "script", str(path)) for path in request.scripts]
        self.targets += [Target(request, "import", name) for name in modules]
        if request.deep and request.commands:
            found = commands.to_import(request)
            self.targets += found.targets
            self.excused |= found.excused
            self.skips_used |= found.skips_used
        if not (self.targets or own or shares_site):
            raise messages.nothing_installed(request.site)
        self.needs = requirements.check(
            own,
            [found for path in request.paths for found in read(path)],
            request.python.markers,
            relax=request.relax,
            ignore=request.ignore,
            only=request.unsettled,
        )
        if shares_site:  # There the user may overrule a requirement, and `pip check` tells of it.
            self.needs.unmet.clear()

    def findings(self, outcomes: list[tuple[Result, list[Result]]]) -> PythonFindings:
        results = [
            Result("requirement", u.requirement, u.problem, u.remedy, settings=u.settings)
            for u in self.needs.unmet
        ]
        imported = [result for result, _ in outcomes]
        excused = self.optional(imported) | self.for_newer_processors(imported)
        results += self.with_advice([r for r in imported if r.name not in excused])
        bystanders = {found.name: found for _, broken in reversed(outcomes) for found in broken}
        return PythonFindings(
            [*results, *bystanders.values()],
            self.needs.checked,
            self.excused | excused,
            self.skips_used,
            self.unused(),
        )

    def for_newer_processors(self, results: list[Result]) -> dict[str, str]:
        """Extensions inside a package that only --extensions imports, and that this CPU can't."""
        illegal = [r.name for r in results if r.kind == "import" and r.status == -signal.SIGILL]
        if not illegal:
            return {}
        essential, _ = names.to_import(replace(self.request, extensions=False))
        return {name: messages.NEWER_PROCESSOR for name in illegal if name not in essential}

    def optional(self, results: list[Result]) -> dict[str, str]:
        """Side modules that fail as they would under pip: for want of an undeclared package."""
        request = self.request
        if not request.excuse_optional or request.modules or all(r.problem for r in results):
            return {}
        if request.files is not None and self.needs.absent:
            return {}  # What a module lacks may well be that.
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
        passed = [("modules", r.name) for r in results if r.kind == "import" and not r.problem]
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
        options = {"relax": request.relax, "ignore_requirements": request.ignore}
        return [
            f"{option(name)} {glob}"
            for name, globs in options.items()
            for glob in globs
            if not any(requirements.matches(named, glob) for named in {*self.needs.named, "python"})
        ]
