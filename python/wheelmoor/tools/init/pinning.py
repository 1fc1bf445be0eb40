"""Pins a project for the Python that suits it best."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import project
from wheelmoor.tools.pins.pinfile import Pin
from wheelmoor.tools.pins.request import Options
from wheelmoor.tools.pins.session import Session


def best(
    session: Session, files: Sequence[Path], output: Path, options: Options, pythons: Sequence[str]
) -> tuple[str, Pin]:
    """The first of `pythons` among those that leave the least to build from source."""
    pins: dict[str, Pin] = {}
    errors: list[WheelmoorError] = []
    for python in pythons:
        # A release that lacks a wheel for one Python has none for a newer one.
        if pins and (not all(map(_to_build, pins.values())) or python > min(pins)):
            break
        try:
            pins[python] = project.make(
                session, files, output, None, replace(options, pythons=[python])
            )
        except WheelmoorError as error:
            errors.append(error)
    if not pins:
        # That the project rules a Python out says less than why an allowed one failed.
        cause = min(errors, key=lambda error: isinstance(error, UsageError))
        raise type(cause)(f"{cause}\nTried Python {', '.join(pythons)}. Nothing was written.")
    return min(pins.items(), key=lambda item: _to_build(item[1]))


def _to_build(pin: Pin) -> int:
    return sum(source["kind"] == "sdist" for source in pin.sources.values())
