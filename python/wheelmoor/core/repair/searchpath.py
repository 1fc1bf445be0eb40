"""The loader's vocabulary: search path entries, glibc's own names and link-time stubs."""

import os
import re
from collections.abc import Container, Iterable
from fnmatch import fnmatchcase

_ORIGIN = re.compile(r"\$ORIGIN(?![A-Za-z0-9_])|\$\{ORIGIN\}")
_PLATFORM = re.compile(r"\$PLATFORM(?![A-Za-z0-9_])|\$\{PLATFORM\}")
_TOKEN = re.compile(r"\$(ORIGIN|LIB|PLATFORM)(?![A-Za-z0-9_])|\$\{(ORIGIN|LIB|PLATFORM)\}")
_LOADER = re.compile(r"(ld-linux[-\w]*|ld64|ld)\.so\.\d")
_GLIBC = re.compile(
    r"lib[cm]\.so\.6|libdl\.so\.2|libpthread\.so\.0|libresolv\.so\.2|libc_malloc_debug\.so\.0"
    r"|lib(rt|util|anl|nsl|mvec|BrokenLocale|thread_db)\.so\.1"
    r"|libnss_(compat|db|dns|files|hesiod)\.so\.2"
)


def is_loader(name: str) -> bool:
    return _LOADER.fullmatch(name) is not None


def is_glibc(name: str) -> bool:
    return _GLIBC.fullmatch(name) is not None or is_loader(name)


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for glob in globs)


def may_be_absent(name: str, user: str, globs: Iterable[str]) -> bool:
    """Whether the file `user` may lack a library. Each glob is NAME, or FILE=NAME."""
    return any(
        matches(os.path.basename(name), [what]) and (not where or matches(user, [f"*/{where}"]))
        for where, _, what in (glob.rpartition("=") for glob in globs)
    )


def from_origin(entry: str) -> str | None:
    """An entry that starts with `$ORIGIN/`, in either spelling, as a relative path."""
    found = _ORIGIN.match(entry)
    if found is None or entry[found.end() :][:1] not in ("", "/"):
        return None
    return os.path.normpath("." + entry[found.end() :])


def expand(entry: str, origin: str) -> str:
    return _ORIGIN.sub(lambda _: origin, with_platform(entry)) if "$" in entry else entry


def with_platform(entry: str) -> str:
    """Replace `$PLATFORM` with the kernel's name for the machine.

    On some processors the loader itself substitutes `haswell` instead.
    """
    return _PLATFORM.sub(os.uname().machine, entry)


def relative_entry(directory: str, origin: str) -> str:
    return "$ORIGIN" if directory == origin else "$ORIGIN/" + os.path.relpath(directory, origin)


def unwritable(directory: str) -> str | None:
    """Why a directory can't be named in a search path, if it can't."""
    if ":" in directory:
        return "it contains ':', which separates the entries of a search path"
    if token := _TOKEN.search(directory):
        return f"the loader would expand the {token.group()} in it"
    return None


def ancestors(path: str) -> list[str]:
    """A normalised absolute path and every directory above it, nearest first."""
    found = [path]
    while (cut := path.rfind("/")) > 0:
        found.append(path := path[:cut])
    return found if path == "/" else [*found, "/"]


def enclosing(path: str, directories: Container[str]) -> str | None:
    """The nearest of `directories` that is `path` or holds it."""
    return next((above for above in ancestors(path) if above in directories), None)


def is_stubs(directory: str, user: str) -> bool:
    """Whether a directory lies under a `stubs/` that the file `user` is not itself in."""
    return "stubs" in directory and any(
        above.endswith("/stubs") and not user.startswith(above + "/")
        for above in ancestors(directory)
    )
