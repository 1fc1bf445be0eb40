"""The git repository around the current folder, as far as it decides what a flake can see."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError


def top() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which("git"):
        raise WheelmoorError("this folder is in git, but git is not on PATH. Install it.")
    return subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace")


def untracked(paths: Iterable[str]) -> list[str]:
    """Those of the files that git could track, and does not. Nix would not see them."""
    root = top()
    inside = [path for path in paths if root and Path(os.path.abspath(path)).is_relative_to(root)]
    if not inside or not shutil.which("git"):
        return []
    listing = _git("ls-files", "-z", "--others", "--exclude-standard", "--", *inside).stdout
    return listing.split("\0")[:-1]


def has_submodules() -> bool:
    root = top()
    return bool(root and (root / ".gitmodules").is_file())


def create(files: Mapping[Path, str], may_be_ignored: Collection[Path]) -> None:
    """Writes all of the files or none, and has git see them, in spite of any .gitignore.

    Those that `may_be_ignored` stay out of git if it ignores them: they may come to hold secrets.
    """
    written = []
    try:
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
        if top():
            names = [str(path) for path in files if path not in may_be_ignored]
            names += untracked(str(path) for path in files if path in may_be_ignored)
            added = _git("add", "--force", "--intent-to-add", *names)
            if added.returncode:
                said = added.stderr.strip()
                raise WheelmoorError(f"git add failed, so nothing was written: {said}")
    except BaseException:
        for path in written:
            path.unlink()
        raise
