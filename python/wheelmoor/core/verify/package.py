"""An installed package, as the checks need to know it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.core.errors import UsageError
from wheelmoor.core.settings import OPTIONS, Settings
from wheelmoor.core.target.interpreter import Interpreter


@dataclass(frozen=True)
class Package:
    """An installed package to check. All its paths are absolute."""

    settings: Settings
    python: Interpreter
    site: Path
    prefix: Path
    """The folder that the package is installed in. Files below it count as the package's own."""
    dependencies: Sequence[Path]
    """The site-packages of its runtime closure."""
    files: frozenset[str] | None = None
    """The package's own files if it shares `site` with other packages, and otherwise None."""
    is_imported_from_environment: bool = False
    """Whether the package is imported from `dependencies[0]` instead of from `site`.

    That is so in an environment, whose merged site-packages has the package's files too.
    """
    other_sites: Sequence[Path] = ()
    """The site-packages of other packages that an import may reach.

    They are used to tell which package lacks a library.
    """

    @property
    def store(self) -> Path | None:
        """The folder that every loaded library must lie in, if there is one."""
        return Path(os.path.abspath(self.settings.store)) if self.settings.store_only else None


def described_by(settings: Settings, python: Interpreter) -> Package:
    """Raises UsageError for a setting that can't be right."""
    if settings.jobs < 1 or not settings.timeout > 0:
        raise UsageError(OPTIONS["jobs"], " and ", OPTIONS["timeout"], " must be above zero")
    for name in settings.modules:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
            raise UsageError(f"{name!r} is not a module name; give what follows `import`")
    for script in settings.scripts:
        if not os.path.isfile(script):
            raise UsageError(OPTIONS["scripts"], f" {script} is not a file")
    for setting in settings.environment:
        if setting.find("=") < 1:
            raise UsageError(OPTIONS["environment"], f" {setting} is not of the form NAME=VALUE")
    site = _directory("site", settings.site)
    prefix = _directory("prefix", settings.prefix) if settings.prefix else site
    dependencies = [_directory("dependencies", path) for path in settings.dependencies]
    if settings.store_only:
        _directory("store", settings.store)
    return Package(settings, python, site, prefix, dependencies)


def _directory(setting: str, path: str) -> Path:
    if not os.path.isdir(path):
        problem = f" {path} is not a directory; was anything installed there?"
        raise UsageError(OPTIONS[setting], problem)
    return Path(os.path.abspath(path))
