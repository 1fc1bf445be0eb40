"""Which libraries a wheel may open by name as it runs, going by the names that its files hold.

These are guesses, and most lead nowhere. One counts only if some input has such a library.
"""

import contextlib
import os
import re
import string
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.builder.gpu import inject
from wheelmoor.core import fallback, library_names
from wheelmoor.core.repair import elf, searchpath
from wheelmoor.core.repair.choose import Chooser
from wheelmoor.core.repair.plan import as_library
from wheelmoor.core.repair.run import Planned

_IN_A_NAME = (string.ascii_letters + string.digits + "_.+-").encode()
_ENDING = re.compile(rb"\.so(\.\d+)*")
_QUOTED_FILE_NAME = re.compile(rb"""["'](lib[\w+.-]{1,60}?\.so(?:\.\d+)*)["']""")
_GLIBC_FOR_PYTHON = (
    *("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"),
)


@dataclass(frozen=True)
class Survey:
    """The libraries that a wheel ships, and what it may load at run time."""

    libraries: Sequence[str] = ()
    """The paths of its shared libraries and extensions."""
    unfound: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Maps each native file to the libraries that it links or names, and that no input provides."""
    for_python: Mapping[str, str] = field(default_factory=dict)
    """The libraries that its Python modules may open: file name -> path."""
    unfound_for_python: Sequence[str] = ()
    driver: inject.Use = "none"
    top_level: Sequence[str] = ()
    """The names of its top-level modules, if it uses the driver."""
    imports_tkinter: bool = False


@dataclass
class _Strings:
    """What a wheel's Python modules say."""

    candidates: set[str] = field(default_factory=set)
    """Every string that may be a library's name."""
    certain: set[str] = field(default_factory=set)
    """The strings that surely name a library: file names, and the arguments of find_library."""
    glibc: set[str] = field(default_factory=set)
    """The parts of glibc that find_library may be asked for."""
    imports_tkinter: bool = False


def survey(
    planned: Planned,
    names_in: Callable[[str], set[str]],
    *,
    reads_modules: bool,
    finds_driver: bool,
) -> Survey:
    """Finds the libraries that a wheel ships, and those that it may open by name.

    `names_in` returns the library names in a native file, as `in_native_file` does. `finds_driver`
    is false if the wheel's facts already make it load the GPU driver.
    """
    files, plan = planned.tree.files, planned.plan
    named = {path: {*names_in(path), *file.elf.needed} for path, file in files.items()}
    unfound = {
        path: sorted(
            n for n in wanted.difference(plan.provided[path]) if not searchpath.is_glibc(n)
        )
        for path, wanted in named.items()
    }
    strings = _read_modules(planned.tree.python_modules if reads_modules else ())
    for_python = _locate(planned, strings)
    for declared in plan.declared_for_python.values():
        for_python |= declared
    found = set(map(library_names.stem, for_python))
    driver = inject.use(strings.candidates.union(*named.values())) if finds_driver else "none"
    own_files = [*planned.tree.python_modules, *files]
    return Survey(
        libraries=[path for path, file in files.items() if file.elf.kind == "library"],
        unfound={path: lacking for path, lacking in unfound.items() if lacking},
        for_python=for_python,
        unfound_for_python=sorted(n for n in strings.certain if library_names.stem(n) not in found),
        driver=driver,
        top_level=[] if driver == "none" else inject.top_level(own_files, planned.settings.site),
        imports_tkinter=strings.imports_tkinter,
    )


def in_native_file(path: str) -> set[str]:
    """Names such as `libX11.so.6`, if the file can call dlopen."""
    names = set()
    with contextlib.suppress(elf.BadElf):
        for block in elf.constants_if_it_opens(path):
            for ending in _ENDING.finditer(block):
                before = block[max(0, ending.start() - 80) : ending.start()]
                word = (before[len(before.rstrip(_IN_A_NAME)) :] + ending[0]).decode()
                # Rust and Go store strings with no separator, so the name may start at any `lib`.
                names |= {word[start.start() :] for start in re.finditer("lib", word)}
    return names


def _read_modules(paths: Collection[str]) -> _Strings:
    """One module often names a library and another opens it, so the wheel is read as a whole."""
    found, file_names, opens_any = _Strings(), set(), False
    for path in paths:
        if os.path.basename(path).startswith(fallback.PREFIX):
            continue
        source = Path(path).read_bytes()
        if b" tkinter" in source and re.search(rb"(import|from) tkinter", source):
            found.imports_tkinter = True
        if b".so" in source:
            file_names |= set(map(bytes.decode, _QUOTED_FILE_NAME.findall(source)))
        if library_names.may_open_libraries(source):
            opens_any = True
            strings = library_names.short_strings(source)
            found.candidates |= strings
            found.certain |= library_names.given_to_find_library(source)
            if b"find_library" in source:
                found.glibc |= {n for n in _GLIBC_FOR_PYTHON if library_names.stem(n) in strings}
    if opens_any:
        found.candidates |= file_names
    found.certain.update(filter(library_names.is_file_name, found.candidates))
    return found


def _locate(planned: Planned, strings: _Strings) -> dict[str, str]:
    if not strings.candidates:
        return {}
    libraries, settings = planned.libraries, planned.settings
    wanted = strings.candidates.union(*map(libraries.alike, strings.candidates))
    # Every library in `append_rpath` is wanted, because the user has put those folders on every
    # search path.
    wanted = wanted.union(*map(libraries.listing, settings.append_rpath))
    chooser = Chooser(planned.tree, libraries, settings.append_rpath)
    caller = as_library(min(planned.tree.python_modules))
    paths = {
        name: offer.path
        for name in sorted(filter(library_names.is_file_name, wanted))
        if not searchpath.is_glibc(name) and (offer := chooser.choose(caller, {}, name))
    }
    # The loader finds glibc's libraries by name. Only find_library needs help with them.
    return paths | {name: name for name in strings.glibc}
