"""Makes the venv of an environment. Nix has put its bin/python there already."""

import os
from collections.abc import Sequence
from pathlib import Path

from wheelmoor.builder.environment.description import Environment
from wheelmoor.builder.environment.merge import Collision, Merger
from wheelmoor.core import record
from wheelmoor.core.target import interpreter


def make(environment: Environment, prefix: Path, site: Path) -> list[Collision]:
    configure(prefix, site, environment.base_python)
    merger = Merger(prefix, site, environment.base_python, environment.own)
    merger.merge(environment.packages)
    for package, scripts in merger.rewritten.items():
        _update_records(Path(package, site.relative_to(prefix)), site, scripts)
    return merger.collisions


def configure(prefix: Path, site: Path, base_python: str) -> None:
    python = interpreter.inspect(base_python)
    (prefix / "pyvenv.cfg").write_text(
        f"home = {os.path.dirname(base_python)}\n"
        "include-system-site-packages = false\n"
        f"version = {python.markers['python_full_version']}\n"
    )
    if python.version < (3, 11):
        # These make a new venv from a link to bin/python, which would lead back into this one.
        site.mkdir(parents=True, exist_ok=True)
        line = f"import sys; sys._base_executable = {base_python!a}\n"
        (site / "_wheelmoor_base.pth").write_text(line)


def _update_records(package_site: Path, site: Path, scripts: Sequence[Path]) -> None:
    for original in package_site.glob("*.dist-info/RECORD"):
        record.rehash(site / original.relative_to(package_site), scripts)
