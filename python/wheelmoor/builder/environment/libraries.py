"""Links into an environment the libraries that its wheels lack, and tkinter.

Each wheel was built without most of the others, so it may lack a library that one of them has.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wheelmoor.builder.wheel.manifest import Manifest
from wheelmoor.core import wording
from wheelmoor.core.repair import searchpath
from wheelmoor.core.settings import Settings
from wheelmoor.core.verify import messages, native
from wheelmoor.core.verify.observations import Observation
from wheelmoor.core.verify.package import Package


def offered_libraries(wheels: Iterable[Manifest]) -> dict[str, str]:
    """The paths of all the wheels' libraries, by name."""
    everything = (path for wheel in wheels for path in wheel.survey.libraries)
    return {os.path.basename(p): p for p in everything if not searchpath.is_stubs(p, user="")}


def link_libraries(prefix: Path, wheels: Sequence[Manifest]) -> None:
    """Links each library that a native file lacks into that file's folder, if a wheel has it.

    That is enough, because every native file searches its own folder.
    """
    offered = offered_libraries(wheels)
    for wheel in wheels:
        survey = wheel.survey
        links = {
            _linked_at(prefix, wheel, caller).with_name(name): offered[name]
            for caller in survey.libraries
            for name in survey.unfound.get(caller, ())
            if name in offered and offered[name] not in survey.libraries
        }
        if links := {link: target for link, target in links.items() if not os.path.lexists(link)}:
            files = (_linked_at(prefix, wheel, path) for path in survey.libraries)
            make_real_folders(prefix, {file.parent for file in (*files, *links)})
        for link, target in links.items():
            link.symlink_to(target)


def link_tkinter(settings: Settings, wheels: Sequence[Manifest], tkinter: str | None) -> None:
    """Links tkinter into the environment if a wheel imports it.

    nixpkgs packages tkinter apart from the rest of the standard library, because it needs X11.
    """
    importers = [wheel.name for wheel in wheels if wheel.survey.imports_tkinter]
    site = Path(settings.site)
    if not importers or (site / "tkinter").exists():
        return
    if not tkinter:
        print(
            f"note: some module of {wording.some(importers, 3)} imports tkinter, which Nix would "
            "have to compile for this Python. To have it, add the Python set's `tkinter` to the "
            "environment, as with `extraPackages = ps: [ ps.tkinter ];`."
        )
        return
    make_real_folders(Path(settings.prefix), [site])
    for entry in Path(tkinter, site.relative_to(settings.prefix)).glob("*tkinter*"):
        if not os.path.lexists(site / entry.name):
            (site / entry.name).symlink_to(entry)


def make_real_folders(prefix: Path, folders: Iterable[Path]) -> None:
    """Makes these folders and their parents real folders, so that files can be added to them.

    A link to a folder becomes a folder with a link to each entry. This also keeps `..` inside the
    environment, whereas `..` from a linked folder leads out of it.
    """
    for folder in sorted({above for one in folders for above in (one, *one.parents)}):
        if folder.is_relative_to(prefix) and folder.is_symlink():
            target = folder.resolve()
            folder.unlink()
            folder.mkdir()
            for entry in target.iterdir():
                (folder / entry.name).symlink_to(entry)
        elif folder.is_relative_to(prefix):
            folder.mkdir(exist_ok=True)


def failures_after_linking(
    environment: Package, wheel: Manifest, package: Package, offered: Mapping[str, str]
) -> list[Observation]:
    """The failures of the wheel's own build, less those that a linked library has cured."""
    curable = {one.name for one in wheel.failures if offered.keys() & set(one.libraries)}
    paths = {
        name: str(_linked_at(environment.prefix, wheel, path))
        for path in wheel.survey.libraries
        if (name := native.relative_name(package, path)) in curable
    }
    if not paths:
        return list(wheel.failures)
    answers = native.load(package, [(path, None, "library", []) for path in paths.values()])
    cured = {name for name, path in paths.items() if "libraries" in answers[path]}
    is_usable = any(one.is_essential and one.name in cured for one in wheel.failures)
    remaining = []
    for failure in wheel.failures:
        if failure.name in cured:
            continue
        if failure.name in paths:
            answer = answers[paths[failure.name]]
            failure = replace(failure, libraries=answer.get("missing", ()))
            # No library is missing now, but the file still does not load with the linked one.
            if "error" in answer and not failure.libraries:
                failure = replace(failure, **messages.unloadable(answer["error"])._asdict())
        remaining.append(replace(failure, is_essential=False) if is_usable else failure)
    return remaining


def _linked_at(prefix: Path, wheel: Manifest, path: str) -> Path:
    """Where the environment has this file of the wheel."""
    return prefix / os.path.relpath(path, wheel.plan.given.prefix)
