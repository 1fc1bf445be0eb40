"""ctypes and cffi fall back on a table of paths, and the calls themselves run as written."""

import statistics
import subprocess
import sys

import pytest
from wheelmoor.core import fallback
from wheelmoor.core.fallback import first_line

FOUND = {
    "by an alias": "load = ctypes.CDLL; print(load('librare.so.1').entry())",
    "by an index": "print(ctypes.cdll['librare.so.1'].entry())",
    "by a keyword": "print(ctypes.PyDLL(name='librare.so').entry())",
    "by a path object": "import pathlib; print(ctypes.CDLL(pathlib.Path('librare.so.1')).entry())",
    "in a subclass": "print(type('Own', (ctypes.CDLL,), {})('librare.so.1').entry())",
    "through find_library": """from ctypes.util import find_library
print(ctypes.CDLL(find_library('rare')).entry())""",
    "by cffi": """import cffi; ffi = cffi.FFI(); ffi.cdef('int entry();')
print(ffi.dlopen('librare.so.1').entry())""",
    "by a module that cffi generated": """import cffi, _cffi_backend as backend
maker = cffi.FFI(); maker.cdef('int entry();'); maker.set_source('made', None); maker.compile()
from made import ffi
assert isinstance(ffi, backend.FFI) and isinstance(backend.FFI.__base__(), backend.FFI)
library = ffi.dlopen('librare.so.1')
print(library.entry())""",
}


@pytest.fixture
def python(tree, shared_library):
    """Runs code beside `table.py`, which knows librare.so.1. Gives the last line of its output."""
    rare = shared_library("int entry(void) { return 7; }", "-Wl,-soname,librare.so.1")
    path = str(tree("system", {"librare.so.1": rare}) / "librare.so.1")
    site = tree("site", {"table.py": fallback.module({"librare.so.1": path})})

    def run(code, executable=sys.executable, **variables):
        command = [executable, "-c", code]
        done = subprocess.run(command, cwd=site, env=variables, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines()[-1]

    return run


@pytest.mark.parametrize("start", ["import table, ctypes", "import ctypes.util, table"])
@pytest.mark.parametrize("code", FOUND.values(), ids=FOUND)
def test_a_library_is_found(python, start, code):
    assert python(f"{start}\n{code}") == "7"


@pytest.mark.parametrize("version", ["3.7", "3.13"])
def test_on_other_pythons(python, other_python, version):
    code = f"import table, ctypes\n{FOUND['through find_library']}"
    assert python(code, other_python(version)) == "7"


def test_the_real_lookup_comes_first(python, tree, shared_library):
    other = tree("other", {"librare.so.1": shared_library("int entry(void) { return 1; }")})
    code = "import table, ctypes; print(ctypes.CDLL('librare.so.1').entry())"
    assert python(code, LD_LIBRARY_PATH=str(other)) == "1"


def test_a_mock_and_an_unknown_name_are_left_alone(python):
    mocked = """import table, ctypes.util, unittest.mock
with unittest.mock.patch('ctypes.util.find_library', return_value='mine'):
    print(ctypes.util.find_library('rare'))"""
    assert python(mocked) == "mine"
    assert python("import table, ctypes; ctypes.CDLL('libx.so.9')").startswith("OSError: libx.so.9")
    assert python("import table, ctypes.util as u; print(u.find_library('rar'))") == "None"


def test_it_costs_a_python_without_ctypes_less_than_a_millisecond(python):
    code = """import os, sys, time
before, start = set(sys.modules), time.process_time()
import table
assert set(sys.modules) - before == {'table'}
print(time.process_time() - start)"""
    assert statistics.median(float(python(code)) for _ in range(9)) < 0.001


SOURCES = {
    "nothing": b"",
    "only a comment": b"# No line end",
    "a docstring": b'"""Its text."""',
    "a docstring in brackets": b"('Its ' # and\n 'text.')\n",
    "a Latin-1 byte in a late comment": b"x = 1\n# caf\xe9\n",
    "a declared encoding": b"#!/bin/python\n# coding: latin-1\nx = 'caf\xe9'\n",
    "a docstring that is not ASCII": b"# coding: latin-1\n'caf\xe9'; x = 1\n",
    "a bracketed decorator": b"@(\n  lambda f: f)\ndef f(): pass\n",
    "a backslash after __future__": b"from __future__ import annotations; \\\nx: absent = 1\n",
    "two __future__": b"from __future__ import (\ndivision)\nfrom __future__ import annotations",
    "a string that is no docstring": b"'a'.upper()\n",
    "a byte order mark and CRLF": b"\xef\xbb\xbf# a\r\n'caf\xc3\xa9'\r\nx = 1\r\n",
    "a name that is not ASCII": "\u03c0 = 3\n".encode(),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_the_first_line_changes_nothing_else(python, tmp_path, source):
    changed = first_line.importing(source, "table")
    assert first_line.importing(changed, "table") == changed
    (tmp_path / "site/before.py").write_bytes(source)
    (tmp_path / "site/after.py").write_bytes(changed)
    code = """import sys, before
assert 'table' not in sys.modules
import after
print('table' in sys.modules, before.__doc__ == after.__doc__, dir(before) == dir(after))"""
    if python("import before; print('imports')") != "imports":
        pytest.skip("this Python refuses the source as it is")
    assert python(code) == "True True True"


def test_a_module_does_without_the_table_where_that_is_absent(python, tmp_path):
    (tmp_path / "site/moved.py").write_bytes(first_line.importing(b"x = 1", "absent"))
    assert python("import moved; print(moved.x)") == "1"
