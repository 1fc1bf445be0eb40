"""Whether one import or script passed, from how its process ended and what it wrote down."""

import fnmatch
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wheelmoor import advice
from wheelmoor.repair import by_name, python_dlopen
from wheelmoor.target import contents
from wheelmoor.verify import messages
from wheelmoor.verify.messages import Fault
from wheelmoor.verify.request import Kind, Request
from wheelmoor.verify.supervise import Outcome

_NOT_FOUND = re.compile(r"([^\s:'/]+): cannot open shared object file")


def judge(
    request: Request,
    kind: Kind,
    name: str,
    outcome: Outcome,
    report: dict[str, Any] | None,
    scratch: Path,
) -> Fault | None:
    if report is not None and "error" in report:
        return _raised(request, kind, name, report)
    if report is None or outcome.status != 0:
        when = "" if report is None else f" at exit, after the {kind} had succeeded"
        return messages.died(outcome.status, when, request.timeout, outcome.output)
    if kind == "import" and not request.merged and (foreign := _foreign(request, report)):
        return foreign
    # Scratch holds what the target compiled for itself just now.
    return from_outside(request, report.get("libraries", ()), scratch)


def from_outside(request: Request, libraries: Iterable[str], *also: Path) -> Fault | None:
    """A complaint if the request allows only the store's libraries, and these are not."""
    if request.store is None:
        return None
    allowed = (request.store, request.prefix, request.site, *also)
    outside = [
        library
        for library in sorted(libraries)
        if not any(within(library, directory) for directory in allowed)
        and not any(
            fnmatch.filter([library, os.path.basename(library)], glob)
            for glob in request.allow_mapped
        )
    ]
    return messages.outside_store(request.store, outside) if outside else None


def _raised(request: Request, kind: Kind, name: str, report: dict[str, Any]) -> Fault:
    error, missing, os_error = report["error"], report["missing"], report["os_error"]
    if report["exited"]:
        return messages.gave_up(error)
    if re.search(r"\[Errno (13|30)\]", os_error) and any(
        str(home) in os_error for home in (request.site, request.prefix, *request.paths)
    ):
        return messages.read_only(error)
    if not missing and (lacking := _lacking(request, report)):
        return lacking
    if remedy := messages.loader_remedy(report["traceback"]):
        return Fault(error, remedy, under_pip="fails" if "undefined symbol" in error else "works")
    if missing and kind == "import" and f"{name}.".startswith(f"{missing}."):
        return messages.no_such_module(error, missing)
    if missing and "." in missing and (request.site / missing.partition(".")[0]).is_dir():
        return messages.own_module_missing(error, missing)
    if missing:
        return messages.missing_dependency(error, missing)
    # Any other error may come of something that Ubuntu has and the sandbox lacks.
    is_its_own = report["is_of_import"] and not os_error
    return messages.raised(error, under_pip="fails" if is_its_own else "unknown")


def _lacking(request: Request, report: dict[str, Any]) -> Fault | None:
    """If a package gave up for want of libraries: all that it names there, and lacks.

    That package may be another one of the pin, which the one in hand has imported.
    """
    files = [os.path.realpath(file) for file in report["openers"] if os.path.isfile(file)]
    sites = (request.site, *request.pin_sites)
    site = next((s for file in reversed(files) for s in sites if within(file, s)), request.site)
    own = [file for file in files if within(file, site)]
    if not report["os_error"] and (needed := _NOT_FOUND.findall(report["traceback"])):
        return messages.lacks(report["error"], needed[-1:])._replace(site=str(site))
    sources = [Path(file).read_bytes() for file in own if file.endswith(".py")]
    names = set(_NOT_FOUND.findall(report["os_error"]))
    # With None from find_library, ctypes opens the program itself, and then misses a symbol.
    is_refusal = (
        report["os_error"] or report["is_of_import"] or "undefined symbol" in report["error"]
    )
    if is_refusal and sources and by_name.deals_with_libraries(sources[-1]):
        found = python_dlopen.known_to(sources[-1])
        strings = set().union(
            *map(by_name.in_module, filter(by_name.deals_with_libraries, sources))
        )
        names |= {s for s in strings if advice.is_known(s) and by_name.stem(s) not in found}
    # Packages try each system's spelling. The table knows Linux's, and the longest has the version.
    known = [name for name in names if advice.is_known(name)] or names
    linux = (
        name if by_name.is_file_name(name) else f"lib{by_name.stem(name)}.so" for name in known
    )
    libraries = sorted({by_name.stem(name): name for name in sorted(linux, key=len)}.values())
    if not libraries:
        return None
    if not own:
        return messages.lacks(report["error"], libraries)
    module = os.path.relpath(own[-1], site.resolve())
    return messages.opened_by_name(report["error"], module, libraries)._replace(site=str(site))


def _foreign(request: Request, report: dict[str, Any]) -> Fault | None:
    """A complaint, unless the imported module is the package's own."""

    def is_own(path: str) -> bool:
        # A dependency may be installed below the prefix, and the reverse.
        holders = [p for p in (request.site, request.prefix, *request.paths) if within(path, p)]
        nearest = max(holders, key=lambda holder: len(holder.parts), default=None)
        return os.path.isabs(path) and nearest in (request.site, request.prefix)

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
