"""The doctor on made-up hosts and environments, with CUDA started in a real child process."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from made_up_hosts import CLOSED_MODULE, CURRENT, LAYOUTS, MULTIARCH, NEXT, OLD, OPEN_MODULE
from wheelmoor.builder.gpu import finder
from wheelmoor.tools import doctor
from wheelmoor.tools.cli import main
from wheelmoor.tools.doctor import kernels, packages, probe


def make_torch(site, cuda="13.0", ours=True, tools=True, kernels="sm_75 sm_80 sm_90"):
    directory = site / "torch"
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "__init__.py").write_text(f"class _C: _cuda_getArchFlags = lambda: {kernels!r}")
    (directory / "version.py").write_text(f"__version__ = '2.16.0'\ncuda: Optional[str] = {cuda!r}")
    if ours:
        shutil.copy(finder.__file__, directory / "_wheelmoor_driver.py")
        tool = shutil.which("cc") if tools else None
        recorded = "".join(f"{name} = {tool!r}\n" for name in ("CC", "CXX", "NINJA"))
        (directory / "_wheelmoor_toolchain.py").write_text(recorded)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An interpreter with no packages of its own."""
    directory = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
    return str(directory / "bin/python3")


@pytest.fixture
def site(tmp_path, monkeypatch):
    directory = tmp_path / "packages"
    make_torch(directory)
    monkeypatch.setenv("PYTHONPATH", str(directory))
    monkeypatch.chdir(tmp_path)
    for name in ("CC", "CXX"):
        monkeypatch.delenv(name, raising=False)
    return directory


@pytest.fixture
def problems(host, python, site):
    """Runs the doctor; gives each problem as `status topic: message -- remedy`."""

    def problems():
        found = [f for f in doctor.examine(python, str(host.root)) if f.status != "ok"]
        assert all(finding.remedy for finding in found)
        return [f"{f.status} {f.topic}: {f.message} -- {f.remedy}" for f in found]

    return problems


@pytest.fixture
def healthy(host):
    LAYOUTS["ubuntu"](host, CURRENT)
    for name in ("nvidiactl", "nvidia-uvm"):
        host.path(f"dev/{name}").touch()
    return host


def assert_one(problems, start, *fragments):
    assert len(problems) == 1, problems
    assert problems[0].startswith(start), problems
    assert all(fragment in problems[0] for fragment in fragments), problems


@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"bare_container"}))
def test_working_host_has_no_problem(host, problems, layout):
    LAYOUTS[layout](host, CURRENT)
    assert problems() == []


def test_container_without_links_is_told_about_triton(host, problems):
    LAYOUTS["bare_container"](host, CURRENT)
    assert_one(problems(), "warning driver", "triton", "ln -s")


@pytest.mark.parametrize(
    ("marker", "advice"),
    [
        ("etc/NIXOS", "services.xserver.videoDrivers"),
        ("dev/dxg", "in Windows"),
        (".dockerenv", "--gpus all"),
        ("sys/bus/pci/devices/0/vendor", "no NVIDIA device"),
        ("etc/os-release", "libnvidia-compute"),
    ],
)
def test_missing_driver_gets_the_remedy_for_its_host(host, problems, marker, advice):
    host.path(marker).write_text("0x8086\n")
    host.path("usr/lib/libcuda.so.1").touch()
    assert_one(problems(), "error driver", advice, "usr/lib/libcuda.so.1 is not a whole library")


@pytest.mark.parametrize("wording", [OPEN_MODULE, CLOSED_MODULE])
def test_upgrade_without_reboot(healthy, problems, monkeypatch, wording):
    healthy.kernel_module("575.64", wording)
    monkeypatch.setenv("MADE_UP_RESULT", "803")
    module, cards = problems()
    assert_one([module], "error kernel module", "575.64", CURRENT, "Reboot")
    assert_one([cards], "error cards", "803")


def test_stale_driver_on_the_library_path(healthy, problems, monkeypatch):
    healthy.driver("nixgl", NEXT)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(healthy.root / "nixgl"))
    monkeypatch.setenv("MADE_UP_RESULT", "803")
    assert_one(problems()[:1], "error kernel module", "nixgl off LD_LIBRARY_PATH")


