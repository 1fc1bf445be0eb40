"""The packages in a venv, going by its dist-info folders."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

PINNED = "wheelmoor-pinned"
"""This file is in the dist-info folder of a package that a project's shell took from the store."""


class Distribution(NamedTuple):
    info: Path
    """Its dist-info folder."""

    @property
    def name(self) -> str:
        return normalized(self.info.stem.partition("-")[0])

    @property
    def version(self) -> str:
        return self.info.stem.partition("-")[2]

    @property
    def is_from_store(self) -> bool:
        return (self.info / PINNED).exists()

    @property
    def store_path(self) -> str | None:
        """Where it was built, if it is from the store."""
        return (self.info / PINNED).read_text() if self.is_from_store else None

    @property
    def is_from_index(self) -> bool:
        return not (self.info / "direct_url.json").exists()

    @property
    def install_time(self) -> int:
        """When the package was installed, in nanoseconds.

        It is the time of INSTALLER, which each installer writes anew and no repair changes.
        """
        with contextlib.suppress(OSError):
            return (self.info / "INSTALLER").stat().st_mtime_ns
        return 0

    @property
    def requires(self) -> list[str]:
        """Its requirements. Importing the email package for them would slow every `uv add`."""
        try:
            text = (self.info / "METADATA").read_text("utf-8", "replace")
        except FileNotFoundError:
            return []
        headers = re.sub(r"\n[ \t]+", " ", text.partition("\n\n")[0])
        return re.findall(r"^Requires-Dist: *(.*)", headers, re.MULTILINE | re.IGNORECASE)


def normalized(name: str) -> str:
    """As packaging.utils does it, which is slow to import."""
    return re.sub(r"[-_.]+", "-", name).lower()


def pinned_versions(shell: state.Lists) -> dict[str, str]:
    """Returns the versions, by package name, of the pin that last filled the venv.

    `shell` is the content of the venv's shell.json.
    """
    return dict(line.split() for line in shell.get("versions", ()))


def in_site(site: Path) -> dict[str, Distribution]:
    return {found.name: found for found in map(Distribution, sorted(site.glob("*.dist-info")))}


def in_venv(venv: Venv) -> dict[str, Distribution]:
    return {name: package for site in venv.sites for name, package in in_site(site).items()}
