"""Makes the venv of an environment. Nix has put its bin/python there already."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wheelmoor.builder.environment.description import Environment
from wheelmoor.builder.environment.merge import PLACED, Merger
from wheelmoor.core import record
from wheelmoor.core.target import interpreter


def make(environment: Environment, prefix: Path, site: Path) -> Merger:
    configure(prefix, site, environment.base_python)
    merger = Merger(environment, prefix, site)
    merger.merge(environment.packages)
    for package, scripts in merger.rewritten.items():
        _update_records(Path(package, site.relative_to(prefix)), site, scripts)
    return merger


def list_placed(prefix: Path, placed: Mapping[Path, str]) -> None:
    """Writes the list of each package's files and links, which tools/shell/links.py reads.

    Files that the merge did not place are listed under the name "".
    """

    def walk(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            is_whole = path in placed or path.is_symlink() or not path.is_dir()
            yield from [path] if is_whole else walk(path)

    by_package: dict[str, list[str]] = {}
    for path in walk(prefix):
        by_package.setdefault(placed.get(path, ""), []).append(str(path.relative_to(prefix)))
    (prefix / PLACED).parent.mkdir()
    (prefix / PLACED).write_text(json.dumps(by_package))


def configure(prefix: Path, site: Path, base_python: str) -> None:
    python = interpreter.inspect(base_python)
    (prefix / "pyvenv.cfg").write_text(
        f"home = {os.path.dirname(base_python)}\n"
        "include-system-site-packages = false\n"
        f"version = {python.markers['python_full_version']}\n"
    )
    if python.version < (3, 11):
        # Before 3.11, Python makes a new venv by linking to this venv's bin/python, which would
        # lead back into this venv. Setting `_base_executable` makes it link to the base
        # interpreter.
        site.mkdir(parents=True, exist_ok=True)
        line = f"import sys; sys._base_executable = {base_python!a}\n"
        (site / "_wheelmoor_base.pth").write_text(line)


def _update_records(package_site: Path, site: Path, scripts: Sequence[Path]) -> None:
    for original in package_site.glob("*.dist-info/RECORD"):
        record.rehash(site / original.relative_to(package_site), scripts)
