"""Evaluates environment markers for a Nix system and a version of CPython."""

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion

from wheelmoor.core.errors import WheelmoorError

LAST_PATCH = 99
"""The patch number that stands for the latest release of a Python series, as in 3.13.99.

A pin serves a whole series, and nixpkgs ships its latest patch release.
"""


def last_patch(minor: int, requires_python: SpecifierSet) -> int | None:
    """The last patch release of Python 3.`minor` that is allowed, if any is."""
    patches = range(LAST_PATCH, -1, -1)
    return next((patch for patch in patches if f"3.{minor}.{patch}" in requires_python), None)


def holds(system: str, python: str, marker: Marker | None, **chosen: str | frozenset[str]) -> bool:
    """Whether the marker is true on `system` for `python`, a full version such as 3.13.99.

    `chosen` sets further marker variables: `extra`, or `extras` and `dependency_groups`.
    """
    if marker is None:
        return True
    machine, _, kernel = system.partition("-")
    darwin = kernel == "darwin"
    environment = {
        "implementation_name": "cpython",
        "implementation_version": python,
        "os_name": "posix",
        "platform_machine": "arm64" if darwin and machine == "aarch64" else machine,
        "platform_python_implementation": "CPython",
        "platform_release": "23.0.0" if darwin else "6.12.0",
        "platform_system": kernel.capitalize(),
        "platform_version": "",
        "python_full_version": python,
        "python_version": python.rpartition(".")[0],
        "sys_platform": kernel,
    }
    try:
        return marker.evaluate({**environment, **chosen})
    except (UndefinedComparison, UndefinedEnvironmentName, InvalidVersion, KeyError):
        raise WheelmoorError(
            f"the marker `{marker}` has no defined value. "
            "Correct it if it is yours, or else pin another release."
        ) from None
