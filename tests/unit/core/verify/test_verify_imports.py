"""`wheelmoor verify`: imports, extensions, scripts and mapped libraries."""

import json
import os
import signal
import subprocess
import sys
import time
import venv

import pytest
from wheelmoor.core.verify import supervise

METADATA = {"demo-1.0.dist-info/METADATA": "Name: demo\nVersion: 1.0\n"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's loader or /proc")


@pytest.fixture
def verify(wheelmoor, tree):
    """Verifies a site made of `files`."""
    return lambda files, *more: wheelmoor("verify", *more, "--site", tree("site", files))


def problems(result):
    return {r["name"]: r["problem"] for r in json.loads(result.out)["results"]}


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_gone(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_a_dependency_present_only_at_build_time_is_named(verify, tree, monkeypatch):
    tools = tree("tools", {"buildtool.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(tools))
    monkeypatch.setenv("NIX_PYTHONPATH", str(tools))
    monkeypatch.chdir(tools)
    files = {"pkg/__init__.py": "import buildtool"}

    result = verify(files, "pkg")

    assert result.status == 1
    assert 'pkg/__init__.py", line 1' in result.err
    assert "provides buildtool to the runtime dependencies" in result.err
    assert "imports_child" not in result.err
    assert verify(files, "pkg", "--path", tools).status == 0


def test_a_dependency_is_named_through_the_packages_own_error(verify):
    code = "try: import absent\nexcept ImportError: raise ImportError('broken')"
    assert "provides absent to" in verify({"pkg.py": code}).err


@pytest.mark.parametrize("module", ["pytest", "wheelmoor", "supervise"])
def test_wheelmoors_own_environment_is_invisible(verify, module):
    assert f"No module named '{module}'" in verify({"pkg.py": f"import {module}"}).err


def test_the_interpreters_own_site_packages_are_invisible(verify, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "checkinput.py").touch()
    subprocess.run([python, "-c", "import checkinput"], check=True)
    result = verify({"pkg.py": "import checkinput"}, "--python", python)
    assert "No module named 'checkinput'" in result.err


def test_pth_files_count(verify, tree):
    dependency = tree("dependency", {"d.pth": "deep", "deep/dep.py": "", "starter.py": ""})
    files = {
        "a.pth": "# A comment\nvendor\nimport starter; starter.ran = True\n",
        "vendor/pkg.py": "import dep, starter; assert starter.ran",
    }
    assert problems(verify(files, "--path", dependency, "--json")) == {"pkg": ""}


def test_a_pth_file_must_stay_in_the_output(wheelmoor, tree):
    build = tree("build", {"editable.py": ""})
    out = tree("out", {"site/a.pth": f"../share\n{build}\n", "share/pkg.py": ""})
    arguments = ["--site", out / "site", "--prefix", out, "--json"]
    found = problems(wheelmoor("verify", "pkg", "editable", *arguments))
    assert found == {"pkg": "", "editable": f"comes from {build}/editable.py, not from the package"}


@pytest.mark.parametrize("content", ["pkg/", "pkg/py.typed", "pkg/__pycache__/a.cpython-311.pyc"])
def test_an_empty_folder_fails(verify, content):
    result = verify({content: "", **METADATA}, "pkg")
    assert result.status == 1
    assert "empty folder" in result.err


def test_an_empty_folder_fails_unnamed_if_it_is_all_there_is(verify):
    assert "empty folder" in verify({"pkg/py.typed": "", **METADATA}).err
    assert verify({"pkg/include/pkg.h": ""}).status == 0


def test_the_error_is_summed_up_in_one_line(verify):
    files = {"syntax.py": "def (", "wordy.py": "raise OSError('first' + chr(10) + 'second')"}
    assert problems(verify(files, "--json")) == {
        "syntax": "SyntaxError: invalid syntax",
        "wordy": "OSError: first",
    }


def test_a_module_from_elsewhere_fails(verify, tree):
    dependency = tree("dependency", {"pkg/__init__.py": "", "ns/theirs.py": ""})
    names = ["pkg", "ns", "ns.theirs", "json", "sys", "os.path"]
    found = problems(verify({"pkg/data.txt": ""}, *names, "--path", dependency, "--json"))
    assert [name for name in names if "not from the package" not in found[name]] == []
    assert str(dependency) in found["pkg"]


def test_a_misspelt_name_is_not_blamed_on_a_dependency(verify):
    assert "installs no module my-pkg" in verify({"my_pkg.py": ""}, "my-pkg").err


def test_modules_that_replace_themselves_or_have_no_file_are_own(verify):
    files = {
        "shim.py": "import sys, json; sys.modules[__name__] = json",
        "maker.py": "import sys; sys.modules['maker.made'] = type(sys)('maker.made')",
    }
    assert problems(verify(files, "shim", "maker.made", "--json")) == {"shim": "", "maker.made": ""}


def test_namespace_packages_are_shared_with_dependencies(verify, tree):
    dependency = tree("dependency", {"ns/finder/__init__.py": ""})
    files = {"ns/bindings/__init__.py": "import ns.finder", "ns/blas/lib/libblas.so.13": b""}
    arguments = ["--path", dependency, "--json"]
    assert problems(verify(files, *arguments)) == {"ns.bindings": ""}
    assert problems(verify(files, "ns.blas", *arguments)) == {"ns.blas": ""}


def test_a_namespaces_name_stands_for_its_members(verify):
    found = problems(verify({"ns/broken.py": "1 / 0"}, "ns", "--json"))
    assert "ZeroDivisionError" in found["ns.broken"]


def test_default_names_are_the_top_level_modules(verify, extension, shared_library):
    files = {
        "pkg/__init__.py": "",
        "pkg/optional.py": "import absent",
        "single.py": "",
        "_native.so": extension("_native"),
        "libplain.so": shared_library("int plain;"),
        "pkg.libs/libx.py": "1 / 0",
        "pkg-stubs/__init__.pyi": "",
    }
    assert problems(verify(files, "--json")) == {"_native": "", "pkg": "", "single": ""}


def test_wheels_without_modules_pass_on_their_requirements(verify, shared_library):
    assert verify(METADATA).out == "verified 0 imports\n"
    libraries = {"ns/lib/libplain.so": shared_library("int plain;"), "ns/include/plain.h": ""}
    assert verify(libraries, "--extensions").status == 0


def test_an_empty_site_fails(verify):
    result = verify({})
    assert result.status == 1
    assert "no module and no distribution" in result.err


def test_every_way_of_dying_is_named_and_all_are_listed(verify):
    no_core = "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
    cases = {
        "crashes": (no_core + "os.kill(os.getpid(), 11)", "killed by SIGSEGV"),
        "leaves": ("import os; os._exit(0)", "exited with status 0 before it had finished"),
        "quits": ("exit(0)", "exited (SystemExit: 0)"),
        "late": (no_core + "import atexit; atexit.register(os.abort)", "SIGABRT at exit"),
        "forks": ("import os\nif os.fork(): os.wait(); os._exit(0)", "exited with status 0"),
    }
    result = verify({f"{name}.py": code for name, (code, _) in cases.items()} | {"fine.py": ""})
    assert result.status == 1
    assert "ok: import fine" in result.out
    for name, (_, words) in cases.items():
        assert words in result.err.split(f"FAILED: import {name}: ")[1].splitlines()[0]
    assert 'crashes.py", line 1' in result.err


def spawner(pid_file, ending):
    """A module that starts two sleepers, one in a session of its own, and records all three."""
    return f"""
        import os, subprocess, sys, time
        sleeper = [sys.executable, '-S', '-c', 'import time; time.sleep(120)']
        children = [subprocess.Popen(sleeper, start_new_session=new) for new in (False, True)]
        with open('pids', 'w') as file:
            print(os.getpid(), *[child.pid for child in children], file=file)
        os.symlink(open('pids').read().strip(), {str(pid_file)!r})
        {ending}
    """


def all_end(pid_file):
    pids = os.readlink(pid_file).split()
    return len(pids) == 3 and eventually(lambda: all(map(is_gone, pids)))


@linux_only
def test_a_hang_meets_the_time_limit_and_no_process_is_left(verify, tmp_path):
    result = verify({"pkg.py": spawner(tmp_path / "pids", "time.sleep(120)")}, "--timeout", "2")
    assert result.status == 1
    assert "time limit of 2 s" in result.err
    assert 'pkg.py", line 8' in result.err
    assert all_end(tmp_path / "pids")


@linux_only
def test_a_passing_import_leaves_no_process_either(verify, tmp_path):
    assert verify({"pkg.py": spawner(tmp_path / "pids", "pass")}).status == 0
    assert all_end(tmp_path / "pids")


@linux_only
def test_terminating_wheelmoor_leaves_no_process(tree, tmp_path):
    site = tree("site", {"pkg.py": spawner(tmp_path / "pids", "time.sleep(120)")})
    command = [sys.executable, "-m", "wheelmoor", "verify", "--site", site]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        started = eventually((tmp_path / "pids").is_symlink)
        process.send_signal(signal.SIGTERM)
        assert "interrupted" in process.communicate()[1]
    assert started
    assert all_end(tmp_path / "pids")


@linux_only
def test_an_interrupt_while_a_check_starts_leaves_no_process(tree, tmp_path, monkeypatch):
    site = tree("site", {"pkg.py": spawner(tmp_path / "pids", "time.sleep(120)")})
    start, started = subprocess.Popen, []

    def start_and_be_interrupted(*arguments, **options):
        started.append(start(*arguments, **options))
        assert eventually((tmp_path / "pids").is_symlink)
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", start_and_be_interrupted)
    command = supervise.Command([sys.executable, f"{site}/pkg.py"], {}, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        supervise.run_all([command], 1, 60, print)
    with started[0]:
        assert all_end(tmp_path / "pids")


def test_a_module_that_imports_only_after_another_fails(verify):
    files = {
        "first.py": "import builtins; builtins.prepared = True",
        "second.py": "prepared",
        "third.py": "import importlib; importlib.abc",
    }
    found = problems(verify(files, "first", "second", "third", "--jobs=1", "--json"))
    assert found["first"] == ""
    assert "NameError" in found["second"]
    assert "AttributeError" in found["third"]


def test_imports_run_side_by_side(verify, tmp_path):
    def meets(own, other):
        return f"""
            import os, time
            os.mkdir({str(tmp_path / own)!r})
            while not os.path.exists({str(tmp_path / other)!r}): time.sleep(0.01)
        """

    files = {"a.py": meets("a", "b"), "b.py": meets("b", "a")}
    assert verify(files, "--jobs=2", "--timeout=20").status == 0


def test_noise_is_harmless(verify):
    noise = "import os\nfor _ in range(100): os.write(1, b'\\xff\\x1b[2J\\0' * 9999 + b'\\n')\n"
    result = verify({"loud.py": noise + "os.close(1); os.close(2)", "bad.py": noise + "1 / 0"})
    assert "ok: import loud" in result.out
    assert "ZeroDivisionError" in result.err
    assert len(result.err) < 50_000
    assert "\x1b" not in result.err


def test_the_process_starts_bare_and_writes_nothing_to_the_site(verify, tmp_path, monkeypatch):
    monkeypatch.setenv("FROM_THE_BUILD", "1")
    code = """
        import os, site, sys
        assert os.environ['PATH'] == '' and 'FROM_THE_BUILD' not in os.environ
        assert os.environ['GIVEN'] == 'a=b' and sys.stdin.read() == '' and site.USER_SITE
        for directory in '.', os.environ['HOME'], os.environ['TMPDIR']:
            assert os.listdir(directory) == []
            os.mkdir(directory + '/mine')
    """
    result = verify({"a.py": code, "b.py": code}, "--env", "GIVEN=a=b")
    assert result.status == 0, result.err
    assert sorted(os.listdir(tmp_path / "site")) == ["a.py", "b.py"]


@linux_only
def test_extensions_are_loaded_on_request(verify, extension, shared_library, tree):
    helper = shared_library("int helper(void) { return 0; }", "-Wl,-soname,libhelper.so.1")
    library = tree("build", {"libhelper.so.1": helper}) / "libhelper.so.1"
    files = {
        "pkg/__init__.py": "",
        "pkg/good.so": extension("good"),
        "pkg/lazy/needy.abi3.so": extension("needy", "helper()", str(library)),
        "pkg/cut.abi3.so": extension("good")[:20],
        "pkg/lib/libplain.so": shared_library("int plain;"),
    }
    assert verify(files, "--shallow").status == 0

    result = verify(files, "--extensions", "--shallow")
    assert "failed: pkg.cut, pkg.lazy.needy\n" in result.err
    assert "libhelper.so.1: cannot open" in result.err
    assert "wheelmoor repair" in result.err

    skips = ["--skip-extension=pkg.cut", "--skip-extension=pkg/lazy/*", "--skip-extension=gone"]
    result = verify(files, "--extensions", "--json", *skips)
    assert problems(result) == {"pkg": "", "pkg.good": ""}
    assert json.loads(result.out)["unused"] == ["--skip-extension gone"]


def test_scripts(verify, tree):
    scripts = {
        "computes.py": """
            import pkg, subprocess, sys
            assert __name__ == '__main__' and pkg.double(2) == 4
            sys.exit(subprocess.call([sys.executable, '-c', 'import pkg']))
        """,
        "wrong.py": "import pkg; assert pkg.double(2) == 5, 'wrong sum'",
        "status.py": "raise SystemExit(3)",
        "neighbour.py": "import status",
    }
    top = tree("scripts", scripts)
    options = [f"--script={top / name}" for name in scripts]
    found = problems(verify({"pkg.py": "double = lambda x: 2 * x"}, *options, "--json"))
    assert [found[str(top / name)] for name in scripts] == [
        "",
        "AssertionError: wrong sum",
        "exited (SystemExit: 3)",
        "ModuleNotFoundError: No module named 'status'",
    ]


@pytest.mark.parametrize(
    ("script", "imports"),
    [
        ('"""Its purpose."""\nimport pkg\nnote("ran")', ["import", "ran"]),
        ("import os, pkg\nnote('ran')", ["import", "import", "ran"]),
    ],
)
def test_a_script_that_begins_with_the_import_shares_it(verify, tree, tmp_path, script, imports):
    log = tmp_path / "log"
    package = f"""
        import builtins
        builtins.note = lambda word: open({str(log)!r}, "a").write(word + " ")
        note("import")
    """
    top = tree("scripts", {"check.py": script})
    found = problems(verify({"pkg.py": package}, f"--script={top}/check.py", "--json"))
    assert found == {"pkg": "", f"{top}/check.py": ""}
    assert sorted(log.read_text().split()) == imports


@pytest.mark.parametrize("fault", ["assert False", "import os; os.abort()"])
def test_a_script_that_fails_leaves_the_import_unblamed(verify, tree, fault):
    top = tree("scripts", {"check.py": f"import pkg\n{fault}"})
    found = problems(verify({"pkg.py": ""}, f"--script={top}/check.py", "--json"))
    assert found["pkg"] == "" and found[f"{top}/check.py"]


@linux_only
def test_a_library_mapped_from_outside_the_store_fails(verify, tree, shared_library):
    library = shared_library("int plain;")
    store = tree("store", {"libin.so": library})
    host = tree("store host", {"libout.so": library})
    code = f"import ctypes; ctypes.CDLL('{store}/libin.so'); ctypes.CDLL('{host}/libout.so')"
    options = ["--store-only", "--store", store, "--json"]

    problem = problems(verify({"pkg.py": code}, *options))["pkg"]

    outside = problem.partition(": ")[2].split(", ")
    assert f"{host}/libout.so" in outside
    assert f"{store}/libin.so" not in outside
    allowed = [f"--allow-mapped={path}" for path in outside if "libout" not in path]
    assert verify({}, *options, *allowed).status == 1
    assert verify({}, *options, *allowed, "--allow-mapped=libout.*").status == 0


@pytest.mark.parametrize("version", ["3.7", "3.13"])
def test_other_interpreters(verify, other_python, extension, version):
    files = {
        "a.pth": "vendor",
        "vendor/pkg.py": f"import sys; assert sys.version.startswith('{version}.')",
        "ns/native.so": extension("native"),
        "empty/": "",
        "needy.py": "import pip",
    }
    names = ["pkg", "ns", "empty", "needy"]
    found = problems(verify(files, *names, "--python", other_python(version), "--json"))
    assert [name for name in found if not found[name]] == ["pkg", "ns", "ns.native"]
    assert "empty folder" in found["empty"]
    assert "No module named 'pip'" in found["needy"]


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("pkg/mod.py", "not a module name"),
        ("--path=absent", "not a directory"),
        ("--script=absent.py", "not a file"),
        ("--env=NAME", "NAME=VALUE"),
        ("--python=absent-python", "not a program"),
        ("--python=false", "does not run as Python 3.7"),
        ("--timeout=nan", "above zero"),
        ("--jobs=0", "above zero"),
    ],
)
def test_bad_usage(verify, argument, words):
    result = verify({"pkg.py": ""}, argument)
    assert result.status == 2
    assert words in result.err
