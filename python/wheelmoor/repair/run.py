"""One whole repair: take the lock, recover from a dead run, plan, then refuse or write."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from wheelmoor import lock
from wheelmoor.repair import elf, journal, plan, tree, write
from wheelmoor.repair.libraries import Libraries


@dataclass(frozen=True)
class Outcome:
    tree: tree.Tree
    plan: plan.Plan
    steps: list[write.Step]
    written: bool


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
