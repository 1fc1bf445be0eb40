"""tests/gpu/pack's archive, on a machine with no Nix, a made-up driver and a made-up torch."""

import runpy
import subprocess
import textwrap

import pytest
from conftest import ROOT

pytestmark = pytest.mark.full

PYTHON = "/usr/bin/python3"  # The made-up machine has no other.
FOLDER = "work/a folder/wheelmoor-gpu"
DRIVER = "usr/local/nvidia/lib64"
AS_USER = ("unshare", "--map-user=1000", "--map-group=1000")
HOSTS = runpy.run_path(str(ROOT / "tests/workloads/made_up_hosts.py"))

# It has the lines that wheelmoor edits, and computes nothing.
TORCH = {
    "torch/__init__.py": """
        import platform
        import ctypes, getpass, os, helper
        getpass.getuser()
        ctypes.CDLL(__path__[0] + "/lib/libtorch.so")
        __version__, Tensor, dtype, device = "2.5.0", object, object, lambda *given: given
        float16 = float32 = bfloat16 = matmul = mul = None

        class version:
            cuda = "13.0"

        class cuda:
            init = lambda: ctypes.CDLL("libcuda.so.1").cuInit(0)
            device_count = lambda: 1
            get_device_name = lambda index: "Made-up card"

        class Matrix:
            __matmul__ = __getitem__ = item = lambda self, *given: self

        def randn(*shape, **options):
            return Matrix(), Matrix()
    """,
    "torch/utils/cpp_extension.py": """
        import os
        CUDA_HOME = "/usr/local/cuda"
        COMMANDS = os.environ.get('CXX', 'c++'), ['ninja', '-v'], ['ninja', '--version']
    """,
    "torch/_inductor/config.py": 'os.environ.get("CXX", "g++")',
    "torch/version.py": "__version__ = '2.5.0+cu130'\ncuda = '13.0'",
}


