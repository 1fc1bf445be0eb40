"""A venv's packages get what a build gives them."""

import json
import shutil
from pathlib import Path

import pytest
from wheelmoor.core.repair import elf
from wheelmoor.tools.venv import graph

CASES = json.loads(Path(__file__).with_name("graph-cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_the_cases_that_nix_is_tested_on(case):
    requires = case["requires"]
    nodes = graph.nodes(dict.fromkeys(requires, case["version"]), requires, "x86_64-linux")
    for name, expected in case["expected"].items():
        node = nodes[name]
        found = {"traits": sorted(node.traits), "opened": node.opened}
        assert {key: found[key] for key in expected} == expected


def test_requirements_go_by_markers_and_extras():
    declared = {
        "app": ["Lib_A[gpu]>=1", "mac; sys_platform == 'darwin'", "?!"],
        "lib-a": ["cuda[all]; extra == 'gpu'", "docs; extra == 'docs'"],
        "cuda": ["nvcc; extra == 'all'", "lib-a[gpu]"],
    }
    assert graph.requirements(declared, {"sys_platform": "linux"}) == {
        "app": {"lib-a"},
        "lib-a": {"cuda"},
        "cuda": {"nvcc", "lib-a"},
    }


def test_a_library_is_opened_from_the_same_cuda_version(bench):
    for major in (12, 13):
        nvrtc = bench.library(f"cu{major}/nvrtc/libnvrtc.so.{major}", major)
        builtins = bench.library(f"cu{major}/nvrtc/libnvrtc-builtins.so.{major}")
        bench.install(f"nvidia-cuda-nvrtc-cu{major}", nvrtc, builtins)
    opener = bench.library("cu12/blas/libcublasLt.so.12", opens="libnvrtc.so")
    bench.install("nvidia-cublas-cu12", opener)
    bench.mend()
    assert bench.value(opener) == "12"
    assert "changed 0 files" in bench.mend("--allow-missing", "other")

    record = bench.site / "nvidia_cublas_cu12-1.dist-info/RECORD"
    assert "libnvrtc.so," in record.read_text()
    for info in bench.site.glob("nvidia_cuda_nvrtc*"):
        shutil.rmtree(info)
    bench.mend()
    assert "libnvrtc" not in record.read_text() and not list(opener.parent.glob(".wheelmoor*"))


@pytest.mark.skipif(not shutil.which("patchelf"), reason="needs patchelf")
def test_the_nccl_of_paddle_gets_a_soname_of_its_own(bench):
    nccl = bench.library("nvidia/nccl/lib/libnccl.so.2", 11)
    bench.install("nvidia-nccl-cu11", nccl)
    paddle = bench.library("paddle/libphi.so", opens="libnccl.so")
    source = bench.file("paddle/__init__.py", "\ntry:\n    from paddle.")
    bench.install("paddlepaddle-gpu", paddle, source, version="2.6.2")
    bench.mend(status=1)  # Its other edits have no files here.
    assert elf.read(str(nccl), elf.architecture(str(nccl))).soname == "libnccl-cu11.so.2"
    assert bench.value(paddle) == "11"


def test_a_library_that_python_opens(bench, rare):
    code = "import ctypes; print(ctypes.CDLL('librare.so.1').entry())"
    bench.install("opener", bench.file("opener.py", code))
    assert "fits no installed" in bench.mend("--dlopen", "typo.py=librare.so.1", status=2)
    bench.mend("--lib", rare.parent, "--dlopen", "opener.py=librare.so.1")
    assert bench.python("import opener") == "7"
    assert "changed 0 files" in bench.mend("--allow-missing", "other")


def test_bash_is_the_stores_in_any_program(bench):
    script, data = (bench.file(f"kaleido/{n}", "#!/bin/bash -e\nls\n") for n in ("run", "data"))
    script.chmod(0o755)
    bench.install("kaleido", script, data)
    bench.mend()
    assert script.read_text() == "#!/shell/bin/bash -e\nls\n" and script.stat().st_mode & 0o100
    assert data.read_text().startswith("#!/bin/bash")
    bench.know(shell="/newer/bin/bash")
    bench.mend()
    assert script.read_text().startswith("#!/newer/bin/bash -e")


def test_the_audit_finds_what_a_library_of_the_inputs_lacks(bench, rare):
    middle = bench.library(bench.system / "libmiddle.so.1", needs=rare)
    bench.install("top", bench.library("top.so", needs=middle))
    assert "librare.so.1 is needed" in bench.mend(status=1)


def test_edits_move_to_a_new_compiler_and_none_is_made_twice(bench):
    source = "cmdclass = attr.get('cmdclass', {})"
    file = bench.file("paddle/utils/cpp_extension/cpp_extension.py", source)
    bench.install("paddlepaddle", file, version="3.3.1")
    bench.mend(status=1)  # Its other edits have no files here.
    first = file.read_text()
    assert "'/gcc/bin/g++'" in first
    bench.know(toolchain={"cc": "/new/bin/cc", "cxx": "/new/bin/g++", "ninja": "/new/bin/ninja"})
    bench.mend(status=1)
    assert file.read_text() == first.replace("/gcc/", "/new/")
