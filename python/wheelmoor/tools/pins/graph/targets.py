"""A target is a Nix system and a CPython version: which wheels fit it, which markers hold."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from wheelmoor.builder.pin import markers
from wheelmoor.core.errors import UsageError

SYSTEMS = ("aarch64-darwin", "aarch64-linux", "x86_64-darwin", "x86_64-linux")
OLDEST_PYTHON = 7
_FIRST_FREE_THREADED = 13
_NEWEST_GLIBC = 42
_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_PREFERRED_MACOS = 14
NEWEST_MACOS = 27


@dataclass(frozen=True, order=True)
class PinTarget:
    system: str
    minor: int
    free_threaded: bool = False
    patch: int = field(default=markers.LAST_PATCH, compare=False)

    def __str__(self) -> str:
        return f"{self.system} {self.python}"

    @property
    def python(self) -> str:
        """The key in a pin file: "3.13", "3.14t"."""
        return f"3.{self.minor}{'t' if self.free_threaded else ''}"

    @property
    def full_version(self) -> str:
        return f"3.{self.minor}.{self.patch}"

    @property
    def uv_options(self) -> list[str]:
        machine, _, kernel = self.system.partition("-")
        platform = "apple-darwin" if kernel == "darwin" else "manylinux_2_40"  # uv's newest.
        return [f"--python-version={self.full_version}", f"--python-platform={machine}-{platform}"]

    def within(self, requires_python: SpecifierSet) -> "PinTarget | None":
        """The target at the last patch release that is allowed, if any is."""
        patch = markers.last_patch(self.minor, requires_python)
        return None if patch is None else replace(self, patch=patch)

    def best(self, filenames: Iterable[str]) -> str | None:
        """Among one release's wheels, the one that an installer would take here."""
        ranks = _tag_ranks(self)
        fitting = []
        for filename in filenames:
            try:
                _, _, build, offered = parse_wheel_filename(filename)
            except InvalidWheelFilename:
                continue
            if found := [ranks[tag] for tag in offered if tag in ranks]:
                fitting.append((-min(found), build, filename))
        return max(fitting)[-1] if fitting else None

    def needs(self, requirement: Requirement, extra: str = "") -> bool:
        """Whether the requirement's marker holds here when `extra` is asked for."""
        return self.holds(requirement.marker, extra=extra)

    def holds(self, marker: Marker | None, **chosen: str | frozenset[str]) -> bool:
        """`chosen` is an `extra`, or a lock's `extras` and `dependency_groups`."""
        return markers.holds(self.system, self.full_version, marker, **chosen)


def parse(system: str, python: str) -> PinTarget:
    """Raises UsageError."""
    if system not in SYSTEMS:
        raise UsageError(f"--system {system} is none of {', '.join(SYSTEMS)}.")
    match = re.fullmatch(r"3\.(\d{1,2})(t?)", python)
    if not match or int(match[1]) < (_FIRST_FREE_THREADED if match[2] else OLDEST_PYTHON):
        raise UsageError(
            f"--python {python} is not a series from 3.{OLDEST_PYTHON} on, such as 3.13 or 3.14t."
        )
    return PinTarget(system, int(match[1]), bool(match[2]))


def candidates(filenames: Iterable[str], newest_minor: int) -> list[PinTarget]:
    """Every target up to Python 3.`newest_minor`, or to a later one that a wheel names."""
    named = re.findall(r"-cp3(\d{1,2})-", " ".join(filenames))
    newest_minor = max([newest_minor, *map(int, named)])
    return [
        PinTarget(system, minor, free_threaded)
        for system in SYSTEMS
        for minor in range(OLDEST_PYTHON, newest_minor + 1)
        for free_threaded in (False, True)
        if minor >= _FIRST_FREE_THREADED or not free_threaded
    ]


def _platforms(system: str) -> list[str]:
    """Platform tags, best first."""
    machine, _, kernel = system.partition("-")
    if kernel == "darwin":
        # A wheel for the oldest macOS that nixpkgs supports serves everyone; later ones follow.
        machine = "arm64" if machine == "aarch64" else machine
        releases = range(_PREFERRED_MACOS, NEWEST_MACOS + 1)
        found = (tag for major in releases for tag in tags.mac_platforms((major, 0), machine))
        return list(dict.fromkeys(found))
    platforms = []
    for glibc in range(_NEWEST_GLIBC, 4, -1):
        platforms.append(f"manylinux_2_{glibc}_{machine}")
        if glibc in _OLD_MANYLINUX:
            platforms.append(f"{_OLD_MANYLINUX[glibc]}_{machine}")
    return [*platforms, f"linux_{machine}"]


@functools.cache
def _tag_ranks(target: PinTarget) -> dict[tags.Tag, int]:
    version, interpreter = (3, target.minor), f"cp3{target.minor}"
    abi = interpreter
    if target.free_threaded:
        abi += "t"
    elif target.minor < 8:  # Until 3.7, the tag said that Python was built with pymalloc.
        abi += "m"
    platforms = _platforms(target.system)
    ordered = [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(dict.fromkeys(ordered))}


def grouped(reasons: Iterable[tuple[PinTarget, str]]) -> list[str]:
    """Each reason once, after the targets that it holds for."""
    alike: dict[str, list[str]] = {}
    for target, reason in reasons:
        alike.setdefault(reason, []).append(str(target))
    return [f"{', '.join(where)}: {reason}" for reason, where in alike.items()]