@pytest.mark.parametrize(("other", "advice"), [("ext4", "modprobe"), ("nouveau", "Blacklist")])
def test_module_not_loaded(healthy, problems, monkeypatch, other, advice):
    healthy.path("proc/driver/nvidia/version").unlink()
    healthy.path(f"sys/module/{other}").mkdir()
    monkeypatch.setenv("MADE_UP_RESULT", "100")
    assert_one(problems()[:1], "error kernel module", advice)


def test_missing_device_file(healthy, problems, monkeypatch):
    healthy.path("dev/nvidia-uvm").unlink()
    monkeypatch.setenv("MADE_UP_RESULT", "999")
    assert_one(problems()[:1], "error device", "nvidia-uvm is missing")


@pytest.mark.parametrize("layout", ["ubuntu", "wsl"])
def test_driver_too_old_for_the_wheel(host, problems, layout):
    LAYOUTS[layout](host, OLD)
    assert_one(problems(), "error CUDA", "offers CUDA 12.2", "for CUDA 13.0", "580.65.06")


def test_older_minor_release_is_only_a_warning(host, problems, site):
    LAYOUTS["ubuntu"](host, OLD)
    make_torch(site, cuda="12.8")
    assert_one(problems(), "warning CUDA", "PTX")


def test_crashing_driver_is_reported_and_judged_by_its_name(host, problems, monkeypatch):
    LAYOUTS["ubuntu"](host, OLD)
    monkeypatch.setenv("MADE_UP_RESULT", "-1")
    *_, cuda, cards = problems()
    assert_one([cuda], "error CUDA", f"the driver is {OLD}")
    assert_one([cards], "error cards", "was killed (Aborted)")


def test_driver_that_does_not_load(healthy, problems, no_real_driver):
    file = f"{MULTIARCH}/libcuda.so.{CURRENT}"
    healthy.put(file, "libcuda.so.1", CURRENT, "CUDA", ("libhostonly.so.1",))
    assert_one(problems(), "error cards", "could not load it: libhostonly.so.1")


def test_missing_companion(healthy, problems, no_real_driver):
    healthy.path(f"{MULTIARCH}/libnvidia-ml.so.{CURRENT}").unlink()
    assert_one(problems(), "warning driver", "no libnvidia-ml.so.1")


def test_hidden_cards(healthy, problems, monkeypatch):
    monkeypatch.setenv("MADE_UP_RESULT", "100")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert_one(problems(), "error cards", "CUDA_VISIBLE_DEVICES=''")


