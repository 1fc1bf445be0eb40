"""Finds out why an import or script failed, from its process's exit status and its report."""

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
"""On Arm, cpuinfo learns of the processors only here, so code that uses it aborts without this."""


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
        and not package.is_imported_from_environment
        and (foreign := _foreign(package, report))
    ):
        return foreign
    # Libraries in `scratch` are allowed, because the import or script has just compiled them.
    return from_outside(package, report.get("libraries", ()), scratch)


def from_outside(package: Package, libraries: Iterable[str], *also: Path) -> Fault | None:
    """Returns a fault if `store_only` is set and a library was loaded from outside the store.

    Libraries in the package or in `also`, and those that match `allow_mapped`, are allowed.
    """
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
        return messages.called_exit(error)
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
    """Returns a fault if the exception seems to come from missing libraries.

    The fault lists the libraries that the failing code names and that were not found. That code may
    belong to another package, which the checked one has imported.
    """
    sites = (package.site, *package.other_sites)
    files = [_original(package, file) for file in report["openers"] if os.path.isfile(file)]
    site = next((s for file in reversed(files) for s in sites if within(file, s)), package.site)
    own = [file for file in files if within(file, site)]
    if not report["os_error"] and (needed := messages.NOT_FOUND.findall(report["traceback"])):
        return messages.lacks(report["error"], needed[-1:])._replace(site=str(site))
    sources = [Path(file).read_bytes() for file in own if file.endswith(".py")]
    names = set(messages.NOT_FOUND.findall(report["os_error"]))
    # If find_library returns None, ctypes opens the running program instead. A missing library then
    # shows up as an undefined symbol.
    may_be_load_failure = (
        report["os_error"] or report["is_of_import"] or "undefined symbol" in report["error"]
    )
    if sources and library_names.may_open_libraries(sources[-1]):
        found = set(map(library_names.stem, report["known_libraries"]))
        strings = set().union(
            *map(library_names.short_strings, filter(library_names.may_open_libraries, sources))
        )
        absent = {s for s in strings if advice.is_known(s) and library_names.stem(s) not in found}
        # After any other kind of error, a library counts as missing only if the message names it.
        said = set(map(library_names.stem, re.findall(r"[\w+-]+", report["error"])))
        names |= {
            name for name in absent if may_be_load_failure or library_names.stem(name) in said
        }
    elif own and not names and report["is_of_import"]:
        names = _sought_elsewhere(site / Path(own[-1]).relative_to(site.resolve()).parts[0], report)
    # Packages try each operating system's name for a library. Names that libraries.toml knows are
    # preferred, since those are Linux's. Of several names for one library the longest is kept,
    # since it has the version.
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
    """The path of `file` in the wheel that it came from.

    An environment has only a link or a copy.
    """
    real = Path(file).resolve()
    if package.is_imported_from_environment and real.is_relative_to(
        shared := package.dependencies[0]
    ):
        places = (site / real.relative_to(shared) for site in (package.site, *package.other_sites))
        return str(next(filter(Path.is_file, places), real))
    return str(real)


def _foreign(package: Package, report: dict[str, Any]) -> Fault | None:
    """Returns a fault if the imported module is not the package's own, or is an empty folder."""

    def is_own(path: str) -> bool:
        # A dependency may lie below the package's prefix, or the package below a dependency. So the
        # deepest folder that holds the path decides whose it is.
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
