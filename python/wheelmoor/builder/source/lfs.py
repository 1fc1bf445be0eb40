"""Refuses a wheel that holds the pointer to a file in Git LFS, in place of the file.

Usage: PROJECT KIND WHEEL, in the checkout that it was built from. Nix copies a commit with its
pointers, unless it is told to fetch the files.
"""

import subprocess
import sys
import zipfile
from pathlib import Path

_START = b"version https://git-lfs.github.com/spec/"
_LONGEST = 1024  # By Git LFS's specification.
_REMEDIES = {
    "local": "Add `inputs.self.lfs = true;` to the project's flake.nix (Nix 2.27 or later).",
    "git": "Pin a wheel or a source release of it, or add it as a local folder that has the files.",
}


def pointers(checkout: Path) -> dict[bytes, str]:
    """The content and the path of each file that git's attributes give to LFS, and is a pointer."""
    listed = subprocess.check_output(["git", "ls-files", "-z", ":(attr:filter=lfs)"], cwd=checkout)
    names = filter(None, listed.decode(errors="surrogateescape").split("\0"))
    small = (name for name in names if (checkout / name).lstat().st_size <= _LONGEST)
    contents = {(checkout / name).read_bytes(): name for name in small}
    return {content: name for content, name in contents.items() if content.startswith(_START)}


def shipped(wheel: Path, known: dict[bytes, str]) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        small = (entry for entry in archive.infolist() if entry.file_size <= _LONGEST)
        return sorted({known[text] for text in map(archive.read, small) if text in known})


def main() -> int:
    project, kind, wheel = sys.argv[1:]
    names = shipped(Path(wheel), pointers(Path()))
    if names:
        print(f"wheelmoor: {project} would have a Git LFS pointer in place of {', '.join(names)}.")
        print(_REMEDIES[kind])
    return 1 if names else 0
