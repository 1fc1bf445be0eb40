"""What a wheel's Python modules take from the system, going by their text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.repair import by_name, elf, gpu_driver, python_dlopen, searchpath
from wheelmoor.repair.choose import Chooser
from wheelmoor.repair.libraries import Libraries
from wheelmoor.repair.tree import File


@dataclass
class Survey:
    named: set[str] = field(default_factory=set)
    """Every string that may be a library's name."""
    paths: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each module that deals with libraries: those that it may open, with their paths."""
    unfound: set[str] = field(default_factory=set)
    """The libraries that they surely name, and that no input has."""
    imports_tkinter: bool = False


def as_library(module: str) -> File:
    """A module finds what a library with no search path would, in its place."""
    return File(module, str(Path(module).parent), elf.Elf("library"), 0, False)


def survey(
    modules: Sequence[str], libraries: Libraries, chooser: Chooser, appended: Sequence[str]
) -> Survey:
    """One module often names a library and another opens it, so they all get the same ones.

    Those include all in the `appended` directories, which the user has put on every search path.
    """
    found, strings = Survey(), {}
    for path in modules:
        source = Path(path).read_bytes()
        found.imports_tkinter |= by_name.imports_tkinter(source)
        if by_name.deals_with_libraries(source) and gpu_driver.COPY not in path:
            strings[path] = by_name.in_module(source)
            found.unfound |= by_name.given_to_find_library(source)
    if not strings:
        return found
    found.named = set().union(*strings.values())
    wanted = found.named.union(
        *map(libraries.alike, found.named), *map(libraries.listing, appended)
    )
    shared = {
        name: offer.path
        for name in sorted(filter(by_name.is_file_name, wanted))
        if not searchpath.is_glibc(name)
        and (offer := chooser.choose(as_library(min(strings)), {}, name))
    }
    found.unfound.update(filter(by_name.is_file_name, found.named))
    found.unfound -= python_dlopen.with_spellings(shared).keys()
    for path, own in strings.items():
        # The loader finds glibc's. It is find_library that would need a linker on PATH.
        glibc = {name: name for name in searchpath.GLIBC_PARTS if by_name.stem(name) in own}
        found.paths[path] = shared | glibc
    return found
