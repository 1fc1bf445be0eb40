"""Lets one Python module find a library that it opens by name, through ctypes or cffi.

The module's own calls are wrapped in a function that swaps the declared names for paths. So no
other module is affected, nothing is loaded early, and it works however the module is reached.
"""

import ast
import glob
import io
import os
import re
import tokenize
from collections.abc import Mapping

from wheelmoor.repair import journal

_OPENERS = {"CDLL", "PyDLL", "LoadLibrary", "dlopen"}
_FINDER = "find_library"
_NAME = "_wheelmoor_by_name"
_HELPER = f"""\
def {_NAME}(function, finds):  # From `wheelmoor repair`, down to `return call`.
    paths = %a
    def call(*args, **keywords):
        name = args[0] if args else keywords.get("name")
        path = paths.get(name) if name.__class__ is "".__class__ else None
        if path is None:
            return function(*args, **keywords)
        keywords.pop("name", None)
        return path if finds else function(path, *args[1:], **keywords)
    return call
"""
_PRESENT = re.compile(rf"^(def {_NAME}\(.*\n    paths = )(.*)", re.MULTILINE)


def spellings(name: str) -> list[str]:
    """`libx.so.1`, `libx.so` and `x`: find_library takes the last, and cffi any."""
    bare = name.partition(".so")[0]
    return [name, f"{bare}.so", bare.removeprefix("lib")]


def rewritten(source: bytes, paths: Mapping[str, str]) -> bytes | None:
    """The module with its calls wrapped. None if it makes no such call, or is not Python."""
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        text = source.decode(encoding)
        module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    if present := _PRESENT.search(text):
        merged = ascii(dict(sorted({**ast.literal_eval(present[2]), **paths}.items())))
        return (text[: present.start(2)] + merged + text[present.end(2) :]).encode(encoding)

    insertions = _wrappings(module)
    if not insertions:
        return None
    line, column = _first_statement(module)
    helper = _HELPER % (dict(sorted(paths.items())),)
    insertions.insert(0, (line, column, "\n" * bool(column) + helper))
    lines = text.encode().splitlines(keepends=True)  # Columns count bytes of UTF-8.
    insertions.sort(key=lambda entry: entry[:2])
    for line, column, new in reversed(insertions):
        lines[line - 1] = lines[line - 1][:column] + new.encode() + lines[line - 1][column:]
    return b"".join(lines).decode().encode(encoding)


def _wrappings(module: ast.Module) -> list[tuple[int, int, str]]:
    nodes = list(ast.walk(module))
    renamed = {n.asname: n.name for n in nodes if isinstance(n, ast.alias) and n.asname}
    insertions = []
    for called in (node.func for node in nodes if isinstance(node, ast.Call)):
        name = getattr(called, "attr", None) or getattr(called, "id", "")
        name = renamed.get(name, name)
        if name in _OPENERS or name == _FINDER:
            assert called.end_lineno and called.end_col_offset
            insertions.append((called.lineno, called.col_offset, f"{_NAME}("))
            insertions.append((called.end_lineno, called.end_col_offset, f", {name == _FINDER})"))
    return insertions


def _first_statement(module: ast.Module) -> tuple[int, int]:
    """Where code may begin: after the docstring and any `from __future__`."""
    body = module.body[ast.get_docstring(module) is not None :]
    first = next(s for s in body if getattr(s, "module", None) != "__future__")
    lines = [first.lineno, *(d.lineno for d in getattr(first, "decorator_list", []))]
    return min(lines), first.col_offset


def replace(path: str, source: bytes) -> None:
    """Write a module anew. Its bytecode goes first, as Python may never compare the two."""
    directory, name = os.path.split(path)
    cache = os.path.join(directory, "__pycache__")
    stale = glob.glob(f"{glob.escape(os.path.join(cache, name.removesuffix('.py')))}.*.pyc")
    with journal.writable([directory, *map(os.path.dirname, stale)]):
        for bytecode in stale:
            os.unlink(bytecode)
        scratch = journal.scratch_name(path)
        with open(scratch, "wb") as file:
            file.write(source)
            os.fchmod(file.fileno(), os.stat(path).st_mode & 0o7777)
        os.replace(scratch, path)
