"""Which of several candidates becomes the driver."""

import os
import shutil
import subprocess

import pytest
from made_up_hosts import (
    CLOSED_MODULE,
    CURRENT,
    LAYOUTS,
    MULTIARCH,
    NEXT,
    OLD,
    OPEN_MODULE,
    expected_events,
)
from wheelmoor.builder.gpu import finder


def test_nixos_link_comes_before_the_hosts_directories(host, run):
    LAYOUTS["ubuntu"](host, CURRENT)
    LAYOUTS["nixos"](host, CURRENT)
    outcome = run("finder.load(root=root); result = finder.find_directory(root)")
    assert outcome.result == f"{host.root}/run/opengl-driver/lib"
    assert all(path.startswith("opt/store/") for path in outcome.mapped)


def test_driver_that_matches_the_kernel_beats_a_stale_one(host, run):
    LAYOUTS["nixos"](host, OLD)
    LAYOUTS["fedora"](host, CURRENT)
    assert run().events == expected_events("fedora", CURRENT)


def test_library_path_beats_the_host(host, run):
    LAYOUTS["nixos"](host, CURRENT)
    host.driver("nixgl", NEXT)
    outcome = run(LD_LIBRARY_PATH=f"/nowhere::{host.root}/nixgl")
    assert outcome.events == expected_events("nixos", NEXT)


def test_loaded_driver_beats_the_host_and_gets_its_companions(host, run):
    LAYOUTS["ubuntu"](host, CURRENT)
    host.driver("mine", NEXT)
    outcome = run("opens(root + '/mine/libcuda.so.1'); finder.load(True, root); use('libcuda.so')")
    assert outcome.events == expected_events("ubuntu", NEXT)
    assert all(path.startswith("mine/") for path in outcome.mapped)


@pytest.mark.parametrize("value", ["mine", "mine/", "mine/libcuda.so.1", f"mine/libcuda.so.{NEXT}"])
def test_variable_beats_the_library_path(host, run, value):
    LAYOUTS["ubuntu"](host, CURRENT)
    host.driver("nixgl", CURRENT)
    host.driver("mine", NEXT)
    outcome = run(
        WHEELMOOR_DRIVER=f"~/{value}", HOME=host.root, LD_LIBRARY_PATH=host.root / "nixgl"
    )
    assert (outcome.events, outcome.stderr) == (expected_events("ubuntu", NEXT), "")


def test_variable_that_comes_too_late_says_so(host, run):
    host.driver("first", CURRENT)
    host.driver("mine", NEXT)
    code = "opens(root + '/first/libcuda.so.1'); finder.load(root=root); use()"
    outcome = run(code, WHEELMOOR_DRIVER=host.root / "mine")
    assert outcome.events["cuInit"] == CURRENT
    assert "was loaded first" in outcome.stderr


@pytest.mark.parametrize("value", ["off", "OFF", " off\n"])
def test_off(host, run, value):
    LAYOUTS["ubuntu"](host, CURRENT)
    outcome = run(
        "finder.load(True, root); result = finder.find_directory(root)", WHEELMOOR_DRIVER=value
    )
    assert (outcome.result, outcome.mapped, outcome.stderr) == (None, [], "")


def test_off_still_names_the_directory_that_the_loader_searches_itself(host, run):
    LAYOUTS["nixos"](host, CURRENT)
    outcome = run("result = finder.find_directory(root)", WHEELMOOR_DRIVER="off")
    assert outcome.result == f"{host.root}/run/opengl-driver/lib"


@pytest.mark.parametrize(
    "value",
    ["absent", "etc", "usr/local/cuda/lib64/stubs", "usr/local/nvidia/lib64/libcudart.so.13"],
)
def test_wrong_value_warns_once_and_the_search_goes_on(host, run, value):
    LAYOUTS["kubernetes"](host, CURRENT)
    code = "finder.load(root=root); finder.find_directory(root); use()"
    outcome = run(code, WHEELMOOR_DRIVER=host.root / value)
    assert outcome.events["cuInit"] == CURRENT
    assert outcome.stderr.startswith("wheelmoor: ignoring WHEELMOOR_DRIVER=")
    assert outcome.stderr.count("\n") == 1


def _stub_in_its_directory(host, file):
    host.put("toolkit/stubs/libcuda.so", "libcuda.so.1", "stub", "CUDA")
    file.symlink_to(host.root / "toolkit/stubs/libcuda.so")


def _copied_stub(host, file):
    source = "".join(f"int cuEntry{n}x(void) {{ return 34; }}\n" for n in range(300))
    command = ["cc", "-shared", "-nostdlib", "-xc", "-", "-Wl,-soname,libcuda.so.1", "-o", file]
    subprocess.run(command, input=source.encode(), check=True)


def _edited(edit):
    def make(host, file):
        file.write_bytes(edit(host.workshop.library("libcuda.so.1", NEXT, "CUDA").read_bytes()))

    return make


IMPOSTORS = {
    "stub": _stub_in_its_directory,
    "copied stub": _copied_stub,
    "32-bit": _edited(lambda image: image[:4] + b"\1" + image[5:]),
    "other machine": _edited(lambda image: image[:18] + b"\x15\0" + image[20:]),
    "cut short": _edited(lambda image: image[:5000]),
    "empty": _edited(lambda image: b""),
    "linker script": _edited(lambda image: b"INPUT(libcuda.so.1.1)\n"),
    "looping link": lambda host, file: file.symlink_to(file),
    "directory": lambda host, file: file.mkdir(),
    "pipe": lambda host, file: os.mkfifo(file),
}


