"""The facts' edits and added files, for a project that is installed and may have them already."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wheelmoor import driver
from wheelmoor.errors import WheelmoorError
from wheelmoor.install import edits
from wheelmoor.venv import projects
from wheelmoor.venv.projects import Project
from wheelmoor.venv.settings import Settings

_TOOL = re.compile(rb"@(cc|cxx|ninja)@")


def apply(project: Project, root: Path, settings: Settings) -> tuple[int, list[str]]:
    """How many files were written, and why some edits do not fit."""

    def locate(name: str) -> str:
        return str((root if name.startswith("bin/") else project.site) / name)

    def present(name: str) -> bytes | None:
        path = locate(name)
        return Path(path).read_bytes() if os.path.isfile(path) else None

    facts, faults = project.facts, []
    # Added files come first, as the edited ones import them.
    texts = {name: _with_tools(t.encode(), settings) for name, t in facts.get("files", {}).items()}
    if "driver" in facts:
        texts[facts["driver"]] = Path(driver.__file__).read_bytes()
    for edit in map(edits.parse_edit, facts.get("edits", ())):
        if edit.name in settings.skip_edits:
            continue
        sources = {a.file: texts.get(a.file) or present(a.file) for a in edit.alternatives}
        try:
            texts |= _made(edit, sources, settings)
        except WheelmoorError as error:
            faults.append(str(error))
    for name in _scripts(project, root):
        if new := _with_shell(texts.get(name) or _if_script(locate(name)), settings):
            texts[name] = new

    changed = {locate(name): text for name, text in texts.items() if text != present(name)}
    changed = {path: text for path, text in changed.items() if projects.is_inside(path, root)}
    project.claim(changed)
    for path, text in changed.items():
        projects.write(path, text)
    return len(changed), faults


def _with_tools(text: bytes, settings: Settings) -> bytes:
    return _TOOL.sub(lambda match: os.fsencode(settings.toolchain[match[1].decode()]), text)


def _made(
    edit: edits.Edit, sources: dict[str, bytes | None], settings: Settings
) -> dict[str, bytes]:
    """The edit is first undone, whichever tools an earlier run gave it."""
    store = re.escape(os.fsencode(settings.store))

    def any_build(tool: bytes) -> bytes:
        name = os.fsencode(os.path.basename(settings.toolchain[tool.decode()]))
        return store + rb"/[^/\s]+/bin/" + re.escape(name)

    for one in edit.alternatives:
        parts = enumerate(_TOOL.split(one.new))
        made = b"".join(any_build(part) if odd % 2 else re.escape(part) for odd, part in parts)
        if text := sources[one.file]:
            sources[one.file] = one.old.join(re.split(made, text))
    alternatives = tuple(replace(a, new=_with_tools(a.new, settings)) for a in edit.alternatives)
    return edits.apply([replace(edit, alternatives=alternatives)], sources.get)


def _scripts(project: Project, root: Path) -> Iterator[str]:
    folder = f"{root}/bin/"
    return (f"bin/{path.removeprefix(folder)}" for path in project.rows if path.startswith(folder))


def _if_script(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return b"#!" + file.read() if file.read(2) == b"#!" else b""


def _with_shell(script: bytes, settings: Settings) -> bytes | None:
    """NixOS has no /bin/bash."""
    store = re.escape(os.fsencode(settings.store))
    found = re.match(rb"#! *(/usr|%b/[^/\s]+)?/bin/bash(?=\s)" % store, script)
    return found and b"#!" + os.fsencode(settings.shell) + script[found.end() :]
