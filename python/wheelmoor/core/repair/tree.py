"""Find the ELF files below some paths, by content, following no link."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from wheelmoor.core.errors import UsageError
from wheelmoor.core.repair import elf, journal, messages, searchpath
from wheelmoor.core.repair.findings import Finding

LINKS = ".wheelmoor-links"
"""Repair's own links lie in directories of this name; they offer nothing to other files."""

_LEFT_ALONE = {
    "static": "statically linked",
    "object": "neither a program nor a shared library",
    "debug": "separate debug information",
    "foreign": "for another architecture or system",
}


@dataclass(frozen=True, slots=True)
class File:
    """A program or shared library. `root` is the given directory that holds it."""

    path: str
    root: str
    elf: elf.Elf
    mode: int
    hard_linked: bool

    @property
    def directory(self) -> str:
        return os.path.dirname(self.path)

    def matches(self, glob: str) -> bool:
        return matches(self.path, self.root, glob)


@dataclass
class Tree:
    """A tree holds the files that were found below the given paths.

    Every path in it has its symbolic links resolved, except that the path of a link still ends in
    the link's own name.
    """

    roots: set[str] = field(default_factory=set)
    files: dict[str, File] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    damaged: list[Finding] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)
    exclusions_used: set[str] = field(default_factory=set)
    python_modules: list[str] = field(default_factory=list)

    def selects(self, glob: str, file: File) -> bool:
        """Whether a setting's glob fits the file, or the name of a link to it."""
        links = (link for link, target in self.links.items() if target == file.path)
        return file.matches(glob) or any(
            searchpath.matches(os.path.basename(link), [glob]) for link in links
        )

    def linked_by(self, paths: Collection[str]) -> set[str]:
        """These files, and those of the tree that they need, however indirectly."""
        found, new = set[str](), set(paths)
        while new:
            found |= new
            needed = {name for path in new for name in self.files[path].elf.needed}
            called = ((p, {os.path.basename(p), f.elf.soname}) for p, f in self.files.items())
            new = {path for path, names in called if names & needed} - found
        return found


def matches(path: str, root: str, glob: str) -> bool:
    """Whether the glob fits the file's name, or its path below the root."""
    below = path[len(root) :].lstrip("/")
    return searchpath.matches(os.path.basename(path), [glob]) or searchpath.matches(below, [glob])


def scan(paths: Sequence[str], arch: elf.Arch, exclude: Sequence[str] = ()) -> Tree:
    """Read every ELF file. The result does not depend on the order of paths or directories."""
    tree = Tree()
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path} does not exist")
    directories = {os.path.realpath(path) for path in paths if os.path.isdir(path)}
    tree.roots = {
        path
        for path in directories
        if path == "/" or not searchpath.enclosing(os.path.dirname(path), directories)
    }
    found = {path: root for root in tree.roots for path in _walk(root, tree)}
    for path in paths:
        if os.path.islink(path) and not os.path.isdir(path):
            tree.skipped[os.path.abspath(path)] = "a symbolic link"
        elif os.path.isfile(path) and (real := os.path.realpath(path)) not in found:
            found[real] = os.path.dirname(real)
            tree.leftovers += set(journal.leftovers_of(real)) - set(tree.leftovers)
    for path, root in sorted(found.items()):
        _examine(path, root, arch, exclude, tree)
    return tree


def of_files(paths: Collection[str], root: str, arch: elf.Arch, exclude: Sequence[str]) -> Tree:
    """The tree of one package among others below `root`. The paths' directories are real."""
    tree = Tree({root})
    for path in sorted(filter(os.path.isfile, paths)):
        if path.endswith(".py") and not any(matches(path, root, glob) for glob in exclude):
            tree.python_modules.append(path)
        elif os.path.islink(path):
            tree.links[path] = os.path.realpath(path)
        else:
            _examine(path, root, arch, exclude, tree)
    native = [*tree.files, *(finding.file for finding in tree.damaged)]
    tree.leftovers = sorted({left for path in native for left in journal.leftovers_of(path)})
    return tree


def _walk(root: str, tree: Tree) -> Iterator[str]:
    pending = [root]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    if os.path.isfile(entry.path):
                        tree.links[entry.path] = os.path.realpath(entry.path)
                elif entry.is_dir():
                    if entry.name != LINKS:
                        pending.append(entry.path)
                elif entry.is_file():
                    if entry.name.startswith(journal.LEFTOVERS):
                        tree.leftovers.append(entry.path)
                    else:
                        yield entry.path


def _examine(path: str, root: str, arch: elf.Arch, exclude: Sequence[str], tree: Tree) -> None:
    if globs := [glob for glob in exclude if matches(path, root, glob)]:
        tree.exclusions_used.update(globs)
        tree.skipped[path] = "excluded"
        return
    try:
        record = elf.read(path, arch)
    except elf.BadElf as error:
        tree.damaged.append(messages.damaged(path, error.reason))
        return
    except PermissionError:
        tree.damaged.append(messages.unreadable(path))
        return
    if record is None:
        if path.endswith(".py"):
            tree.python_modules.append(path)
        return
    if not record.dynamic:
        tree.skipped[path] = _LEFT_ALONE[record.kind]
    elif searchpath.is_loader(record.soname or ""):
        tree.skipped[path] = "a dynamic loader"  # It refuses to start with a search path.
    else:
        status = os.stat(path)
        tree.files[path] = File(
            path, root, record, stat.S_IMODE(status.st_mode), status.st_nlink > 1
        )


def interruptions(tree: Tree) -> list[Finding]:
    """Report each leftover of an interrupted repair as a finding.

    This serves commands that only read, and so can't undo the interrupted edits.
    """
    return list(map(messages.interrupted, tree.leftovers))
