"""Decides whether the packages installed since the last repair need a repair. Most do not.

This check takes a few milliseconds, whereas planning a repair takes a tenth of a second or more.
"""

import csv
import fnmatch
import os
import re
from pathlib import Path

from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv
from wheelmoor.tools.venv.settings import Store

TEXT = (".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh")
"""A file with such an ending is never native, and need not be opened."""


def is_repair_needed(venv: Venv, store: Store) -> bool:
    stamps = state.load(venv, "state.json").get("packages", ())
    known = {line.split(" ", 3)[-1]: line for line in stamps}
    present = {str(record): state.stamp(record) for record in state.records(venv)}
    new = [Path(record) for record, stamp in present.items() if known.get(record) != stamp]
    # A file that was repaired may have used the libraries of a package that is gone.
    may_have_lost = known.keys() - present.keys() and state.load(venv, "search-paths.json")
    has_options = any(state.load(venv, "options.json").values()) or os.getenv("WHEELMOOR_LIBS")
    if may_have_lost or (new and has_options):
        return True
    return any(_has_work(record, store) for record in new)


def _has_work(record: Path, store: Store) -> bool:
    package = Distribution(record.parent)
    if package.is_from_store:
        return False
    if any(fnmatch.fnmatchcase(package.name, glob) for glob in store.edited):
        return True
    with record.open(newline="", errors="surrogateescape") as rows:
        paths = [record.parent.parent / row[0] for row in csv.reader(rows) if row]
    return any(_is_native_or_bash(path) for path in paths if not path.name.endswith(TEXT))


def _is_native_or_bash(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return re.match(rb"\x7fELF|#! *(/usr)?/bin/bash", file.read(32)) is not None
