"""Cleans up a shell's venv that was made by release f0cf5dd or an earlier one.

In such a venv, a `.pth` file and some links led to the store.
"""

import os
from pathlib import Path


def from_f0cf5dd(venv: Path, store: str) -> None:
    """Removes the old links and files from the venv, and keeps what the user has installed."""
    if not (venv / "made-for").exists():
        return
    for folder, below, names in os.walk(venv):
        for path in (Path(folder, name) for name in [*below, *names]):
            is_link = path.is_symlink() and os.readlink(path).startswith(f"{store}/")
            if is_link and ".wheelmoor" not in path.relative_to(venv).parts:
                path.unlink()
    for pattern in ("lib/*/site-packages/00-wheelmoor.pth", "installed-*", "linked-to", "made-for"):
        for file in venv.glob(pattern):
            file.unlink()
