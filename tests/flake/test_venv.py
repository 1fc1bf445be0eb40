"""`wheelmoor venv` after real uv and pip, under a loader that sees nothing of the host."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

# Runs some code, then makes sure that every library came from the store or the venv.
ONLY_OURS = """
import sys
exec(sys.argv[1])
mapped = {line.split(None, 5)[5] for line in open("/proc/self/maps") if ".so" in line}
assert not [path for path in mapped if not path.startswith(("/nix/store/", sys.prefix, "/tmp/"))]
"""
CORPUS = Path(__file__).parents[1] / "corpus"


def uses(group, *names):
    """Code that does the corpus' work for these projects."""
    calls = "".join(f"found['use_{name}'](); " for name in names)
    return f"import runpy; found = runpy.run_path({str(CORPUS / group / 'use.py')!r}); {calls}"


@pytest.fixture(scope="module")
def environment(nix, url):
    listed = nix("develop", f"{url}#uv", "-c", "env", "-0").stdout
    found = dict(entry.split("=", 1) for entry in listed.split("\0") if entry)
    assert found.get("LD_LIBRARY_PATH") == os.environ.get("LD_LIBRARY_PATH")
    gone = ("TMP", "TEMP", "NIX_BUILD_TOP", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
    # These tests are of the command. test_plain_uv.py has the repair that starts by itself.
    found["WHEELMOOR_REPAIRING"] = "1"
    return {name: value for name, value in found.items() if not name.startswith(gone)}


class Project:
    def __init__(self, folder, environment):
        self.folder, self.venv, self.cache = folder, folder / ".venv", folder / "cache"
        self.site = self.venv / "lib/python3.13/site-packages"
        held = {name: value for name, value in os.environ.items() if name.endswith("_CONSTRAINT")}
        self.environment = environment | held | {"UV_CACHE_DIR": str(self.cache)}
        self.environment["XDG_CACHE_HOME"] = str(folder / "ours")

    def sh(self, script, status=0):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True)
        said = (done.stdout + done.stderr).decode()
        assert done.returncode == status and "Traceback" not in said, said
        return said

    def python(self, code, **variables):
        """The error, if the code fails with an empty PATH."""
        command = [self.venv / "bin/python", "-c", ONLY_OURS, code]
        variables |= {"PATH": "", "HOME": str(self.folder), "WHEELMOOR_DRIVER": "off"}
        variables |= {"WHEELMOOR_REPAIRING": "1"}
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True)
        return done.stderr.decode() if done.returncode else None

    def wheel(self, name, script):
        """Makes a wheel of the files that the script writes."""
        tree, info = self.folder / f"tree-{name}", f"{name}-1.dist-info"
        (tree / info).mkdir(parents=True)
        (tree / info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        fields = "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n"
        (tree / info / "WHEEL").write_text(fields)
        subprocess.run(["bash", "-ec", script], cwd=tree, check=True)
        files = [str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()]
        with zipfile.ZipFile(self.folder / f"{name}-1-py3-none-linux_x86_64.whl", "w") as wheel:
            for file in files:
                wheel.write(tree / file, file)
            wheel.writestr(
                f"{info}/RECORD", "".join(f"{f},,\n" for f in [*files, f"{info}/RECORD"])
            )
        return wheel.filename


@pytest.fixture
def project(scratch, environment):
    return Project(scratch, environment)


def digests(top):
    files = (path for path in top.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def library(path, *needs):
    return (
        f"echo 'int x;' | gcc -shared -xc - -xnone -Wl,--no-as-needed {' '.join(needs)} -o {path}"
    )


def loads(path):
    return f"import ctypes, site; ctypes.CDLL(site.getsitepackages()[0] + '/{path}')"


def test_uv_sync_add_and_sync_again(project):
    project.sh("uv init --bare --name demo; uv add tokenizers onnx onnxruntime ninja")
    work = uses("ml", "tokenizers", "onnxruntime")
    assert "cannot open shared object" in project.python(work)
    assert "wheelmoor venv" in project.sh("wheelmoor doctor --python .venv", status=1)

    assert "changed" in project.sh("wheelmoor venv")
    assert project.python(work) is None
    said = project.sh("wheelmoor doctor --python .venv || true")
    assert "has been repaired" in " ".join(said.split())  # The doctor wraps its lines.
    ninja = (project.venv / "bin/ninja").read_bytes()
    assert b"/nix/store/" in ninja and b"/lib64/ld-linux" not in ninja
    project.sh(".venv/bin/ninja --version")
    assert "nothing to do" in project.sh("wheelmoor venv")

    before = {path: path.stat().st_mtime_ns for path in project.site.rglob("*.so")}
    project.sh("uv add opencv-python")
    assert "of 1 packages" in project.sh("wheelmoor venv")
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())
    assert project.python(uses("media", "opencv_python")) is None
    assert "verified" in project.sh("wheelmoor venv --verify")
    said = project.sh("uv sync; uv pip check; wheelmoor venv")
    assert "Installed" not in said and "nothing to do" in said


@pytest.mark.parametrize("mode", ["clone", "copy", "hardlink", "symlink"])
def test_the_cache_and_other_venvs_keep_their_bytes(project, mode):
    wheel = project.wheel(
        "demo", f"mkdir demo; touch demo/a.py; {library('demo/a.so', '-lstdc++')}"
    )
    for venv in ("other", ".venv"):
        project.sh(f"uv venv {venv}; uv pip install -p {venv} --link-mode {mode} {wheel}")
    before = digests(project.cache) | digests(project.folder / "other")
    assert "libstdc++" in project.python(loads("demo/a.so"))
    project.sh("wheelmoor venv")
    assert project.python(loads("demo/a.so")) is None
    assert digests(project.cache) | digests(project.folder / "other") == before
    project.sh("uv pip uninstall demo")
    assert not list(project.site.glob("demo*"))


def test_pip_removes_all_that_was_added(project):
    source = 'void *dlopen(char *, int); void *f(void) { return dlopen("%s", 2); }'
    script = "mkdir gpu; cd gpu; touch __init__.py; gcc -shared -xc /dev/null -o libx.so.1"
    for number, name in enumerate(("libx.so", "libcuda.so.1")):
        script += f"; echo '{source % name}' | gcc -shared -fPIC -xc - -o opener{number}.so"
    wheel = project.wheel("gpu", script)
    project.sh(f"python -m venv .venv; .venv/bin/pip install {wheel}; wheelmoor venv")
    project.sh(".venv/bin/pip check")
    assert {"libx.so", "_wheelmoor_driver_gpu.py"} <= {
        path.name for path in project.site.rglob("*")
    }
    project.sh(".venv/bin/pip uninstall --yes gpu")
    assert all(path.is_dir() and not path.is_symlink() for path in project.site.glob("gpu*/**/*"))


def test_one_missing_library_blocks_nothing_else_and_the_remedy_works(project):
    project.sh(f"mkdir lib; {library('lib/librare.so', '-Wl,-soname,librare.so')}")
    needy = project.wheel("needy", library("needy.so", f"{project.folder}/lib/librare.so"))
    marker = "echo 'import os; os.mkdir(\"ran\")' >fine.pth"
    fine = project.wheel("fine", f"{library('fine.so', '-lstdc++')}; {marker}")
    project.sh(f"uv venv; uv pip install {needy} {fine}")
    for _ in range(2):
        said = project.sh("wheelmoor venv", status=1)
        assert "needy.so: librare.so is needed" in said and "--lib" in said
    assert not (project.folder / "ran").exists()
    (project.site / "fine.pth").unlink()
    assert project.python(loads("fine.so")) is None

    project.sh("wheelmoor venv --allow-missing 'librare*'")
    project.sh("WHEELMOOR_LIBS=$PWD/lib wheelmoor venv")
    assert project.python(loads("needy.so")) is None
    assert "loaded 1 native file" in project.sh("wheelmoor venv --lib lib --verify")


@pytest.mark.full
def test_a_search_path_into_the_store_stays_and_is_rooted(project, nix):
    script = "mkdir -p $out/lib; echo 'int x;' | cc -shared -xc - -o $out/lib/libplugin.so"
    expression = f'(import <nixpkgs> {{ }}).runCommandCC "plugin" {{ }} "{script}"'
    built = nix("build", "--no-link", "--print-out-paths", "--impure", "--expr", expression)
    plugin = built.stdout.strip()
    source = 'void *dlopen(char *, int); int opens(void) { return !!dlopen("libplugin.so", 2); }'
    script = f"echo '{source}' | gcc -shared -fPIC -xc - -Wl,-rpath,{plugin}/lib -o host.so"
    project.sh(f"uv venv; uv pip install {project.wheel('host', script)}")
    works = f"{loads('host.so')}.opens() or sys.exit('not found')"
    assert project.python(works) is None
    assert "changed 1 files" in project.sh("wheelmoor venv")
    assert project.python(works) is None
    assert "alive" in nix("store", "delete", plugin, status=1).stderr


@pytest.mark.full
def test_verify_fails_on_opencv_without_numpy(project):
    project.sh("uv venv; uv pip install --no-deps opencv-python")
    command = "wheelmoor venv --verify 2>&1 | grep FAILED; exit ${PIPESTATUS[0]}"
    assert "import cv2" in project.sh(command, status=1)


@pytest.mark.full
def test_verify_grows_with_the_number_of_packages(project):
    def seconds(count):
        for n in range(count):
            (info := project.site / f"p{n}-1.dist-info").mkdir(exist_ok=True)
            (project.site / f"p{n}").mkdir(exist_ok=True)
            files = [f"p{n}/{name}.py" for name in ("__init__", *(f"m{m}" for m in range(30)))]
            for file in files:
                (project.site / file).touch()
            (info / "METADATA").write_text(f"Name: p{n}\nVersion: 1\n")
            (info / "RECORD").write_text(",,\n".join([*files, f"{info.name}/METADATA,,"]))
        before = sum(os.times()[2:4])
        assert f"verified {count} imports" in project.sh("wheelmoor venv --verify")
        return sum(os.times()[2:4]) - before

    project.sh("uv venv")
    few, many = seconds(20), seconds(200)
    print(f"{few:.2f} s and {many:.2f} s of CPU")
    assert many < 12 * few


def test_it_moves_to_new_libraries_and_roots_them(project, nix):
    def build(name):
        script = "mkdir -p $out/lib; echo 'int x;' | cc -shared -xc - -o $out/lib/librare.so"
        expression = f'(import <nixpkgs> {{ }}).runCommandCC "{name}" {{ }} "{script}"'
        built = nix("build", "--no-link", "--print-out-paths", "--impure", "--expr", expression)
        return built.stdout.strip()

    old, new = build("old"), build("new")
    wheel = project.wheel("needy", library("needy.so", f"-L{old}/lib", "-lrare"))
    project.sh(f"uv venv; uv pip install {wheel}; wheelmoor venv --lib {old}/lib; wheelmoor venv")
    assert "alive" in nix("store", "delete", old, status=1).stderr
    project.sh(f"wheelmoor venv --lib {new}/lib")
    nix("store", "delete", old)
    assert project.python(loads("needy.so")) is None


def test_a_kill_at_any_time_is_harmless(project):
    copies = "for n in $(seq 400); do cp 0.so $n.so; done"
    wheel = project.wheel("many", f"mkdir many; cd many; {library('0.so', '-lstdc++')}; {copies}")
    project.sh(f"uv venv; uv pip install --link-mode copy {wheel}")
    original = (project.site / "many/0.so").stat().st_size
    for watched in ("0.so", "200.so", "300.so"):
        run = subprocess.Popen(["wheelmoor", "venv"], cwd=project.folder, env=project.environment)
        while run.poll() is None and (project.site / "many" / watched).stat().st_size == original:
            time.sleep(0.001)
        run.send_signal(signal.SIGKILL)
        run.wait()
    project.sh("wheelmoor venv")
    found = digests(project.site / "many")
    assert len(found) == 401 and len(set(found.values())) == 1
    assert project.python(loads("many/400.so")) is None


def test_bad_venvs(project):
    assert "uv sync" in project.sh("wheelmoor venv", status=2)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.venv], check=True)
    assert "not Nix's" in project.sh("export VIRTUAL_ENV=$PWD/.venv; cd /; wheelmoor venv", 1)
    assert not (project.venv / ".wheelmoor").exists()

    project.sh("uv venv --clear --python $(command -v python)")
    (project.site / "x-1.dist-info").mkdir()
    (project.site / "x-1.dist-info/RECORD").write_text('"' + "x" * 200_000)
    assert "RECORD is damaged" in project.sh("wheelmoor venv", status=1)


