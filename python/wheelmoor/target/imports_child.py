"""Imports one module, or runs one script, and writes down what happened as a Python literal.

Arguments: REPORT_FILE (import|script) TARGET (libraries|-) SITE_DIRECTORY...

Until the target has run, this loads nothing that a plain interpreter would not have loaded:
an import that works only after some other import must fail here too.
"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # wheelmoor's own modules must not be importable.

import _signal  # type: ignore[import-not-found]
import faulthandler
import os
import site


def enter(directories: "list[str]") -> None:
    """Do what `site` does at start-up, for these directories instead of the interpreter's."""
    site.ENABLE_USER_SITE = False
    site.getusersitepackages()  # Sets USER_SITE, which packages expect to be a string.
    site.setquit()
    site.setcopyright()
    site.sethelper()
    sys.path.extend(directories)  # All of them first: a .pth file may import from a dependency.
    for directory in directories:
        site.addsitedir(directory)
    # For the interpreters that the target starts.
    added = sys.path[sys.path.index(directories[0]) :]
    os.environ.setdefault("PYTHONPATH", os.pathsep.join(added))


def locate(name: str) -> "dict[str, object]":
    """Where the import system finds `name`, whose parent is imported; empty if nowhere."""
    parent = name.rpartition(".")[0]
    path = getattr(sys.modules.get(parent), "__path__", []) if parent else None
    for finder in list(sys.meta_path):
        spec = finder.find_spec(name, path) if hasattr(finder, "find_spec") else None
        if spec is None:
            continue
        if spec.has_location or spec.origin in ("built-in", "frozen"):
            return {"origin": spec.origin}
        if spec.submodule_search_locations:
            return {"namespace": list(spec.submodule_search_locations)}
        break
    return {}


def import_module(name: str) -> "dict[str, object]":
    # Located before it runs, because a module may put anything in its place in sys.modules.
    # A submodule with no file of its own is made by its parent, and comes from where that does.
    place: dict[str, object] = {}
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        step = ".".join(parts[:depth])
        found = locate(step)
        __import__(step)
        file = None if found else getattr(sys.modules.get(step), "__file__", None)
        place = found or ({"origin": file} if isinstance(file, str) else place)
    return place


def run_script(path: str) -> "dict[str, object]":
    import runpy

    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as request:
        if request.code not in (None, 0):
            raise
    return {}


def describe(error: BaseException) -> "dict[str, object]":
    import traceback

    frames = error.__traceback__
    while frames and (
        frames.tb_frame.f_globals is globals()
        or frames.tb_frame.f_globals.get("__name__") == "runpy"
    ):
        frames = frames.tb_next
    missing = None
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        if missing is None and isinstance(link, ModuleNotFoundError) and link.name:
            missing = str(link.name)
        # Packages often catch a failed import and raise an ImportError in their own words.
        link = link.__cause__ or (link.__context__ if isinstance(link, ImportError) else None)
    lines = "".join(traceback.format_exception_only(type(error), error)).splitlines()
    return {
        # A SyntaxError begins with the indented place; any error may go on for many lines.
        "error": next(line for line in lines if line[:1].strip()).strip(),
        "traceback": "".join(traceback.format_exception(type(error), error, frames)),
        "missing": missing,
        "exited": isinstance(error, SystemExit),
    }


def mapped_libraries() -> "list[str]":
    """The files that this process has mapped as code."""
    if sys.platform == "darwin":
        import ctypes

        dyld = ctypes.CDLL(None)
        dyld._dyld_get_image_name.restype = ctypes.c_char_p
        images = [dyld._dyld_get_image_name(i) for i in range(dyld._dyld_image_count())]
        system = (b"/usr/lib/", b"/System/")  # No store can supply these.
        return [os.fsdecode(image) for image in images if not image.startswith(system)]
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(None, 5) for line in maps]
    paths = {row[5] for row in rows if len(row) == 6 and b"x" in row[1]}
    anonymous = (b"[", b"/memfd:", b"/dev/zero", b"/SYSV", b"/anon_hugepage")
    return [os.fsdecode(path) for path in paths if not path.startswith(anonymous)]


def main() -> int:
    report_file, kind, target, libraries, *directories = sys.argv[1:]
    sys.argv[:] = [target if kind == "script" else "-c"]
    faulthandler.enable()
    faulthandler.register(_signal.SIGUSR1)  # Sent at the time limit, to see where it hangs.
    process = os.getpid()
    try:
        enter(directories)
        report = run_script(target) if kind == "script" else import_module(target)
        if libraries == "libraries":
            report["libraries"] = mapped_libraries()
    except BaseException as error:
        if os.getpid() != process:
            raise
        report = describe(error)
    if os.getpid() == process:  # A fork of the target returns here too.
        with open(report_file, "w", encoding="ascii") as file:
            file.write(ascii(report))
    return 1 if "error" in report else 0


if __name__ == "__main__":
    sys.exit(main())
