"""Load each library of some packages alone, in a fresh process, as torch's preloading hides faults.

Usage: load_alone.py PLAN, a JSON file that lists for each package its `path`, the `optional`
libraries that may be absent, and the "CALLER=NAME" globs that it `opens` at run time.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

# These take symbols from a library beside them without naming it. Alone, they must get as far as
# the symbols, which comes after finding every library. Then they must load after that host.
HOSTS = {"libtorch_nvshmem.so": "libtorch_cuda.so"}


class SearchPath(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("flags", ctypes.c_uint))


class SearchInfo(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("count", ctypes.c_uint), ("paths", SearchPath * 4096))


def load(path, names):
    """Load `path`, then find each name where the loader says that a dlopen from it would look."""
    libc = ctypes.CDLL(None)
    libc.dlopen.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    handle = ctypes.c_void_p(libc.dlopen(os.fsencode(path), os.RTLD_LAZY))
    if not handle:
        sys.exit(libc.dlerror().decode())
    info = SearchInfo()
    for request in (5, 4):  # RTLD_DI_SERINFOSIZE, then RTLD_DI_SERINFO.
        assert libc.dlinfo(handle, request, ctypes.byref(info)) == 0
    directories = [Path(os.fsdecode(entry.name)) for entry in info.paths[: info.count]]
    for name in names:
        found = [file for directory in directories for file in directory.glob(name)]
        if not found:
            sys.exit(f"it opens {name}, which is not on its search path")
        ctypes.CDLL(str(found[0]))


def is_library(file):
    if file.is_symlink() or file.is_dir() or not re.search(r"\.so(\.|$)", file.name):
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def main(plan):
    loaded, hosted, excused, failed = 0, 0, 0, []
    for package in json.loads(Path(plan).read_text()):
        for file in filter(is_library, sorted(Path(package["path"]).rglob("*.so*"))):
            edges = [edge.split("=") for edge in package["opens"]]
            names = [name for caller, name in edges if fnmatch(file.name, caller)]
            command = [sys.executable, __file__, "--one", str(file), *names]
            result = subprocess.run(command, capture_output=True, text=True)
            absent = re.match(r"(\S+): cannot open shared object file", result.stderr)
            if result.returncode == 0:
                loaded += 1
            elif absent and any(fnmatch(absent[1], glob) for glob in package["optional"]):
                excused += 1
                print(f"{file.name} needs the optional {absent[1]}")
            elif file.name in HOSTS and "undefined symbol" in result.stderr:
                preload = {"LD_PRELOAD": str(file.with_name(HOSTS[file.name]))}
                subprocess.run(command, env=preload, check=True)
                hosted += 1
            else:
                failed.append(f"{file}: exit {result.returncode}: {result.stderr.strip()}")
    print(f"{loaded} loaded alone, {hosted} after a host; {excused} need an optional library")
    assert loaded
    sys.exit("\n".join(failed) or None)


if sys.argv[1] == "--one":
    load(sys.argv[2], sys.argv[3:])
else:
    main(sys.argv[1])
