"""Scratch copies of the project. Each is a git repository that tracks all of its files."""

import os
import shutil
from pathlib import Path

from isolation import Isolation
from report import CannotJudge, progress, with_log

_WRITTEN_BY_INIT = ("flake.nix", "flake.lock", "wheels.json", ".envrc")


def snapshot(folder: Path, isolation: Isolation) -> Path:
    """Copies the files that git does not ignore, and the history, from which versions may come."""

    def git(*arguments: str | Path, cwd: Path) -> str:
        settings = ("safe.directory=*", "user.name=Judge", "user.email=", "gc.auto=0")
        options = [word for setting in settings for word in ("-c", setting)]
        done = isolation.offline(["git", *options, *arguments], cwd)
        if done.failed:
            message = f"git can't copy {folder}. Mend its repository, or judge a copy without .git."
            raise CannotJudge(with_log(message, done.log))
        return done.log

    copy = isolation.new_folder("source") / folder.name
    if (folder / ".git").exists():
        git("clone", "--no-checkout", "--no-hardlinks", folder, copy, cwd=copy.parent)
        repository = []
    else:
        git("init", copy, cwd=copy.parent)
        repository = [f"--git-dir={copy}/.git", "--work-tree=."]
    listing = git(*repository, "ls-files", "-z", "-co", "--exclude-standard", cwd=folder)
    names = sorted(set(listing.split("\0")[:-1]))
    venvs = tuple(name.removesuffix("pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg"))
    for name in names:
        if name in _WRITTEN_BY_INIT:
            progress(f"leaving out the project's {name}, so that init writes its own")
        elif os.path.lexists(folder / name) and not name.startswith(venvs):
            _copy(folder / name, copy / name)
    git("add", "--force", "--all", cwd=copy)
    if git("status", "--porcelain", cwd=copy):
        git("commit", "--message=Snapshot", cwd=copy)
    return copy


def duplicate(source: Path, purpose: str, isolation: Isolation) -> Path:
    """Installers write into the project, so each gets its own."""
    return Path(shutil.copytree(source, isolation.new_folder(purpose) / source.name, symlinks=True))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():  # A submodule.
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    else:
        shutil.copy2(source, target, follow_symlinks=False)
