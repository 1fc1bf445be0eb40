"""The two halves of a repair: look at the files and plan, then write."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from wheelmoor.core.repair import checked, elf, journal, plan, tree, write
from wheelmoor.core.repair.libraries import Libraries
from wheelmoor.core.repair.plan import Hints, RepairPlan
from wheelmoor.core.settings import Settings


@dataclass(frozen=True)
class Planned:
    settings: Settings
    arch: elf.Arch
    tree: tree.Tree
    libraries: Libraries
    plan: RepairPlan


def find_files(settings: Settings, arch: elf.Arch, root: str | None = None) -> tree.Tree:
    """With `root`, the settings' paths are the files of one package among others there."""
    if root:
        return tree.of_files(settings.paths, root, arch, settings.exclude)
    return tree.scan(settings.paths, arch, settings.exclude)


def make_plan(
    settings: Settings,
    hints: Hints = Hints(),  # noqa: B008
    root: str | None = None,
    neighbours: Collection[str] = (),
) -> Planned:
    """Plan a repair. The caller must hold the lock.

    Unless this is a dry run, it first undoes what a killed run has left half written. `neighbours`
    lists the inputs that are folders of the other packages below `root`.
    """
    settings = checked.settings(settings, neighbours)
    arch = checked.architecture(settings)
    found = find_files(settings, arch, root)
    if found.leftovers and not settings.dry_run:
        journal.recover(found.leftovers)
        found = find_files(settings, arch, root)
    libraries = Libraries(found, arch, settings.libraries, neighbours)
    made = plan.make(found, libraries, settings, hints)
    made = replace(made, problems=[*made.problems, *tree.interruptions(found)])
    return Planned(settings, arch, found, libraries, made)


def prepare(planned: Planned) -> list[write.Step]:
    """How each edit would be written."""
    return [write.prepare(edit, planned.settings.use_patchelf) for edit in planned.plan.edits]


def carry_out(planned: Planned, steps: Sequence[write.Step]) -> None:
    settings = planned.settings
    write.apply(planned.plan, steps, settings.patchelf, planned.arch, settings.jobs)
