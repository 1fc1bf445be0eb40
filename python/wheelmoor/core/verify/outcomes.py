"""What happened to one import or script, from how its process ended and what it wrote down."""

import fnmatch
import os
import re
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wheelmoor.core import advice, library_names
from wheelmoor.core.target import contents
from wheelmoor.core.verify import messages
from wheelmoor.core.verify.messages import Fault
from wheelmoor.core.verify.observations import Kind
from wheelmoor.core.verify.package import Package
from wheelmoor.core.verify.supervise import Exit

_PROCESSORS = "/sys/devices/system/cpu"
"""On Arm, the cpuinfo library has no other source than this, and its users abort without it."""


def fault_of(
    package: Package,
    kind: Kind,
    name: str,
    outcome: Exit,
    report: dict[str, Any] | None,
    scratch: Path,
) -> Fault | None:
    if report is not None and "error" in report:
        return _raised(package, kind, name, report)
    if report is None or outcome.status != 0:
        when = "" if report is None else f" at exit, after the {kind} had succeeded"
        fault = messages.died(outcome.status, when, package.settings.timeout, outcome.output)
        names_sys = outcome.status == -signal.SIGABRT and _PROCESSORS in outcome.output
        if names_sys and not os.path.exists(_PROCESSORS):
            return messages.no_sys(fault.problem, _PROCESSORS)
        return fault
    if (
        kind == "import"
        and not package.is_among_dependencies
        and (foreign := _foreign(package, report))
    ):
        return foreign
    # Scratch holds what the target compiled for itself just now.
    return from_outside(package, report.get("libraries", ()), scratch)


def from_outside(package: Package, libraries: Iterable[str], *also: Path) -> Fault | None:
    """A complaint if the settings allow only the store's libraries, and these are not."""
    if package.store is None:
        return None
    allowed = (package.store, package.prefix, package.site, *also)
    outside = [
        library
        for library in sorted(libraries)
        if not any(within(library, directory) for directory in allowed)
        and not any(
            fnmatch.filter([library, os.path.basename(library)], glob)
            for glob in package.settings.allow_mapped
        )
    ]
    return messages.outside_store(package.store, outside) if outside else None


def _raised(package: Package, kind: Kind, name: str, report: dict[str, Any]) -> Fault:
    error, missing, os_error = report["error"], report["missing"], report["os_error"]
    if report["exited"]:
        return messages.gave_up(error)
    if re.search(r"\[Errno (13|30)\]", os_error) and any(
        str(home) in os_error for home in (package.site, package.prefix, *package.dependencies)
    ):
        return messages.read_only(error)
    if not missing and (lacking := _lacking(package, report)):
        return lacking
    if not missing and (of_loader := messages.of_loader(error, report["traceback"])):
        return of_loader
    if missing and kind == "import" and f"{name}.".startswith(f"{missing}."):
        return messages.no_such_module(error, missing)
    if missing and "." in missing and (package.site / missing.partition(".")[0]).is_dir():
        return messages.own_module_missing(error, missing)
    if missing:
        return messages.missing_dependency(error, missing)
    return messages.raised(error, is_import_error=report["is_of_import"])


def _lacking(package: Package, report: dict[str, Any]) -> Fault | None:
    """If a package gave up for want of libraries: all that it names there, and lacks.

    That package may be another one, which the one in hand has imported.
    """
    sites = (package.site, *package.other_sites)
    files = [_original(package, file) for file in report["openers"] if os.path.isfile(file)]
    site = next((s for file in reversed(files) for s in sites if within(file, s)), package.site)
    own = [file for file in files if within(file, site)]
    if not report["os_error"] and (needed := messages.NOT_FOUND.findall(report["traceback"])):
        return messages.lacks(report["error"], needed[-1:])._replace(site=str(site))
    sources = [Path(file).read_bytes() for file in own if file.endswith(".py")]
    names = set(messages.NOT_FOUND.findall(report["os_error"]))
    # With None from find_library, ctypes opens the program itself, and then misses a symbol.
    is_refusal = (
        report["os_error"] or report["is_of_import"] or "undefined symbol" in report["error"]
    )
    if sources and library_names.may_open_libraries(sources[-1]):
        found = set(map(library_names.stem, report["known_libraries"]))
        strings = set().union(
            *map(library_names.short_strings, filter(library_names.may_open_libraries, sources))
        )
        absent = {s for s in strings if advice.is_known(s) and library_names.stem(s) not in found}
        # An exception of another kind counts only for a library that its message names.
        said = set(map(library_names.stem, re.findall(r"[\w+-]+", report["error"])))
        names |= {name for name in absent if is_refusal or library_names.stem(name) in said}
    elif own and not names and report["is_of_import"]:
        names = _sought_elsewhere(site / Path(own[-1]).relative_to(site.resolve()).parts[0], report)
    # Packages try each system's spelling. The table knows Linux's, and the longest has the version.
    known = [name for name in names if advice.is_known(name)] or names
    linux = (
        name if library_names.is_file_name(name) else f"lib{library_names.stem(name)}.so"
        for name in known
    )
    libraries = sorted({library_names.stem(name): name for name in sorted(linux, key=len)}.values())
    if not libraries:
        return None
    if not own:
        return messages.lacks(report["error"], libraries)
    module = os.path.relpath(own[-1], site.resolve())
    return messages.opened_by_name(report["error"], module, libraries)._replace(site=str(site))


def _sought_elsewhere(folder: Path, report: dict[str, Any]) -> set[str]:
    """The libraries that an error names, and that some module in the folder has looked for in vain.

    psycopg catches the error of the module that looks for libpq, and repeats it in one of its own.
    """
    message = report["traceback"].rpartition(report["error"])[2] + report["error"]
    said = set(re.findall(r"\blib([\w+-]+)", message))
    said -= set(map(library_names.stem, report["known_libraries"]))
    sources = (file.read_bytes() for file in folder.rglob("*.py")) if said else ()
    return said & set().union(*map(library_names.given_to_find_library, sources))


def _original(package: Package, file: str) -> str:
    """The file in its own wheel. An environment has a link to it, or a copy of it."""
    real = Path(file).resolve()
    if package.is_among_dependencies and real.is_relative_to(shared := package.dependencies[0]):
        places = (site / real.relative_to(shared) for site in (package.site, *package.other_sites))
        return str(next(filter(Path.is_file, places), real))
    return str(real)


def _foreign(package: Package, report: dict[str, Any]) -> Fault | None:
    """A complaint, unless the imported module is the package's own."""

    def is_own(path: str) -> bool:
        # A dependency may be installed below the prefix, and the reverse.
        holders = [
            p for p in (package.site, package.prefix, *package.dependencies) if within(path, p)
        ]
        nearest = max(holders, key=lambda holder: len(holder.parts), default=None)
        return os.path.isabs(path) and nearest in (package.site, package.prefix)

    places = report.get("namespace") or [report.get("origin") or "an import hook"]
    own = [Path(place) for place in places if is_own(place)]
    if not own:
        return messages.foreign(places)
    if "namespace" in report and not any(map(contents.holds_code, own)):
        return messages.empty_folder(own[0])
    return None


def within(path: str, directory: Path) -> bool:
    normal = f"{os.path.normpath(path)}/"
    return normal.startswith(f"{directory}/") or normal.startswith(f"{directory.resolve()}/")
