"""What is in the process after `load()`, as judged by the real loader."""

import ast
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from made_up_hosts import CURRENT, DECOYS, LAYOUTS, MULTIARCH, NEXT, OLD, expected_events
from wheelmoor.builder.gpu import finder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_driver_is_reached_by_name_before_and_after_an_upgrade(host, run, layout):
    for version in (CURRENT, NEXT):  # The first version's files stay behind.
        LAYOUTS[layout](host, version)
        outcome = run("finder.load(True, root); use('libcuda.so')")
        assert outcome.events == expected_events(layout, version)
        assert not {os.path.basename(path) for path in outcome.mapped} & set(DECOYS)
        assert outcome.stderr == ""
    assert not [path for path in outcome.mapped if CURRENT in path]


def test_nothing_is_reached_without_load(host, run, no_real_driver):
    LAYOUTS["ubuntu"](host, CURRENT)
    assert run("result = opens('libcuda.so.1')").result is False


def test_library_linked_against_the_driver_loads(host, run, workshop):
    LAYOUTS["fedora"](host, CURRENT)
    user = workshop.library("libuser.so", "1", needs=("libcuda.so.1", "libnvidia-ml.so.1"))
    outcome = run(f"finder.load(root=root); use({str(user)!r})")
    assert outcome.events["cuInit"] == CURRENT


def test_load_leaves_cuda_and_the_process_alone(host, run):
    LAYOUTS["ubuntu"](host, CURRENT)
    outcome = run(
        "events = []; before = dict(os.environ)\n"
        "sys.addaudithook(lambda event, _: events.append(event))\n"
        "finder.load(True, root)\n"
        "import ctypes\n"
        "stack = [line for line in open('/proc/self/maps', 'rb').read().splitlines()"
        " if line.endswith(b'[stack]')]\n"
        "result = {\n"
        "  'started': [e for e in events if e.startswith(('subprocess', 'os.', 'tempfile'))\n"
        "              and e not in ('os.listdir', 'os.scandir')],\n"
        "  'environment changed': before != dict(os.environ),\n"
        "  'global symbols': hasattr(ctypes.CDLL(None), 'cuInit'),\n"
        "  'executable stack': b'x' in stack[0].split()[1],\n"
        "}"
    )
    assert outcome.mapped
    assert outcome.events == {}
    assert not any(outcome.result.values()), outcome.result


def test_no_driver_is_silent_and_imports_nothing(run):
    outcome = run(
        "before = set(sys.modules); finder.load(True, root)\n"
        "result = [sorted(set(sys.modules) - before), finder.find_directory(root)]"
    )
    assert (outcome.result, outcome.stderr) == ([[], None], "")


def test_copies_share_their_work_and_a_later_one_adds_the_unversioned_name(host, run, package):
    LAYOUTS["fedora"](host, CURRENT)
    shutil.copytree(package, package.with_name("other"))
    outcome = run(
        "from other import _wheelmoor_driver as other\n"
        "finder.load(root=root); other.load(True, root)\n"
        "descriptors = os.listdir('/proc/self/fd')\n"
        "finder.load(True, root); other.load(True, root); use('libcuda.so')\n"
        "result = descriptors == os.listdir('/proc/self/fd')",
        WHEELMOOR_DRIVER="/nowhere",
    )
    assert outcome.result is True
    assert outcome.events["cuInit"] == CURRENT
    assert outcome.stderr.count("\n") == 1


def test_unversioned_name_needs_no_writable_directory(host, run):
    LAYOUTS["fedora"](host, CURRENT)
    code = "sys.modules['tempfile'] = None; finder.load(True, root); use('libcuda.so')"
    assert run(code, HOME="/nowhere", TMPDIR="/nowhere").events["cuInit"] == CURRENT


def test_unversioned_name_without_memfd_leaves_no_file(host, run, tmp_path):
    LAYOUTS["fedora"](host, CURRENT)
    refusal, scratch = tmp_path / "refusal.so", tmp_path / "scratch"
    scratch.mkdir()
    source = "int memfd_create(void) { return -1; }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", refusal], input=source.encode(), check=True)
    outcome = run("finder.load(True, root); use('libcuda.so')", LD_PRELOAD=refusal, TMPDIR=scratch)
    assert outcome.events["cuInit"] == CURRENT
    assert list(scratch.iterdir()) == []


def test_forked_child_can_use_the_driver(host, run):
    LAYOUTS["fedora"](host, CURRENT)
    code = "finder.load(True, root)\nif not os.fork(): use('libcuda.so'); os._exit(0)\nos.wait()"
    assert run(code).events == expected_events("fedora", CURRENT)


