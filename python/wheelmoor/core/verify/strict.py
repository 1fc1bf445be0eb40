"""The verdict for a package that is checked alone: a failure is an error, with three exceptions."""

from typing import Literal

from wheelmoor.core.verify.observations import Observation

Severity = Literal["error", "warning"]


def severity(failure: Observation) -> Severity:
    if failure.cause == "illegal-instruction" and not failure.is_top_level:
        # It may be for a newer processor than this builder's, and all builders must agree.
        return "warning" if failure.kind in ("library", "import") else "error"
    if failure.cause in ("no-sys", "plugin-exited"):
        return "warning"
    return "error"
