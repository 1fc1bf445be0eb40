"""Makes a project's first pin, from what its folder has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.builder.pin import locks
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import PROJECT_FILES
from wheelmoor.builder.pin.requirements import RequirementsFiles, package_name
from wheelmoor.tools.init import best_python
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.graph.project_targets import Unsolvable
from wheelmoor.tools.pins.inputs import detect, locking
from wheelmoor.tools.pins.inputs.detect import DetectedFiles, ProjectFolder
from wheelmoor.tools.pins.project import ProjectPinner
from wheelmoor.tools.pins.request import PinOptions
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv.run import UvError


@dataclass(frozen=True)
class FirstPin:
    pin: Pin
    why_default: str
    """Why the default variant is that one."""
    passed_over: list[Path]
    """The project's requirements files that the pin was not made from."""


@dataclass
class _Comparison:
    """How a requirements file differs from a pin that was not made from it."""

    adds_packages: bool = False
    """Whether it asks for a package or a version that the pin lacks."""
    conflict: str = ""
    """Message text for a production requirement that the pin does not meet, or else empty."""


def make(
    session: Session,
    named: Sequence[Path],
    output: Path,
    pythons: Sequence[str],
    options: PinOptions,
) -> FirstPin:
    """Pins the `named` files, or else those that the folder has, for the best of `pythons`."""
    here = ProjectFolder(session, Path(), options.index, named)
    found = DetectedFiles(list(named)) if named else here.detect()
    if options.extras is None:
        options = replace(options, offered_extras=_offered_extras(here, found.files))

    def attempt(files: Sequence[Path], options: PinOptions) -> tuple[ProjectPinner, Pin]:
        pinner = ProjectPinner(session, files, output, None, options)
        try:
            solved = best_python.solve(session, pinner, pythons)
        except (Unsolvable, UvError) as error:
            if isinstance(error, UvError) and "Failed to build" not in str(error):
                raise
            raise type(error)(f"{error}{_without_development(pinner, options)}") from None
        if own := detect.taken_from_an_index(here, pinner.declared, solved.packages()):
            return attempt([own, *files], options)
        return pinner, pinner.pin(solved)

    pinner, pin = attempt(found.files, options)
    read = set(pinner.declared.files.read)
    if other := found.other_list:
        has_development = pin.request["groups"] or pin.request["extras"] or not options.usual_groups
        comparison = _compare(other, pin)
        if comparison.conflict:
            project_file = found.files[0]
            session.say(
                f"warning: {other} has {comparison.conflict}. The pin follows {project_file}, as "
                f"`pip install .` does. To keep the versions of {other}, run `wheelmoor pin -r "
                f"{project_file} -r {other}`."
            )
        elif not comparison.adds_packages:
            read.add(str(other))
        elif not has_development:
            try:
                pinner, pin = attempt(
                    found.files, replace(options, group_files={"dev": [str(other)]})
                )
                read = pinner.declared.files.read
            except (Unsolvable, UvError) as error:
                session.say(f"warning: {other} can't be added for development: {error}")
    unread = [path for path in here.lists() if str(path) not in read]
    return FirstPin(pin, pinner.variants.why_default, unread)


def _offered_extras(here: ProjectFolder, files: Sequence[Path]) -> list[str]:
    for file in files:
        if file.name in (*PROJECT_FILES, *locks.LOCKS):
            folder = here.at(file.parent)
            return folder.extras(file if file.name in locks.LOCKS else locking.lock_in(file.parent))
    return []


def _without_development(pinner: ProjectPinner, options: PinOptions) -> str:
    """Advice, if packages that the user has not asked for may be why there is no solution."""
    words = []
    if options.groups is None and pinner.request["groups"]:
        words.append("--group ''")
    if options.extras is None and pinner.request["extras"]:
        words.append("--extra ''")
    if not words:
        return ""
    return f"\nTo leave out the development packages, pass {' '.join(words)}."


def _compare(file: Path, pin: Pin) -> _Comparison:
    files, listed = Files(Path()), RequirementsFiles()
    listed.add_file(files, files.path(str(file)))
    comparison = _Comparison()
    for where, entries in pinfile.each(pin.targets):
        target = targets.parse(*where.split())
        production = pinfile.at(pin.parts, target).get("base", entries)
        stated = [item for item in listed.requirements if target.needs(item)]
        # If the file also lists the project's development packages, it is taken to be a development
        # file, and its versions do not count as conflicts.
        is_for_development = any(
            name not in production and entries[name].get("asked")
            for name in entries.keys() & map(package_name, stated)
        )
        for item in filter(target.needs, (*stated, *listed.constraints)):
            name = package_name(item)
            if name not in entries:
                is_the_project_itself = item.url == "." and not item.extras
                if item in stated and not is_the_project_itself:
                    comparison.adds_packages = True
                continue
            record = pin.record(entries[name])
            fits = item.specifier.contains(record["version"], prereleases=True)
            if "location" in record or fits:
                continue
            comparison.adds_packages = True
            if name in production and not is_for_development:
                comparison.conflict = f"{name}{item.specifier}, and the pin {record['version']}"
    return comparison
