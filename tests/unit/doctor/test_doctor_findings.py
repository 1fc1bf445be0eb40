"""The doctor on made-up hosts and environments, with CUDA started in a real child process."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from made_up_hosts import CLOSED_MODULE, CURRENT, LAYOUTS, MULTIARCH, NEXT, OLD, OPEN_MODULE
from wheelmoor import doctor, driver
from wheelmoor.cli import main
from wheelmoor.doctor import probe


def make_torch(site, cuda="13.0", ours=True, tools=True):
    directory = site / "torch"
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "__init__.py").write_text("raise SystemExit('the doctor must not import torch')")
    (directory / "version.py").write_text(f"__version__ = '2.16.0'\ncuda: Optional[str] = {cuda!r}")
    if ours:
        shutil.copy(driver.__file__, directory / "_wheelmoor_driver.py")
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


def test_card_too_old_for_the_wheel(healthy, problems, monkeypatch):
    monkeypatch.setenv("MADE_UP_CAPABILITY", "70")
    assert_one(problems(), "error cards", "7.5", "Made-up card 0")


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
