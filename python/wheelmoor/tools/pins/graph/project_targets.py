"""Which targets a project is pinned for."""

from collections.abc import Iterator, Mapping

from packaging.markers import Marker

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.graph.package import PackagesByName
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.inputs.selector import Selector
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv.run import newest_python

_USUAL_SYSTEMS = ("aarch64-darwin", "aarch64-linux", "x86_64-linux")
_OLDEST_USUAL_PYTHON = 11  # The oldest that nixpkgs has.


class Unsolvable(WheelmoorError):
    """uv found no solution for the targets that were asked for."""


def candidates(named: str, selector: Selector, request: Record) -> list[PinTarget]:
    """The targets that are asked for and that the project allows. `named` is for messages."""
    pythons = request["pythons"] or [
        f"3.{minor}" for minor in range(_OLDEST_USUAL_PYTHON, newest_python() + 1)
    ]
    asked = [targets.parse(s, p) for s in request["systems"] or _USUAL_SYSTEMS for p in pythons]
    found = [fit for target in asked if (fit := target.within(selector.requires_python))]
    if not found or (request["pythons"] and found != asked):
        raise UsageError(
            f"{named} needs Python {selector.requires_python}. Choose one with --python."
        )
    markers = list(map(Marker, selector.environments))
    served = [target for target in found if not markers or any(map(target.holds, markers))]
    if not served or (request["systems"] and request["pythons"] and served != found):
        raise UsageError(
            f"{named} is only for environments where {' or '.join(selector.environments)}. "
            "Choose those with --system and --python."
        )
    return served


def kept(
    session: Session,
    named: str,
    solved: Mapping[PinTarget, PackagesByName],
    reasons: Mapping[PinTarget, str],
    request: Record,
    previous: Pin | None,
) -> dict[PinTarget, PackagesByName]:
    """The targets to pin. One with no solution is an error if --system and --python named it."""
    if not solved or (reasons and request["systems"] and request["pythons"]):
        raise Unsolvable(
            "\n  ".join([f"{named} cannot be pinned.", *targets.grouped(reasons.items())])
        )
    if not any(solved.values()) and not request["without"]:
        raise WheelmoorError(
            f"{named} asks for no package. Add one, or name an --extra or --group."
        )
    left_out = dict(reasons)
    if not request["pythons"]:
        for target, reason in _too_new(solved):
            if not (previous and pinfile.at(previous.targets, target)):
                left_out[target] = reason
    for line in targets.grouped(left_out.items()):
        session.say(f"left out {line}")
    return {target: found for target, found in solved.items() if target not in left_out}


def _too_new(solved: Mapping[PinTarget, PackagesByName]) -> Iterator[tuple[PinTarget, str]]:
    """The Pythons that would compile what an older one, on the same system, gets as a wheel."""
    wheels: set[tuple[str, str]] = set()
    for target in sorted(solved):
        packages = solved[target].values()
        lacking = [
            p.name for p in packages if p.kind == "sdist" and (target.system, p.name) in wheels
        ]
        if lacking:
            listed = ", ".join(lacking)
            yield target, f"no wheel yet of {listed}. To build from source, name it with --python."
        wheels |= {(target.system, p.name) for p in packages if p.kind == "wheel"}
