"""`wheelmoor-hook STEP,… NAME=ITEM…`: the setup hooks' entry point. See hooks/common.sh."""

import sys
from collections.abc import Sequence

from wheelmoor import wording
from wheelmoor.cli import guarded, paste
from wheelmoor.errors import WheelmoorError
from wheelmoor.plan import from_nix
from wheelmoor.plan.model import Plan


def main(argv: Sequence[str] | None = None) -> int:
    steps, *words = sys.argv[1:] if argv is None else argv
    wording.reader = "package"
    given = from_nix.Attributes(words)
    plans: list[Plan] = []
    repaired: set[str] = set()

    def perform(step: str) -> int:
        if not plans:
            plans.append(plan := from_nix.plan(given))
            if any(one.route == "uv2nix" for one in (plan, *plan.members)):
                wording.reader = "uv2nix"
            elif plan.route == "environment":
                wording.reader = "project"
        return _perform(step, plans[0], repaired)

    def advice(error: WheelmoorError) -> list[str]:
        return paste.lines((plan, error.settings) for plan in plans)

    for step in steps.split(","):
        if status := guarded(step, lambda: perform(step), advice):  # noqa: B023
            return status
        sys.stdout.flush()
    return 0


def _perform(step: str, plan: Plan, repaired: set[str]) -> int:
    """Each step imports only its own code, as a build starts this twice for every wheel."""
    if step in ("install", "compile"):
        from wheelmoor.cli import install

        return install.unpack(plan) if step == "install" else install.compile_site(plan, True)
    if step == "repair":
        from wheelmoor.cli import repair

        return repair.perform(plan, repaired)
    if step == "record":
        from wheelmoor.install import record

        for path in plan.settings.paths:
            record.refresh(path, repaired)
        return 0
    from wheelmoor.cli import verify

    return verify.perform(plan)