@pytest.mark.parametrize(
    ("capability", "kernels", "expected"),
    [
        ("120", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", ("error", "12.0", "a newer CUDA")),
        ("61", "sm_70 sm_75 sm_80 sm_90 sm_120 compute_120", ("error", "6.1", "an older CUDA")),
        ("75", "sm_80 sm_90 sm_100 sm_110 sm_120", ("error", "7.5", "an older CUDA")),
        ("80", "sm_75 sm_86", ("error", "8.0", "it has sm_75 sm_86")),
        ("89", "sm_86", None),
        ("90", "sm_90a", None),
        ("103", "sm_100a compute_100a", ("error", "10.3")),
        ("103", "sm_100f", None),
        ("120", "sm_100f compute_100f", ("error", "12.0")),
        ("120", "sm_90 compute_90", ("warning", "only PTX", "slowly")),
        ("121", "sm_120 compute_120", None),
        ("70", None, ("error", "7.0", "needs capability 7.5")),
        ("120", None, None),
    ],
)
def test_card_is_judged_by_the_wheels_kernels(
    healthy, problems, site, monkeypatch, capability, kernels, expected
):
    make_torch(site, kernels=kernels)
    monkeypatch.setenv("MADE_UP_CAPABILITY", capability)
    if expected:
        assert_one(problems(), f"{expected[0]} cards", "Made-up card 0", *expected[1:])
    else:
        assert problems() == []


def test_one_card_that_works_makes_the_other_a_warning(python, site):
    both = (probe.Card("old", (6, 1)), probe.Card("new", (8, 6)))
    (finding,) = kernels.examine(python, packages.examine(python).frameworks[0], both)
    assert finding.status == "warning"
    assert "for old (compute capability 6.1):" in finding.message


@pytest.mark.parametrize("code", ["import absent", "import os; os.abort()", "raise OSError('x')"])
def test_torch_that_does_not_import_is_judged_by_its_cuda(
    healthy, problems, site, monkeypatch, code
):
    (site / "torch/__init__.py").write_text(code)
    monkeypatch.setenv("MADE_UP_CAPABILITY", "70")
    unknown, old = problems()
    assert_one([unknown], "warning torch", "kernels are not known")
    assert_one([old], "error cards", "needs capability 7.5")


def test_torch_is_not_imported_where_there_is_no_card(problems, site):
    (site / "torch/__init__.py").write_text("open('imported', 'w')")
    assert_one(problems(), "error driver")
    assert not os.path.exists("imported")


@pytest.mark.parametrize(("listed", "works"), [("[61, 70, 80]", True), ("[61, 70, 75]", False)])
def test_paddle_lists_its_kernels_in_its_version_module(healthy, problems, site, listed, works):
    (site / "paddle/version").mkdir(parents=True)
    (site / "paddle/__init__.py").write_text("raise SystemExit('it need not be imported')")
    text = f"full_version = '3.3.1'\ncuda_version = '12.6'\ncompiled_cuda_archs = {listed}"
    (site / "paddle/version/__init__.py").write_text(text)
    shutil.copy(finder.__file__, site / "paddle/_wheelmoor_driver.py")
    if works:
        assert problems() == []
    else:
        assert_one(problems(), "error cards", "paddle 3.3.1", "8.6", "sm_61 sm_70 sm_75")


def test_other_wheels_that_load_the_driver(healthy, problems, python, site, monkeypatch):
    shutil.rmtree(site / "torch")
    for name in ("jax_plugins/xla_cuda13", "onnxruntime", "plain"):
        (site / name).mkdir(parents=True)
        (site / name / "__init__.py").touch()
        if name != "plain":
            shutil.copy(finder.__file__, site / name / "_wheelmoor_driver.py")
    shutil.copy(finder.__file__, site / "_wheelmoor_driver_pynvml.py")
    (site / "loop").mkdir()
    (site / "loop/again").symlink_to(".")
    assert problems() == []
    (wheels,) = (f for f in doctor.examine(python, str(healthy.root)) if f.topic == "wheels")
    assert wheels.message.endswith(": jax_plugins.xla_cuda13, onnxruntime, pynvml")

    monkeypatch.setenv("MADE_UP_RESULT", "802")
    assert doctor.examine(python, str(healthy.root), named=True)[-1].status == "error"


def test_nvidias_libraries_with_nothing_that_loads_the_driver(healthy, problems, site):
    shutil.rmtree(site / "torch")
    (site / "nvidia").mkdir()
    assert_one(problems(), "warning wheels", "wheelmoor venv")


@pytest.mark.parametrize(
    ("value", "start"), [("off", "error setting"), ("/nowhere", "warning setting")]
)
def test_variable(healthy, problems, monkeypatch, capsys, value, start):
    monkeypatch.setenv("WHEELMOOR_DRIVER", value)
    assert_one(problems(), start, value)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("file", "fragment"),
    [
        ("stubs/libcuda.so.1", "stubs (libcuda.so.1)"),
        ("conda/lib/libstdc++.so.6", "foreign libstdc++.so.6"),
        ("cuda/lib64/libcudnn.so.9", "libcudnn"),
    ],
)
def test_harmful_library_path(healthy, problems, monkeypatch, file, fragment):
    healthy.put(file, os.path.basename(file), "decoy")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(healthy.path(file).parent))
    assert_one(problems(), "warning LD_LIBRARY_PATH", fragment, "off LD_LIBRARY_PATH")


def test_stores_own_libstdcxx_is_not_foreign(healthy, problems, monkeypatch):
    healthy.put("nix/store/gcc/lib/libstdc++.so.6", "libstdc++.so.6", "ours")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(healthy.root / "nix/store/gcc/lib"))
    assert problems() == []


