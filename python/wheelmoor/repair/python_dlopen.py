"""Lets one Python module find a library that it opens by name, through ctypes or cffi.

The module's own calls are wrapped in a function that falls back on the library's path. So no
other module is affected, nothing is loaded early, and it works however the module is reached.
"""

import ast
import glob
import io
import os
import re
import tokenize
import warnings
from collections.abc import Mapping

from wheelmoor.repair import journal

_Insertion = tuple[int, int, str]
"""A line, a column, and the text to put there."""

# A function that is wrapped for nothing does just what it did, so this can be generous.
_OPENER = re.compile("dll|dlopen|loadlibrary", re.IGNORECASE)
_FINDER = "find_library"
_MAY_CALL = re.compile(rf"({_OPENER.pattern})\w*\(|{_FINDER}".encode(), re.IGNORECASE)
_NAME = "_wheelmoor_by_name"
_HELPER = f"""\
def {_NAME}(function, finds):  # From `wheelmoor repair`, down to `return call`.
    paths = %a
    def call(*args, **keywords):
        name = args[0] if args else keywords.get("name")
        path = paths.get(name) if name.__class__ is "".__class__ else None
        try:
            return path if path and finds else function(*args, **keywords)
        except OSError:
            if not path:
                raise
        keywords.pop("name", None)
        return function(path, *args[1:], **keywords)
    return call
"""
_PRESENT = re.compile(rf"^def {_NAME}\(.*\n    paths = (.*\}})".encode(), re.MULTILINE)


def with_spellings(paths: Mapping[str, str]) -> dict[str, str]:
    """Beside `libx.so.1`, `libx.so` and `x`: find_library takes the last, and cffi any."""
    bare = {name.partition(".so")[0]: path for name, path in paths.items()}
    short = {s: path for b, path in bare.items() for s in (f"{b}.so", b.removeprefix("lib"))}
    return {**short, **paths}


def known_to(source: bytes) -> dict[str, str]:
    """The paths that an earlier repair has given the module."""
    present = _PRESENT.search(source)
    return ast.literal_eval(present[1].decode()) if present else {}


def rewritten(source: bytes, paths: Mapping[str, str]) -> bytes | None:
    """The module with its calls wrapped. None if it makes no such call, or is not Python."""
    kept = {name: path for name, path in known_to(source).items() if os.path.exists(path)}
    table = dict(sorted({**kept, **paths}.items()))
    if present := _PRESENT.search(source):
        return source[: present.start(1)] + ascii(table).encode() + source[present.end(1) :]
    module = _parsed(source) if _MAY_CALL.search(source) else None
    if not (module and (wrappings := _wrappings(module))):
        return None
    return _inserted(source, [_at_the_start(module, source, _HELPER % (table,)), *wrappings])


def beginning_with(source: bytes, line: str) -> bytes:
    """The module with this line before its own code, unless it has it or is not Python."""
    module = None if line.encode() in source else _parsed(source)
    if not module:
        return source
    source += b"" if source.endswith(b"\n") else b"\n"
    return _inserted(source, [_at_the_start(module, source, line + "\n")])


def _parsed(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _inserted(source: bytes, insertions: list[_Insertion]) -> bytes:
    encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
    # Columns count bytes of UTF-8.
    lines = [*source.decode(encoding).encode().splitlines(keepends=True), b""]
    insertions.sort(key=lambda entry: entry[:2])
    for line, column, new in reversed(insertions):
        lines[line - 1] = lines[line - 1][:column] + new.encode() + lines[line - 1][column:]
    return b"".join(lines).decode().encode(encoding)


def _wrappings(module: ast.Module) -> list[_Insertion]:
    nodes = list(ast.walk(module))
    renamed = {n.asname: n.name for n in nodes if isinstance(n, ast.alias) and n.asname}
    insertions = []
    for called in (node.func for node in nodes if isinstance(node, ast.Call)):
        name = getattr(called, "attr", None) or getattr(called, "id", "")
        name = renamed.get(name, name)
        if _OPENER.search(name) or name == _FINDER:
            assert called.end_lineno and called.end_col_offset
            insertions.append((called.lineno, called.col_offset, f"{_NAME}("))
            insertions.append((called.end_lineno, called.end_col_offset, f", {name == _FINDER})"))
    return insertions


def _at_the_start(module: ast.Module, source: bytes, code: str) -> _Insertion:
    """Code may begin after the docstring and any `from __future__`."""
    body = module.body[ast.get_docstring(module) is not None :]
    first = next((s for s in body if getattr(s, "module", None) != "__future__"), None)
    if first is None:
        return len(source.splitlines()) + 1, 0, code
    lines = [first.lineno, *(d.lineno for d in getattr(first, "decorator_list", []))]
    return min(lines), first.col_offset, "\n" * bool(first.col_offset) + code


def replace(path: str, source: bytes) -> None:
    """Write a file anew, so that whatever is linked to the old one keeps its bytes.

    A module's bytecode goes first, as Python may never compare the two.
    """
    directory, name = os.path.split(path)
    os.makedirs(directory, exist_ok=True)
    cache = os.path.join(directory, "__pycache__")
    stale = glob.glob(f"{glob.escape(os.path.join(cache, name.removesuffix('.py')))}.*.pyc")
    with journal.writable([directory, *map(os.path.dirname, stale)]):
        for bytecode in stale:
            os.unlink(bytecode)
        scratch = journal.scratch_name(path)
        with open(scratch, "wb") as file:
            file.write(source)
            if os.path.exists(path):
                os.fchmod(file.fileno(), os.stat(path).st_mode & 0o7777)
        os.replace(scratch, path)
