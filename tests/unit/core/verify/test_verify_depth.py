"""What an import alone would not show, and what must not count against a package."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs glibc's loader")


def metadata(name, *requires):
    lines = [f"Name: {name}", "Version: 1", *(f"Requires-Dist: {line}" for line in requires)]
    return {f"{name}-1.dist-info/METADATA": "\n".join(lines)}


@pytest.fixture
def needy(shared_library, tree):
    """Compiles with a need for libgone.so, which is nowhere to be found."""
    gone = tree("gone", {"libgone.so": shared_library("int gone;", "-Wl,-soname,libgone.so")})
    return ("-Wl,--no-as-needed", str(gone / "libgone.so"))


def test_a_library_that_no_import_loads(wheelmoor, tree, shared_library, needy):
    files = {"libgood.so": shared_library("int x;"), "libbad.so": shared_library("int y;", *needy)}
    site = tree("site", {"lazy/__init__.py": "", **{f"lazy/{k}": v for k, v in files.items()}})
    assert wheelmoor("verify", "--site", site, "--shallow").status == 0
    failed = wheelmoor("verify", "--site", site)
    assert failed.status == 1 and "library lazy/libbad.so: it lacks libgone.so" in failed.err
    excused = wheelmoor("verify", "--site", site, "--deep", "--allow-missing", "libgone.so")
    assert excused.status == 0
    assert "excused (needs libgone.so, which may be absent): lazy/libbad.so" in excused.out
    assert "loaded 1 native file, and excused 1" in excused.out


def test_an_extension_beside_a_source_file_is_the_one_imported(wheelmoor, tree, extension):
    files = {"p/__init__.py": "", "p/fast.py": "", "p/fast.abi3.so": extension("fast", "abort()")}
    run = wheelmoor("verify", "--site", tree("site", files), "--extensions")
    assert run.status == 1 and "import p.fast" in run.err


def test_a_file_may_take_a_symbol_from_a_host_only_if_some_file_defines_it(
    wheelmoor, tree, shared_library, extension
):
    plugin = shared_library("int helper(void); int work(void) { return helper(); }")
    site = tree("site", {"p/__init__.py": "", "p/libplugin.so": plugin})
    run = wheelmoor("verify", "--site", site, "--deep")
    assert run.status == 1 and "p/libplugin.so: undefined symbol: helper" in run.err

    tree("site", {"p/ext.abi3.so": extension("ext", "helper()")})
    assert "undefined symbol: helper" in wheelmoor("verify", "--site", site, "--deep").err
    tree("site", {"p/libhost.so": shared_library("int helper(void) { return 1; }")})
    assert "loaded 3 native files" in wheelmoor("verify", "--site", site, "--deep").out


@pytest.mark.parametrize(("ending", "status"), [("exit(1)", 0), ("*(volatile int *)0 = 1", 1)])
def test_a_plugin_may_give_up_but_not_crash(wheelmoor, tree, shared_library, ending, status):
    host = shared_library("int x;", "-Wl,-soname,libhost.so")
    site = tree("site", {"p/__init__.py": "", "p/libhost.so": host})
    source = f"#include <stdlib.h>\n__attribute__((constructor)) void f(void) {{ {ending}; }}"
    flags = ("-Wl,--no-as-needed,-rpath,$ORIGIN", str(site / "p/libhost.so"))
    tree("site", {"p/libops.so": shared_library(source, *flags)})
    assert wheelmoor("verify", "--site", site, "--deep").status == status


def test_programs_resolve_and_scripts_compile(wheelmoor, tree, needy):
    prefix = tree("out", {"site/p.py": "", "bin/script": f"#!{sys.executable}\nprint 'old'\n"})
    (prefix / "bin/script").chmod(0o755)
    command = ["gcc", "-xc", "-", "-xnone", *needy, "-o", prefix / "bin/program"]
    subprocess.run(command, input=b"int main(void) {}", check=True)
    run = wheelmoor("verify", "--site", prefix / "site", "--prefix", prefix, "--deep")
    assert run.status == 1 and "bin/script" in run.err
    assert "program bin/program" in run.err and "libgone.so" in run.err


def test_one_host_does_not_excuse_a_second_symbol(wheelmoor, tree, shared_library, extension):
    files = {
        "p/__init__.py": "",
        "p/libhost.so": shared_library("int helper(void) { return 1; }"),
        "p/one.abi3.so": extension("one", "int a(void); a(); helper()"),
        "p/two.abi3.so": extension("two", "helper(); int z(void); z()"),
    }
    said = wheelmoor("verify", "--site", tree("site", files)).err
    assert "undefined symbol: a" in said and "undefined symbol: z" in said


def program_with(prefix, library, source):
    command = ["gcc", "-xc", "-", "-xnone", library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run([*command, "-o", prefix / "program"], input=source, text=True, check=True)


def test_a_program_whose_library_lacks_a_symbol(wheelmoor, tree, shared_library, tmp_path):
    soname = "-Wl,-soname,libpart.so"
    prefix = tree("out", {"site/p.py": "", "libpart.so": shared_library("void f() {}", soname)})
    ran = tmp_path / "ran"
    source = f'int mkdir(); void f(); int main(int n) {{ mkdir("{ran}", 448); if (n > 9) f(); }}'
    program_with(prefix, prefix / "libpart.so", source)
    verify = ("verify", "--site", prefix / "site", "--prefix", prefix)
    assert wheelmoor(*verify).status == 0

    # Another library has the symbol, but the program does not load that one.
    tree("out", {"libother.so": shared_library("void f() {}")})
    tree("out", {"libpart.so": shared_library("void g() {}", soname)})
    run = wheelmoor(*verify)
    assert run.status == 1 and "program program: undefined symbol: f" in run.err
    assert not ran.exists()


def test_a_library_that_only_a_program_can_load(wheelmoor, tree, shared_library):
    library = shared_library("void f() {}", "-Wl,-z,nodlopen,-soname,libpart.so")
    prefix = tree("out", {"site/p.py": "", "libpart.so": library})
    program_with(prefix, prefix / "libpart.so", "void f(); int main() { f(); }")
    run = wheelmoor("verify", "--site", prefix / "site", "--prefix", prefix)
    assert run.status == 0 and "as a program starts): libpart.so" in run.out


@pytest.mark.skipif(platform.machine() != "x86_64", reason="a trap is SIGILL only on x86")
def test_a_variant_for_a_newer_processor(wheelmoor, tree, shared_library):
    def variant(name, body=""):
        illegal = "__attribute__((constructor)) void start(void) { __builtin_trap(); }"
        return shared_library(f"{illegal} void helper(); void PyInit_{name}(void) {{ {body}; }}")

    site = tree("site", {"p/__init__.py": "", "p/wide.abi3.so": variant("wide")})
    run = wheelmoor("verify", "--site", site, "--extensions")
    assert run.status == 0 and "warning: import p.wide, p/wide.abi3.so: killed by SIGILL" in run.out
    assert wheelmoor("verify", "p.wide", "--site", site, "--extensions").status == 1

    tree("site", {"p/wide.abi3.so": variant("wide", "helper()")})
    assert "undefined symbol: helper" in wheelmoor("verify", "--site", site).err


@pytest.mark.parametrize("group", ["console_scripts", "gui_scripts"])
@pytest.mark.parametrize(
    ("function", "problem"),
    [
        ("p.cli:App.main", ""),
        ("p.gone:main", "No module named 'p.gone'"),
        ("p.cli:gone", "has no attribute 'gone'"),
        ("p.web:main", "No module named 'undeclared'"),
        ("p.web:main [web]", ""),
    ],
)
def test_commands_are_imported_and_not_called(wheelmoor, hook, tree, group, function, problem):
    files = {
        "p/__init__.py": "",
        "p/cli.py": "class App: main = lambda: 1 / 0",
        "p/web.py": "import undeclared",
        "p-1.dist-info/entry_points.txt": f"[{group}]\nrun = {function}\n[other]\nx = gone:x",
    }
    site = tree("out/site", files | metadata("p") | {"../bin/run": ""})
    run = hook("verify", site)
    assert run.status == bool(problem) and problem in run.err
    if problem:
        assert run.err.endswith('pythonVerifySkipExtensions = [ "bin/run" ];\n')
        assert wheelmoor("verify", "--site", site, "--skip-extension", "bin/run").status == 0


def test_a_package_that_breaks_the_standard_library(wheelmoor, tree, shared_library):
    import zlib

    if not hasattr(zlib, "__file__") and "libz" not in Path("/proc/self/maps").read_text():
        pytest.skip("this Python has zlib built in, so nothing can take its place")
    own = shared_library("int inflate(void) { __builtin_trap(); }")
    load = "import ctypes; ctypes.CDLL(__path__[0] + '/libown.so', ctypes.RTLD_GLOBAL)"
    site = tree("site", {"p/__init__.py": load, "p/libown.so": own})
    run = wheelmoor("verify", "--site", site, "--deep")
    assert run.status == 1 and "stdlib zlib" in run.err and "bz2" not in run.err


def test_the_last_words_of_a_library_are_shown(wheelmoor, tree, extension):
    dying = extension("dying", 'int puts(const char *); puts("no AVX here"); abort()')
    chain = {f"p/m{n}.py": f"import p.m{n + 1}" for n in range(30)} | {"p/m30.py": "import p.dying"}
    site = tree("site", {"p/__init__.py": "import p.m0", **chain, "p/dying.abi3.so": dying})
    assert "no AVX here" in wheelmoor("verify", "--site", site).err


def test_wheels_that_import_only_after_another(hook, tree):
    shy = "import sys; assert 'front' in sys.modules"
    back = tree("back/site", {"back.py": shy, **metadata("back")})
    files = {"front.py": "import back", **metadata("front", "back; extra == 'x'")}
    front = tree("front/site", files)
    assert hook("verify", back).status == 1
    assert hook("verify", back, plan={"route": "pinned", "name": "back"}).status == 0
    together = {"propagatedBuildInputs": back.parent, "wheelOthers": back.parent, "plan": {}}
    run = hook("verify", front, **together)
    assert run.status == 0 and "ok: import back" in run.out

    tree("back/site", {"back.py": "raise ImportError('still broken')"})
    run = hook("verify", front, **together)
    assert run.status == 1 and "still broken" in run.err


def test_an_optional_side_module(wheelmoor, hook, tree):
    site = tree("out/site", {"main.py": "", "side.py": "import absent", **metadata("main")})
    assert hook("verify", site).err.endswith('Check = [ "main" ];\n')
    assert wheelmoor("verify", "main", "--site", site).status == 0
    assert "warning: demo: import side" in hook("verify", site, plan={}).out


def test_a_builds_log_is_short_and_names_attributes(hook, tree, shared_library, needy):
    library = shared_library("int y;", *needy)
    site = tree("out/site", {f"lib{number}.so": library for number in range(200)} | {"demo.py": ""})
    lines = hook("repair", site, plan={"facts": {"optional": ["libknown.so"]}}).err.splitlines()
    assert len(lines) < 10 and not any("--" in line for line in lines)
    assert lines[-1].strip() == 'wheelRepairAllowMissing = [ "libgone.so" ];'


@pytest.mark.parametrize("handler", ["raise", "pass"])
def test_a_library_that_python_opens_by_name(hook, tree, handler):
    loader = f"import ctypes\ntry: ctypes.CDLL('libx.so.1')\nexcept OSError: {handler}\nlibrary"
    site = tree("out/site", {"p/__init__.py": "import p.loader", "p/loader.py": loader})
    said = hook("verify", site).err
    assert said.endswith('wheelRepairDlopen = [ "p/loader.py=libx.so.1" ];\n')


def test_a_library_that_find_library_misses_without_a_word(hook, tree):
    source = "import ctypes.util as u, ctypes\nctypes.CDLL(u.find_library('zbar')).zbar_version"
    said = hook("verify", tree("out/site", {"p.py": source})).err
    assert "buildInputs = [ pkgs.zbar ];" in said and '"p.py=libzbar.so"' in said
