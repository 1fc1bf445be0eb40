"""Install a wheel into a prefix: `installer` says where each file goes, then all are written.

Nothing is written until the whole plan is known to be sound. The wheel's RECORD hashes are
carried over, not recomputed: the caller vouches for the wheel, and each member's CRC is checked.
"""

import configparser
import csv
import fnmatch
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import installer
from installer.exceptions import InstallerError
from installer.records import InvalidRecordEntry

from wheelmoor.builder.wheel.install import edits, layout, messages, unzip
from wheelmoor.builder.wheel.install.edits import Changes
from wheelmoor.builder.wheel.install.layout import WheelFile
from wheelmoor.builder.wheel.install.place import place
from wheelmoor.builder.wheel.install.source import Source, contained
from wheelmoor.core.target.interpreter import Interpreter


@dataclass(frozen=True)
class Summary:
    files: int
    size: int
    excluded: int


def install(
    wheel: Path,
    prefix: Path,
    site: str,
    python: Interpreter,
    *,
    leave_out: Sequence[str] = (),
    leave_out_if_present: Sequence[str] = (),
    jobs: int = 1,
    changes: Changes | None = None,
) -> Summary:
    """Unpack `wheel` into `prefix`. A failure leaves the prefix as it was.

    site: site-packages, relative to the prefix.
    python: the interpreter that scripts are to start with.
    leave_out: globs of files to leave out, below site-packages or as bin/NAME. Each must match.
    leave_out_if_present: the same, but they may match nothing.
    jobs: how many files are unpacked at once.
    changes: edits, added files and loosened requirements.
    """
    try:
        archive = zipfile.ZipFile(wheel)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise messages.not_a_wheel(wheel, error) from None
    with archive:
        reader = unzip.Reader(archive)
        try:
            source = Source(archive, reader)
            planned = layout.Layout(reader, site, python, source.distribution)
            installer.install(source, planned, additional_metadata={})
        except (InstallerError, InvalidRecordEntry, ValueError, csv.Error) as error:
            raise messages.invalid(wheel, str(error.args[-1])) from None
        except (AssertionError, configparser.Error):  # How installer refuses an entry point.
            raise messages.invalid(wheel, "its entry_points.txt is malformed") from None

        files = _without(list(planned.files.values()), site, leave_out, leave_out_if_present)
        excluded = len(planned.files) - len(files)
        files = _changed(files, changes or Changes(), reader, site, source.dist_info_dir)
        files.append(layout.record_of(files, reader, site, source.dist_info_dir))
        place(files, prefix, wheel, reader, jobs)
    return Summary(len(files), sum(file.size for file in files), excluded)


def _without(
    files: list[WheelFile], site: str, required: Sequence[str], optional: Sequence[str]
) -> list[WheelFile]:
    names = [file.path.removeprefix(f"{site}/") for file in files]
    matches = {glob: fnmatch.filter(names, glob) for glob in (*required, *optional)}
    if stale := [glob for glob in required if not matches[glob]]:
        raise messages.stale_exclusions(stale)
    excluded = set().union(*matches.values())
    return [file for file, name in zip(files, names, strict=True) if name not in excluded]


def _changed(
    files: list[WheelFile], changes: Changes, reader: unzip.Reader, site: str, dist_info: str
) -> list[WheelFile]:
    by_name = {file.path.removeprefix(f"{site}/"): file for file in files}

    def original(name: str) -> bytes | None:
        content = by_name[name].content if name in by_name else None
        return reader.whole(content) if isinstance(content, zipfile.ZipInfo) else content

    texts = {**changes.files, **edits.apply(changes.edits, original)}
    name = f"{dist_info}/METADATA"
    if (changes.relax or changes.remove) and (metadata := texts.get(name) or original(name)):
        texts[name] = edits.loosen(metadata, changes.relax, changes.remove)

    replaced = {by_name[name].path for name in texts if name in by_name}
    files = [file for file in files if file.path not in replaced]
    for name, text in texts.items():
        if old := by_name.get(name):
            files.append(WheelFile(old.path, text, old.executable))
            continue
        try:
            path = contained(name)
        except ValueError as error:
            raise messages.bad_changes("addFiles", error) from None
        is_script = path.startswith("bin/")
        files.append(WheelFile(path if is_script else f"{site}/{path}", text, is_script))
    return list({file.path: file for file in files}.values())
