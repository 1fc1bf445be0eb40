"""Files that a repair could leave loadable and yet broken."""

import shutil
import subprocess
import sys

import pytest

NESTED = r"""
#include <stdio.h>
__attribute__((noinline)) static int call(int (*volatile function)(int)) { return function(2); }
int main(int argc, char **argv) {
    int add(int n) { return n + argc; }
    printf("%d", call(add));
}
"""


def with_trailer(path):
    with path.open("ab") as file:
        file.write(b"PK\x05\x06 an archive that is found from the file's end")
    return path


@pytest.mark.parametrize("kind", ["library", "program"])
def test_a_file_with_data_at_its_end_is_never_edited_unasked(bench, kind):
    dep = bench.library("lib/libdep.so", 2)
    file = with_trailer(getattr(bench, kind)("pkg/thing", needs=[dep]))
    said = bench.refused("--lib", dep.parent).err
    assert str(file) in said and "--exclude" in said and "--force-edit" in said
    bench.repair("--lib", dep.parent, "--force-edit", "thing")
    assert (bench.load if kind == "library" else bench.run)(file) == 2


def test_one_that_needs_no_edit_stays_whole(bench):
    plugin = with_trailer(bench.library("pkg/plugin.so", 1))
    before = plugin.read_bytes()
    bench.repair("--driver-dir", "/run/opengl-driver/lib")
    assert plugin.read_bytes() == before


def test_a_program_keeps_its_executable_stack(bench):
    tool = bench.gcc(NESTED, bench.pkg / "tool", "-Wl,-z,execstack")
    bench.repair("--append-rpath", bench.root)
    assert (bench.run(tool), bench.audit().status) == (3, 0)


def test_a_link_names_the_library_that_keeps_its_stack(bench):
    bench.gcc("int x;", bench.pkg / "liba.so.1", "-shared", "-Wl,-z,execstack")
    (bench.pkg / "liba.so").symlink_to("liba.so.1")
    assert "audit: no problems" in bench.repair("--keep-execstack=liba.so", "--audit").out
    assert bench.audit().kinds("problems") == ["executable-stack"]


def test_repairs_at_once_give_the_bytes_of_one(bench):
    dep = bench.library("lib/libdep.so", 2)
    first = bench.library("pkg/0.so", 1, needs=[dep])
    for number in range(1, 300):
        shutil.copy(first, bench.pkg / f"{number}.so")
    shutil.copytree(bench.pkg, bench.root / "alone")
    bench.repair("--lib", dep.parent, paths=[bench.root / "alone"])

    command = [sys.executable, "-m", "wheelmoor", "repair", bench.pkg, "--lib", dep.parent]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [run.wait() for run in runs] == [0] * 6
    expected = (bench.root / "alone/0.so").read_bytes()
    assert [path.read_bytes() == expected for path in bench.pkg.iterdir()] == [True] * 300


OPENERS = {
    "CDLL": "import ctypes\nlibrary = ctypes.CDLL('libdep.so.1')",
    "find_library": '"""Text."""\nfrom __future__ import annotations\nimport ctypes\n'
    "from ctypes.util import find_library as find\nlibrary = ctypes.CDLL(find('dep'))",
    "LoadLibrary": "from ctypes import cdll\nlibrary = cdll.LoadLibrary('libdep.so')",
}


@pytest.mark.parametrize("source", OPENERS.values(), ids=OPENERS)
def test_python_opens_a_declared_library_and_only_once_that_module_is_imported(bench, source):
    dep = bench.library("lib/libdep.so.1", 2)
    bench.pkg.mkdir()
    (bench.pkg / "mod.py").write_text(source)
    (bench.pkg / "other.py").write_text(OPENERS["CDLL"])
    bench.repair("--lib", dep.parent, "--dlopen", "mod.py=libdep.so.1")

    def run(module):
        code = f"import {module} as m; print(m.library.entry())"
        environment = {"PYTHONPATH": str(bench.pkg)}
        return subprocess.run([sys.executable, "-Bc", code], env=environment, capture_output=True)

    assert run("mod").stdout == b"2\n"
    assert b"cannot open shared object" in run("other").stderr


def test_a_library_may_be_absent_for_some_files_only(bench):
    dep = bench.library("lib/libdep.so", 2)
    bench.library("pkg/plugins/liba.so", needs=[dep])
    assert (
        bench.wheelmoor("repair", bench.pkg, "--allow-missing", "plugins/*=*", "--audit").status
        == 0
    )
    main = bench.library("pkg/main.so", needs=[dep])
    said = bench.refused("--allow-missing", "plugins/*=*").err
    assert str(main) in said and "liba.so" not in said
