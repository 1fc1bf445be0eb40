"""The flake's `uv`, in any folder: in a root with no loader, as a user other than root."""

import os
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT

INIT = "uv init -q --bare --name demo --python 3.13; "
NUMPY = "python -c 'import numpy; print(numpy.ones(2).sum())'"


def ours(done):
    return [line for line in done.stderr.splitlines() if line.startswith("wheelmoor")]


def native_wheel(folder, name, library, *needs):
    """Its package has nothing but the library, which links those that earlier calls have made."""
    link = ["gcc", "-shared", "-xc", os.devnull, "-xnone", f"-Wl,--no-as-needed,-soname,{library}"]
    subprocess.run([*link, *needs, "-o", library], cwd=folder, check=True)
    info = f"{name}-1.dist-info"
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.write(folder / library, f"{name}/{library}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", f"{name}/{library},,\n{info}/RECORD,,")


def test_the_user_is_not_root(bare):
    assert bare("id -u").stdout == "1000\n"


@pytest.mark.parametrize(
    "script",
    [
        f"{INIT} uv add numpy; uv run {NUMPY}",
        f"{INIT} uv add numpy; .venv/bin/{NUMPY}",
        f"uv venv; uv pip install numpy; .venv/bin/{NUMPY}",
        f"uv venv --seed; .venv/bin/pip install -q numpy; .venv/bin/{NUMPY}",
        f"uv run --with numpy {NUMPY}",
        f"uvx --with numpy {NUMPY}",
        f"uv run --python 3.14 --with numpy {NUMPY}",
    ],
)
def test_an_extension_imports_with_no_second_command(bare, script):
    done = bare(script)
    assert (done.stdout, ours(done)) == ("2.0\n", [])


@pytest.mark.parametrize(
    "script",
    [
        f"{INIT} uv add --no-sync ruff; uv run ruff --version",
        "uv run --with ruff ruff --version",
        "uvx ruff --version",
        "uv tool install -q ruff; .local/bin/ruff --version",
        "uv venv --seed; .venv/bin/pip install -q ruff; .venv/bin/ruff --version",
    ],
)
def test_a_native_program_starts_with_no_second_command(bare, script):
    assert bare(script).stdout.startswith("ruff ")


def test_it_takes_the_python_that_the_project_asks_for_or_says_which_there_are(bare):
    version = "uv run python -c 'import sys; print(sys.version_info[1])'"
    assert bare(f"echo 3.12 >.python-version; {version}").stdout == "12\n"
    (line,) = ours(bare(f"echo 3.9 >.python-version; {version}", 2))
    assert all(f" 3.{minor}." in line for minor in (11, 12, 13, 14))


def test_what_uv_starts_gets_nothing_preloaded(bare):
    assert bare("uv run sh -c 'echo ${LD_PRELOAD-unset}'").stdout == "unset\n"


def test_a_venvs_own_sitecustomize_runs_too(bare):
    script = "uv venv; cd .venv/lib/*/site-packages; echo 'print(1)' >sitecustomize.py; cd"
    assert bare(f"{script}; .venv/bin/python -c 'print(2)'").stdout == "1\n2\n"


def test_a_failed_repair_is_one_line_and_stops_nothing(bare):
    native_wheel(bare.home, "rare", "librare.so.1")
    native_wheel(bare.home, "needy", "libneedy.so", "librare.so.1")
    done = bare(f"uv venv; uv pip install numpy needy-*.whl; .venv/bin/{NUMPY}; .venv/bin/{NUMPY}")
    (line,) = ours(done)
    assert done.stdout == "2.0\n2.0\n" and "needy" in line and "`wheelmoor venv " in line


def test_a_later_package_supplies_a_library_to_an_earlier_one(bare):
    # The facts let this library be absent, so the first repair has no problem to come back to.
    native_wheel(bare.home, "opencl", "libOpenCL.so.1")
    native_wheel(bare.home, "user", "libuser.so", "libOpenCL.so.1")
    code = "import ctypes, user; ctypes.CDLL(list(user.__path__)[0] + '/libuser.so')"
    load = f'.venv/bin/python -c "{code}" 2>/dev/null'
    assert ours(bare(f"uv venv; uv pip install user-*.whl; {load}", 1)) == []
    bare(f"uv pip install opencl-*.whl; {load}")


def test_several_pythons_start_at_once(bare):
    bare("uv venv; WHEELMOOR_REPAIRING=1 uv pip install numpy")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: bare(f".venv/bin/{NUMPY}"), range(4)))
    assert [(done.stdout, done.stderr) for done in runs] == [("2.0\n", "")] * 4


def test_with_no_room_the_program_starts_and_the_next_start_repairs(bare):
    bare("uv venv; WHEELMOOR_REPAIRING=1 uv pip install numpy")
    done = bare("trap '' XFSZ; ulimit -f 100; .venv/bin/python -c 'print(1)'")
    assert done.stdout == "1\n" and len(done.stderr.splitlines()) == 1
    assert bare(f".venv/bin/{NUMPY}").stdout == "2.0\n"


def test_a_second_venv_shares_the_repaired_files(bare):
    bare("for venv in a b; do uv venv $venv; uv pip install -p $venv numpy; done")
    first, second = (sorted(bare.home.glob(f"{venv}/**/numpy/**/*.so")) for venv in "ab")
    assert first and all(map(os.path.samefile, first, second))
    assert bare(f"rm -r a .cache; b/bin/{NUMPY}").stdout == "2.0\n"


def collect_garbage(store):
    """Nix keeps whatever a running process names, so it must not see those of other tests."""
    alone = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    command = [*alone, ROOT / "tests/bootstrap/nix", "store", "gc", "--store", store]
    subprocess.run(command, check=True)


@pytest.mark.full
def test_a_venv_outlives_garbage_collection(bare, programs, nix, scratch, monkeypatch):
    store = scratch / "private"
    nix("copy", "--no-check-sigs", "--to", store, *programs.values())
    for name in ("bash", "coreutils"):
        (store / "nix/var/nix/gcroots" / name).symlink_to(programs[name])
    monkeypatch.setenv("BARE_ROOT_NIX", str(store / "nix"))
    bare(
        f"{INIT} uv add numpy ruff; uv tool install -q ruff; "
        "uv venv pure; uv pip install -p pure idna"
    )

    collect_garbage(store)
    assert not (store / programs["uv"].lstrip("/")).exists()
    uses = f".venv/bin/{NUMPY}; .venv/bin/ruff -V; .local/bin/ruff -V; "
    uses += "pure/bin/python -c 'import idna'"
    assert bare(uses).stdout.count("ruff") == 2

    bare("rm -r .venv .local pure")
    collect_garbage(store)
    assert not list(store.glob("nix/store/*python*"))
    nix("store", "verify", "--all", "--no-trust", "--store", store)
