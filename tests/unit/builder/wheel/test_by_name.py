"""A wheel's files get the libraries that they name, with no declaration."""

import subprocess
import sys

import pytest

OPENS = """
    #include <dlfcn.h>
    #include <string.h>
    int entry(void) { %s; return library ? ((int (*)(void))dlsym(library, "entry"))() : -1; }
"""
NATIVE = {
    "its soname": 'void *library = dlopen("librare.so.1", RTLD_NOW)',
    "no version": 'void *library = dlopen("librare.so", RTLD_NOW)',
    "a version that it adds": """char name[32]; const char *volatile start = "librare.so";
        void *library = dlopen(strcat(strcpy(name, start), ".1"), RTLD_NOW)""",
    "strings with no end mark": """const char *volatile all = "glibwordslibrare.so.1Could not";
        void *library = dlopen(strndup(all + 9, 12), RTLD_NOW)""",
}
PYTHON = {
    "CDLL": 'ctypes.CDLL("librare.so.1")',
    "find_library": 'ctypes.CDLL(ctypes.util.find_library("rare"))',
    "a loader in a variable": '(lambda dllType: dllType("librare.so.%d" % 1))(ctypes.CDLL)',
    "a name from another module": "ctypes.cdll.LoadLibrary(name)",
}


@pytest.fixture
def repaired(hook, tree, shared_library):
    """Repairs a wheel of these files beside a folder that has librare.so.1. Gives its site."""

    def run(files, **attributes):
        rare = shared_library("int entry(void) { return 7; }", "-Wl,-soname,librare.so.1")
        system = tree("system", {"librare.so.1": rare})
        site = tree("out/site", files)
        done = hook(
            "repair", site, **{"plan": {}, "wheelRepairLibs": system, "store": system} | attributes
        )
        assert done.status == 0, done.err
        return site

    return run


