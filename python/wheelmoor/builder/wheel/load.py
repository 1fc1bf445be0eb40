"""Loads one wheel's native files and saves the failures. Its release or environment judges them.

Every wheel's build imports this module. It is kept apart from the import checks, because their
modules are slow to import.
"""

from collections.abc import Sequence
from dataclasses import replace

from wheelmoor.builder.wheel.install import edits
from wheelmoor.builder.wheel.manifest import Manifest, save
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.builder.wheel.repair import Repaired
from wheelmoor.core.target import interpreter
from wheelmoor.core.verify import log, run
from wheelmoor.core.verify.package import described_by


def load_and_save(plan: Plan, repaired: Repaired, skipped_edits: Sequence[str]) -> None:
    settings = plan.settings
    package = described_by(settings, interpreter.inspect(settings.python))
    with run.ending_children_on_signals():
        report = run.check_files(package)
    # If both repair and loading failed on a file, repair's failure is kept, as it is more precise.
    unrepaired = {failure.name for failure in repaired.failures}
    loading = {failure.name: failure for failure in report.failures}
    failures = [failure for name, failure in loading.items() if name not in unrepaired]
    for failure in repaired.failures:
        is_essential = failure.name in loading and loading[failure.name].is_essential
        failures.append(replace(failure, is_essential=is_essential))
    wanted = [edit for edit in plan.wheel.edits if edit.name not in skipped_edits]
    unfit = [(e.name, e.alternatives[0].file) for e in edits.left_out(wanted, package.site)]
    save(Manifest(plan, repaired.survey, failures, unfit))
    log.show_passes(report)
    for failure in failures:
        print(f"failed, to be judged once all wheels are built: {failure.name}: {failure.problem}")
    print("checked its files; its modules will be imported once all wheels are built")
