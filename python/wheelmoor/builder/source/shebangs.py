"""Lets a source tree's own scripts start in the sandbox, which has no /usr/bin/env or /bin/bash.

`redirect ROOT TREE` puts ROOT, a folder that has those programs, before the interpreter in each
script's first line. `restore ROOT WHEEL` takes it out of the scripts that went into a wheel.
"""

import os
import re
import sys
import zipfile
from pathlib import Path

from wheelmoor.core import record


def redirect(root: str, tree: Path) -> None:
    for folder, _, names in os.walk(tree):
        for path in (Path(folder, name) for name in names):
            if path.is_symlink() or not os.access(path, os.X_OK):
                continue
            with path.open("rb") as file:
                found = re.match(rb"#! ?(/\S+)", file.readline(256))
            if found and os.path.exists(root + os.fsdecode(found[1])):
                status = path.stat()
                content = path.read_bytes()
                path.write_bytes(content.replace(found[1], os.fsencode(root) + found[1], 1))
                # The file's times are restored, so that make does not take it for changed.
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def restore(root: str, wheel: Path) -> None:
    redirected = re.compile(rb"\A(#! ?)" + re.escape(os.fsencode(root)))
    with zipfile.ZipFile(wheel) as archive:
        changed = {}
        for entry in archive.infolist():
            with archive.open(entry) as file:
                if redirected.match(start := file.read(256)):
                    changed[entry.filename] = redirected.sub(rb"\1", start + file.read())
        if not changed:
            return
        with zipfile.ZipFile(new := wheel.with_suffix(".new"), "w") as rewritten:
            for entry in archive.infolist():
                content = changed.get(entry.filename) or archive.read(entry)
                if re.fullmatch(r"[^/]+\.dist-info/RECORD", entry.filename):
                    content = record.render(record.with_contents(record.parse(content), changed))
                rewritten.writestr(entry, content)
    new.replace(wheel)


def main() -> int:
    action, root, path = sys.argv[1:]
    {"redirect": redirect, "restore": restore}[action](root, Path(path))
    return 0
