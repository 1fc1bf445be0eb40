"""The ways to spell a library's name, and the names that a Python module holds."""

import re

_FILE_NAME = re.compile(r"lib(.+?)\.so(\.\d+)*")
_ABOUT_LIBRARIES = re.compile(rb"dll|DLL|dlopen|LoadLibrary|loadLibrary|_library\b")
# This matches a short string literal, or its part before a `{` or `%` placeholder for a version.
_STRING = re.compile(rb"""["']([\w+-][\w.+-]{0,63}?)\.?(?=["'{%])""")
_GIVEN_TO_FIND_LIBRARY = re.compile(rb"""find_library\(\s*["']([\w+-]+)["']""")


def stem(name: str) -> str:
    """The bare name of a library: `X11`, `libX11`, `libX11.so` and `libX11.so.6` all give `X11`."""
    found = _FILE_NAME.fullmatch(name)
    return found[1] if found else name.removeprefix("lib")


def is_file_name(name: str) -> bool:
    return _FILE_NAME.fullmatch(name) is not None


def may_open_libraries(source: bytes) -> bool:
    """Whether a Python module may open a library, or have another module open one."""
    may_do = b"ctypes" in source or b"dlopen" in source or b"_library(" in source
    return may_do and _ABOUT_LIBRARIES.search(source) is not None


def given_to_find_library(source: bytes) -> set[str]:
    """The names for which a Python module calls ctypes.util.find_library."""
    return {name.decode() for name in _GIVEN_TO_FIND_LIBRARY.findall(source)}


def short_strings(source: bytes) -> set[str]:
    """The short string literals in a Python module, any of which may name a library.

    They are not filtered further, because a module may write `libX11.so.6` or just `X11`.
    """
    return {text.decode() for text in _STRING.findall(source)}
