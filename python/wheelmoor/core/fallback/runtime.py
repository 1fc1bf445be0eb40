"""Written by wheelmoor: ctypes and cffi try these libraries when their own lookup fails.

It runs as Python starts, on 3.7 or later. So it imports nothing new, and changes ctypes only once
something else has imported that. A process may hold several copies, which share one table.
"""

import os
import sys

TYPE_CHECKING = False  # Importing typing would take longer than all the rest.
if TYPE_CHECKING:
    from typing import Any


def register(paths: "dict[str, str]", folders: "list[str]", first: "dict[str, str]") -> None:
    """Add to the table. What an earlier copy has registered comes first.

    paths: libraries, by file name.
    folders: places to look for any other library.
    first: for the name of a module or a library, the module to import before that one is loaded.
    """
    is_first_copy = not hasattr(sys, "_wheelmoor_libraries")
    table = vars(sys).setdefault("_wheelmoor_libraries", {"paths": {}, "folders": [], "first": {}})
    table["paths"] = {**paths, **table["paths"]}
    table["folders"] += folders
    table["first"] = {**first, **table["first"]}
    if is_first_copy:
        finders = [getattr(finder, "__name__", "") for finder in sys.meta_path]
        at = finders.index("PathFinder") if "PathFinder" in finders else 0
        sys.meta_path.insert(at, _Watcher)
        for name in _PATCHES.keys() & sys.modules.keys():
            _PATCHES[name](sys.modules[name])


def _table() -> "Any":
    return vars(sys)["_wheelmoor_libraries"]


def _locate(name: object) -> "str | None":
    """Return the path of the library `name` from the table, or None.

    A name such as `libx.so.1` gets that very file. `libx.so`, `libx` and `x` get some version of
    the library.
    """
    if not isinstance(name, str) or "/" in name:
        return None
    start = name if name.endswith(".so") else f"{name}.so"
    starts = (f"{start}.", f"lib{start}.")

    def best(files: "Any") -> "str | None":
        # `libx.so` comes last, as it may be a linker script. Of versions, the shortest wins.
        versions = sorted((file for file in files if file.startswith(starts)), key=len)
        choices = [*versions, name, start, f"lib{start}"]
        return next((file for file in choices if file in files), None)

    paths = _table()["paths"]
    file = name if name in paths else best(paths)
    if file:
        return str(paths[file])
    for folder in filter(os.path.isdir, _table()["folders"]):
        file = best(os.listdir(folder))
        if file and os.path.isfile(f"{folder}/{file}"):
            return f"{folder}/{file}"
    return None


def _import_first(name: object) -> bool:
    module = _table()["first"].get(name) if isinstance(name, str) else None
    try:
        return bool(module and __import__(module))
    except ImportError:  # Its package has been uninstalled.
        return False


def _with_fallback(open_library: "Any") -> "Any":
    """For a method that takes a library's name, and raises OSError if the loader finds none."""
    import functools

    @functools.wraps(open_library)
    def method(self: object, name: object = None, *more: object, **keywords: object) -> object:
        try:
            return open_library(self, name, *more, **keywords)
        except OSError:
            text = os.fsdecode(name) if isinstance(name, (bytes, os.PathLike)) else name
            again = text if _import_first(text) else _locate(text)
            if not again:
                raise
        return open_library(self, again, *more, **keywords)

    return method


def _patch_ctypes(ctypes: "Any") -> None:
    ctypes.CDLL.__init__ = _with_fallback(ctypes.CDLL.__init__)


def _patch_ctypes_util(util: "Any") -> None:
    import functools

    real = util.find_library

    @functools.wraps(real)
    def find_library(name: str) -> object:
        found = real(name)
        # On another distribution, the real lookup also names libraries that Nix's loader can't see.
        places = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        if found and ("/" in found or any(os.path.exists(f"{at}/{found}") for at in places)):
            return found
        return _locate(name) or found

    util.find_library = find_library


def _patch_cffi(backend: "Any") -> None:
    """For modules that cffi has generated. `cffi.FFI` itself falls back on find_library."""
    real = backend.FFI

    class _LikeTheReal(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

    # The real class is written in C and can't be changed, so a subclass takes its place.
    backend.FFI = _LikeTheReal("FFI", (real,), {"dlopen": _with_fallback(real.dlopen)})


_PATCHES = {
    "ctypes": _patch_ctypes,
    "ctypes.util": _patch_ctypes_util,
    "_cffi_backend": _patch_cffi,
}


class _Watcher:
    """A finder that finds nothing new. It acts just before and after some modules are loaded."""

    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _PATCHES and name not in _table()["first"]:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path, target)
        loader: Any = spec and spec.loader
        # The loader's methods are replaced below, so it must serve this module and no other.
        if getattr(loader, "name", None) != name:
            return spec

        def create_module(spec: object) -> object:
            del loader.create_module
            _import_first(name)
            return loader.create_module(spec)

        def exec_module(module: object) -> None:
            del loader.exec_module
            loader.exec_module(module)
            if name in _PATCHES:
                _PATCHES[name](module)

        loader.create_module, loader.exec_module = create_module, exec_module
        return spec
