"""`--verify`: loads and imports what a venv holds, as a build would, but with no sandbox."""

import os
from dataclasses import replace
from pathlib import Path

from wheelmoor.target import contents, interpreter
from wheelmoor.venv import environment, projects
from wheelmoor.venv.environment import Venv
from wheelmoor.venv.projects import Project
from wheelmoor.venv.settings import Settings
from wheelmoor.verify import imports
from wheelmoor.verify.request import Report, Request
from wheelmoor.verify.run import verify


def check(venv: Venv, settings: Settings) -> Report:
    _, site = environment.program(venv)
    installed = projects.installed(site, settings.system)

    def every(key: str) -> list[str]:
        return list(dict.fromkeys(item for p in installed for item in p.facts.get(key, ())))

    below = site.relative_to(venv.root)
    request = Request(
        site,
        venv.root,
        interpreter.inspect(str(venv.python)),
        venv.inherited,
        store=Path(settings.store),
        ignore=["*"],  # `pip check` does that.
        environment={"WHEELMOOR_DRIVER": "off"},
        jobs=os.cpu_count() or 1,
        commands=False,
        allow_missing=[*every("optional"), *settings.allow_missing],
        exclude=[*(f"{below}/{glob}" for glob in every("exclude")), *settings.exclude],
        excuse_optional=True,
    )
    report = verify(request)

    # As in a pin, a module may need that of a project which mentions it to be imported first.
    modules = {
        module.name: str(module.file) for module in contents.modules([site], top_level_only=True)
    }
    owner = {name: p for name, file in modules.items() for p in installed if file in p.rows}

    def hosts(project: Project) -> list[str]:
        return [name for name, other in owner.items() if project.name in other.mentions]

    again = [
        imports.Target(request, "import", result.name, after)
        for result in report.failures
        if result.kind == "import" and result.name in owner and (after := hosts(owner[result.name]))
    ]
    passed = {r.name: r for r, _ in imports.run(again, request.jobs) if not r.problem}
    results = [passed.get(r.name, r) if r.kind == "import" else r for r in report.results]
    return replace(report, results=results, unused=[])
