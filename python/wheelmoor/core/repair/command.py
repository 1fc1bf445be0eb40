"""`repair` and `audit` from start to end, for a hook or a prompt. Any problem is an error."""

import contextlib
import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from wheelmoor.core import fallback, lock, wording
from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.repair import checked, log, remedies, run
from wheelmoor.core.repair.audit import audit as audit_tree
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.settings import Settings


def repair(settings: Settings, renderer: Renderer) -> set[str]:
    """Returns the files that it has written, or in a dry run would write."""
    with lock.holding(settings.paths):
        planned = run.make_plan(settings)
        modules: dict[str, bytes] = {}
        for path, libraries in planned.plan.declared_for_python.items():
            modules |= fallback.for_one_module(path, libraries)
        plan = replace(planned.plan, modules=fallback.changed(modules))
        written = refuse_or_write(replace(planned, plan=plan), renderer)
        if settings.audit and not settings.dry_run:
            # With --json, standard output holds one document, which is repair's.
            with contextlib.redirect_stdout(sys.stderr if settings.json else sys.stdout):
                audit(replace(settings, json=False), renderer)
    return written


def refuse_or_write(planned: run.Planned, renderer: Renderer, package: str = "") -> set[str]:
    """Nothing is written if the plan has a problem. `package` is the name for messages."""
    settings, steps = planned.settings, run.prepare(planned)
    problems, suggestions = remedies.added(
        planned.plan.problems, planned.tree, package, settings.site
    )
    is_written = not problems and not settings.dry_run
    if is_written:
        run.carry_out(planned, steps)
    if settings.json:
        report = log.as_json(planned, steps, problems, renderer, is_written=is_written)
        print(json.dumps(report, indent=2))
    elif not problems:
        print(*log.as_text(planned, steps, renderer), sep="\n")
    if problems:
        summary = f"{wording.count(len(problems), 'problem')}; no file was changed"
        raise _failure(problems, summary, suggestions, renderer)
    return {*(step.edit.file.path for step in steps), *planned.plan.modules}


def audit(settings: Settings, renderer: Renderer, package: str = "") -> None:
    arch = checked.architecture(settings)
    found = run.find_files(settings, arch)
    result = audit_tree(found, arch, settings)
    problems, suggestions = remedies.added(result.problems, found, package, settings.site)
    if settings.json:
        report = {
            "files": len(found.files),
            "skipped": dict(sorted(found.skipped.items())),
            "warnings": log.findings_as_json(result.warnings, renderer),
            "problems": log.findings_as_json(problems, renderer),
        }
        print(json.dumps(report, indent=2))
    else:
        for line in log.findings("warning", result.warnings, renderer, most_files=3):
            print(line, file=sys.stderr if problems else sys.stdout)
    if problems:
        count = wording.count(len(problems), "problem")
        summary = f"the audit found {count} in {len(found.files)} files"
        raise _failure(problems, summary, suggestions, renderer)
    if not settings.json:
        print(f"wheelmoor audit: no problems in {len(found.files)} files")


def _failure(
    problems: Sequence[Finding], summary: str, suggestions: Sequence[Suggestion], renderer: Renderer
) -> WheelmoorError:
    """Prints the problems, and gives the error that ends the command."""
    sys.stdout.flush()
    print(*log.findings("error", problems, renderer), sep="\n", file=sys.stderr)
    return WheelmoorError(summary, suggestions=suggestions)
