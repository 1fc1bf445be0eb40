"""Runs every check that some requests ask for, whatever fails on the way."""

from collections.abc import Sequence

from wheelmoor.verify import native, scripts
from wheelmoor.verify.request import PythonFindings, Report, Request
from wheelmoor.wording import option


def verify_all(requests: Sequence[Request]) -> list[Report]:
    """One report for each. Their imports share the first one's workers."""
    files = list(map(_files, requests))
    if all(request.only == "files" for request in requests):
        python = [PythonFindings() for _ in requests]
    else:
        from wheelmoor.verify import packages  # Slow to import, and a pin's members do without.

        python = packages.check(requests)
    return list(map(_report, requests, files, python))


def _files(request: Request) -> native.Findings:
    if request.only == "python" or not request.deep:
        return native.Findings()
    findings = native.check(request)
    scripts.check(request, findings)
    return findings


def _report(request: Request, files: native.Findings, python: PythonFindings) -> Report:
    used = files.skips_used | python.skips_used
    unused = [
        f"{option('skip_extensions')} {glob}"
        for glob in request.skip_extensions
        if glob not in used
    ]
    return Report(
        python.results + files.faults,
        python.requirements_checked,
        [] if request.only else unused + python.unused,  # The other half may have used them.
        loaded=files.loaded,
        excused=files.excused | python.excused,
    )
