"""A plan: all that decides what is done to one wheel. Each route makes it in its own way."""

from dataclasses import dataclass

from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.core.settings import Settings


@dataclass(frozen=True)
class Plan:
    wheel: Wheel
    given: Settings
    """The settings of the user and the route, without the facts."""

    @property
    def settings(self) -> Settings:
        return self.wheel.added_to(self.given)
