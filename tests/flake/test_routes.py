"""The same made-up wheels give the same results on every route."""

import json
import subprocess
from pathlib import Path

import pytest

PROBE = """
import ctypes, json, os, subprocess, sys
import front
from cuda.pathfinder._utils import find_sub_dirs

site = os.path.dirname(front.__path__[0])

def load(path):
    return ctypes.CDLL(f"{site}/{path}")

def is_loaded(soname):
    try:
        return bool(ctypes.CDLL(soname, os.RTLD_NOLOAD))
    except OSError:
        return False

load("nvidia/nccl/lib/libnccl.so.2")
found = {
    "a library of another wheel, through a pure one and a cycle": load("front/libfront.so").front(),
    "a program": subprocess.call([f"{site}/front/tool"]),
    "a library that a fact opens by name": load("nvidia/cusparse/lib/libcusparse.so.12").opens(),
    "a fact's edit": isinstance(find_sub_dirs.folders, dict),
    "a fact's soname": [is_loaded("libnccl-cu11.so.2"), is_loaded("libnccl.so.2")],
    "a plugin for the driver stays": os.path.exists(f"{site}/front/libplugin.so"),
}
maps = [line.split() for line in open("/proc/self/maps")]
found["the stack"] = [fields[1] for fields in maps if fields[-1] == "[stack]"]
found["the host's libraries"] = [
    fields[-1]
    for fields in maps
    if ".so" in fields[-1] and not fields[-1].startswith(("/nix/store/", sys.prefix))
]
print(json.dumps(found))
"""
EXPECTED = {
    "a library of another wheel, through a pure one and a cycle": 42,
    "a program": 2,
    "a library that a fact opens by name": 1,
    "a fact's edit": True,
    "a fact's soname": [True, False],
    "a plugin for the driver stays": True,
    "the stack": ["rw-p"],
    "the host's libraries": [],
}


@pytest.fixture(scope="module")
def built(nix):
    command = ["build", "--no-link", "--print-out-paths", "--file", "tests/nix", "routes"]
    return Path(nix(*command).stdout.strip())


def probe(prefix):
    command = [prefix / "bin/python", "-c", PROBE]
    return json.loads(subprocess.check_output(command, cwd="/", env={"PATH": ""}))


@pytest.mark.parametrize("route", ["release", "environment", "uv2nix"])
def test_a_build(built, route):
    assert probe(built / route) == EXPECTED


def test_a_venv(built, nix, url, tmp_path):
    script = """
        uv venv
        uv pip install --no-cache --no-index --find-links "$1" front
        wheelmoor venv --verify
    """
    nix("develop", f"{url}#uv", "-c", "bash", "-ec", script, "-", built / "wheels", cwd=tmp_path)
    assert probe(tmp_path / ".venv") == EXPECTED
