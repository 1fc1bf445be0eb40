"""Lets venvs share their repaired files, as they share the originals in uv's cache.

uv gives each venv a hard link to the same file. The first venv's repaired copy gets a link in our
cache, and the next venv that needs the same edit of that file links to it in turn.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path

from wheelmoor.core.repair.plan import Edit

_KEPT_UNUSED = 7 * 24 * 3600
"""For so many seconds, a copy that no venv has any more stays in the cache."""


def _folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "wheelmoor/repaired")


def place_of(edit: Edit) -> Path | None:
    """Returns the cache's path for the result of this edit, whether or not it exists yet.

    Returns None if the file has no other hard link, or belongs to another user.
    """
    status = os.stat(edit.file.path)
    if not edit.file.hard_linked or status.st_uid != os.geteuid():
        return None
    original = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
    change = (edit.search_path, edit.runpath, edit.interpreter, edit.clear_stack, edit.mode)
    return _folder() / hashlib.sha256(ascii((original, change)).encode()).hexdigest()


def keep(places: Mapping[str, Path]) -> None:
    """Links each repaired file to its place in the cache, and removes old, unused copies.

    `places` maps each file to its place. If the cache can't take the files, that is ignored.
    """
    with contextlib.suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
        for file, place in places.items():
            with contextlib.suppress(FileExistsError):
                os.link(file, place)
        for place in _folder().iterdir():
            status = place.stat()  # Its ctime is when it last gained or lost a link.
            if status.st_nlink == 1 and time.time() - status.st_ctime > _KEPT_UNUSED:
                place.unlink()
