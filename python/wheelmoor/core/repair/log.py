"""What a repair has done or would do, as text and as JSON."""

from collections import Counter
from collections.abc import Sequence

from wheelmoor.core.renderer import Renderer
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.plan import RepairPlan
from wheelmoor.core.repair.run import Planned
from wheelmoor.core.repair.write import Step


def as_text(planned: Planned, steps: Sequence[Step], renderer: Renderer) -> list[str]:
    found, plan, is_dry = planned.tree, planned.plan, planned.settings.dry_run
    lines = []
    if is_dry:
        for step in steps:
            lines.append(f"{step.edit.file.path} ({step.method})")
            lines += [f"    {what}: {value}" for what, value in _changes(step).items()]
        lines += [f"{path} -> {target}" for path, target in _links(plan).items()]
    if absent := sorted({note.library for note in plan.notes if note.kind == "allowed-missing"}):
        lines.append(f"note: absent, as allowed: {', '.join(absent)}")
    lines += [
        f"note: {path} now helps Python code to find the libraries that it opens by name"
        for path in plan.modules
    ]
    others = [note for note in plan.notes if note.kind != "allowed-missing"]
    lines += findings("note", others, renderer)
    summary = f"{'would change' if is_dry else 'changed'} {len(steps)} of {len(found.files)} files"
    if methods := sorted(Counter(step.method for step in steps).items()):
        summary += f" ({', '.join(f'{method}: {count}' for method, count in methods)})"
    if found.skipped:
        summary += f"; left {len(found.skipped)} alone"
    return [*lines, f"wheelmoor repair: {summary}"]


def as_json(
    planned: Planned,
    steps: Sequence[Step],
    problems: Sequence[Finding],
    renderer: Renderer,
    *,
    is_written: bool,
) -> dict[str, object]:
    return {
        "files": len(planned.tree.files),
        "written": is_written,
        "edits": [{"file": s.edit.file.path, "method": s.method, **_changes(s)} for s in steps],
        "links": _links(planned.plan),
        "modules": sorted(planned.plan.modules),
        "skipped": dict(sorted(planned.tree.skipped.items())),
        "notes": findings_as_json(planned.plan.notes, renderer),
        "problems": findings_as_json(problems, renderer),
    }


def findings_as_json(found: Sequence[Finding], renderer: Renderer) -> list[dict[str, str]]:
    return [
        {
            "kind": finding.kind,
            "file": finding.file,
            "message": finding.message,
            "remedy": renderer.remedies(finding.remedies),
            "library": finding.library,
        }
        for finding in found
    ]


def findings(
    label: str, found: Sequence[Finding], renderer: Renderer, most_files: int | None = None
) -> list[str]:
    """Lines that give each message once, followed by the files that it is true of.

    A remedy comes once, after all the messages that it is for.
    """
    by_remedy: dict[str, dict[str, list[str]]] = {}
    for finding in sorted(set(found), key=lambda finding: (finding.message, finding.file)):
        files_by_message = by_remedy.setdefault(renderer.remedies(finding.remedies), {})
        files_by_message.setdefault(finding.message, []).append(finding.file)
    limit = renderer.files_shown or most_files
    lines = []
    for remedy, files_by_message in by_remedy.items():
        for message, files in files_by_message.items():
            lines.append(f"{label}: {message}")
            lines += [f"    in {file}" for file in files[:limit] if file]
            if limit is not None and len(files) > limit:
                lines.append(f"    and {len(files) - limit} more")
        if remedy:
            lines.append(f"    remedy: {remedy}")
    return lines


def _changes(step: Step) -> dict[str, object]:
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


def _links(plan: RepairPlan) -> dict[str, str]:
    return dict(sorted(link for made in plan.links.values() for link in made.items()))
