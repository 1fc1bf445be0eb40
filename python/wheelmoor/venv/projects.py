"""The installed projects: their files, their facts, and the RECORD by which they are removed."""

import contextlib
import csv
import fnmatch
import io
import os
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from wheelmoor.facts import Facts, facts_for
from wheelmoor.repair import elf, journal, python_dlopen, tree
from wheelmoor.venv import messages, state


@dataclass(eq=False)
class Project:
    name: str
    version: str
    record: Path
    stamp: list[int]
    rows: dict[str, list[str]]
    """RECORD's, by absolute path."""
    mentions: frozenset[str]
    """The projects that it requires, whatever the markers."""
    facts: Facts = field(default_factory=dict)

    @property
    def site(self) -> Path:
        return self.record.parent.parent

    def excludes(self, path: str) -> bool:
        """Whether a build would leave the file out."""
        name = os.path.relpath(path, self.site)
        return any(fnmatch.fnmatchcase(name, glob) for glob in self.facts.get("exclude", ()))

    def claim(self, paths: Collection[str]) -> None:
        """List these files, without hashes. It comes before they are made or changed."""
        new = {path: [os.path.relpath(path, self.site), "", ""] for path in paths}
        if any(self.rows.get(path) != row for path, row in new.items()):
            self.rows |= new
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(self.rows.values())
            write(str(self.record), os.fsencode(text.getvalue()))
            self.stamp = state.stamp(self.record)


def write(path: str, content: bytes) -> None:
    """Put a new file in its place, so that whatever is linked to the old one keeps its bytes."""
    if not os.path.lexists(path):
        Path(path).touch()
    python_dlopen.replace(path, content)


def _read(record: Path) -> Project:
    stamp, site = state.stamp(record), str(record.parent.parent)
    name, _, version = record.parent.stem.partition("-")
    try:
        Version(version)
    except InvalidVersion:
        version = "0"
    text = os.fsdecode(record.read_bytes())
    try:
        rows = {os.path.normpath(f"{site}/{r[0]}"): r for r in csv.reader(io.StringIO(text)) if r}
    except csv.Error as error:
        raise messages.bad_record(record, error) from None
    names: list[str] = []
    with contextlib.suppress(FileNotFoundError):
        metadata = record.with_name("METADATA").read_text("utf-8", "replace")
        names = re.findall(r"^Requires-Dist: *([\w.-]+)", metadata, re.MULTILINE)
    mentions = frozenset(map(canonicalize_name, names))
    return Project(canonicalize_name(name), version, record, stamp, rows, mentions)


def installed(site: Path, system: str) -> list[Project]:
    """Each has the traits that it, and the projects that it mentions, give."""
    found = [_read(record) for record in sorted(site.glob("*.dist-info/RECORD"))]
    gives = {p.name: facts_for(p.name, p.version, system).get("gives", []) for p in found}
    for project in found:
        traits = [t for name in (project.name, *project.mentions) for t in gives.get(name, ())]
        project.facts = facts_for(project.name, project.version, system, ["compiler", *traits])
    return found


def is_inside(path: str, root: Path) -> bool:
    """A RECORD may name anything, and a folder may be a link to elsewhere."""
    return os.path.realpath(os.path.dirname(path)).startswith(f"{root}/")


def detach(projects: Sequence[Project], root: Path) -> None:
    """Turn the symbolic links of projects with native code into files.

    Through a link into uv's cache, a module or a program would find the cache's libraries.
    """
    for project in projects:
        if not project.record.with_name("METADATA").is_symlink():
            continue
        links = [p for p in project.rows if os.path.islink(p) and is_inside(p, root)]
        links = [p for p in links if os.path.isfile(p) and tree.LINKS not in p]
        if any(map(elf.is_elf, project.rows)):
            # METADATA last: after a kill it shows that more is to do.
            for link in sorted(links, key=lambda path: path.endswith("/METADATA")):
                _replace_link(link)


def _replace_link(link: str) -> None:
    scratch = journal.scratch_name(link)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(scratch)
    try:
        os.link(os.path.realpath(link), scratch)
    except OSError:
        shutil.copy2(link, scratch)
    os.replace(scratch, link)
