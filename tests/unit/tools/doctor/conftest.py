import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from wheelmoor.builder.gpu import finder

sys.path.insert(0, str(Path(__file__).parents[3] / "workloads"))
from made_up_hosts import Host, Workshop, read_events

PROGRAM = """
import json, os, sys
sys.path.insert(0, {site!r})
from package import _wheelmoor_driver as finder
root, result = {root!r}, None

def use(name="libcuda.so.1"):
    import ctypes
    ctypes.CDLL(name).cuInit(0)
    ctypes.CDLL("libnvidia-ml.so.1").nvmlInit()

def opens(name):
    import ctypes
    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False

{code}
with open("/proc/self/maps", errors="replace") as maps:
    mapped = sorted({{line.partition(root)[2][1:-1] for line in maps if root in line}})
print(json.dumps([result, mapped]))
"""


@dataclass
class Outcome:
    result: object
    mapped: list[str]  # The made-up host's files in the process.
    events: dict[str, str]
    stderr: str


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("NVIDIA's driver is looked for on Linux only")
    for name in ("LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_VISIBLE_DEVICES", finder.VARIABLE):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def no_real_driver():
    """For tests of absence: an ordinary interpreter reaches a real driver by itself."""
    code = "import ctypes; ctypes.CDLL('libcuda.so.1')"
    if (
        subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True).returncode
        == 0
    ):
        pytest.skip("this machine has a real NVIDIA driver on its loader's path")


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"))


@pytest.fixture
def host(tmp_path, workshop):
    (tmp_path / "höst root").mkdir()
    return Host(tmp_path / "höst root", workshop)


@pytest.fixture
def package(tmp_path):
    """A package with its own copy of the driver finder, as the Nix build makes it."""
    directory = tmp_path / "site" / "package"
    directory.mkdir(parents=True)
    shutil.copy(finder.__file__, directory / "_wheelmoor_driver.py")
    return directory


@pytest.fixture
def run(host, package, tmp_path):
    """Runs code in a fresh interpreter, whose loader knows nothing of the made-up host."""

    def run(code="finder.load(root=root); use()", python=sys.executable, **variables):
        log = tmp_path / "events"
        log.unlink(missing_ok=True)
        program = PROGRAM.format(site=str(package.parent), root=str(host.root), code=code)
        done = subprocess.run(
            [python, "-I", "-S", "-W", "error", "-c", program],
            env=os.environ | {"MADE_UP_LOG": str(log)} | {k: str(v) for k, v in variables.items()},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr
        return Outcome(*json.loads(done.stdout), read_events(log), done.stderr)

    return run
