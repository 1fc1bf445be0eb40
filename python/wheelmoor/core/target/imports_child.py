"""Imports one module or command, or runs one script, and writes down what happened.

Arguments: SCRATCH_DIRECTORY (import|command|script) TARGET FIRST THEN WANTED SITE_DIRECTORY...
FIRST is a comma-separated list of modules to import before the target. WANTED is a comma-separated
list of extra reports, which may be `libraries` and `stdlib`. THEN, unless empty, is a script to run
after the target.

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

# The standard library's native modules, each with a computation that must stay right.
COMPUTATIONS = {
    "zlib": "m.decompress(m.compress(data)) == data and m.crc32(b'a') == 0xE8B7BE43",
    "bz2": "m.decompress(m.compress(data)) == data",
    "lzma": "m.decompress(m.compress(data, preset=0)) == data",
    "ssl": "m.SSLContext(m.PROTOCOL_TLS_CLIENT).get_ciphers() and m.RAND_bytes(8)",
    "hashlib": "m.sha256(b'a').hexdigest()[:4] == 'ca97' and m.pbkdf2_hmac('sha1', data, data, 2)",
    "sqlite3": "m.connect(':memory:').execute('select hex(6 * 7)').fetchone() == ('3432',)",
    "pyexpat": "m.ParserCreate().Parse(b'<a b=\"c\">d</a>', True) == 1",
    "ctypes": "m.CFUNCTYPE(m.c_int, m.c_int)(abs)(-3) == m.CDLL(None).strlen(b'abc')",
}
OPENED: "dict[str, str]" = {}
OPENERS = ("ctypes", "_wheelmoor_")
"""Modules that open a library for their caller."""
LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
MOST_ATTEMPTS = 20


def enter(directories: "list[str]") -> None:
    """Do what `site` does at start-up, for these directories instead of the interpreter's."""
    site.ENABLE_USER_SITE = False
    site.getusersitepackages()  # Sets USER_SITE, which packages expect to be a string.
    site.setquit()
    site.setcopyright()
    site.sethelper()
    # Packages look for their data below sys.prefix, which `site` sets if it finds pyvenv.cfg.
    prefix = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.isfile(f"{prefix}/pyvenv.cfg") and directories[0].startswith(f"{prefix}/"):
        sys.prefix = sys.exec_prefix = prefix
        site.PREFIXES[:] = [prefix]
    # All the directories go on the path before any .pth file is read, because a .pth file may
    # import from a dependency.
    sys.path.extend(directories)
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
    # A module is located before it runs, because it may put anything in its place in sys.modules. A
    # submodule with no file of its own is made by its parent, so it takes the parent's location.
    place: dict[str, object] = {}
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        step = ".".join(parts[:depth])
        found = locate(step)
        __import__(step)
        file = None if found else getattr(sys.modules.get(step), "__file__", None)
        place = found or ({"origin": file} if isinstance(file, str) else place)
    return place


def import_command(function: str) -> "dict[str, object]":
    module, _, names = function.partition(":")
    __import__(module)
    found: object = sys.modules[module]
    for name in filter(None, names.split(".")):
        found = getattr(found, name)
    return {}


def run_script(path: str) -> "dict[str, object]":
    import runpy

    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as request:
        if request.code not in (None, 0):
            raise
    return {}


def watch_dlopen() -> None:
    """Record in OPENED the last library that each file asked ctypes to open.

    The record is needed because the file may catch the error and hide it.
    """

    def hook(event: str, arguments: "tuple[object, ...]") -> None:
        if event == "ctypes.dlopen" and isinstance(arguments[0], str) and "/" not in arguments[0]:
            frame = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__", "").startswith(OPENERS):
                frame = frame.f_back
            OPENED[frame.f_code.co_filename] = arguments[0]

    getattr(sys, "addaudithook", id)(hook)  # Python 3.7 has none.


def is_this_machine(host: object) -> bool:
    name = os.fsdecode(host) if isinstance(host, (str, bytes)) else ""
    own = ("", "localhost", "0.0.0.0", "::", "::1", os.uname().nodename)
    return name in own or name.startswith("127.")