@pytest.mark.parametrize("kind", IMPOSTORS)
def test_impostor_is_passed_over(host, run, kind):
    LAYOUTS["fedora"](host, CURRENT)
    IMPOSTORS[kind](host, host.path(f"{MULTIARCH}/libcuda.so.1"))
    # A pipe on LD_LIBRARY_PATH would block the loader itself.
    outcome = run(LD_LIBRARY_PATH="" if kind == "pipe" else host.root / MULTIARCH)
    assert (outcome.events, outcome.stderr) == (expected_events("fedora", CURRENT), "")


def test_forward_compatibility_is_not_used_unless_enabled(host, run):
    LAYOUTS["forward_compatible"](host, CURRENT)
    host.path("etc/ld.so.cache").unlink()
    assert run().events == expected_events("fedora", OLD)


def test_forward_compatibility_older_than_the_kernel_is_passed_over(host, run):
    LAYOUTS["forward_compatible"](host, CURRENT)
    LAYOUTS["fedora"](host, NEXT)
    assert run().events == expected_events("fedora", NEXT)


def test_forward_compatibility_mounted_beside_the_hosts_driver(host, run):
    LAYOUTS["ubuntu"](host, OLD)
    host.driver(MULTIARCH, CURRENT, nvml=False)
    assert run().events == expected_events("forward_compatible", CURRENT)


@pytest.mark.parametrize(("module", "flavour"), [("nvgpu", "nvgpu"), ("nvidia", "openrm")])
def test_jetpack_with_the_drivers_of_two_boards(host, run, module, flavour):
    for each in ("nvgpu", "openrm"):
        LAYOUTS["jetpack"](host, CURRENT, each)
    host.path(f"sys/module/{module}").mkdir()
    outcome = run("finder.load(root=root); use(); result = finder.find_directory(root)")
    assert outcome.result == f"{host.root}/opt/nvidia/l4t-gpu-libs/{flavour}"
    assert outcome.events == expected_events("jetpack", CURRENT)


def test_container_on_wsl(host, run):
    LAYOUTS["wsl"](host, CURRENT)
    store = f"usr/lib/wsl/drivers/nv.inf_{CURRENT}"
    host.path("usr/lib/wsl/lib/libcuda.so.1").rename(host.path(f"{store}/libcuda_loader.so"))
    host.path("usr/lib/wsl/lib/libnvidia-ml.so.1").unlink()
    host.link(f"{store}/libcuda.so.1", f"{store}/libcuda_loader.so")
    host.loader_cache(f"{store}/libcuda.so.1")
    assert run().events == expected_events("wsl", CURRENT)


def test_plain_copies_take_their_version_from_the_kernel(host, run):
    """Apptainer binds each name as a file of its own."""
    host.driver("original", CURRENT)
    host.kernel_module(CURRENT)
    shutil.copytree(host.root / "original", host.root / "bound")
    assert run(WHEELMOOR_DRIVER=host.root / "bound").events == expected_events("arch", CURRENT)


@pytest.mark.parametrize("form", ["new", "compat"])
def test_unusual_directory_is_found_in_ldconfigs_own_cache(host, run, form):
    ldconfig = shutil.which("ldconfig", path=os.defpath + ":/sbin:/usr/sbin")
    if not ldconfig:
        pytest.skip("no ldconfig on this machine")
    host.driver("opt/site/nvidia", CURRENT)
    host.decoys("opt/site/nvidia")
    host.path("etc/ld.so.conf").write_text("/opt/site/nvidia\n")
    subprocess.run([ldconfig, "-r", host.root, "-c", form], check=True)
    assert run().events == expected_events("arch", CURRENT)


@pytest.mark.parametrize("cut", [10, 22, 50, 80])
def test_damaged_cache_is_harmless(host, cut):
    LAYOUTS["kubernetes"](host, CURRENT)
    cache = host.path("etc/ld.so.cache")
    cache.write_bytes(cache.read_bytes()[:cut] + b"\xff" * 9 + b"libcuda.so.1")
    assert finder.find_directory(str(host.root)) == f"{host.root}/usr/local/nvidia/lib64"


@pytest.mark.parametrize("wording", [OPEN_MODULE, CLOSED_MODULE])
@pytest.mark.parametrize("version", ["565.77", "550.127.05"])
def test_kernel_version(host, wording, version):
    host.kernel_module(version, wording)
    assert finder.kernel_version(str(host.root)) == version


def test_kernel_version_from_sysfs(host):
    assert finder.kernel_version(str(host.root)) is None
    host.path("sys/module/nvidia/version").write_text(CURRENT + "\n")
    assert finder.kernel_version(str(host.root)) == CURRENT


@pytest.mark.parametrize("layout", sorted(set(LAYOUTS) - {"bare_container"}))
def test_directory_can_be_linked_against(host, layout, tmp_path):
    LAYOUTS[layout](host, CURRENT)
    directory = finder.find_directory(str(host.root))
    command = ["cc", "-shared", "-nostdlib", "-o", tmp_path / "user.so", "-xc", "-fPIC", "-"]
    command += ["-L", directory, "-l:libcuda.so.1", "-Wl,--no-undefined"]
    source = "int cuInit(int); int start(void) { return cuInit(0); }"
    assert subprocess.run(command, input=source.encode()).returncode == 0
    assert "stubs" not in directory