def install(site, name, version, files, *metadata):
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata]
    files = files | {
        f"{info}/METADATA": "\n".join(lines),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(textwrap.dedent(text))


class Machine:
    def __init__(self, root, archive):
        self.root, self.folder = root, root / FOLDER
        host = HOSTS["Host"](root, HOSTS["Workshop"](root.with_name("workshop")))
        host.driver(DRIVER, HOSTS["CURRENT"])
        host.decoys(DRIVER)
        host.path("usr/local/cuda/bin/nvcc").touch()
        # The overlay marks a folder of /usr when it is first used, which would count as a change.
        self.run("ls", f"/{DRIVER}", "/usr/local/cuda/bin")
        self.folder.parent.mkdir(parents=True)
        subprocess.run(["tar", "-xf", archive], cwd=self.folder.parent, check=True)
        self.run(PYTHON, "-m", "venv", "--without-pip", "/opt/venv")
        (self.site,) = root.glob("opt/venv/lib/*/site-packages")
        library = {"torch/lib/libtorch.so": ""}
        install(self.site, "torch", "2.5.0+cu130", TORCH | library, "Requires-Dist: helper")
        link = ["g++", "-shared", "-xc++", "/dev/null", "-Wl,--no-as-needed", "-lstdc++", "-o"]
        subprocess.run([*link, self.site / "torch/lib/libtorch.so"], check=True)
        install(self.site, "helper", "1", {"helper.py": ""})
        install(self.site, "unrelated", "1", {"unrelated.py": ""})

    def run(self, *command, status=0):
        variables = ["PATH=/opt/venv/bin:/usr/bin", "USER=root"]
        command = [ROOT / "tests/gpu/made-up-machine", self.root, *variables, *command]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, (
            done.stdout + done.stderr
        )
        return done

    def report(self, *arguments, user=()):
        """The names of the steps that failed, and the text of each step."""
        self.run(*user, f"{FOLDER}/run", *arguments, status=1)
        summary, *steps = (self.folder / "report.txt").read_text().split("\n\n== ")
        lines = [line.rpartition(" (")[0].split(maxsplit=1) for line in summary.splitlines()]
        failed = {words[1] for words in lines if words[:1] == ["FAILED"]}
        return failed, dict(step.split("\n", 1) for step in steps)

    def outside(self):
        """Any change to a file or folder gives it a new ctime."""
        paths = [self.root, *self.root.rglob("*")]
        return {p: p.lstat().st_ctime_ns for p in paths if not p.is_relative_to(self.folder)}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    file = tmp_path_factory.mktemp("pack") / "gpu.tar.xz"
    ask = [PYTHON, "-c", "import sysconfig; print(sysconfig.get_python_version(), end='')"]
    subprocess.run([ROOT / "tests/gpu/pack", file, subprocess.check_output(ask)], check=True)
    yield file
    file.unlink()


@pytest.fixture
def machine(archive, scratch):
    return Machine(scratch / "root", archive)


def test_it_is_small_enough_to_carry(archive):
    assert archive.stat().st_size < 50 << 20


def test_every_step_is_reported(machine):
    machine.run("test", "!", "-e", "/nix")
    failed, steps = machine.report()
    assert failed == {"gpu-check", "torch.compile on the CPU"}, steps  # This torch can't compute.
    assert steps["copy"].endswith("\nhelper 1, torch 2.5.0+cu130")
    assert f"library: /{DRIVER}/libcuda.so.1" in steps["driver finder"]
    assert "has been repaired" in steps["doctor"] and "0: Made-up card 0" in steps["doctor"]
    assert "FAILED  compiled kernel" in steps["gpu-check"]
    assert "no CUDA toolkit is in this shell" in steps["gpu-check"]
    for step in ("import torch", "product on the card", "product on the CPU"):
        sides = {line.partition(":")[0] for line in steps[step].splitlines()}
        assert sides == {"untouched", "repaired"}
    assert f"the driver's: /{DRIVER}/libcuda.so.{HOSTS['CURRENT']}" in steps["loaded libraries"]


@pytest.mark.parametrize("user", [(), AS_USER], ids=["root", "ordinary"])
def test_nothing_outside_its_folder_changes_even_if_a_package_tries(machine, user):
    (machine.site / "helper.py").write_text(
        textwrap.dedent("""
            import contextlib
            for folder in ("/tmp", "/root", "/usr", "/usr/local/nvidia", "/opt/venv", "/work", "/"):
                with contextlib.suppress(OSError):
                    open(f"{folder}/stray", "w").close()
        """)
    )
    before = machine.outside()
    failed, _ = machine.report(user=user)
    assert "import torch" not in failed and machine.outside() == before

    machine.run("python3", "-c", "import torch")
    assert machine.root / "usr/stray" in machine.outside()


def test_a_library_of_the_machines_is_named(machine):
    code = f"import ctypes; ctypes.CDLL('/{DRIVER}/libhostonly.so.1')"
    (machine.site / "helper.py").write_text(f"{code}; import os; os.system('true')")
    failed, steps = machine.report()
    foreign = [line for line in steps["loaded libraries"].splitlines() if "the machine's:" in line]
    assert "was started: sh" in steps["loaded libraries"]
    assert "loaded libraries" in failed and foreign == [
        f"the machine's: /{DRIVER}/libhostonly.so.1"
    ]


def test_steps_that_hang_are_stopped_and_reported(machine):
    (machine.site / "helper.py").write_text("import signal; signal.pause()")
    _, steps = machine.report("python3", "20")
    assert any("stopped after" in text for text in steps.values())
    assert steps["torch.compile on the CPU"] == "not run: no time is left"


def test_a_python_that_does_not_suit_is_refused(machine):
    run = f"{FOLDER}/run"
    assert "there is no program absent" in machine.run(run, "absent", status=2).stderr
    assert "has no torch" in machine.run(run, PYTHON, status=1).stderr
    (machine.folder / "parts.json").write_text('{"version": "3.9"}')
    assert "this archive is for 3.9" in machine.run(run, status=1).stderr
