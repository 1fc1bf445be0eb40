"""The Python of some packages: their requirements, their imports and their scripts."""

import functools
import os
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


def _for_want_of_sys(results: list[Result]) -> dict[str, str]:
    """On Arm, the cpuinfo library has no other source, and its users abort."""
    place = "/sys/devices/system/cpu"
    aborted = (r for r in results if r.status == -signal.SIGABRT and place in r.output)
    return {result.name: messages.NO_SYS for result in aborted if not os.path.exists(place)}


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
            Result("requirement", u.requirement, **u.fault._asdict()) for u in self.needs.unmet
        ]
        imported = [result for result, _ in outcomes]
        excused = self.for_newer_processors(imported) | _for_want_of_sys(imported)
        results += self.weighed([r for r in imported if r.name not in excused])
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

    def weighed(self, results: list[Result]) -> list[Result]:
        """Says how much each failure matters. Naming the other modules gets past a side one."""
        if not any(result.problem for result in results):
            return results
        request, modules = self.request, [r.name for r in results if r.kind == "import"]
        main = names.main_modules(request, self.projects, modules)
        passed = [("modules", r.name) for r in results if r.kind == "import" and not r.problem]

        def weigh(result: Result) -> Result:
            # In a venv, what a module misses may be a requirement that is not installed.
            is_named = result.kind == "script" or (result.kind == "import" and request.modules)
            if is_named or self.needs.absent:
                return replace(result, under_pip="unknown", is_main=True)
            if result.kind == "command" or result.name in main:
                return replace(result, is_main=True)
            if result.settings or not main <= {name for _, name in passed}:
                return result
            return replace(result, settings=passed)

        return [weigh(result) if result.problem else result for result in results]

    def unused(self) -> list[str]:
        request = self.request
        options = {"relax": request.relax, "ignore_requirements": request.ignore}
        return [
            f"{option(name)} {glob}"
            for name, globs in options.items()
            for glob in globs
            if not any(requirements.matches(named, glob) for named in {*self.needs.named, "python"})
        ]