def refuse_network(scratch: str) -> None:
    """Fail each attempt to reach another machine as the sandbox would, and cut the retries short.

    Many packages try the network and do without it, so the first attempt must not end the import.
    """
    attempts = []

    def hook(event: str, arguments: "tuple[object, ...]") -> None:
        if event in LOOKUPS:
            host = arguments[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if is_this_machine(host):
            return
        attempts.append(host)
        with open(f"{scratch}/network", "w") as file:
            file.write(ascii(host))
        stop_sleeping()
        if len(attempts) > MOST_ATTEMPTS:
            raise SystemExit(f"it kept trying to reach {host!a}")
        if event in LOOKUPS:
            raise sys.modules["_socket"].gaierror(-3, "Temporary failure in name resolution")
        raise OSError(101, "Network is unreachable")

    getattr(sys, "addaudithook", id)(hook)


def stop_sleeping() -> None:
    """Make time.sleep return at once, also where the calling modules have imported it by name."""
    import time

    real = time.sleep
    # If time.sleep is no longer a built-in function, we have replaced it already.
    if not isinstance(real, type(len)):
        return
    time.sleep = lambda _: real(0)
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        if frame.f_globals.get("sleep") is real:
            frame.f_globals["sleep"] = time.sleep


def known_libraries() -> "list[str]":
    """The file names that wheelmoor's fallback would have found."""
    table = getattr(sys, "_wheelmoor_libraries", {"paths": {}, "folders": []})
    folders = filter(os.path.isdir, table["folders"])
    return [*table["paths"], *(name for folder in folders for name in os.listdir(folder))]


def not_opened(file: str) -> str:
    """Return the loader's error for the last library that this file asked for.

    The result is empty if that library opens, or if the file asked for none.
    """
    try:
        if file in OPENED:
            sys.modules["ctypes"].CDLL(OPENED[file])
    except OSError as error:
        return str(error)
    return ""


def describe(error: BaseException) -> "dict[str, object]":
    import traceback

    frames = error.__traceback__
    while frames and (
        frames.tb_frame.f_globals is globals()
        or frames.tb_frame.f_globals.get("__name__") == "runpy"
    ):
        frames = frames.tb_next
    missing = os_error = None
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        if missing is None and isinstance(link, ModuleNotFoundError) and link.name:
            missing = str(link.name)
        if os_error is None and isinstance(link, OSError):
            os_error = link
        # Packages often catch a failed import and raise an ImportError in their own words.
        link = link.__cause__ or (link.__context__ if isinstance(link, ImportError) else None)
    stack = traceback.walk_tb((os_error or error).__traceback__)
    files = [frame.f_code.co_filename for frame, _ in stack]
    files = [file for file in files if not os.path.basename(file).startswith("_wheelmoor_")]
    unloaded = [str(link.path) for link in chain if isinstance(link, ImportError) and link.path]
    lines = "".join(traceback.format_exception_only(type(error), error)).splitlines()
    return {
        # The error is the first line that is not indented, because a SyntaxError begins with its
        # indented location, and any error may go on for many lines.
        "error": next(line for line in lines if line[:1].strip()).strip(),
        "traceback": "".join(traceback.format_exception(type(error), error, frames)),
        "missing": missing,
        "os_error": str(os_error or ("" if missing or not files else not_opened(files[-1]))),
        "openers": files + unloaded[-1:],
        "known_libraries": known_libraries(),
        "exited": isinstance(error, SystemExit),
        "is_of_import": isinstance(error, (ImportError, SyntaxError)),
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


def computation_fault(module: str) -> str:
    """Run a module's computation and say how it failed, or return an empty string.

    The computation runs in a fork, so that this process survives a crash.
    """
    reading, writing = os.pipe()
    process = os.fork()
    if process == 0:
        try:
            faulthandler.disable()
            _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
            _signal.alarm(60)
            names = {"m": __import__(module), "data": bytes(range(256)) * 99}
            if not eval(COMPUTATIONS[module], names):
                os.write(writing, b"its result is wrong")
        except ModuleNotFoundError:
            pass  # This interpreter was built without it.
        except Exception as error:
            os.write(writing, ascii(error)[:500].encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        said = pipe.read()
    try:
        status = os.waitpid(process, 0)[1]
    except ChildProcessError:  # The target reaps children itself.
        return said
    return f"it dies of signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else said


def broken_stdlib() -> "dict[str, str]":
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About forking with threads.
        faults = {module: computation_fault(module) for module in COMPUTATIONS}
    return {module: fault for module, fault in faults.items() if fault}


def main() -> int:
    scratch, kind, target, first, then, wanted, *directories = sys.argv[1:]
    sys.argv[:] = [target if kind == "script" else then or "-c"]
    # The stack dump goes to a file of its own. In the output, a long dump would push out a
    # library's last messages.
    stack = os.open(f"{scratch}/stack", os.O_WRONLY | os.O_CREAT)
    faulthandler.enable(stack)
    faulthandler.register(_signal.SIGUSR1, stack)  # Sent at the time limit, to see where it hangs.
    process = os.getpid()
    try:
        watch_dlopen()
        # The network is not refused if a script will run, because a script is the user's own test
        # and may do as it likes.
        if kind != "script" and not then:
            refuse_network(scratch)
        enter(directories)
        for module in filter(None, first.split(",")):
            try:  # noqa: SIM105
                __import__(module)
            except Exception:  # This module's failure is reported by its own check.
                pass
        actions = {"import": import_module, "command": import_command, "script": run_script}
        report = actions[kind](target)
        if "stdlib" in wanted and sys.platform == "linux" and os.getpid() == process:
            report["stdlib"] = broken_stdlib()
        if then:
            run_script(then)
        if "libraries" in wanted:
            report["libraries"] = mapped_libraries()
    except BaseException as error:
        if os.getpid() != process:
            raise
        report = describe(error)
    if os.getpid() == process:  # A fork of the target returns here too.
        with open(f"{scratch}/report", "w", encoding="ascii") as file:
            file.write(ascii(report))
    return 1 if "error" in report else 0


if __name__ == "__main__":
    sys.exit(main())
