"""RECORD, the list of a package's files. Each hash and size in it must be true, or else empty."""

import base64
import csv
import hashlib
import io
import os
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path


def digest(chunks: Iterable[bytes]) -> str:
    sha256 = hashlib.sha256()
    for chunk in chunks:
        sha256.update(chunk)
    return "sha256=" + base64.urlsafe_b64encode(sha256.digest()).decode().rstrip("=")


def render(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return os.fsencode(text.getvalue())


def parse(content: bytes) -> list[list[str]]:
    """The rows of a RECORD. Raises csv.Error."""
    return list(filter(None, csv.reader(io.StringIO(os.fsdecode(content)))))


def read(record: Path) -> list[list[str]]:
    return parse(record.read_bytes())


def with_contents(rows: Iterable[list[str]], contents: Mapping[str, bytes]) -> list[list[str]]:
    """The rows, with a new hash and size for each file that `contents` has."""
    new = {name: [name, digest([data]), str(len(data))] for name, data in contents.items()}
    return [new.get(row[0], row) for row in rows]


def rehash(record: Path, files: Iterable[Path]) -> None:
    """Bring the rows of these files up to date, where the RECORD has them."""
    contents = {os.path.relpath(file, record.parent.parent): file.read_bytes() for file in files}
    record.write_bytes(render(with_contents(read(record), contents)))


def refresh(prefix: str, repaired: Collection[str]) -> None:
    """Updates each RECORD below the prefix to match the files as they are now.

    `repaired` has the real paths of the files that repair wrote. Their hash and size are left
    empty, because most are large. Modules and `.pth` files that repair added get new rows.
    """
    for record in Path(prefix).resolve().glob("lib/*/site-packages/*.dist-info/RECORD"):
        site, written = str(record.parent.parent), record.stat().st_mtime_ns
        old = read(record)
        new, unlisted = [], {path for path in repaired if path.endswith((".py", ".pth"))}
        for row in old:
            path = os.path.normpath(os.path.join(site, row[0]))
            unlisted.discard(path)
            if not os.path.isfile(path):
                continue
            if path in repaired:
                row = [row[0], "", ""]
            elif any(row[1:]) and _may_have_changed(path, row[-1], written):
                with open(path, "rb") as file:
                    row = [row[0], digest(iter(lambda: file.read(1 << 20), b"")), str(file.tell())]
            new.append(row)
        new += [[os.path.relpath(path, site), "", ""] for path in sorted(unlisted)]
        if new != old and not record.is_symlink():
            record.write_bytes(render(new))


def _may_have_changed(path: str, recorded_size: str, written: int) -> bool:
    """Whether the file may have changed since RECORD was written.

    An executable script always counts, because nixpkgs' patchShebangs restores the old modification
    time after it edits one.
    """
    status = os.stat(path)
    if status.st_mtime_ns >= written or str(status.st_size) != recorded_size:
        return True
    if not status.st_mode & stat.S_IXUSR:
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"#!"
