"""`wheelmoor repair`: plan, then refuse or write."""

import argparse
import json
import os
import sys
from collections import Counter

from wheelmoor.cli import elf_options
from wheelmoor.cli.elf_options import add_list
from wheelmoor.errors import UsageError
from wheelmoor.repair import journal, plan, searchpath, tree, write
from wheelmoor.repair.findings import render
from wheelmoor.repair.libraries import Libraries


def configure(parser: argparse.ArgumentParser) -> None:
    elf_options.configure(parser)
    add_list(parser, "--lib", "DIR", "an input: look for libraries below DIR")
    parser.add_argument("--interpreter", metavar="FILE", help="the loader that programs are to use")
    add_list(parser, "--append-rpath", "DIR", "put DIR on every search path")
    parser.add_argument("--driver-dir", metavar="DIR", help="where the GPU driver is at run time")
    add_list(parser, "--dlopen", "FILE_GLOB=NAME", "these files open NAME at run time")
    parser.add_argument(
        "--use-patchelf", action="store_true", help="write every file with patchelf"
    )
    parser.add_argument("--patchelf", default="patchelf", metavar="EXE", help="default: from PATH")
    parser.add_argument("--jobs", type=int, default=0, metavar="N", help="default: one a core")
    parser.add_argument("--dry-run", action="store_true", help="show the plan; change nothing")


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
        allow_missing=tuple(args.allow_missing),
        dlopen=tuple(map(_edge, args.dlopen)),
        keep_execstack=tuple(args.keep_execstack),
        exclude=tuple(args.exclude),
    )


def run(args: argparse.Namespace) -> int:
    if args.jobs < 0:
        raise UsageError("--jobs must be a number of workers, or 0 for one a core")
    options = _options(args)
    inputs = [_directory("--lib", given) for given in args.lib]
    arch = elf_options.architecture(args.libc, args.interpreter)
    found = tree.scan(args.paths, arch, options.exclude)
    if found.leftovers and not args.dry_run:
        journal.recover(found.leftovers)
        found = tree.scan(args.paths, arch, options.exclude)
    planned = plan.make(found, Libraries(found, arch, inputs), options)
    planned.problems += tree.interruptions(found)
    steps = [write.prepare(edit, args.use_patchelf) for edit in planned.edits]
    writing = not planned.problems and not args.dry_run
    if writing:
        write.apply(planned, steps, args.patchelf, arch, args.jobs or os.cpu_count() or 1)

    if args.json:
        print(json.dumps(_as_json(found, planned, steps, writing), indent=2))
    elif not planned.problems:
        print(*_as_text(found, planned, steps, args.dry_run), sep="\n")
    if planned.problems:
        count = len(planned.problems)
        summary = f"wheelmoor repair: {count} problem{'s' * (count > 1)}; no file was changed"
        print(*render("error", planned.problems), summary, sep="\n", file=sys.stderr)
    return 1 if planned.problems else 0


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


def _as_json(
    found: tree.Tree, planned: plan.Plan, steps: list[write.Step], written: bool
) -> dict[str, object]:
    return {
        "files": len(found.files),
        "written": written,
        "edits": [{"file": s.edit.file.path, "method": s.method, **_changes(s)} for s in steps],
        "links": _links(planned),
        "skipped": dict(sorted(found.skipped.items())),
        "notes": [note._asdict() for note in planned.notes],
        "problems": [problem._asdict() for problem in planned.problems],
    }


def _as_text(
    found: tree.Tree, planned: plan.Plan, steps: list[write.Step], dry_run: bool
) -> list[str]:
    lines = []
    if dry_run:
        for step in steps:
            lines.append(f"{step.edit.file.path} ({step.method})")
            lines += [f"    {what}: {value}" for what, value in _changes(step).items()]
        lines += [f"{path} -> {target}" for path, target in _links(planned).items()]
    if absent := sorted({n.library for n in planned.notes if n.kind == "allowed-missing"}):
        lines.append(f"note: absent, as allowed: {', '.join(absent)}")
    lines += render("note", (note for note in planned.notes if note.kind != "allowed-missing"))
    summary = f"{'would change' if dry_run else 'changed'} {len(steps)} of {len(found.files)} files"
    if methods := sorted(Counter(step.method for step in steps).items()):
        summary += f" ({', '.join(f'{method}: {count}' for method, count in methods)})"
    if found.skipped:
        summary += f"; left {len(found.skipped)} alone"
    return [*lines, f"wheelmoor repair: {summary}"]
