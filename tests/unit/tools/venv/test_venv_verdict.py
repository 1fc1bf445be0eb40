"""In a venv, the verdict is that of a project."""

import json

EXTENSION = "main.abi3.so"


def kept(bench):
    return json.loads((bench.root / ".wheelmoor/leftovers.json").read_text())


def test_a_plugin_that_lacks_a_library_is_listed_and_kept(bench):
    absent = bench.library(bench.folder / "away/libportaudio.so.2")
    plugins = [bench.library(f"host/lib{name}.so", needs=absent) for name in ("one", "two")]
    bench.install("host", *plugins, bench.library(f"host/{EXTENSION}"))
    assert bench.mend().count("nixpkgs' portaudio") == 1
    (warning,) = kept(bench)
    assert warning["project"] == "host" and "libportaudio.so.2" in warning["problem"]
    bench.mend("--lib", absent.parent)
    assert kept(bench) == []


def test_a_project_with_no_working_extension_fails_unless_it_only_helps(bench):
    mpi = bench.library(bench.folder / "away/libmpi.so.12")
    inner = bench.library("talk/libinner.so", needs=mpi)
    bench.install("talk", inner, bench.library(f"talk/{EXTENSION}", needs=inner))
    assert "Add the wheel mpich to the venv" in bench.mend(status=1)
    bench.install("boss", bench.file("boss.py", ""), requires=["talk"])
    assert "talk: talk/libinner.so: no libmpi.so.12" in bench.mend()


def test_a_plain_library_is_vital_only_to_a_wheel_with_no_python(bench, rare):
    library = bench.library("libonly.so", needs=rare)
    bench.install("only", library)
    bench.mend(status=1)
    bench.install("only", library, bench.file("only.py", ""))
    assert "warning: only" in bench.mend()


def test_a_helper_whose_host_is_absent(bench):
    bench.install("inline", bench.file("inline.py", "import absent_host"))
    assert "FAILED: import inline" in bench.mend("--verify", status=1)
    bench.install("shell", bench.file("shell.py", ""), requires=["inline"])
    assert "absent_host to the venv" in bench.mend("--verify")
    assert [warning["project"] for warning in kept(bench)] == ["inline"]


def test_the_advice_for_a_library_opened_by_name_works(bench, rare):
    source = "import ctypes\nlibrary = ctypes.CDLL('1.os.erarbil'[::-1])"
    bench.install("coy", bench.file("coy.py", source))
    said = bench.mend("--verify", status=1)
    assert "opens librare.so.1 by name" in said and "--lib" in said
    bench.mend("--verify", "--lib", rare.parent, "--dlopen", "coy.py=librare.so.1")
    assert bench.python("import coy; print(coy.library.entry())") == "7"


def test_the_finder_of_an_extension_alone_goes_with_its_project(bench, extension):
    opens = 'void *dlopen(const char *, int); dlopen("libcuda.so.1", 2)'
    file = bench.site / "kernel.abi3.so"
    file.write_bytes(extension("kernel", opens))
    record = bench.install("kernel", file) / "RECORD"
    bench.mend("--verify")
    assert bench.python("import kernel; print(kernel.__file__)") == str(file)
    listed = {row.partition(",")[0] for row in record.read_text().splitlines()}
    assert listed >= {"_wheelmoor_driver_kernel.py"}


def test_an_old_soname_is_not_sought_in_the_current_package(bench):
    old = bench.library(bench.folder / "away/libtinfo.so.5")
    bench.install("term", bench.library(f"term/{EXTENSION}", needs=old))
    assert "Add nixpkgs' ncurses5 to" in bench.mend(status=1)


def test_unchecked_makes_errors_warnings_and_is_remembered(bench, needy):
    assert bench.mend(status=1).endswith("pass: --unchecked needy\n")
    assert "fits no installed package" in bench.mend("--unchecked", "nedy", status=2)
    assert "warning: needy" in bench.mend("--unchecked", "Needy")
    assert "warning: needy" in bench.mend("--verify")


def test_no_python_file_is_changed_for_a_library_or_the_driver(bench):
    bench.library(bench.system / "librare.so.1", 7)
    host = bench.library(bench.folder / "host/libcuda.so.1", 9).parent
    source = "import ctypes\nrare, cuda = map(ctypes.CDLL, ('librare.so.1', 'libcuda.so.1'))"
    shared = bench.file("space/__init__.py", "")
    bench.install("opener", shared, module := bench.file("space/opener.py", source))
    bench.install("other", shared)
    bench.mend()
    assert (module.read_text(), shared.read_text()) == (source, "")
    setting = f"import os; os.environ['WHEELMOOR_DRIVER'] = '{host}'"
    code = f"{setting}; import space.opener as o; print(o.rare.entry(), o.cuda.entry())"
    assert bench.python(code) == "7 9"


def test_code_that_is_in_no_package_finds_libraries_and_the_driver_too(bench):
    bench.library(bench.system / "librare.so.1", 7)
    host = bench.library(bench.folder / "host/libcuda.so.1", 9).parent
    bench.mend()
    assert bench.value("librare.so.1") == "7"
    setting = f"import ctypes, os; os.environ['WHEELMOOR_DRIVER'] = '{host}'"
    assert bench.python(f"{setting}; print(ctypes.CDLL('libcuda.so').entry())") == "9"


def test_an_editable_extension_that_is_built_again_is_examined_again(bench, rare):
    source = bench.folder / "source"
    bench.library(source / EXTENSION)
    origin = {"url": source.as_uri(), "dir_info": {"editable": True}}
    (bench.install("mine") / "direct_url.json").write_text(json.dumps(origin))
    bench.mend()
    assert "nothing to do" in bench.mend()
    bench.library(source / EXTENSION, needs=rare)
    assert "librare.so.1" in bench.mend(status=1)