def test_stale_companions_stay_out(host, run):
    host.driver("usr/lib64", OLD)
    host.put(f"usr/lib64/libcuda.so.{CURRENT}", "libcuda.so.1", CURRENT, "CUDA")
    host.link("usr/lib64/libcuda.so.1", f"usr/lib64/libcuda.so.{CURRENT}")
    host.kernel_module(CURRENT)
    assert run("finder.load(root=root)").mapped == [f"usr/lib64/libcuda.so.{CURRENT}"]


def test_stale_link_gives_way_to_the_right_file(host, run):
    host.driver("usr/lib64", OLD)
    host.driver("usr/lib64", CURRENT)
    host.link("usr/lib64/libnvidia-nvvm.so.4", f"usr/lib64/libnvidia-nvvm.so.{OLD}")
    assert run().events == expected_events("fedora", CURRENT)


def test_companion_that_needs_a_host_library_is_left_out(host, run):
    LAYOUTS["ubuntu"](host, CURRENT)
    name = f"libnvidia-pkcs11.so.{CURRENT}"
    host.put(f"{MULTIARCH}/{name}", name, CURRENT, needs=("libhostonly.so.1",))
    outcome = run(LD_LIBRARY_PATH=host.root / "elsewhere")
    assert outcome.events == expected_events("ubuntu", CURRENT)
    assert not [path for path in outcome.mapped if "pkcs11" in path or "hostonly" in path]


def test_drivers_runtime_needs_come_from_the_packages_own_search_path(host, run, package):
    host.driver("usr/lib64", CURRENT)
    host.put(f"usr/lib64/libcuda.so.{CURRENT}", "libcuda.so.1", CURRENT, "CUDA", ("libcxx.so.6",))
    host.put("usr/lib64/libcxx.so.6", "libcxx.so.6", "decoy")
    host.put("store/gcc/lib/libcxx.so.6", "libcxx.so.6", "ours")
    (package / "lib").mkdir()
    command = ["cc", "-shared", "-xc", os.devnull, "-o", package / "lib/libnative.so"]
    subprocess.run([*command, f"-Wl,-rpath,$ORIGIN:{host.root}/store/gcc/lib"], check=True)
    outcome = run()
    assert outcome.events["cuInit"] == CURRENT
    assert [path for path in outcome.mapped if "cxx" in path] == ["store/gcc/lib/libcxx.so.6"]


def test_drivers_own_dependency_may_be_in_another_of_its_directories(host, run):
    LAYOUTS["tegra"](host, CURRENT)
    host.path(f"{MULTIARCH}/nvidia/libnvos.so").rename(host.path(f"{MULTIARCH}/tegra/libnvos.so"))
    assert run().events == expected_events("tegra", CURRENT)


def test_loaded_stub_is_not_offered_for_linking(host, run):
    LAYOUTS["kubernetes"](host, CURRENT)
    stub = host.root / "usr/local/cuda/lib64/stubs/libcuda.so.1"
    assert run(f"result = [opens({str(stub)!r}), finder.find_directory(root)]").result == [
        True,
        None,
    ]


def test_companion_with_another_soname_answers_to_its_file_name(host, run):
    LAYOUTS["wsl"](host, CURRENT)
    host.put("usr/lib/wsl/lib/libdxcore.so", "libdxcore.so.0", CURRENT, "DXCORE")
    assert run().events == expected_events("wsl", CURRENT)


def test_driver_that_cannot_load_gives_one_warning(host, run):
    host.put("usr/lib64/libcuda.so.1", "libcuda.so.1", CURRENT, "CUDA", ("libhostonly.so.1",))
    host.decoys("usr/lib64")
    outcome = run("finder.load(True, root); finder.load(True, root)")
    assert outcome.mapped == []
    assert outcome.stderr.count("\n") == 1
    assert "libhostonly.so.1" in outcome.stderr
    assert "wheelmoor doctor" in outcome.stderr


def test_warning_survives_a_missing_stderr(run):
    code = "sys.stderr = None; finder.load(root=root); result = 'imported'"
    assert run(code, WHEELMOOR_DRIVER="/nowhere").result == "imported"


def test_damaged_headers_never_raise(workshop, tmp_path):
    original = workshop.library("libcuda.so.1", CURRENT, "CUDA").read_bytes()
    chance, verdicts = random.Random(1), set()
    for _ in range(500):
        image = bytearray(original)
        for _ in range(8):
            image[chance.randrange(16, 600)] = chance.choice([0, 1, 2, 127, 255])
        (tmp_path / "libcuda.so.1").write_bytes(image)
        verdicts.add(finder.fault(str(tmp_path / "libcuda.so.1")))
    assert verdicts == {None, "not a whole library for this machine"}


def test_source_is_python_37_and_stands_alone():
    tree = ast.parse(Path(finder.__file__).read_text(), feature_version=(3, 7))
    imported = {n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)}
    imported |= {a.name for n in ast.walk(tree) if isinstance(n, ast.Import) for a in n.names}
    assert imported == {"__future__", "ctypes", "glob", "os", "struct", "sys", "tempfile"}
