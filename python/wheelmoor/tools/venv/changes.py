"""Applies a plan's edits and added files to an installed project, which may have them already."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from wheelmoor.builder.wheel.install import edits
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.repair import journal, tree
from wheelmoor.tools.venv.projects import Project
from wheelmoor.tools.venv.settings import Store

_OLD_TABLE = re.compile(rb"^(def _wheelmoor_by_name\(.*\n    paths = )\{.*\}", re.MULTILINE)


def apply(
    project: Project, plan: Plan, store: Store, skip_edits: Collection[str]
) -> tuple[int, list[str]]:
    """Returns the number of files written, and a message for each edit that does not fit."""
    root, wheel, faults = plan.given.prefix, plan.wheel, []
    in_store = re.escape(os.fsencode(store.store)) + rb"/[^/\s]+"

    def locate(name: str) -> str:
        path = Path(root if name.startswith("bin/") else project.site, name)
        return str(path.parent.resolve() / path.name)

    def present(path: str) -> bytes | None:
        return Path(path).read_bytes() if os.path.isfile(path) else None

    def undone(edit: edits.Edit) -> dict[str, bytes | None]:
        """Returns the edit's files as they were before an earlier run applied the edit.

        That run may have written the paths of another build of the tools, so any build matches.
        """
        sources = {
            a.file: texts.get(locate(a.file)) or present(locate(a.file)) for a in edit.alternatives
        }
        for one in edit.alternatives:
            made = re.escape(one.new)
            for tool in map(os.fsencode, store.toolchain.values()):
                any_build = in_store + b"/bin/" + re.escape(os.path.basename(tool))
                made = made.replace(re.escape(tool), any_build)
            if text := sources[one.file]:
                sources[one.file] = one.old.join(re.split(made, text))
        return sources

    # Added files come first, as the edited ones import them.
    texts = {locate(name): text for name, text in wheel.files.items()}
    for edit in wheel.edits:
        try:
            if edit.name not in skip_edits:
                texts |= {locate(n): t for n, t in edits.apply([edit], undone(edit).get).items()}
        except WheelmoorError as error:
            faults.append(str(error))
    for path in project.scripts:  # NixOS has no /bin/bash.
        text = texts.get(path) or present(path) or b""
        found = re.match(rb"#! *(/usr|%b)?/bin/bash(?=\s)" % in_store, text)
        if found and not any(tree.matches(path, root, glob) for glob in plan.given.exclude):
            texts[path] = b"#!" + os.fsencode(store.shell) + text[found.end() :]

    texts |= _without_old_tables(project)

    changed = {path: text for path, text in texts.items() if text != present(path)}
    if outside := [path for path in changed if not path.startswith(f"{root}/")]:
        return 0, [f"{outside[0]} needs an edit, but lies outside the venv. Move its folder back."]
    project.add_to_record(changed)
    for path, text in changed.items():
        journal.replace_file(path, text)
    return len(changed), faults


def _without_old_tables(project: Project) -> dict[str, bytes]:
    """Returns the modules that release 77060e5 edited, with their table of store paths emptied.

    That release wrapped a module's ctypes calls in a function that held the table. With an empty
    table, the function passes each call on, so the call reaches today's fallback.
    """
    unhashed = (path for path, row in project.rows.items() if not any(row[1:]))
    sources = {p: Path(p).read_bytes() for p in unhashed if p.endswith(".py") and os.path.isfile(p)}
    return {
        p: _OLD_TABLE.sub(rb"\1{}", text) for p, text in sources.items() if _OLD_TABLE.search(text)
    }
