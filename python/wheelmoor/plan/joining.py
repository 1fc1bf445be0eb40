"""What an environment adds to its members, which were each built with only what they require."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from wheelmoor import wording
from wheelmoor.install import bytecode
from wheelmoor.plan.model import Plan
from wheelmoor.repair import by_name, python_dlopen, searchpath
from wheelmoor.target.interpreter import Interpreter
from wheelmoor.verify import native
from wheelmoor.verify.request import Request, Result


def offered_libraries(environment: Plan) -> dict[str, str]:
    """The paths of all the members' libraries, by name."""
    everything = (path for member in environment.members for path in member.seen.libraries)
    return {os.path.basename(p): p for p in everything if not searchpath.is_stubs(p, user="")}


def link_libraries(environment: Plan, offered: Mapping[str, str]) -> list[Plan]:
    """Give each member's native files what they lack. Returns the members that have gained.

    Every native file searches its own folder, so a link there is enough.
    """
    gainers = []
    for member in environment.members:
        links = {
            _within(environment, member, caller).with_name(name): offered[name]
            for caller in member.seen.libraries
            for name in member.seen.unfound.get(caller, ())
            if name in offered and offered[name] not in member.seen.libraries
        }
        if links := {link: target for link, target in links.items() if not os.path.lexists(link)}:
            gainers.append(member)
            files = (_within(environment, member, path) for path in member.seen.libraries)
            unfold(Path(environment.settings.prefix), {file.parent for file in (*files, *links)})
        for link, target in links.items():
            link.symlink_to(target)
    return gainers


def tell_modules(environment: Plan, offered: Mapping[str, str], python: Interpreter) -> None:
    """A module has no search path. One that lacks a library gets a copy that knows its path."""
    stems = {name: by_name.stem(name) for name in filter(by_name.is_file_name, offered)}
    prefix, copies = Path(environment.settings.prefix), []
    for member in environment.members:
        for path in (path for path in member.seen.unfound if path.endswith(".py")):
            wanted = set(map(by_name.stem, member.seen.unfound[path]))
            paths = {name: offered[name] for name in stems if stems[name] in wanted}
            module = _within(environment, member, path)
            if paths and (source := _knowing(module.read_bytes(), paths)):
                unfold(prefix, [module.with_name("__pycache__")])
                python_dlopen.replace(str(module), source)
                copies.append(str(module.relative_to(prefix)))
    # Without bytecode, root's Python would write its own into the store.
    bytecode.compile_files(prefix, copies, python, environment.settings.jobs, is_final=True)


def _knowing(source: bytes, paths: Mapping[str, str]) -> bytes | None:
    """The module with these paths beside those that it has. None if it has no use for them."""
    table = python_dlopen.with_spellings(paths) | python_dlopen.known_to(source)
    new = python_dlopen.rewritten(source, table)
    return new if new != source else None


def link_tkinter(environment: Plan) -> None:
    """nixpkgs has this part of the standard library apart, as it brings X11 along."""
    importers = [member.name for member in environment.members if member.seen.imports_tkinter]
    site = Path(environment.settings.site)
    if not importers or (site / "tkinter").exists():
        return
    if not environment.tkinter:
        print(
            f"note: some module of {wording.some(importers, 3)} imports tkinter, which Nix would "
            "have to compile for this Python. To have it, add the Python set's `tkinter` to the "
            "environment, as with `extraPackages = ps: [ ps.tkinter ];`."
        )
        return
    unfold(Path(environment.settings.prefix), [site])
    for entry in Path(environment.tkinter).glob("*tkinter*"):
        if not os.path.lexists(site / entry.name):
            (site / entry.name).symlink_to(entry)


def unfold(prefix: Path, folders: Iterable[Path]) -> None:
    """Make these real folders of links. Through a link to a folder, `..` leaves the environment."""
    for folder in sorted({above for one in folders for above in (one, *one.parents)}):
        if folder.is_relative_to(prefix) and folder.is_symlink():
            target = folder.resolve()
            folder.unlink()
            folder.mkdir()
            for entry in target.iterdir():
                (folder / entry.name).symlink_to(entry)
        elif folder.is_relative_to(prefix):
            folder.mkdir(exist_ok=True)


def tried_again(
    environment: Plan, member: Plan, request: Request, faults: list[Result]
) -> list[Result]:
    """The faults of a member that has gained links, as they are now."""
    paths = {
        fault.name: str(_within(environment, member, path))
        for path in member.seen.libraries
        for fault in faults
        if fault.libraries and fault.name == native.shown(request, path)
    }
    answers = native.load(request, [(path, None, "library", []) for path in paths.values()])
    mended = {name for name, path in paths.items() if "libraries" in answers[path]}
    is_usable = any(fault.is_main and fault.name in mended for fault in faults)
    remaining = []
    for fault in (fault for fault in faults if fault.name not in mended):
        missing = answers.get(paths.get(fault.name, ""), {}).get("missing") or fault.libraries
        remaining.append(replace(fault, libraries=missing, is_main=fault.is_main and not is_usable))
    return remaining


def _within(environment: Plan, member: Plan, path: str) -> Path:
    return Path(environment.settings.prefix, os.path.relpath(path, member.settings.prefix))