def value(site, code):
    command = [sys.executable, "-Bc", f"import ctypes; {code}"]
    done = subprocess.run(command, cwd=site, env={"PATH": ""}, capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines()[-1]


@pytest.mark.parametrize("statement", NATIVE.values(), ids=NATIVE)
def test_native_code(repaired, shared_library, statement):
    site = repaired({"libcaller.so": shared_library(OPENS % statement)})
    assert value(site, "print(ctypes.CDLL('./libcaller.so').entry())") == "7"


def test_a_file_that_cannot_open_gets_nothing_for_a_mere_name(repaired, shared_library):
    site = repaired({"libtalker.so": shared_library('const char *text = "librare.so.1";')})
    assert b"system" not in (site / "libtalker.so").read_bytes().replace(bytes(site), b"")


def test_the_hooks_alone_guess_nothing(repaired, shared_library):
    site = repaired({"libcaller.so": shared_library(OPENS % NATIVE["its soname"])}, plan=None)
    assert value(site, "print(ctypes.CDLL('./libcaller.so').entry())") == "-1"


@pytest.mark.parametrize("call", PYTHON.values(), ids=PYTHON)
def test_python_code(repaired, snapshot, call):
    files = {
        "opener.py": f"import ctypes.util\ndef load_library(name): return {call}",
        "user.py": "import opener\nlibrary = opener.load_library('librare.so.1')",
    }
    site = repaired(files)
    assert value(site, "import user; print(user.library.entry())") == "7"
    before = snapshot(site)
    assert snapshot(repaired({})) == before


def test_glibc_is_found_with_no_linker(repaired):
    site = repaired({"asker.py": "from ctypes.util import find_library\nx = find_library('c')"})
    assert value(site, "import asker; print(asker.x)") == "libc.so.6"


def test_what_is_on_every_search_path_is_for_a_computed_name_too(repaired, tmp_path):
    files = {"coy.py": "import ctypes\nlibrary = ctypes.CDLL('1.os.erarbil'[::-1])"}
    site = repaired(files, wheelRepairAppendRpaths=tmp_path / "system")
    assert value(site, "import coy; print(coy.library.entry())") == "7"


def test_a_module_that_names_nothing_to_be_had_keeps_its_bytes(repaired):
    source = "import ctypes\ndef later(): return ctypes.CDLL('libabsent.so.3')\n"
    assert (repaired({"plain.py": source}) / "plain.py").read_text() == source


@pytest.mark.parametrize(
    ("files", "module"),
    [
        (
            {"plugins/cuda/__init__.py": '"""Its text."""\nfrom __future__ import annotations'},
            "plugins.cuda",
        ),
        ({"single.py": "if True: x = 1"}, "single"),
        ({"empty/__init__.py": ""}, "empty"),
    ],
)
def test_a_wheel_that_names_the_driver_loads_it_on_import(
    repaired, shared_library, tree, snapshot, files, module
):
    driver = shared_library("int entry(void) { return 9; }", "-Wl,-soname,libcuda.so.1")
    setting = (
        f"import os; os.environ['WHEELMOOR_DRIVER'] = '{tree('host', {'libcuda.so.1': driver})}'"
    )
    caller = shared_library(OPENS % 'void *library = dlopen("libcuda.so.1", RTLD_NOW)')
    site = repaired(files | {"libcaller.so": caller})
    use = "print(ctypes.CDLL('./libcaller.so').entry())"
    assert value(site, f"{setting}; import {module}; {use}") == "9"
    assert value(site, f"{setting}; {use}") != "9"
    before = snapshot(site)
    assert snapshot(repaired({})) == before


def test_an_extension_alone_loads_the_driver_and_is_still_itself(
    repaired, shared_library, extension, tree, snapshot
):
    driver = shared_library("int entry(void) { return 9; }", "-Wl,-soname,libcuda.so.1")
    host = tree("host", {"libcuda.so.1": driver})
    opens = 'void *dlopen(const char *, int); if (!dlopen("libcuda.so.1", 2)) abort()'
    site = repaired({"kernel.abi3.so": extension("kernel", opens)})
    code = f"import os; os.environ['WHEELMOOR_DRIVER'] = '{host}'; import kernel; "
    code += "print(os.path.basename(kernel.__file__), hasattr(kernel, '__path__'))"
    assert value(site, code) == "kernel.abi3.so False"
    before = snapshot(site)
    assert snapshot(repaired({})) == before


def test_any_other_wheel_gets_no_finder(repaired, shared_library):
    caller = shared_library(OPENS % NATIVE["its soname"])
    site = repaired({"pkg/__init__.py": "", "libcaller.so": caller})
    assert [path.name for path in (site / "pkg").iterdir()] == ["__init__.py"]


def test_a_name_in_a_module_that_does_not_import_ctypes(repaired):
    files = {
        "pkg/__init__.py": "",
        "pkg/names.py": "RARE = 'librare.so.1'",
        "pkg/opener.py": "import ctypes, pkg.names\nlibrary = ctypes.cdll[pkg.names.RARE]",
    }
    assert value(repaired(files), "import pkg.opener as o; print(o.library.entry())") == "7"


def test_functions_that_merely_share_a_name_run_as_written(repaired):
    source = """
        import ctypes.util
        def find_library(name): return "own"
        def load(find_library): return find_library("rare")
        answers = find_library("rare"), load(str.upper), ctypes.util.find_library("rare")[-5:]
    """
    site = repaired({"usb.py": source})
    assert value(site, "import usb; print(*usb.answers)") == "own RARE .so.1"


def test_a_package_that_uses_the_driver_lists_only_its_own_modules(repaired):
    source = "import ctypes\ndef later(): ctypes.CDLL('libcuda.so.1')"
    site = repaired({"pkg/__init__.py": "", "pkg/gpu.py": source})
    code = "import pkg, pkgutil, sys; print(*(m.name for m in pkgutil.iter_modules(pkg.__path__)))"
    assert value(site, code) == "gpu"
    assert value(site, "import pkg, sys; print(hasattr(sys, '_wheelmoor_driver'))") == "True"
