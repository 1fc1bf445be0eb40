"""What every kind of input offers: a lock, or uv's resolution of requirements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget


class Selector(ABC):
    """Says which packages a project gets on a target."""

    requires_python = SpecifierSet()
    environments: Sequence[str] = ()
    """Markers. If there are any, the project is only for the targets where one holds."""
    without: Collection[str] = ()
    """The packages that come from nixpkgs' Python set, as `--without` asks."""
    is_confirmed = True
    """False for a lock that its tool could not compare with the project."""

    @abstractmethod
    def choose(
        self, target: PinTarget, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> PackagesByName:
        """The packages of the project with these parts. Raises NoSolution."""

    def roots(self, target: PinTarget, part: Part, packages: PackagesByName) -> list[Requirement]:
        """What the part requires in a way that only this kind of input can read."""
        return []

    def locked_requirements(self, source: ResolvedPackage) -> list[Requirement] | None:
        """A source's Requires-Dist, if a lock has it. That saves running its back end."""
        return None


def uv_options(parts: Sequence[Part]) -> list[str]:
    """For example `--extra=gpu` and `--group=dev`."""
    return [f"--{part.noun}={part.name}" for part in parts]


class OutdatedLock(WheelmoorError):
    """`command` brings the lock up to date with its project."""

    def __init__(self, lock: Path, cause: str, command: str) -> None:
        self.first_step = f"{lock.name} is out of date: {cause}\nRun `{command}`"
        super().__init__(f"{self.first_step}, then `wheelmoor pin`.")