def test_two_torches(healthy, problems, site, tmp_path, monkeypatch):
    make_torch(tmp_path / "stray", cuda=None, ours=False)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/stray:{site}")
    # The stray torch takes its tools from PATH, so what is said of those depends on the machine.
    build, twice = (problem for problem in problems() if " torch: " in problem)
    assert_one([build], "error torch", "has no CUDA")
    assert_one([twice], "warning torch", f"stray/torch hides torch 2.16.0 in {site}")


def test_one_torch_behind_two_paths(healthy, problems, site, tmp_path, monkeypatch):
    shutil.copytree(site, tmp_path / "links", copy_function=os.symlink)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/links:{site}")
    assert problems() == []


def test_working_directory_hides_torch_but_not_the_probes_imports(healthy, problems, tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "json.py").write_text("raise SystemExit(9)")
    unreadable, twice = problems()
    assert_one([unreadable], "error torch", "source checkout")
    assert_one([twice], "warning torch", "hides")


@pytest.mark.parametrize(("cuda", "expected"), [("11.8", "not wheelmoor's"), ("False", "no CUDA")])
def test_paddle_beside_torch(healthy, problems, site, cuda, expected):
    (site / "paddle/version").mkdir(parents=True)
    (site / "paddle/__init__.py").touch()
    text = f"full_version    = '2.6.2'\ncuda_version    = '{cuda}'\n"
    (site / "paddle/version/__init__.py").write_text(text)
    assert_one(problems(), "warning paddle", expected)


def test_no_compiler(healthy, problems, site, monkeypatch):
    make_torch(site, tools=False)
    monkeypatch.setenv("PATH", "/nowhere")
    c, cxx, ninja = problems()
    assert_one([c], "warning C compiler", "withCompiler = true")
    assert_one([cxx], "warning C++ compiler", "torch.compile")
    assert_one([ninja], "warning ninja", "extensions")


@pytest.mark.parametrize("value", ["/nowhere/g++", "false", "g++ 'unclosed"])
def test_broken_compiler_in_the_environment_wins(healthy, problems, monkeypatch, value):
    monkeypatch.setenv("CXX", value)
    assert_one(problems(), "warning C++ compiler", "(from CXX) does not run", "Unset CXX")


def test_hosts_compiler_for_a_torch_in_the_store(healthy, problems, tmp_path, monkeypatch):
    make_torch(tmp_path / "nix/store/torch", tools=False)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "nix/store/torch"))
    (tmp_path / "cc").write_text("#!/bin/sh\n")
    (tmp_path / "cc").chmod(0o755)
    monkeypatch.setenv("CC", f"{tmp_path}/cc -O2")
    assert_one(problems()[:1], "warning C compiler", "is the host's")


@pytest.fixture
def command(healthy, site, monkeypatch, capsys):
    monkeypatch.setenv("WHEELMOOR_DRIVER", str(healthy.root / MULTIARCH))

    def command(*words):
        status = main(["doctor", *words])
        return status, *capsys.readouterr()

    return command


def test_json_report_for_the_python_on_path(command, python, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(python))
    status, out, _ = command("--json")
    report = json.loads(out)
    assert (status, report["ok"]) == (0, True)
    assert {"topic": "python", "status": "ok", "message": python, "remedy": None} in report[
        "findings"
    ]
    assert sum(finding["topic"] == "cards" for finding in report["findings"]) == 3


def test_text_report_for_an_environments_folder(command, python, monkeypatch):
    monkeypatch.setenv("MADE_UP_RESULT", "802")
    status, out, _ = command("--python", os.path.dirname(os.path.dirname(python)))
    assert status == 1
    assert "Remedy: On a machine with NVSwitch" in out
    assert out.endswith("the GPU from working.\n")


