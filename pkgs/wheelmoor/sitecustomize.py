"""Written by wheelmoor: repairs this Python's venv if its packages have changed.

The venv is checked when Python starts, for what any installer has put there, and when Python exits,
for what pip has just installed. python.nix fills in the two paths.
"""

import atexit
import os
import sys

HOOK = "@hook@"
VENV = sys.prefix
SITE = os.path.join(VENV, "@site@")
SEEN = os.path.join(VENV, ".wheelmoor/seen")
"""This file has the time that site-packages had at the last check. uv-hooks.c reads it too."""


def time_of(path: str) -> "int | None":
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


def is_quiet_pip() -> bool:
    """Whether this process is pip with `-q`, which sets the level of its log."""
    if "pip._internal.cli.main" not in sys.modules:
        return False
    import logging

    return not logging.getLogger().isEnabledFor(logging.INFO)


def repair(unless_at: "int | None" = None) -> bool:
    """Runs the repair if site-packages has changed, and returns whether it ran.

    `unless_at` is a modification time of site-packages for which a repair was already tried.
    """
    if "WHEELMOOR_REPAIRING" in os.environ or time_of(SITE) in (time_of(SEEN), unless_at):
        return False
    try:
        if os.access(SITE, os.W_OK) and any(n.endswith(".dist-info") for n in os.listdir(SITE)):
            if is_quiet_pip():
                os.environ["WHEELMOOR_QUIET"] = "1"
            return os.spawnv(os.P_WAIT, HOOK, [HOOK, "repair", VENV]) == 0
    except OSError:
        pass  # Nothing here may keep the program from running.
    return False


def repair_pips_build_requirements() -> None:
    """pip installs those by starting a second pip, with a temporary `--prefix`."""
    if "--prefix" in sys.argv[:-1] and "WHEELMOOR_REPAIRING" not in os.environ:
        prefix = str(sys.argv[sys.argv.index("--prefix") + 1])
        if "/pip-build-env-" in prefix:
            os.spawnv(os.P_WAIT, HOOK, [HOOK, "repair-pip-build", prefix, f"{sys.base_prefix}/bin"])


def isolate(tools: str) -> None:
    """A build in a project's shell gets its pinned tools, and none of the venv's packages."""
    import site

    del sys.path[sys.path.index(SITE) :]
    site.addsitedir(tools)
    # scikit-build-core has CMake look for pybind11 in the site-packages that sysconfig names.
    sys.prefix = sys.exec_prefix = site.PREFIXES[0] = tools[: -len("/@site@")]
    sys.modules.pop("sysconfig", None)  # It has read the prefix already if a .pth file imported it.


def run_next_sitecustomize() -> None:
    """Runs the next sitecustomize module on the path, which this module would otherwise hide."""
    import importlib.machinery

    later = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec:
        import importlib.util

        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)


if sys.prefix != sys.base_prefix:
    # The repair may have just written the .pth file that imports _wheelmoor_venv. `site` has
    # already read the .pth files, so that module is imported here.
    if repair() and os.path.exists(f"{SITE}/_wheelmoor_venv.py"):
        __import__("_wheelmoor_venv")
    atexit.register(repair, unless_at=time_of(SITE))
    # The pinned build tools are on PYTHONPATH too, unless the build back end has cleared that
    # variable for a venv of its own. In that case the build is not isolated here.
    if os.environ.get("WHEELMOOR_BUILD_TOOLS") in sys.path and SITE in sys.path:
        isolate(os.environ["WHEELMOOR_BUILD_TOOLS"])
atexit.register(repair_pips_build_requirements)
__import__("_wheelmoor_python")  # It lets ctypes and cffi find the common libraries.
run_next_sitecustomize()
