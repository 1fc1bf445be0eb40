"""`wheelmoor repair`: plan, then refuse or write."""

import argparse
import json
import os
from collections import Counter

from wheelmoor.cli import audit, elf_options
from wheelmoor.cli.elf_options import add_list
from wheelmoor.errors import UsageError
from wheelmoor.repair import plan, searchpath, write
from wheelmoor.repair.run import Outcome, repair

_AS_AUDIT = {"command": "audit", "alone": True}


def configure(parser: argparse.ArgumentParser) -> None:
    elf_options.configure(parser)
    add_list(parser, "--lib", "DIR", "an input: look for libraries below DIR")
    parser.add_argument("--interpreter", metavar="FILE", help="the loader that programs are to use")
    add_list(parser, "--append-rpath", "DIR", "put DIR on every search path")
    parser.add_argument("--driver-dir", metavar="DIR", help="where the GPU driver is at run time")
    add_list(parser, "--dlopen", "FILE_GLOB=NAME", "these files open NAME at run time")
    add_list(parser, "--force-edit", "GLOB", "files to edit in spite of data at their end")
    parser.add_argument(
        "--use-patchelf", action="store_true", help="write every file with patchelf"
    )
    parser.add_argument("--patchelf", default="patchelf", metavar="EXE", help="default: from PATH")
    parser.add_argument("--jobs", type=int, default=0, metavar="N", help="default: one a core")
    parser.add_argument("--dry-run", action="store_true", help="show the plan; change nothing")
    parser.add_argument("--audit", action="store_true", help="then do as `audit --alone` does")


def _directory(option: str, given: str) -> str:
    if not given:
        raise UsageError(f"{option} is empty; name a directory")
    relative = option == "--append-rpath" and searchpath.from_origin(given)
    directory = given if relative else os.path.abspath(given)
    if reason := searchpath.unwritable(relative or directory):
        raise UsageError(f"{option} {given} can't be put on a search path: {reason}")
    if option == "--lib" and not os.path.isdir(directory):
        raise UsageError(f"--lib {given} is not a directory")
    return directory


def _edge(text: str) -> tuple[str, str]:
    pattern, _, name = text.rpartition("=")
    if not pattern or not name or "/" in name:
        raise UsageError(f"--dlopen {text}: write FILE_GLOB=NAME, such as 'libapp.so=libz.so.1'")
    return pattern, name


def _options(args: argparse.Namespace) -> plan.Options:
    return plan.Options(
        interpreter=args.interpreter and os.path.abspath(args.interpreter),
        libc=args.libc and _directory("--libc", args.libc),
        driver_dir=args.driver_dir and _directory("--driver-dir", args.driver_dir),
        append=tuple(_directory("--append-rpath", given) for given in args.append_rpath),
        trust=tuple(args.trust),
        allow_missing=(*args.allow_missing, *args.optional),
        dlopen=tuple(map(_edge, args.dlopen)),
        keep_execstack=tuple(args.keep_execstack),
        exclude=tuple(args.exclude),
        force_edit=tuple(args.force_edit),
    )


def run(args: argparse.Namespace) -> int:
    if args.jobs < 0:
        raise UsageError("--jobs must be a number of workers, or 0 for one a core")
    options = _options(args)
    inputs = [_directory("--lib", given) for given in args.lib]
    arch = elf_options.architecture(args.libc, args.interpreter)
    outcome = repair(
        args.paths,
        inputs,
        arch,
        options,
        patchelf=args.patchelf,
        use_patchelf=args.use_patchelf,
        jobs=args.jobs,
        dry_run=args.dry_run,
    )
    problems = outcome.plan.problems
    if args.json:
        print(json.dumps(_as_json(outcome), indent=2))
    elif not problems:
        print(*_as_text(outcome, args), sep="\n")
    if problems:
        summary = f"{len(problems)} problem{'s' * (len(problems) > 1)}; no file was changed"
        elf_options.complain(args, problems, summary)
        return 1
    return audit.run(argparse.Namespace(**vars(args) | _AS_AUDIT)) if args.audit else 0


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


def _links(planned: plan.Plan) -> dict[str, str]:
    return dict(sorted(link for made in planned.links.values() for link in made.items()))


def _as_json(outcome: Outcome) -> dict[str, object]:
    found, planned, steps = outcome.tree, outcome.plan, outcome.steps
    return {
        "files": len(found.files),
        "written": outcome.written,
        "edits": [{"file": s.edit.file.path, "method": s.method, **_changes(s)} for s in steps],
        "links": _links(planned),
        "modules": sorted(planned.modules),
        "skipped": dict(sorted(found.skipped.items())),
        "notes": [note._asdict() for note in planned.notes],
        "problems": [problem._asdict() for problem in planned.problems],
    }


def _as_text(outcome: Outcome, args: argparse.Namespace) -> list[str]:
    found, planned, steps, dry_run = outcome.tree, outcome.plan, outcome.steps, args.dry_run
    lines = []
    if dry_run:
        for step in steps:
            lines.append(f"{step.edit.file.path} ({step.method})")
            lines += [f"    {what}: {value}" for what, value in _changes(step).items()]
        lines += [f"{path} -> {target}" for path, target in _links(planned).items()]
    if absent := sorted({n.library for n in planned.notes if n.kind == "allowed-missing"}):
        lines.append(f"note: absent, as allowed: {', '.join(absent)}")
    lines += [f"note: {path} opens its libraries by their paths" for path in planned.modules]
    notes = [note for note in planned.notes if note.kind != "allowed-missing"]
    lines += elf_options.lines(args, "note", notes)
    summary = f"{'would change' if dry_run else 'changed'} {len(steps)} of {len(found.files)} files"
    if methods := sorted(Counter(step.method for step in steps).items()):
        summary += f" ({', '.join(f'{method}: {count}' for method, count in methods)})"
    if found.skipped:
        summary += f"; left {len(found.skipped)} alone"
    return [*lines, f"wheelmoor repair: {summary}"]
