"""The verdict for a package that is checked alone: a failure is an error, with three exceptions."""

from typing import Literal

from wheelmoor.core.verify.observations import Observation

Severity = Literal["error", "warning"]


def severity(failure: Observation) -> Severity:
    if failure.cause == "illegal-instruction" and not failure.is_top_level:
        # The code may be meant for a newer processor than this build machine has. The build must
        # not pass on one machine and fail on another.
        return "warning" if failure.kind in ("library", "import") else "error"
    if failure.cause in ("no-sys", "plugin-exited"):
        return "warning"
    return "error"
