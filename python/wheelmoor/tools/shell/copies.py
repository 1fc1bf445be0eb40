"""Turns a pinned package's link into a copy, before an installer puts files into its folder.

opencv-contrib-python and PySide6-Addons do that. Through the link, root would write into the store,
and anyone else would be refused. pkgs/wheelmoor/uv-hooks.c asks for this, and so does the venv's
Python for pip.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from wheelmoor.core import record
from wheelmoor.tools.shell.installed import PINNED
from wheelmoor.tools.venv import environment, state


def files_in(folder: Path) -> Iterator[str]:
    """Yields the paths of the files in `folder`, relative to it, without `__pycache__`.

    The store's bytecode is left out because Python would use it even after the source changed.
    """
    for above, below, names in os.walk(folder, followlinks=True):
        below[:] = [name for name in below if name != "__pycache__"]
        yield from (os.path.relpath(os.path.join(above, name), folder) for name in names)


def copy_file(source: Path, target: Path) -> None:
    """Copies a file, so that the copy is writable and has the current time."""
    shutil.copyfile(source, target)
    if source.stat().st_mode & 0o100:
        target.chmod(0o755)


def main(path: str) -> int:
    link = Path(path).parent.resolve() / Path(path).name
    venv = next(filter(None, map(environment.at, link.parents)), None)
    if not venv or "pin" not in state.load(venv, "shell.json") or not link.is_symlink():
        return 0
    scratch = state.home(venv) / "copy"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    files = list(files_in(link))
    try:
        for file in files:
            (scratch / file).parent.mkdir(parents=True, exist_ok=True)
            copy_file(link / file, scratch / file)
    except OSError:
        shutil.rmtree(scratch)
        raise
    link.unlink()
    scratch.rename(link)
    for site in venv.sites:
        _list_files(site, os.path.relpath(link, site), files)
    return 0


def _list_files(site: Path, folder: str, files: list[str]) -> None:
    """Replaces the link's row in the pinned package's RECORD by a row for each copied file.

    Removing the pinned package then leaves the files that another package adds to the folder.
    """
    for marker in site.glob(f"*.dist-info/{PINNED}"):
        rows = record.read(marker.with_name("RECORD"))
        if [folder, "", ""] in rows:
            rows.remove([folder, "", ""])
            rows += [[f"{folder}/{file}", "", ""] for file in files]
            marker.with_name("RECORD").write_bytes(record.render(rows))
