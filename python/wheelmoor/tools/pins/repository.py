"""The git repository around the current folder, as far as it decides what a flake can see."""

import functools
import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from wheelmoor.core.errors import WheelmoorError


def top() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)


def git_environment() -> dict[str, str]:
    """Without the variables that git gives a hook, which tie any git to that hook's repository."""
    tied = {"GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"}
    return {name: value for name, value in os.environ.items() if name not in tied}


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which("git"):
        raise WheelmoorError("this folder is in git, but git is not on PATH. Install it.")
    return subprocess.run(
        ["git", *arguments], env=git_environment(), capture_output=True, text=True, errors="replace"
    )


class FlakeView:
    """What a flake sees of the files around a pin: its repository, less what git ignores."""

    def __init__(self, pin_folder: Path) -> None:
        self.pin_folder = pin_folder.resolve()
        self.top = top() or Path(os.path.commonpath([Path.cwd(), self.pin_folder]))
        self.is_ignored = functools.cache(is_ignored)

    def is_hidden(self, path: Path) -> bool:
        """True for a file that is outside the flake, ignored, or behind an absolute link."""
        return any(
            not hop.is_relative_to(self.top)
            or (hop.is_symlink() and hop.readlink().is_absolute())
            or self.is_ignored(hop)
            for hop in _hops(path)
        )

    def with_links(self, path: Path) -> list[Path]:
        """The path, and all that Nix must copy for it to lead to its file."""
        return [path] if self.is_hidden(path) else _hops(path)

    def state(self, path: Path) -> str:
        """How git treats the file, in the words of a pin's `made_from.files`."""
        if self.is_hidden(path):
            return "ignored"
        below_top = path.parents[: len(path.parents) - len(self.top.parts)]
        return "submodule" if any((one / ".git").exists() for one in below_top) else "tracked"


def _hops(path: Path) -> list[Path]:
    """The path, each link that it leads through, and the real file."""
    hops = [path]
    while hops[-1].is_symlink() and hops[-1].exists():
        hops.append(Path(os.path.normpath(hops[-1].parent.resolve() / hops[-1].readlink())))
    return [*hops, Path(os.path.realpath(path))]


def is_ignored(path: Path) -> bool:
    if not (path.exists() and shutil.which("git")):
        return False
    return _git("-C", str(path.parent), "check-ignore", "--quiet", "--", path.name).returncode == 0


def untracked(paths: Iterable[str]) -> list[str]:
    """Those of the files that git could track, and does not. Nix would not see them."""
    root = top()
    inside = [path for path in paths if root and Path(os.path.abspath(path)).is_relative_to(root)]
    if not inside or not shutil.which("git"):
        return []
    listing = _git("ls-files", "-z", "--others", "--exclude-standard", "--", *inside).stdout
    return listing.split("\0")[:-1]


def submodules() -> dict[str, bool]:
    """Each path in .gitmodules, and whether git still has a submodule there."""
    root = top()
    if not (root and (root / ".gitmodules").is_file()):
        return {}
    query = ["config", "--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]
    named = _git("-C", str(root), *query).stdout.split("\0")[:-1]
    index = _git("-C", str(root), "ls-files", "-z", "--stage").stdout.split("\0")
    linked = {entry.partition("\t")[2] for entry in index if entry.startswith("160000 ")}
    paths = [entry.partition("\n")[2] for entry in named]
    return {path: path in linked for path in paths}


def ignore(name: str) -> Path | None:
    """Adds the name to the nearest .gitignore, and returns that file if it has changed.

    hatchling reads only the nearest one. A new file would hide one further up, and hatchling would
    then pack what that one ignores.
    """
    root, here = top() or Path.cwd(), Path.cwd()
    files = [up / ".gitignore" for up in (here, *here.parents) if up.is_relative_to(root)]
    file = next(filter(Path.is_file, files), files[-1])
    before = file.read_bytes() if file.exists() else b""
    if name.encode() in (line.strip().rstrip(b"/") for line in before.splitlines()):
        return None
    with file.open("ab") as lines:
        if before and not before.endswith(b"\n"):
            lines.write(b"\n")
        lines.write(f"{name}/\n".encode())
    return file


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
