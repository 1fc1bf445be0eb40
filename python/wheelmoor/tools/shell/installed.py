"""The packages in a venv, going by its dist-info folders."""

import contextlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

PINNED = "wheelmoor-pinned"
"""This file is in the dist-info folder of a package that a project's shell took from the store."""
LOCAL = "local"
"""Stands for the version of a package that uv installs, which can change without a new pin."""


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
    def direct_url(self) -> Any:
        """Its direct_url.json, as PEP 610 has it. It is empty for a package from an index."""
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self.info / "direct_url.json").read_bytes())
        return {}

    @property
    def has_config_settings(self) -> bool:
        """Whether uv built it with settings for its back end, such as those of `-C`."""
        with contextlib.suppress(OSError, ValueError):
            return "config_settings" in json.loads((self.info / "uv_build.json").read_bytes())
        return False

    def matches(self, identity: str) -> bool:
        """Whether it is the package that has this identity in a pin."""
        version, _, wanted = identity.partition(" ")
        if self.is_from_index:  # The pin may have the URL of an index's file.
            return version == self.version
        is_anywhere = identity == LOCAL
        return version in (LOCAL, self.version) and (
            is_anywhere or wanted == origin(self.direct_url)
        )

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


def identity(version: str, origin: str) -> str:
    """A package's version, and then its origin, if it has one.

    The version alone does not tell two commits apart, or a checkout from a release.
    """
    return f"{version} {origin}" if origin else version


def origin(direct_url: Mapping[str, Any]) -> str:
    """The commit, URL or path that a package came from. It is empty for an index."""
    if commit := direct_url.get("vcs_info", {}).get("commit_id"):
        return str(commit)
    where = place(direct_url.get("url", ""))
    is_editable = direct_url.get("dir_info", {}).get("editable")
    return local_origin(where, is_editable=True) if is_editable else where


def local_origin(path: str | Path, *, is_editable: bool) -> str:
    return f"{'editable ' if is_editable else ''}{os.path.realpath(path)}"


def place(url: str) -> str:
    """The real path for a file URL. For any other, the host and path, with no login or query."""
    parts = urlsplit(url)
    path = unquote(parts.path)
    return os.path.realpath(path) if parts.scheme == "file" else f"{parts.hostname or ''}{path}"


def pinned_identities(shell: state.Lists) -> dict[str, str]:
    """Returns the identities, by package name, in the pin that last filled the venv.

    `shell` is the content of the venv's shell.json.
    """
    return dict(line.split(maxsplit=1) for line in shell.get("versions", ()))


def local_identities(shell: state.Lists) -> dict[str, str]:
    """The same for the packages that uv installs."""
    return dict(line.split(maxsplit=1) for line in shell.get("local", ()))


def in_site(site: Path) -> dict[str, Distribution]:
    return {found.name: found for found in map(Distribution, sorted(site.glob("*.dist-info")))}


def in_venv(venv: Venv) -> dict[str, Distribution]:
    return {name: package for site in venv.sites for name, package in in_site(site).items()}
