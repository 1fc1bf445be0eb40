"""What every kind of input offers: a lock, or uv's resolution of requirements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.package import Chosen, Package
from wheelmoor.tools.pins.graph.targets import Target


class Reader(ABC):
    requires_python = SpecifierSet()
    environments: Sequence[str] = ()
    """Markers. If there are any, the project is only for the targets where one holds."""
    without: Collection[str] = ()
    """The projects that are left to the Python set."""
    is_confirmed = True
    """False for a lock that its tool could not compare with the project."""

    @abstractmethod
    def choose(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Chosen:
        """The packages of the project with these parts. Raises NoSolution."""

    def roots(self, target: Target, part: Part, packages: Chosen) -> list[Requirement]:
        """What the part requires in a way that only this kind of input can read."""
        return []

    def locked_requirements(self, source: Package) -> list[Requirement] | None:
        """A source's Requires-Dist, if a lock has it. That saves running its back end."""
        return None


def uv_options(parts: Sequence[Part]) -> list[str]:
    """For example `--extra=gpu` and `--group=dev`."""
    return [f"--{kind[:-1]}={name}" for kind, name in parts]


class LockBehind(WheelmoorError):
    """`command` brings the lock up to date with its project."""

    def __init__(self, lock: Path, cause: str, command: str) -> None:
        self.first_step = f"{lock.name} is out of date: {cause}\nRun `{command}`"
        super().__init__(f"{self.first_step}, then `wheelmoor pin`.")
