"""Turns the files and options of a run into a pin's request, and reads what they declare."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import FOR_TESTS, Part
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs import given_files, locking
from wheelmoor.tools.pins.inputs.given_files import GivenFiles
from wheelmoor.tools.pins.request import PinOptions
from wheelmoor.tools.pins.session import Session, UvSetup


@dataclass(frozen=True)
class ProjectInputs:
    given: GivenFiles
    request: Record
    """The new pin's `request`."""
    declared: Declared
    setup: UvSetup


def load(
    session: Session,
    paths: Sequence[Path],
    pin_folder: Path,
    previous: Pin | None,
    options: PinOptions,
) -> ProjectInputs:
    given = given_files.classify(paths, session.new_folder())
    file = given.project or given.lock
    uv = replace(session.uv, project=file.absolute().parent.resolve() if file else None)
    workspace = session.workspace(uv)
    lock = locking.lock_of(given, workspace)

    def read(lock: Path | None) -> tuple[Record, Declared]:
        files = Files(pin_folder, download=session.download)
        request = _kept(previous, options) | _places(files, paths, given, lock, workspace)
        earlier = previous.request.get("group_files", {}) if previous else options.group_files
        request["group_files"] = {
            group: [name for name in names if files.path(name).is_file()]
            for group, names in earlier.items()
            if not given.lock
        }
        declared = Declared(files, request, given.stdin)
        _settle_parts(request, declared, options)
        if given.stdin:  # A pipe can't be read again, so the pin names no file.
            return request | {"files": []}, declared
        return request, declared

    request, declared = read(lock)
    lists = [str(path) for name in request["groups"] for path in declared.group_files(name)]
    learn_addresses(session, declared, [Part("groups", name) for name in request["groups"]])
    setup = session.configure(
        uv,
        options.index or request.get("index"),
        [*given.files, *lists],
        given.stdin,
        root=workspace,
        is_locked=bool(lock),
    )
    if given.project and not lock and locking.needs_lock(workspace):
        lock = locking.make_lock(session, setup.uv, workspace, options)
        request, declared = read(lock)
    if not (previous and (previous.made_from or previous.inputs)):
        followed = [path.name for path in (*paths, lock) if path]
        for sentence in given_files.locks_passed_over(uv.project or Path(), followed):
            session.say(f"warning: {sentence}")
    return ProjectInputs(given, request, declared, setup)


def learn_addresses(session: Session, declared: Declared, parts: Sequence[Part]) -> None:
    """Notes the logins in the project's files, and what no message of uv's may show of them."""
    for part in parts:
        declared.listed(part)  # This adds the part's files to `declared.files.read`.
    for path in map(declared.files.path, declared.files.read):
        if not declared.lock or path != declared.lock.path:
            text = documents.text(documents.content(path), path)
            session.logins.learn(text)
            if "://" in text and repository.is_ignored(path):
                session.hide(text)


def _kept(previous: Pin | None, options: PinOptions) -> Record:
    """The options that later pins keep."""
    old = previous.request if previous else {}
    request: Record = {}
    for key in ("extras", "groups", "pythons", "systems"):
        given = getattr(options, key)
        request[key] = list(old.get(key, ()) if given is None else given)
    if options.usual_groups or (old.get("usual_groups") and options.groups is None):
        request["usual_groups"] = True
    kept = () if "" in options.without else old.get("without", ())
    request["without"] = sorted({*kept, *options.without} - {""})
    index = old.get("index") if options.index is None else options.index
    if index:
        request["index"] = urls.public(index)
    return request


def _places(
    files: Files, paths: Sequence[Path], given: GivenFiles, lock: Path | None, workspace: Path
) -> Record:
    """Where the project's files are, from the pin's folder."""

    def name(path: Path) -> str:
        """Resolves links in the folder only. If the file is a link, the pin names that link."""
        return files.name(path.absolute().parent.resolve() / path.name)

    found: Record = {"files": [name(path) for path in paths if path != given.pipe]}
    project = given.renamed or given.project
    if given.lock and given.lock.with_name("pyproject.toml").is_file():
        project = given.lock.with_name("pyproject.toml")
    if project:
        found["project"] = name(project)
    if lock:
        found["lock"] = name(lock)
    if (folder := files.name(Path.cwd())) != ".":
        found["folder"] = folder
    home = files.path(found["project"]).parent if project else Path.cwd()
    if not given.renamed and not os.path.samefile(workspace, home):
        found["workspace"] = files.name(workspace.resolve())
    return found


def _settle_parts(request: Record, declared: Declared, options: PinOptions) -> None:
    """Fills in the usual groups and extras, and the requirements files that groups come from."""
    if request.get("usual_groups"):
        request["groups"] = declared.usual_groups()
    if options.extras is None and options.offered_extras:
        for_tests = sorted(set(options.offered_extras) & set(FOR_TESTS))
        for_all = [name for name in options.offered_extras if name == "dev"]
        request["extras"] = for_tests if for_tests or request["groups"] else for_all
    by_group = {name: declared.group_files(name) for name in request["groups"]}
    request["group_files"] = {
        group: list(map(declared.files.name, paths)) for group, paths in by_group.items() if paths
    }
    if not request["group_files"]:
        del request["group_files"]
