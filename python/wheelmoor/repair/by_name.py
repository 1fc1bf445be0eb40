"""Which libraries a file may open at run time, going by the names that it holds.

These are guesses, and most lead nowhere. One counts only if some input has such a library.
"""

import contextlib
import re
import string

from wheelmoor.repair import elf

_IN_A_NAME = (string.ascii_letters + string.digits + "_.+-").encode()
_ENDING = re.compile(rb"\.so(\.\d+)*")
_LIBRARY = re.compile(r"lib(.+?)\.so(\.\d+)*")
_ABOUT_LIBRARIES = re.compile(rb"dll|DLL|dlopen|LoadLibrary|loadLibrary|_library\(")
# The start of a string, which may go on with a placeholder for the version.
_STRING = re.compile(rb"""["']([\w+-][\w.+-]{0,63}?)\.?(?=["'{%])""")
_ASKED_FOR = re.compile(rb"""find_library\(\s*["']([\w+-]+)["']""")


def in_native_file(path: str) -> set[str]:
    """Names such as `libX11.so.6`."""
    names = set()
    with contextlib.suppress(elf.BadElf):
        for block in elf.constants_if_it_opens(path):
            for ending in _ENDING.finditer(block):
                before = block[max(0, ending.start() - 80) : ending.start()]
                word = (before[len(before.rstrip(_IN_A_NAME)) :] + ending[0]).decode()
                # Rust and Go put nothing between strings, so each `lib` may be the start.
                names |= {word[start.start() :] for start in re.finditer("lib", word)}
    return names


def deals_with_libraries(source: bytes) -> bool:
    """Whether a Python module may open one, or have another module open it."""
    may_do = b"ctypes" in source or b"dlopen" in source or b"_library(" in source
    return may_do and _ABOUT_LIBRARIES.search(source) is not None


def imports_tkinter(source: bytes) -> bool:
    return b" tkinter" in source and re.search(rb"(import|from) tkinter", source) is not None


def in_module(source: bytes) -> set[str]:
    """Its short strings. A library may be called `libX11.so.6` there, or just `X11`."""
    return {text.decode() for text in _STRING.findall(source)}


def given_to_find_library(source: bytes) -> set[str]:
    """Those of its strings that are libraries, though they are no file names."""
    return {name.decode() for name in _ASKED_FOR.findall(source)}


def stem(name: str) -> str:
    """`X11`, for that and for `libX11`, `libX11.so` and `libX11.so.6`."""
    found = _LIBRARY.fullmatch(name)
    return found[1] if found else name.removeprefix("lib")


def is_file_name(name: str) -> bool:
    return _LIBRARY.fullmatch(name) is not None
