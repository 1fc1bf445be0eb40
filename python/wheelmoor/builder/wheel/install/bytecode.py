"""Compile a site directory's bytecode in parallel, with the same bytes for any worker count."""

import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from wheelmoor.builder.wheel.install import messages
from wheelmoor.core import lock
from wheelmoor.core.target.interpreter import Interpreter, child_command, neutral_environment

# Each fork of the compiler gets about this many bytes of source. That is enough to make the cost of
# forking small, and little enough to share the work among the workers.
BATCH_BYTES = 1024 * 1024


def compile_site(site: Path, python: Interpreter, jobs: int, *, is_final: bool) -> int:
    """Replace the level 0 bytecode of each `.py` file below `site`. Returns how many there are.

    Unless `is_final`, Python compares each source with its bytecode's hash before it uses that.
    """
    with lock.holding([site]):
        files = list(_sources(str(site), ""))
        compile_files(site, files, python, jobs, is_final=is_final)
    return len(files)


def compile_files(
    site: Path, files: Collection[str], python: Interpreter, jobs: int, *, is_final: bool
) -> None:
    """The same for some files, given by their paths from `site`."""
    if not files:
        return
    sized = ((os.path.getsize(site / file), file) for file in files)
    sources = sorted(sized, key=lambda source: (-source[0], source[1]))
    kind = "unchecked" if is_final else "checked"
    result = subprocess.run(
        [
            *child_command(python.executable, Path(__file__).with_name("bytecode_child.py")),
            str(jobs),
            kind,
        ],
        input=b"".join(_batches(sources)),
        cwd=site,
        # Before Python 3.11 the order of a set constant follows the hashes of its members,
        # and the hash of None is its address.
        preexec_fn=fix_addresses if python.version < (3, 11) else None,
        env=neutral_environment() | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
        capture_output=True,
    )
    if result.returncode != 0:
        cause = result.stderr.decode(errors="backslashreplace").strip()
        raise messages.no_bytecode(python.path, site, cause or f"exit status {result.returncode}")


def fix_addresses() -> bool:
    """Turn off address randomisation for programs started from now on, as Nix does in a build.

    Says whether that worked: it needs Linux, and container runtimes may forbid it.
    """
    if sys.platform != "linux":
        return False
    import ctypes

    query, no_randomise = 0xFFFFFFFF, 0x0040000
    personality = ctypes.CDLL(None).personality
    personality.argtypes = [ctypes.c_ulong]
    return bool(personality(personality(query) | no_randomise) != -1)


def _sources(directory: str, relative: str) -> Iterator[str]:
    """The relative path of each source file. Links to directories are not followed."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _sources(entry.path, f"{relative}{entry.name}/")
            elif entry.name.endswith(".py") and os.path.isfile(entry.path):
                yield relative + entry.name


def _batches(sources: list[tuple[int, str]]) -> Iterator[bytes]:
    """The child's input. The cuts depend on the files alone, never on the number of workers."""
    filled = 0
    for size, path in sources:
        if filled >= BATCH_BYTES:
            yield b"\0"
            filled = 0
        yield os.fsencode(path) + b"\0"
        filled += size
    yield b"\0"
