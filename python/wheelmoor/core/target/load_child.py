"""Loads native files, each in a fork of its own, and writes down how each load went.

Arguments: SCRATCH_DIRECTORY SECONDS TASK... A task is a Python literal: the file, its ELF
interpreter, its kind, and the libraries to load before it.
"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # wheelmoor's own modules must not hide the standard library's.

import ast
import ctypes
import os
import signal

# Has the loader list a program's libraries and bind every symbol, and then not run it.
TRACE = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}


def mapped() -> "set[str]":
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(None, 5) for line in maps]
    paths = {os.fsdecode(row[5]) for row in rows if len(row) == 6 and b"x" in row[1]}
    return {path for path in paths if os.path.isfile(path) and not path.startswith("/dev/")}


def load(path: str, hosts: "list[str]") -> "dict[str, object]":
    before = mapped()
    try:
        for host in hosts:
            ctypes.CDLL(host, os.RTLD_GLOBAL)
        ctypes.CDLL(path)  # It binds every symbol at once.
    except OSError as error:
        if "cannot open shared object file" not in str(error):
            return {"error": str(error)}
        import subprocess  # dlopen stops at the first library that it misses. A trace has them all.

        loader = next(file for file in before if os.path.basename(file).startswith(("ld-", "ld64")))
        variables = {"LD_TRACE_LOADED_OBJECTS": "1"}
        trace = subprocess.run([loader, path], env=variables, stdout=subprocess.PIPE).stdout
        return {"error": str(error), "missing": not_found(os.fsdecode(trace))}
    return {"libraries": sorted(mapped() - before)}


def not_found(trace: str) -> "list[str]":
    return sorted({line.split()[0] for line in trace.splitlines() if "=> not found" in line})


def listed(output: str, status: int) -> "dict[str, object]":
    """What a loader printed instead of running a program."""
    lines = [line.strip() for line in output.splitlines()]
    faults = [line for line in lines if "not found" in line]
    # Undefined symbols are listed only if no library is missing, because a missing library leaves
    # all its symbols undefined.
    if not faults:
        faults = [line.split("\t")[0] for line in lines if line.startswith("undefined symbol")]
    if faults:
        return {"error": "; ".join(faults[:8]), "missing": not_found(output)}
    if status:
        return {"error": lines[-1] if lines else "the loader refused it"}
    found = [line.partition(" => ")[2].rpartition(" (")[0] for line in lines]
    return {"libraries": [os.path.realpath(path) for path in found if path]}


def attempt(scratch: str, seconds: float, task: str) -> "tuple[str, dict[str, object]]":
    path, interpreter, kind, hosts = ast.literal_eval(task)
    with open(f"{scratch}/output", "w+b") as output, open(f"{scratch}/answer", "w+") as answer:
        process = os.fork()
        if process == 0:
            try:
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                signal.setitimer(signal.ITIMER_REAL, seconds)
                if kind == "program":
                    os.execve(interpreter, [interpreter, path], TRACE)
                answer.write(ascii(load(path, hosts)))
                answer.flush()
            except OSError as error:
                os.write(2, os.fsencode(f"its interpreter, {interpreter}: {error.strerror}"))
            finally:
                os._exit(127)
        status = os.waitpid(process, 0)[1]
        output.seek(max(0, os.fstat(output.fileno()).st_size - 65536))
        answer.seek(0)
        said, written = output.read().decode(errors="backslashreplace"), answer.read()
    if written:
        return path, ast.literal_eval(written)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    if kind == "program" and code >= 0:
        return path, listed(said, code)
    late = code == -signal.SIGALRM
    return path, {"status": None if late else code, "output": said.strip()[-500:]}


def main() -> None:
    scratch, seconds, *tasks = sys.argv[1:]
    answers = dict(attempt(scratch, float(seconds), task) for task in tasks)
    with open(f"{scratch}/report", "w") as report:
        report.write(ascii(answers))


if __name__ == "__main__":
    main()
