"""Which modules a site directory holds, judged from its files without importing any."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

STRAY_FOLDERS = {"benchmark", "benchmarks", "doc", "docs", "example", "examples", "test", "tests"}
"""Top-level folders that wheels often hold by mistake."""

_MODULE_FILE = re.compile(r"([^.]+)\.(pyc?|(?:(?:abi3|cpython-|pypy)[^.]*\.)?so)")
_LIBRARY_FILE = re.compile(r".+\.(so(\.\d+)*|dylib)")


@dataclass(frozen=True)
class Module:
    name: str
    """Dotted. A package is listed under its own name, with its `__init__` file."""
    file: Path
    top_level: bool
    """Only namespace packages, if anything, lie above it."""

    @property
    def is_extension(self) -> bool:
        return self.file.suffix == ".so"


def module_stem(file_name: str) -> str | None:
    """The name that a file so named would be imported by, for whichever Python version."""
    match = _MODULE_FILE.fullmatch(file_name)
    return match[1] if match and match[1].isidentifier() else None


def is_package(directory: Path) -> bool:
    """Whether the directory is a regular package rather than part of a namespace package."""
    return any(module_stem(name) == "__init__" for name in os.listdir(directory))


def holds_code(directory: Path) -> bool:
    """Whether any module or shared library lies below the directory."""
    return any(
        module_stem(name) or _LIBRARY_FILE.fullmatch(name)
        for _, _, names in os.walk(directory)
        for name in names
    )


def empty_folders(site: Path) -> list[str]:
    """Top-level folders that import as packages though nothing at all was installed in them."""
    return [
        path.name
        for path in sorted(site.iterdir())
        if path.name.isidentifier()
        and path.name != "__pycache__"
        and os.path.isdir(path)
        and not any(set(names) - {"py.typed"} for _, _, names in os.walk(path))
    ]


def import_roots(site: Path, prefix: Path) -> list[Path]:
    """`site`, and the directories inside `prefix` that its `.pth` files put on the path."""
    roots = [Path(os.path.abspath(site))]
    for file in sorted(site.glob("[!.]*.pth")):
        text = file.read_text("utf-8-sig", "surrogateescape") if file.is_file() else ""
        for line in text.splitlines():
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                root = Path(os.path.abspath(site / line.rstrip()))
                inside = root.is_relative_to(os.path.abspath(prefix))
                if inside and os.path.isdir(root) and root not in roots:
                    roots.append(root)
    return roots


def modules(roots: list[Path], *, top_level_only: bool = False) -> list[Module]:
    """Every module below the roots, by name. Plain shared libraries are not modules."""
    found: dict[str, Module] = {}

    def visit(directory: Path, package: str, top_level: bool, above: frozenset[str]) -> None:
        real = os.path.realpath(directory)
        if real in above:
            return
        with os.scandir(directory) as listing:
            # As for the import system, `name.abi3.so` comes before `name.py`.
            entries = sorted(listing, key=lambda e: (not e.name.endswith(".so"), e.name))
        initialisers = [entry for entry in entries if module_stem(entry.name) == "__init__"]
        if package and initialisers:
            found.setdefault(package, Module(package, Path(initialisers[0]), top_level))
            if top_level_only:
                return
            top_level = False
        start = f"{package}." if package else ""
        for entry in entries:
            if stem := module_stem(entry.name):
                if stem not in ("__init__", "__main__") and _is_module(Path(entry), stem):
                    found.setdefault(start + stem, Module(start + stem, Path(entry), top_level))
            elif (
                entry.name.isidentifier()
                and entry.name != "__pycache__"
                and os.path.isdir(entry)
                and (Path(entry) not in roots or is_package(Path(entry)))
            ):
                visit(Path(entry), start + entry.name, top_level, above | {real})

    for root in roots:
        visit(root, "", True, frozenset())
    return [found[name] for name in sorted(found)]


def is_extension(file: Path) -> bool:
    """Say whether the file is an extension module.

    A variant such as `name.variant.abi3.so`, which its package chooses itself, counts too.
    """
    if re.search(r"\.(abi3|cpython-[^.]*)\.so$", file.name):
        return True
    stem = module_stem(file.name)
    return file.suffix == ".so" and stem is not None and _is_module(file, stem)


def _is_module(file: Path, stem: str) -> bool:
    """`name.so` with no interpreter tag is a module only if it has a module's entry point."""
    if file.name != f"{stem}.so":
        return not os.path.isdir(file)
    if not os.path.isfile(file):
        return False
    symbol = re.compile(rb"Py(Init|ModExport)_%b\0" % re.escape(os.fsencode(stem)))
    with file.open("rb") as stream:
        return any(symbol.search(block) for block in _symbol_names(stream))


def _symbol_names(stream: BinaryIO) -> Iterator[bytes]:
    """Yield overlapping blocks that cover the file's dynamic string table.

    For a file in a format other than ELF, the blocks cover the whole file.
    """
    from elftools.common.exceptions import ELFError  # Slow to import, and seldom needed.
    from elftools.elf.elffile import ELFFile

    start, end = 0, os.fstat(stream.fileno()).st_size
    try:
        if table := ELFFile(stream).get_section_by_name(".dynstr"):
            start, end = table["sh_offset"], min(end, table["sh_offset"] + table["sh_size"])
    except (ELFError, OSError, OverflowError, ValueError):
        pass
    block, overlap = 1024 * 1024, 512
    for offset in range(start, end, block):
        yield os.pread(stream.fileno(), min(block + overlap, end - offset), offset)
