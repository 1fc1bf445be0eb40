"""Removes packages from a project's venv."""

import contextlib
import os
import shutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from wheelmoor.core import record
from wheelmoor.tools.shell import uv
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv.environment import Venv


def announce(names: Collection[str], file: str) -> None:
    """Says that these packages were removed because the pin or the lock in `file` lacks them."""
    if names:
        listed = ", ".join(sorted(names))
        print(f"wheelmoor: removed what is no longer in {file}: {listed}.", file=sys.stderr)


def required_by(
    dependants: Collection[str],
    dropped: Collection[str],
    present: Mapping[str, Distribution],
    shell: Shell,
) -> set[str]:
    """Those of the dropped packages that the dependants need, directly or not."""
    if not (dependants and dropped):
        return set()
    from wheelmoor.builder.verdict.roles import reach  # Slow to import, and seldom needed.
    from wheelmoor.tools.venv import graph

    declared = {name: package.requires for name, package in present.items()}
    requires = graph.requirements(declared, shell.markers)
    return {name for start in dependants for name in reach(start, requires)}.intersection(dropped)


def remove(venv: Venv, packages: Collection[Distribution]) -> None:
    whole = [package.name for package in packages if (package.info / "METADATA").exists()]
    if whole:
        uv.run(["pip", "uninstall", f"--python={venv.root}", *whole])
    for package in packages:
        with contextlib.suppress(FileNotFoundError):
            _remove_half_installed(package.info)


def _remove_half_installed(info: Path) -> None:
    """Removes a package that was left with no METADATA, since uv does not recognise it."""
    for row in record.read(info / "RECORD") if (info / "RECORD").exists() else []:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(info.parent / row[0])
    shutil.rmtree(info)
