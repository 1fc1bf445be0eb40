"""The installed projects: their files, and the RECORD by which they are removed."""

import contextlib
import csv
import functools
import json
import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from wheelmoor.core.record import read as read_record
from wheelmoor.core.record import render
from wheelmoor.core.repair import elf, journal, tree
from wheelmoor.core.target import contents
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import messages, needs, state


@dataclass(eq=False)
class Project:
    name: str
    version: str
    requires: list[str]
    record: Path
    stamp: str
    rows: dict[str, list[str]]
    """The rows of RECORD, by each file's absolute path with the links in its folders resolved."""
    native: list[str] = field(default_factory=list)
    """Its ELF files in the venv."""
    scripts: list[str] = field(default_factory=list)
    """Its executable files in the venv that start with `#!`."""
    outside: list[str] = field(default_factory=list)
    """Its ELF files elsewhere. They are not ours to change."""
    claimed: set[str] = field(default_factory=set)

    @property
    def site(self) -> Path:
        return self.record.parent.parent

    @property
    def origin(self) -> Any:
        """What its direct_url.json says, if it did not come from an index."""
        with contextlib.suppress(OSError, ValueError, RecursionError):
            return json.loads(self.record.with_name("direct_url.json").read_bytes())
        return {}

    @property
    def store_path(self) -> str | None:
        """Where it was built, if a project's shell took it from the store. It needs no repair."""
        return Distribution(self.record.parent).store_path

    @property
    def is_local(self) -> bool:
        return isinstance(self.origin, dict) and "dir_info" in self.origin

    def add_to_record(self, paths: Collection[str]) -> None:
        """Lists these files in RECORD, without hashes. Call this before making or changing them."""
        new = {path: [os.path.relpath(path, self.site), "", ""] for path in paths}
        self.claimed.update(paths)
        if any(self.rows.get(path) != row for path, row in new.items()):
            self._save(self.rows | new)

    def drop_old_links(self) -> None:
        """Removes from RECORD the links that an earlier repair made and that no longer exist.

        The path of such a link may now lead through a new link, so it is not enough that it exists.
        """

        def is_gone(row: list[str]) -> bool:
            path = self.site / row[0]
            return not (path.is_symlink() and tree.LINKS in path.parent.resolve().parts)

        rows = {p: r for p, r in self.rows.items() if tree.LINKS not in r[0] or not is_gone(r)}
        if rows != self.rows:
            self._save(rows)

    def _save(self, rows: dict[str, list[str]]) -> None:
        self.rows = rows
        self.claimed.add(str(self.record))
        journal.replace_file(str(self.record), render(rows.values()))
        self.stamp = state.stamp(self.record)


def _read(record: Path) -> Project:
    stamp, site, real = state.stamp(record), record.parent.parent, functools.cache(os.path.realpath)
    name, _, version = record.parent.stem.partition("-")
    try:
        Version(version)
    except InvalidVersion:
        version = "0"
    rows = {}
    try:
        for row in read_record(record):
            folder, base = os.path.split(f"{site}/{row[0]}")
            rows[os.path.join(real(folder), base)] = row
    except (csv.Error, ValueError) as error:
        raise messages.bad_record(record, error) from None
    requires = Distribution(record.parent).requires
    return Project(canonicalize_name(name), version, requires, record, stamp, rows)


def installed(site: Path, root: Path) -> list[Project]:
    found = [_read(record) for record in sorted(site.glob("*.dist-info/RECORD"))]
    # A file that two projects list is assigned to only one of them, so that it is repaired once.
    for path, project in {path: p for p in found if not p.store_path for path in p.rows}.items():
        if path.endswith(needs.TEXT) or tree.LINKS in path or not os.path.isfile(path):
            continue
        is_inside = path.startswith(f"{root}/")
        try:
            with open(path, "rb", buffering=0) as file:
                start = file.read(4)
        except PermissionError:
            # An unreadable file may be an ELF file, so it is passed on for repair to report.
            start = elf.MAGIC
        if start == elf.MAGIC:
            (project.native if is_inside else project.outside).append(path)
        elif is_inside and start.startswith(b"#!") and os.access(path, os.X_OK):
            project.scripts.append(path)
    for project in found:
        project.outside += _editable_extensions(project)
    return found


def _editable_extensions(project: Project) -> Iterator[str]:
    try:
        origin = project.origin
        tops = [unquote(urlsplit(origin["url"]).path)] if origin["dir_info"]["editable"] else []
    except (ValueError, LookupError, TypeError):
        return
    for top in tops:
        for folder, below, names in os.walk(os.path.realpath(top)):
            below[:] = [n for n in below if n.isidentifier() and n not in ("build", "node_modules")]
            if "pyvenv.cfg" in names:
                below.clear()
            paths = (Path(folder, name) for name in names if name.endswith(".so"))
            yield from map(str, filter(contents.is_extension, paths))


def detach(project: Project, root: Path) -> None:
    """Turn the symbolic links of a project with native code into files.

    Through a link into uv's cache, a module or a program would find the cache's libraries.
    """
    if not (project.native and project.record.with_name("METADATA").is_symlink()):
        return
    inside = (p for p in project.rows if p.startswith(f"{root}/") and tree.LINKS not in p)
    links = [path for path in inside if os.path.islink(path) and os.path.isfile(path)]
    # METADATA is replaced last. If the process is killed, METADATA is still a link, which tells the
    # next run that there is more to do.
    for link in sorted(links, key=lambda path: path.endswith("/METADATA")):
        scratch = journal.scratch_name(link)
        Path(scratch).unlink(missing_ok=True)
        try:
            os.link(os.path.realpath(link), scratch)
        except OSError:
            shutil.copy2(link, scratch)
        os.replace(scratch, link)
    project.stamp = state.stamp(project.record)
