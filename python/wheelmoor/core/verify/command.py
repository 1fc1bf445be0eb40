"""Runs all of `verify` for a setup hook or the command line, and applies the strict verdict."""

import contextlib
import dataclasses
import json

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.settings import OPTIONS, Settings
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import log, python, remedies, run, strict
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.package import described_by


def verify(settings: Settings, renderer: Renderer, *, is_read_only: bool = False) -> None:
    """Checks the package and prints the log. Raises WheelmoorError if there is an error.

    With `is_read_only`, the package is read-only during the checks, as it will be in the store.
    """
    package = described_by(settings, interpreter.inspect(settings.python))
    sealed = run.read_only(settings.prefix) if is_read_only else contextlib.nullcontext()
    with run.ending_children_on_signals(), sealed:
        files = run.check_files(package)
        (report,) = python.check([python.Request(package)], settings.jobs)
    report += files
    result = remedies.with_excuses(remedies.judged("", settings.site, report, strict.severity))
    if settings.json:
        print(json.dumps(_as_json(result, settings, renderer), indent=2))
    else:
        for setting in _unused(settings, report, renderer):
            print(f"note: {setting} matches nothing")
        log.show([result], log.warnings_of([result], renderer), renderer)
    if result.errors:
        raise WheelmoorError(log.summary([result]), suggestions=result.suggestions)
    if not settings.json:
        print(log.summary([result]))


def _unused(settings: Settings, report: Report, renderer: Renderer) -> list[str]:
    """The settings that matched nothing."""
    return [
        f"{renderer.option(OPTIONS[name])} {glob}"
        for name in ("skip_extensions", "relax", "ignore_requirements")
        for glob in getattr(settings, name)
        if (name, glob) not in report.used
    ]


def _as_json(result: remedies.Judged, settings: Settings, renderer: Renderer) -> dict[str, object]:
    def worded(observation: Observation) -> dict[str, object]:
        fields = dataclasses.asdict(observation)
        fields["remedy"] = renderer.remedies(fields.pop("remedies"))
        return fields

    report = result.report
    passed = [one for one in report.observations if not one.cause]
    return {
        "ok": not result.errors,
        "results": list(map(worded, [*passed, *result.errors])),
        "warnings": list(map(worded, result.warnings)),
        "requirements_checked": report.requirements_checked,
        "unused": _unused(settings, report, renderer),
        "loaded": report.loaded,
        "excused": report.excused,
    }
