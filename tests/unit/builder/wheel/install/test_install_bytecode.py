"""`wheelmoor install`: bytecode that is valid in the store and the same on every run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def compile_only(wheelmoor):
    def run(prefix, *more, python=sys.executable):
        options = ["--prefix", prefix, "--site=site", "--python", python]
        return wheelmoor("install", "--compile-only", *options, *more)

    return run


def evaluate(python, site, code):
    return subprocess.check_output([python, "-B", "-c", code], cwd=site, text=True).strip()


@pytest.mark.parametrize("version", [None, "3.7", "3.13"])
def test_the_packages_interpreter_uses_the_bytecode(
    wheelmoor, hook, make_wheel, other_python, tmp_path, monkeypatch, version
):
    python = other_python(version) if version else sys.executable
    version = version or "{}.{}".format(*sys.version_info)
    files = {
        "pkg/__init__.py": "def f(): return __debug__, 1 is 1",
        "pkg/python2.py": "print 'old'",
        "pkg/nul.py": b"\0",
        "pkg/undecodable.py": b"'\xff'",
    }
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONOPTIMIZE", "1")
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "elsewhere"))
        result = wheelmoor("install", make_wheel(files), "--prefix", tmp_path, "--python", python)

    assert (result.status, result.err) == (0, "")
    site = tmp_path / f"lib/python{version}/site-packages"
    tag = version.replace(".", "")
    assert os.listdir(site / "pkg/__pycache__") == [f"__init__.cpython-{tag}.pyc"]
    # By hand, an edit counts. In the store, where none can follow, the source is never read.
    (site / "pkg/__init__.py").write_text("def f(): return __debug__, 'edited'")
    assert evaluate(python, site, "import pkg; print(pkg.f()[1])") == "edited"
    assert hook("compile", site, python=python).status == 0
    (site / "pkg/__init__.py").write_text("raise SystemExit('the source was read')")
    os.utime(site / "pkg/__init__.py", (1, 1))
    code = "import pkg; print(pkg.f()[0], pkg.f.__code__.co_filename)"
    assert evaluate(python, site, code) == f"True {site}/pkg/__init__.py"


def test_compiling_again_follows_patches(tree, compile_only):
    prefix = tree("prefix", {"site/a.py": "x = 1", "site/b.py": "x = 1"})
    compile_only(prefix)
    tree("prefix", {"site/a.py": "x = 2", "site/b.py": "x = ("})
    assert compile_only(prefix).status == 0
    assert evaluate(sys.executable, prefix / "site", "import a; print(a.x)") == "2"
    assert [path.name[0] for path in prefix.rglob("*.pyc")] == ["a"]


def test_a_failure_to_write_is_reported(tree, compile_only):
    result = compile_only(tree("prefix", {"site/a.py": "", "site/__pycache__": "a file"}))
    assert result.status == 1
    assert "a.py" in result.err
    assert "Traceback" not in result.err


def test_links_to_directories_are_not_followed(tree, compile_only):
    prefix, outside = tree("prefix", {"site/a.py": ""}), tree("outside", {"b.py": ""})
    (prefix / "site/link").symlink_to(outside)
    (prefix / "site/loop.py").symlink_to("loop.py")
    assert compile_only(prefix).status == 0
    assert os.listdir(outside) == ["b.py"]


@pytest.mark.parametrize(
    "version",
    [None, *(pytest.param(v, marks=pytest.mark.full) for v in ("3.7", "3.10", "3.12", "3.13"))],
)
def test_bytes_depend_on_neither_workers_nor_prefix(
    tmp_path, compile_only, other_python, snapshot, monkeypatch, version
):
    python = other_python(version) if version else sys.executable
    library = Path(evaluate(python, tmp_path, "import os; print(os.path.dirname(os.__file__))"))
    snapshots = []
    for jobs in (1, 3):
        prefix = tmp_path / ("prefix" * jobs)
        for package in ("asyncio", "email", "unittest", "xml"):
            skip = shutil.ignore_patterns("__pycache__", "test")
            shutil.copytree(library / package, prefix / "site" / package, ignore=skip)
        for directory, _, _ in os.walk(prefix):
            os.chmod(directory, 0o755)
        monkeypatch.setenv("PYTHONHASHSEED", str(jobs))
        assert compile_only(prefix, f"--jobs={jobs}", python=python).status == 0
        snapshots.append(snapshot(prefix))
    assert sum(name.endswith(".pyc") for name in snapshots[0]) > 50
    assert snapshots[0] == snapshots[1]


@pytest.mark.parametrize("version", [None, "3.10"])
def test_set_constants_keep_their_order(tree, compile_only, other_python, snapshot, version):
    python = other_python(version) if version else sys.executable
    probe = "from wheelmoor.builder.wheel.install import bytecode; print(bytecode.fix_addresses())"
    if version and evaluate(sys.executable, None, probe) == "False":
        pytest.skip("this system does not let a process turn off address randomisation")
    members = ", ".join(f"'s{n}', (None, {n})" for n in range(20))
    prefix = tree("prefix", {"site/a.py": f"def f(x): return x in {{None, ..., {members}}}"})
    snapshots = []
    for _ in range(2):
        assert compile_only(prefix, python=python).status == 0
        snapshots.append(snapshot(prefix))
    assert len(list(prefix.rglob("*.pyc"))) == 1
    assert snapshots[0] == snapshots[1]
