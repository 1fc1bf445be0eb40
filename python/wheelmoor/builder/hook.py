"""The entry point for the build of a wheel or an environment. It extends core/hook.py's steps."""

import functools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wheelmoor.builder.verdict import advice
from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.builder.wheel.install import settings as install_settings
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core import hook
from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.settings import Settings

if TYPE_CHECKING:
    from wheelmoor.builder.environment.merge import Collision
    from wheelmoor.builder.wheel.repair import Repaired
    from wheelmoor.core.verify.log import WarningLine
    from wheelmoor.core.verify.remedies import Judged


class WheelSteps(hook.Steps):
    """The steps of one wheel's build.

    pkgs/builder/wheel/settings.nix sets the attribute `wheelPlan`, which has the wheel, its facts
    and its route. The route is `release` for a package of its own, and `pinned` or `uv2nix` for one
    wheel of many.
    """

    renderer: advice.ReleaseRenderer

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(words)
        described = json.loads(self.given.last("wheelPlan"))
        route = described.pop("route")
        self.wheel, self.is_release = Wheel(**described), route == "release"
        is_for_uv2nix = route == "uv2nix"
        self.renderer = advice.Uv2nixRenderer([]) if is_for_uv2nix else advice.ReleaseRenderer()
        self.repaired: Repaired | None = None

    @functools.cached_property
    def plan(self) -> Plan:
        # `wheelCycleLibs` has the libraries of wheels that need this one in turn. They come from
        # extra builds that break the cycle, which pkgs/builder/wheel/set.nix makes.
        in_cycle = filter(os.path.isdir, self.given["wheelCycleLibs"])
        fallbacks = set(self.given["wheelRepairFallbackLibs"])
        inputs = sorted([*self.settings.libraries, *in_cycle], key=fallbacks.__contains__)
        return Plan(self.wheel, replace(self.settings, libraries=inputs))

    def to_paste(self, suggestions: Sequence[Suggestion]) -> list[str]:
        release = self.wheel.name if self.is_release else ""
        is_of_install = all(name in install_settings.OPTIONS for name, _ in suggestions)
        given = install_settings.from_attributes(self.given) if is_of_install else self.settings
        return self.renderer.to_paste({self.wheel.name: (given, suggestions)}, release)

    def install(self) -> None:
        from wheelmoor.builder.wheel.install import steps

        steps.unpack(self.plan, install_settings.from_attributes(self.given))
        if self.given["wheelOwnPython"] and Path(self.settings.prefix, "bin").is_dir():
            from wheelmoor.builder.wheel import own_python

            own_python.write(self.settings, Path(self.given.last("wheelOwnPython")))

    def compile(self) -> None:
        from wheelmoor.builder.wheel.install import steps

        steps.compile_site(self.settings, is_final=True)

    def repair(self) -> None:
        from wheelmoor.builder.wheel import repair

        run = repair.release if self.is_release else repair.one_of_many
        self.repaired = run(self.plan, self.renderer)
        self.changed.update(self.repaired.written)

    def verify(self) -> None:
        if self.is_release:
            from wheelmoor.builder.environment import imports
            from wheelmoor.builder.wheel import manifest

            others = manifest.load(self.given["wheelOthers"])
            plans = {
                plan.wheel.name: plan.given for plan in (self.plan, *(one.plan for one in others))
            }
            _conclude(imports.release(self.plan, others), plans, self.renderer, self.wheel.name)
        else:
            from wheelmoor.builder.wheel import load, repair

            load.load_and_save(
                self.plan, self.repaired or repair.Repaired(), self.given["skipEdits"]
            )


class EnvironmentSteps(hook.Steps):
    """The steps of an environment's build.

    pkgs/builder/environment/steps.nix sets `environment` to the JSON file that describes it.
    """

    renderer: advice.ProjectRenderer

    def __init__(self, words: Sequence[str]) -> None:
        from wheelmoor.builder.environment import description
        from wheelmoor.builder.wheel import manifest

        super().__init__(words)
        self.environment = description.read(self.given.last("environment"))
        self.wheels = manifest.load(package.path for package in self.environment.packages)
        self.prefix, self.site = Path(self.settings.prefix), Path(self.settings.site)
        self.collisions: list[Collision] = []
        self.placed: dict[Path, str] = {}
        if self.environment.route == "uv2nix":
            self.renderer = advice.Uv2nixRenderer(self.environment.unchecked)
        else:
            self.renderer = advice.ProjectRenderer(self.environment.unchecked)

    def merge(self) -> None:
        from wheelmoor.builder.environment import venv

        merger = venv.make(self.environment, self.prefix, self.site)
        self.collisions, self.placed = merger.collisions, merger.placed

    def list_placed(self) -> None:
        from wheelmoor.builder.environment import venv

        venv.list_placed(self.prefix, self.placed)

    def link(self) -> None:
        from wheelmoor.builder.environment import libraries, models, startup

        libraries.link_tkinter(self.settings, self.wheels, self.environment.tkinter)
        libraries.link_libraries(self.prefix, self.wheels)
        startup.write(self.settings, self.environment, self.wheels)
        models.connect(self.prefix, self.site, self.settings.python, self.environment.models)

    def verify(self) -> None:
        from wheelmoor.builder.environment import collisions, libraries, verify
        from wheelmoor.builder.verdict import kept

        results = verify.verify(self.environment, self.wheels, self.settings)
        site = str(self.site.relative_to(self.prefix))
        earlier = collisions.warnings(self.collisions, site, self.environment.requires)
        earlier += verify.unfit_edits(self.wheels)
        if base := self.environment.base:
            earlier += kept.kept_warnings(Path(base, verify.WARNINGS))
            print(f"the dependencies were checked in a build of their own: see `nix log {base}`")
        given = {wheel.name: wheel.plan.given for wheel in self.wheels}
        warnings = _conclude(results, given, self.renderer, earlier=list(dict.fromkeys(earlier)))
        file = self.prefix / verify.WARNINGS
        libraries.make_real_folders(self.prefix, [file.parent])
        kept.keep_warnings(file, warnings)


def _conclude(
    results: Sequence["Judged"],
    given: Mapping[str, Settings],
    renderer: advice.ReleaseRenderer,
    release: str = "",
    earlier: Sequence["WarningLine"] = (),
) -> list["WarningLine"]:
    """Prints the results and returns the warnings.

    If there is an error, this raises WheelmoorError instead, with the lines of Nix to paste.
    """
    from wheelmoor.core.verify import log

    warnings = [*earlier, *log.warnings_of(results, renderer)]
    log.show(results, warnings, renderer)
    failed = [result for result in results if result.errors]
    if not failed:
        print(log.summary(results))
        return warnings
    suggestions: dict[str, list[Suggestion]] = {}
    for result in failed:
        suggestions.setdefault(result.package, []).extend(result.suggestions)
    advice = {name: (given[name], wanted) for name, wanted in suggestions.items()}
    to_paste = renderer.to_paste(advice, release, [result.checked_for for result in failed])
    raise WheelmoorError("\n".join([log.summary(results), *to_paste]))


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    is_environment = any(word.startswith("environment=") for word in words)
    return hook.main(words, EnvironmentSteps if is_environment else WheelSteps)
