"""Compiles batches of source files below the current directory.

Arguments: WORKERS (checked|unchecked).

Standard input holds NUL-terminated paths, with an empty one after each batch.

What marshal writes depends on which strings the process has interned and on reference counts,
hence on whatever it compiled before. So each batch gets a fresh fork of this process, which
itself compiles nothing: the bytes then follow from the batch alone.
"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # wheelmoor's own modules must not hide the standard library's.

import gc
import marshal
import os
import warnings
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash

# PEP 552. Nix resets every modification time, so bytecode that records one would be stale.
FLAGS = {"unchecked": b"\1\0\0\0", "checked": b"\3\0\0\0"}


def compile_file(path: str) -> None:
    """Write the bytecode of `path`, or none if it does not compile."""
    with open(path, "rb") as file:
        source = file.read()
    target = cache_from_source(path)
    if os.path.lexists(target):
        # Old bytecode is deleted, because Python would go on using it whatever the source says now.
        os.unlink(target)
    try:
        # The import system replaces this relative file name with the real one.
        code = compile(source, path, "exec", dont_inherit=True, optimize=0)
        data = marshal.dumps(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target + ".part", "wb") as output:
        output.write(MAGIC_NUMBER + FLAGS[sys.argv[2]] + source_hash(source) + data)
    os.rename(target + ".part", target)


def compile_batch(batch: bytes) -> int:
    for path in map(os.fsdecode, batch.split(b"\0")):
        try:
            compile_file(path)
        except Exception as error:
            print(f"{path}: {error}", file=sys.stderr, flush=True)
            return 1
    return 0


def reap() -> bool:
    """Wait for one worker, and say whether it succeeded."""
    status = os.wait()[1]
    if os.WIFSIGNALED(status):
        print(f"a worker died of signal {os.WTERMSIG(status)}", file=sys.stderr)
    return status == 0


def main() -> int:
    gc.disable()
    warnings.simplefilter("ignore")
    workers = int(sys.argv[1])
    running = 0
    healthy = True
    for batch in sys.stdin.buffer.read().split(b"\0\0")[:-1]:
        if running == workers:
            running -= 1
            healthy = reap()
            if not healthy:
                break
        if os.fork() == 0:
            try:
                os._exit(compile_batch(batch))
            finally:
                os._exit(1)
        running += 1
    finished = [reap() for _ in range(running)]
    return 0 if healthy and all(finished) else 1


if __name__ == "__main__":
    sys.exit(main())
