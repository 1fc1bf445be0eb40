"""Gives a library another soname, because a process loads only one library for each soname."""

import contextlib
import os
import shutil
import subprocess

from wheelmoor.core.repair import elf, journal, messages


def change(path: str, soname: str, arch: elf.Arch, patchelf: str) -> bool:
    """Replace the file by a copy that has `soname`. False if it had that already, or is absent."""
    record = elf.read(path, arch) if os.path.isfile(path) else None
    if record is None or record.soname == soname:
        return False
    why, scratch = "its soname is to change", journal.scratch_name(path)
    if not shutil.which(patchelf):
        raise messages.no_patchelf(path, why, patchelf)
    try:
        command = [patchelf, "--output", scratch, "--set-soname", soname, path]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise messages.patchelf_failed(path, why, done.stderr.strip())
        shutil.copymode(path, scratch)
        os.replace(scratch, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(scratch)
    return True
