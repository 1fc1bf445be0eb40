"""What every source of a project's packages offers: a lock, or uv's resolution of requirements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.specifiers import SpecifierSet

from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.package import Resolution
from wheelmoor.tools.pins.graph.targets import Target


class Reader(ABC):
    requires_python = SpecifierSet()
    environments: Sequence[str] = ()
    """Markers. If there are any, the project is only for the targets where one holds."""
    root: Path | None = None
    """The folder of the user's own package, if it is to be installed."""

    @abstractmethod
    def solve(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Resolution:
        """The packages of the project with these parts. Raises uv.NoSolution."""

    @abstractmethod
    def needs(self, target: Target, parts: Sequence[Part], whole: Resolution) -> set[str]:
        """Which packages of `whole` the project needs with only these parts."""


def uv_options(parts: Sequence[Part]) -> list[str]:
    """For example `--extra=gpu` and `--group=dev`."""
    return [f"--{kind[:-1]}={name}" for kind, name in parts]


class LockBehind(WheelmoorError):
    """`command` brings the lock up to date with its project."""

    def __init__(self, lock: Path, cause: str, command: str) -> None:
        self.first_step = f"{lock.name} is out of date: {cause}\nRun `{command}`"
        super().__init__(f"{self.first_step}, then `wheelmoor pin`.")
