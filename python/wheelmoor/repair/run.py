"""One whole repair: take the lock, recover from a dead run, plan, then refuse or write."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from wheelmoor import lock
from wheelmoor.repair import elf, journal, plan, tree, write
from wheelmoor.repair.libraries import Libraries


@dataclass(frozen=True)
class Outcome:
    tree: tree.Tree
    plan: plan.Plan
    steps: list[write.Step]
    written: bool


@dataclass(frozen=True)
class InUse:
    """A package that lies among others, and that a process may have loaded, as in a venv."""

    root: str
    """The real directory that holds them all. The caller has locked it."""
    neighbours: Collection[str]
    """Those of the inputs that are directories of other packages."""
    start_from: Mapping[str, tuple[str, ...]]
    """The search paths that its files had before any repair."""
    announce: Callable[[Collection[str], Sequence[plan.Edit]], None]
    """Is told, beforehand, of all paths that are made or changed, and of the edits."""


def repair_in_use(
    files: Collection[str],
    inputs: Sequence[str],
    arch: elf.Arch,
    options: plan.Options,
    in_use: InUse,
    *,
    patchelf: str,
    jobs: int,
) -> Outcome:
    """Like `repair`, but a problem stops only its own file, and no file is edited in place."""
    found = tree.of_files(files, in_use.root, arch, options.exclude)
    if found.leftovers:
        journal.recover(found.leftovers)
        found = tree.of_files(files, in_use.root, arch, options.exclude)
    libraries = Libraries(found, arch, inputs, in_use.neighbours)
    planned = plan.make(found, libraries, replace(options, start_from=in_use.start_from))
    left = {problem.file for problem in planned.problems}
    # Under the host's own loader, a program may well find what we could not.
    lacking = {note.file for note in planned.notes if note.kind == "allowed-missing"}
    left |= {e.file.path for e in planned.edits if e.changes_interpreter} & lacking
    planned.edits = [edit for edit in planned.edits if edit.file.path not in left]
    planned.links = {path: made for path, made in planned.links.items() if path not in left}
    planned.modules = {path: text for path, text in planned.modules.items() if path not in left}

    steps = [replace(write.prepare(edit, use_patchelf=False), copy=True) for edit in planned.edits]
    links = [link for made in planned.links.values() for link in made]
    edited = [edit.file.path for edit in planned.edits]
    in_use.announce([*links, *planned.modules, *edited], planned.edits)
    write.apply(planned, steps, patchelf, arch, jobs)
    return Outcome(found, planned, steps, written=True)


def repair(
    paths: Sequence[str],
    inputs: Sequence[str],
    arch: elf.Arch,
    options: plan.Options,
    *,
    patchelf: str = "patchelf",
    use_patchelf: bool = False,
    jobs: int = 0,
    dry_run: bool = False,
) -> Outcome:
    """Repair the ELF files below `paths`. Nothing is written if the plan has problems.

    inputs: directories below which libraries are looked for, those that are preferred first.
    arch: files for another architecture are left alone.
    options: what the files are to become, and what may be missing.
    patchelf: the program for the files that our own writer declines.
    use_patchelf: give it every file.
    jobs: how many files are written at once; 0 is one a core.
    dry_run: plan, and write nothing.
    """
    with lock.holding(paths):
        found = tree.scan(paths, arch, options.exclude)
        if found.leftovers and not dry_run:
            journal.recover(found.leftovers)
            found = tree.scan(paths, arch, options.exclude)
        planned = plan.make(found, Libraries(found, arch, inputs), options)
        planned.problems += tree.interruptions(found)
        steps = [write.prepare(edit, use_patchelf) for edit in planned.edits]
        if writing := not planned.problems and not dry_run:
            write.apply(planned, steps, patchelf, arch, jobs or os.cpu_count() or 1)
    return Outcome(found, planned, steps, writing)
