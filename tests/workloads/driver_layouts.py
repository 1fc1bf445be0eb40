"""`python driver_layouts.py torch|paddle hosts|named`: the real package finds a made-up driver.

Run it with Nix's Python and `cc` on PATH. For `hosts`, each import happens in a fresh process whose
root directory is a made-up host, so the package sees the real paths and has no test setting. That
takes a namespace. For `named`, WHEELMOOR_DRIVER names the driver's folder.
"""

import _ctypes
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from made_up_hosts import (
    CURRENT,
    DECOYS,
    LAYOUTS,
    MULTIARCH,
    NEXT,
    Host,
    Workshop,
    expected_events,
    read_events,
)

NO_DEVICE = "100"  # What cuInit answers, since libcudart would go on to need a real driver.
HOSTS_OWN = ("etc", "lib", "lib64", "opt", "run", "usr")  # Not carried into a made-up host.
REFUSED = 77
CLONE_NEWNS, CLONE_NEWUSER, MS_BIND, MS_REC, MS_PRIVATE = (
    1 << 17,
    1 << 28,
    1 << 12,
    1 << 14,
    1 << 18,
)


def enter(root: Path) -> None:
    """Make `root` this process's `/`, keeping the store, /dev, /proc and the build directory."""
    libc = ctypes.CDLL(None, use_errno=True)

    def check(status: int) -> None:
        if status:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def bind(source: Path, target: Path) -> None:
        check(libc.mount(bytes(source), bytes(target), None, MS_BIND | MS_REC, None))

    user, group = os.getuid(), os.getgid()
    check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    check(libc.mount(None, b"/", None, MS_PRIVATE | MS_REC, None))
    (root / "proc/driver").mkdir(parents=True, exist_ok=True)
    module = os.open(root / "proc/driver", os.O_PATH)  # The real /proc is about to cover it.
    for entry in Path("/").iterdir():
        if entry.is_dir() and not entry.is_symlink() and entry.name not in HOSTS_OWN:
            (root / entry.name).mkdir(exist_ok=True)
            bind(entry, root / entry.name)
    bind(Path(f"/proc/self/fd/{module}"), root / "proc/driver")
    (root / "etc").mkdir(exist_ok=True)
    shutil.copyfile("/etc/passwd", root / "etc/passwd")
    os.chroot(root)
    os.chdir("/")


def use_torch() -> bool:
    import torch

    cards = torch.cuda.device_count()  # Through NVML.
    assert not torch.cuda.is_available()  # Through libcudart, which calls cuInit.
    return cards == 3


def use_paddle() -> bool:
    import paddle

    phi = ctypes.CDLL(str(Path(paddle.__file__).parent / "libs/libphi.so"))
    find = phi._ZN3phi7dynload16GetCUDADsoHandleEv  # Opens the unversioned libcuda.so.
    find.restype = ctypes.c_void_p
    handle = find()
    if not handle:
        return False
    assert ctypes.CDLL("libcuda.so", handle=handle).cuInit(0) == int(NO_DEVICE)
    ctypes.CDLL("libnvidia-ml.so.1").nvmlInit()
    return True


def child(package: str, root: str, report: str) -> None:
    if root:
        try:
            enter(Path(root))
        except OSError as error:
            print(error, file=sys.stderr)
            sys.exit(REFUSED)
        # A new process, so that the loader has seen nothing of the real root.
        os.execv(sys.executable, [sys.executable, __file__, "--child", package, "", report])
    reached = {"torch": use_torch, "paddle": use_paddle, "nothing": use_nothing}[package]()
    lines = Path("/proc/self/maps").read_text().splitlines()
    mapped = {line[line.index("/") :] for line in lines if ".so" in line}
    Path(report).write_text(json.dumps([reached, sorted(mapped)]))


def use_nothing() -> bool:
    """Asks the loader itself. In a repaired venv, ctypes.CDLL falls back on the driver finder."""
    try:
        return bool(_ctypes.dlopen("libcuda.so.1"))
    except OSError:
        return False


def visit(package: str, host: Host, chroot: bool = True, **variables: str):
    """Use the package. Gives whether it reached a driver, the log, and what it mapped."""
    with tempfile.TemporaryDirectory() as scratch:
        log, report = Path(scratch, "log"), Path(scratch, "report")
        variables |= {"MADE_UP_LOG": str(log), "MADE_UP_RESULT": NO_DEVICE}
        root = str(host.root) if chroot else ""
        done = subprocess.run(
            [sys.executable, __file__, "--child", package, root, report],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode != REFUSED, f"the kernel refuses a namespace: {done.stderr.strip()}"
        assert done.returncode == 0 and "wheelmoor:" not in done.stderr, done.stderr
        reached, mapped = json.loads(report.read_text())
        outside = [path for path in mapped if not path.startswith(("/nix/store/", sys.prefix))]
        return reached, read_events(log), outside


def require_control(host: Host) -> None:
    assert not visit("nothing", host)[0], "the loader finds the driver by itself: nothing is proved"


def assert_reached(outcome, layout: str, version: str) -> None:
    reached, events, outside = outcome
    assert reached and events == expected_events(layout, version), outcome
    assert outside and not {os.path.basename(path) for path in outside} & set(DECOYS), outside


def found(package: str, host: Host, layout: str) -> None:
    require_control(host)
    assert_reached(visit(package, host), layout, CURRENT)
    if layout == "fedora":
        LAYOUTS[layout](host, NEXT)
        assert_reached(visit(package, host), layout, NEXT)


def switched_off(package: str, host: Host, layout: str) -> None:
    require_control(host)
    outcome = visit(package, host, WHEELMOOR_DRIVER="off")
    assert outcome == (False, {}, []), outcome


def pointed_at(package: str, host: Host, layout: str) -> None:
    outcome = visit(package, host, chroot=False, WHEELMOOR_DRIVER=str(host.root / MULTIARCH))
    assert_reached(outcome, layout, CURRENT)


def main(package: str, which: str) -> None:
    cases = [(f"{name}{', then upgraded' * (name == 'fedora')}", found, name) for name in LAYOUTS]
    cases += [("off", switched_off, "fedora")]
    if which == "named":
        cases = [("WHEELMOOR_DRIVER", pointed_at, "ubuntu")]
    with tempfile.TemporaryDirectory() as scratch:
        workshop = Workshop(Path(scratch, "workshop"))
        hosts = [Host(Path(scratch, str(index)), workshop) for index in range(len(cases))]
        for (_, _, layout), host in zip(cases, hosts, strict=True):
            LAYOUTS[layout](host, CURRENT)

        def attempt(case, host: Host) -> str:
            (title, test, layout), start = case, time.monotonic()
            try:
                test(package, host, layout)
            except AssertionError as error:
                return f"FAILED  {title}: {error}"
            return f"ok      {title} ({time.monotonic() - start:.1f} s)"

        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(attempt, cases, hosts))
    print(*results, sep="\n")
    sys.exit(any(result.startswith("FAILED") for result in results))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*sys.argv[2:])
    elif sys.argv[2:] in (["hosts"], ["named"]):
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