@pytest.mark.full
def test_torch_with_transformers(project, root, model):
    project.sh("uv venv; uv pip install torch==2.16.0 transformers timm; wheelmoor venv")
    assert project.python(uses("torch", "transformers"), MODEL=model) is None
    assert project.python(uses("torch", "torch"), GLOO_SOCKET_IFNAME="lo") is None
    workloads = root / "tests/workloads"
    assert project.python(f"import runpy; runpy.run_path('{workloads}/nvrtc_headers.py')") is None
    project.sh(f"HOME=$PWD .venv/bin/python {workloads}/driver_layouts.py torch hosts")
    assert "2 scripts" in project.sh("wheelmoor venv --verify")
    assert b"ldconfig" not in (project.site / "triton/backends/nvidia/driver.py").read_bytes()

    # After an update the edits name the new compiler, and none is made twice.
    (settings,) = Path(project.sh("command -v wheelmoor")).parents[1].rglob("settings.json")
    known = json.loads(settings.read_text())
    edited = digests(project.site / "torch/utils")
    known["toolchain"]["cxx"] = "/nix/store/00000000000000000000000000000000-newer/bin/g++"
    (project.folder / "newer.json").write_text(json.dumps(known))
    code = (
        "import pathlib, sys; from wheelmoor.tools import cli; "
        "from wheelmoor.tools.venv import settings; "
        "settings.BUILT_IN = pathlib.Path('newer.json'); sys.exit(cli.main(['venv']))"
    )
    project.sh(f'env -u PYTHONPATH {sys.executable} -c "{code}"')
    assert "-newer/bin/g++" in (project.site / "torch/utils/cpp_extension.py").read_text()
    project.sh("wheelmoor venv")
    assert digests(project.site / "torch/utils") == edited
