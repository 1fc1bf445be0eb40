"""`wheelmoor repair`: plan, then refuse or write."""

import argparse
import json
from collections import Counter

from wheelmoor import settings as options
from wheelmoor.cli import audit
from wheelmoor.plan import repairing
from wheelmoor.plan.model import Plan
from wheelmoor.repair import write
from wheelmoor.repair.run import Outcome


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a directory or a file")
    options.add_options(parser, options.REPAIR)


def run(args: argparse.Namespace) -> int:
    return perform(Plan(options.parsed(args)), set())


def perform(plan: Plan, repaired: set[str]) -> int:
    """The files that change are added to `repaired`."""
    outcome = repairing.repair(plan)
    problems, settings = repairing.advised(plan, outcome.tree, outcome.plan.problems)
    outcome.plan.problems = problems
    if plan.settings.json:
        print(json.dumps(_as_json(outcome), indent=2))
    elif not problems:
        print(*_as_text(outcome, plan.settings.dry_run), sep="\n")
    if problems:
        summary = f"{len(problems)} problem{'s' * (len(problems) > 1)}; no file was changed"
        audit.complain(plan, problems, settings, f"wheelmoor repair: {summary}")
        return 1
    repaired.update((step.edit.file.path for step in outcome.steps), outcome.plan.modules)
    return audit.perform(plan) if plan.settings.audit else 0


def _changes(step: write.Step) -> dict[str, object]:
    edit = step.edit
    changes: dict[str, object] = {}
    if edit.changes_path:
        changes["runpath" if edit.runpath else "rpath"] = ":".join(edit.search_path)
    if edit.changes_interpreter:
        changes["interpreter"] = edit.interpreter
    if edit.clear_stack:
        changes["stack"] = "not executable"
    if edit.mode != edit.file.mode:
        changes["mode"] = f"{edit.mode:o}"
    return changes


def _links(outcome: Outcome) -> dict[str, str]:
    return dict(sorted(link for made in outcome.plan.links.values() for link in made.items()))


def _as_json(outcome: Outcome) -> dict[str, object]:
    found, planned, steps = outcome.tree, outcome.plan, outcome.steps
    return {
        "files": len(found.files),
        "written": outcome.written,
        "edits": [{"file": s.edit.file.path, "method": s.method, **_changes(s)} for s in steps],
        "links": _links(outcome),
        "modules": sorted(planned.modules),
        "skipped": dict(sorted(found.skipped.items())),
        "notes": [note._asdict() for note in planned.notes],
        "problems": [problem._asdict() for problem in planned.problems],
    }


def _as_text(outcome: Outcome, dry_run: bool) -> list[str]:
    found, planned, steps = outcome.tree, outcome.plan, outcome.steps
    lines = []
    if dry_run:
        for step in steps:
            lines.append(f"{step.edit.file.path} ({step.method})")
            lines += [f"    {what}: {value}" for what, value in _changes(step).items()]
        lines += [f"{path} -> {target}" for path, target in _links(outcome).items()]
    if absent := sorted({n.library for n in planned.notes if n.kind == "allowed-missing"}):
        lines.append(f"note: absent, as allowed: {', '.join(absent)}")
    lines += [f"note: {path} now finds the libraries that it opens" for path in planned.modules]
    notes = [note for note in planned.notes if note.kind != "allowed-missing"]
    lines += audit.lines("note", notes)
    summary = f"{'would change' if dry_run else 'changed'} {len(steps)} of {len(found.files)} files"
    if methods := sorted(Counter(step.method for step in steps).items()):
        summary += f" ({', '.join(f'{method}: {count}' for method, count in methods)})"
    if found.skipped:
        summary += f"; left {len(found.skipped)} alone"
    return [*lines, f"wheelmoor repair: {summary}"]
