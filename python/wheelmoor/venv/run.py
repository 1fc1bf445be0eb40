"""One whole run over a venv that has changed."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.repair.findings import Finding
from wheelmoor.venv import changes, environment, messages, native, projects, roots, state
from wheelmoor.venv.environment import Venv
from wheelmoor.venv.settings import Settings


@dataclass
class Report:
    changed: Counter[str] = field(default_factory=Counter)
    """Files, by project."""
    copied: list[int] = field(default_factory=list)
    problems: dict[str, list[Finding]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def mend(venv: Venv, settings: Settings) -> Report:
    python, site = environment.program(venv)
    state.forget(venv)
    installed = projects.installed(site, settings.system)
    projects.detach(installed, venv.root)
    # Python's own library, for the wheels that link it.
    inputs = [*map(str, venv.inherited), str(Path(python).parent.parent / "lib")]
    outcome = native.Repair(venv.root, python, installed, inputs, settings).apply()

    report = Report(copied=outcome.copied)
    for project, problem in outcome.problems:
        report.problems.setdefault(project.name, []).append(messages.for_venv(problem))
    for project in installed:
        count, faults = changes.apply(project, venv.root, settings)
        if count := count + outcome.changed.get(project, 0):
            report.changed[project.name] = count
        for fault in faults:
            report.problems.setdefault(project.name, []).append(Finding("stale-edit", "", fault))
        for package in project.facts.get("largeLibraries", ()):
            if not any(package.partition("-")[0] in path for path in outcome.used):
                report.notes.append(messages.wants(project.name, package))

    used = [python, str(venv.python), settings.shell, *settings.toolchain.values(), *outcome.used]
    used.append(venv.configuration.get("home", python))
    links = state.home(venv) / "roots"
    if unrooted := roots.keep(
        links, settings.store, filter(os.path.isabs, used), only=not report.problems
    ):
        report.notes.append(messages.unrooted(unrooted))
    elif not report.problems:
        state.remember(
            venv, settings, {**state.stamps(venv), **{str(p.record): p.stamp for p in installed}}
        )
    return report
