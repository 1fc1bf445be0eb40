"""Makes pinned packages use a library that the user has installed in place of a pinned one.

The pinned torch names the store's NCCL in its search path. But the loader does not search for a
library that it has already loaded. So builder/environment/shell_runtime.py loads the user's library
first.
"""

import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_SHARED_OBJECT = re.compile(r"\.so(\.[\d.]+)?$")


def note(
    venv: Venv, shell: state.Lists, present: Mapping[str, Distribution], pinned: Collection[str]
) -> None:
    """Updates the file `.wheelmoor/preload`.

    Its first line names the modules that need a replaced library. Each further line is the path of
    one such library.
    """
    replacing = [
        package
        for package in present.values()
        if package.name in pinned and not package.is_from_store
    ]
    made_for = {
        "pin": shell.get("filled", []),
        "replacing": [state.stamp(package.info) for package in replacing],
    }
    if state.load(venv, "preload.json") != made_for:
        _write(venv, replacing, [package for package in present.values() if package.is_from_store])
        state.save(venv, "preload.json", made_for)


def _write(venv: Venv, replacing: list[Distribution], pinned: list[Distribution]) -> None:
    files = (path for package in replacing for path in _shared_objects(package.info))
    libraries = {path.name: path for path in files if ".cpython-" not in path.name}
    file = state.home(venv) / "preload"
    users = _users(libraries, pinned) if libraries else {}
    if users:
        modules = {path.name.partition(".")[0] for site in users for path in site.iterdir()}
        wanted = sorted(libraries.keys() & set().union(*users.values()))
        paths = (os.path.relpath(libraries[name], venv.root) for name in wanted)
        file.write_bytes(os.fsencode("\n".join([" ".join(sorted(modules)), *paths])))
    else:
        file.unlink(missing_ok=True)


def _shared_objects(info: Path) -> Iterator[Path]:
    from wheelmoor.core import record  # Slow to import, and most installs replace nothing.

    rows = record.read(info / "RECORD") if (info / "RECORD").exists() else []
    return (info.parent / row[0] for row in rows if _SHARED_OBJECT.search(row[0]))


def _users(libraries: Collection[str], pinned: list[Distribution]) -> Mapping[Path, set[str]]:
    """Finds the pinned packages that link one of `libraries`, directly or through another package.

    The result maps the site-packages of each one, in the store, to all the libraries that it links
    from elsewhere.
    """
    from wheelmoor.core.repair import elf

    arch = elf.architecture(sys.executable)
    links: dict[Path, set[str]] = {}
    gives: dict[Path, set[str]] = {}
    for package in pinned:
        site = Path(package.store_path or "", *package.info.parts[-4:-1])
        files = [path for path in _shared_objects(site / package.info.name) if path.is_file()]
        described = filter(None, (elf.read(str(path), arch) for path in files)) if arch else ()
        gives[site] = {path.name for path in files}
        links[site] = {name for file in described for name in file.needed} - gives[site]

    users: dict[Path, set[str]] = {}
    reached = set(libraries)
    while new := [site for site in links if site not in users and links[site] & reached]:
        users |= {site: links[site] for site in new}
        reached.update(*(gives[site] for site in new))
    return users