def test_no_python_on_path_still_examines_the_driver(command, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    status, out, _ = command()
    assert status == 0
    assert "no python3 is on PATH" in out
    assert "Made-up card 0" in out


def test_missing_python_is_bad_usage(command):
    status, out, err = command("--python", "/nowhere/python")
    assert (status, out) == (2, "")
    assert "no such program" in err


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("#!/bin/sh\nprintf 'GLIBC_2.38 not found \\377' >&2; exit 3", "GLIBC_2.38"),
        ("#!/bin/sh\nexec sleep 30", "no answer"),
        ("not a program", "can't be started"),
    ],
)
def test_broken_python(command, tmp_path, monkeypatch, script, expected):
    if expected == "no answer":
        monkeypatch.setattr(probe, "TIME_LIMIT", 0.5)
    (tmp_path / "python").write_text(script)
    (tmp_path / "python").chmod(0o755)
    status, out, _ = command("--python", str(tmp_path / "python"), "--json")
    (finding,) = (f for f in json.loads(out)["findings"] if f["topic"] == "python")
    assert (status, finding["status"]) == (1, "error")
    assert expected in finding["message"]


LEFTOVERS = ("nix-support/wheelmoor-leftovers.json", ".wheelmoor/leftovers.json")
PLUGIN = {"project": "qt", "problem": "a plugin lacks libx.so", "remedy": "Add:\n  a = [ b ];"}


@pytest.fixture
def keep(tmp_path, python):
    """Gives `./result`, whose python3 links to another prefix, a file of warnings."""

    def keep(text, name=LEFTOVERS[0]):
        for file in ("bin/python3", name):
            (tmp_path / "built" / file).parent.mkdir(parents=True)
        (tmp_path / "built/bin/python3").symlink_to(os.path.realpath(python))
        (tmp_path / "built/pyvenv.cfg").write_text("include-system-site-packages = false")
        (tmp_path / "built" / name).write_text(text)
        (tmp_path / "result").symlink_to("built")

    return keep


def report(command, *words):
    status, out, _ = command("--json", *words)
    return status, [(f["status"], f["topic"]) for f in json.loads(out)["findings"]]


@pytest.mark.parametrize("name", LEFTOVERS)
def test_warnings_come_first(command, keep, name):
    keep(json.dumps([PLUGIN, PLUGIN | {"project": "caf\udce9", "later": 1}]), name)
    status, out, _ = command("--python", "./result")
    assert status == 0
    assert out.splitlines()[:4] == [
        "warning  package: qt: a plugin lacks libx.so",
        "         Remedy: Add:",
        "           a = [ b ];",
        "warning  package: caf?: a plugin lacks libx.so",
    ]


@pytest.mark.parametrize(
    "text",
    ["", "{}", "null", "[1]", '[{"project": "a"}]', json.dumps([PLUGIN | {"remedy": 1}]), "deep"],
)
def test_damaged_warnings_give_one_warning(command, keep, text):
    keep(text.replace("deep", "[" * 100_000))
    status, found = report(command, "--python", "result")
    assert (status, [f for f in found if f[0] != "ok"]) == (0, [("warning", "package")])


def test_empty_warnings_say_nothing(command, keep):
    keep("[]")
    assert {status for status, _ in report(command, "--python", "result")[1]} == {"ok"}


@pytest.mark.parametrize(
    ("torch", "warnings", "named", "status"),
    [
        ("absent", [PLUGIN], False, 0),
        ("absent", [], True, 0),
        ("cpu", [PLUGIN], True, 0),
        ("absent", [], False, 1),
        ("cpu", [], True, 1),
        ("cuda", [PLUGIN], True, 1),
    ],
)
def test_host_has_no_errors_for_an_environment_that_uses_no_gpu(
    command, keep, site, tmp_path, monkeypatch, torch, warnings, named, status
):
    keep(json.dumps(warnings))
    if torch != "cuda":
        shutil.rmtree(site / "torch")
    if torch == "cpu":
        make_torch(site, cuda=None, ours=False)
    monkeypatch.setenv("WHEELMOOR_DRIVER", "off")
    monkeypatch.setenv("PATH", str(tmp_path / "result/bin"))
    words = ["--python", "result"] * named
    got, found = report(command, *words)
    assert got == status
    assert [kind for kind, topic in found if topic == "setting"] == (["error"] if status else [])
    assert (found[0] == ("warning", "package")) == bool(warnings)
    ending = "the GPU from working.\n" if status else "Nothing in this environment uses a GPU.\n"
    assert command(*words)[1].endswith(ending)
