"""Which release, which targets and which dependencies end up in a pin."""

from pathlib import Path

import pytest
from loopback_index import LINUX, MAC
from wheelmoor.tools.pins.uv import run as uv

ANY = "py3-none-any"


def test_whole_file(pin, index, load):
    demo = index.add("demo", "1.0", requires=["NVIDIA_Blas==2", "Jinja2"], fields=["License: MIT"])
    blas = index.add("nvidia-blas", "2", ANY)
    pin("demo", "--bundle", "NVIDIA_*")
    assert load() == {
        "format": 1,
        "name": "demo",
        "version": "1.0",
        "request": {"index": None, "bundle": ["nvidia-*"], "with": []},
        "wheels": {
            file.filename: {
                "name": file.project,
                "version": version,
                "sha256": file.sha256,
                "size": len(file.content),
                "path": file.path,
                "license": licence,
                "libraries": False,
            }
            for file, version, licence in [(demo, "1.0", "MIT"), (blas, "2", None)]
        },
        "targets": {
            "x86_64-linux": {
                "3.13": {
                    "demo": {"wheel": demo.filename, "requires": ["jinja2", "nvidia-blas"]},
                    "nvidia-blas": {"wheel": blas.filename, "requires": []},
                }
            }
        },
    }
    assert index.host not in Path("demo-1.0.json").read_text()
    assert index.requests("jinja2") == []


def test_each_platform_has_its_own_metadata(pin, index, versions_in):
    index.add("demo", "1.0", LINUX, requires=["cuda-a"])
    index.add("demo", "1.0", MAC, requires=["cuda-a"])
    index.add("demo", "1.0", "cp313-cp313-manylinux2014_aarch64")
    index.add("cuda-a", "1", LINUX, requires=["cuda-b"])
    index.add("cuda-a", "1", MAC)
    index.add("cuda-b", "1", ANY)
    pin("demo")
    assert set(versions_in()) == {"demo", "cuda-a", "cuda-b"}
    assert set(versions_in("aarch64-darwin")) == {"demo", "cuda-a"}
    assert set(versions_in("aarch64-linux")) == {"demo"}


def test_markers_are_those_of_the_target(pin, index, load):
    requires = [
        "linux; platform_system == 'Linux' and platform_machine == 'x86_64'",
        "mac; sys_platform == 'darwin' and platform_machine == 'arm64'",
        "old; python_version < '3.10'",
        "patched; python_full_version >= '3.13.1'",
        "optional; extra == 'more'",
    ]
    index.add("demo", "1.0", ANY, requires=requires)
    pin("demo")
    targets = load()["targets"]
    assert targets["x86_64-linux"]["3.9"]["demo"]["requires"] == ["linux", "old"]
    assert targets["aarch64-darwin"]["3.13"]["demo"]["requires"] == ["mac", "patched"]
    assert targets["x86_64-darwin"]["3.12"]["demo"]["requires"] == []


def test_extras_count_only_when_asked_for(pin, index, load):
    index.add("demo", "1.0", requires=["cuda-kit[All_Math]"])
    requires = [
        "cuda-kit[blas]; extra == 'all-math'",
        "nvidia-blas; extra == 'blas'",
        "numpy; extra == 'blas'",
        "nvidia-absent; extra == 'video'",
    ]
    index.add("cuda-kit", "1", ANY, requires=requires)
    index.add("nvidia-blas", "1")
    pin("demo")
    target = load()["targets"]["x86_64-linux"]["3.13"]
    assert set(target) == {"demo", "cuda-kit", "nvidia-blas"}
    assert target["cuda-kit"]["requires"] == ["numpy", "nvidia-blas"]


def test_resolver_backtracks_and_survives_cycles(pin, index, versions_in):
    index.add("demo", "1.0", requires=["cuda-a", "cuda-b<2"])
    index.add("cuda-a", "3", MAC)
    index.add("cuda-a", "2", requires=["cuda-b>=2"])
    index.add("cuda-a", "1", requires=["cuda-b"])
    index.add("cuda-b", "2")
    index.add("cuda-b", "1", requires=["cuda-a", "demo"])
    pin("demo")
    assert versions_in() == {"demo": "1.0", "cuda-a": "1", "cuda-b": "1"}


@pytest.mark.parametrize("where", ["index", "metadata"])
def test_requires_python_of_a_dependency(pin, index, versions_in, where):
    index.form = "html"
    index.add("demo", "1.0", LINUX, requires=["cuda-a"])
    index.add("demo", "1.0", "cp37-cp37m-linux_x86_64", requires=["cuda-a"])
    index.add("cuda-a", "1", ANY)
    if where == "index":
        index.add("cuda-a", "2", ANY, requires_python=">=3.10")
    else:
        index.add("cuda-a", "2", ANY, fields=["Requires-Python: >=3.10"])
    pin("demo")
    assert (versions_in(python="3.7")["cuda-a"], versions_in()["cuda-a"]) == ("1", "2")


def test_local_and_development_versions_of_dependencies(pin, index, versions_in):
    index.add("demo", "1.0", requires=["pytorch-triton==3.0+git1a2b", "cuda-a"])
    index.add("pytorch-triton", "3.0+git1a2b")
    index.add("pytorch-triton", "3.0+git9f9f")
    index.add("cuda-a", "1.dev3")
    pin("demo")
    assert versions_in() == {"demo": "1.0", "pytorch-triton": "3.0+git1a2b", "cuda-a": "1.dev3"}


def test_open_ended_wheels_reach_the_newest_python(pin, index, load):
    index.add("demo", "1.0", "cp310-abi3-linux_x86_64", fields=["Requires-Python: >=3.11"])
    index.add("demo", "1.0", "cp314-cp314t-macosx_15_0_universal2")
    index.add("demo", "1.0", "cp313-cp313-musllinux_1_2_aarch64")
    pin("demo")
    assert {system: set(pythons) for system, pythons in load()["targets"].items()} == {
        "x86_64-linux": {f"3.{minor}" for minor in range(11, uv.newest_python() + 1)},
        "aarch64-darwin": {"3.14t"},
        "x86_64-darwin": {"3.14t"},
    }


def test_an_older_uv_drops_no_python(pin, index, monkeypatch):
    index.add("demo", "1.0", ANY)
    pin("demo")
    monkeypatch.setattr(uv, "newest_python", lambda: 11)
    assert "unchanged" in pin("demo")


def test_the_most_specific_wheel_wins(pin, index, load):
    index.add("demo", "1.0", "py3-none-manylinux1_x86_64", requires_python="==3.13.*")
    index.add("demo", "1.0", f"1-{LINUX}")
    best = index.add("demo", "1.0", f"2-{LINUX}")
    pin("demo")
    assert load()["targets"]["x86_64-linux"]["3.13"]["demo"]["wheel"] == best.filename


def test_a_target_with_no_solution_is_left_out_aloud(pin, index, load):
    index.add("demo", "1.0", LINUX, requires=["triton==1"])
    index.add("demo", "1.0", MAC, requires=["triton==1"])
    index.add("triton", "1", LINUX)
    text = pin("demo")
    assert "left out aarch64-darwin 3.13" in text and "triton" in text
    assert list(load()["targets"]) == ["x86_64-linux"]


def test_no_solution_anywhere(pin, index):
    index.add("demo", "1.0", requires=["triton==2"])
    index.add("triton", "1")
    text = pin("demo", status=1)
    assert "no target" in text and "triton==2" in text
    assert not Path("demo-1.0.json").exists()


def test_a_bundled_project_that_the_index_lacks(pin, index):
    index.add("demo", "1.0", LINUX, requires=["triton"])
    index.add("demo", "1.0", MAC)
    text = pin("demo")
    assert "left out x86_64-linux 3.13" in text and "triton was not found" in text
    assert "x86_64-linux: 3.13" in pin("demo", "--bundle", "")


def test_a_bundled_requirement_by_url(pin, index):
    index.add("demo", "1.0", requires=[f"triton @ http://me:s3cret@{index.host}/t.whl"])
    text = pin("demo", status=1)
    assert "triton is required by URL" in text and "s3cret" not in text


def test_with_is_kept_changed_and_dropped(pin, index, load, versions_in):
    index.add("demo", "1.0", LINUX)
    index.add("demo", "1.0", MAC)
    index.add("helper", "1", requires=["cuda-a"])
    index.add("helper", "2")
    index.add("cuda-a", "1")
    pin("demo", "--with", "Helper==1; sys_platform == 'linux'")
    pin("demo")
    assert versions_in() == {"demo": "1.0", "helper": "1", "cuda-a": "1"}
    assert versions_in("aarch64-darwin") == {"demo": "1.0"}
    assert load()["targets"]["x86_64-linux"]["3.13"]["demo"]["requires"] == []
    pin("demo", "--with", "helper==2; sys_platform == 'linux'")
    assert versions_in() == {"demo": "1.0", "helper": "2"}
    assert "no longer pinned: helper-2" in pin("demo", "--without", "helper")
    assert "no earlier --with" in pin("demo", "--without", "helper", status=2)


def test_dependencies_stay_until_upgraded(pin, index, versions_in):
    index.add("demo", "1.0", requires=["cuda-a"])
    index.add("cuda-a", "1")
    pin("demo")
    index.add("cuda-a", "2")
    assert "unchanged" in pin("demo")
    pin("demo", "--upgrade")
    assert versions_in()["cuda-a"] == "2"


@pytest.mark.parametrize("form", ["json", "html"])
def test_yanked_files(pin, index, versions_in, form):
    index.form = form
    index.add("demo", "1.0", LINUX, requires=["cuda-a"])
    index.add("demo", "2.0", requires=["cuda-a==2"], yanked=True)
    index.add("cuda-a", "1")
    index.add("cuda-a", "2", yanked=True)
    pin("demo")
    assert versions_in() == {"demo": "1.0", "cuda-a": "1"}
    assert "demo==2.0 was yanked" in pin("demo>1.0", status=1)
    assert "`demo==2.0` is yanked" in pin("demo==2.0")
    assert versions_in(path="demo-2.0.json") == {"demo": "2.0", "cuda-a": "2"}


def test_newest_release_is_final_and_usable(pin, index):
    for version in ("1.9", "1.10", "2.0rc1"):
        index.add("demo", version)
    index.add("demo", "1.11", "cp313-cp313-win_amd64")
    assert "wrote demo-1.10.json" in pin("demo")
    assert "wrote demo-1.9.json" in pin("demo<1.10")
    assert "wrote demo-2.0rc1.json" in pin("demo==2.0rc1")
    assert "no CPython wheel" in pin("demo==1.11", status=1)
    assert "no version of demo==1.5" in pin("demo==1.5", status=1)


def test_builds_of_one_version(pin, index):
    index.add("demo", "1.0+cpu")
    index.add("demo", "1.0", MAC)
    assert "wrote demo-1.0+cpu.json" in pin("demo==1.0")
    assert "wrote demo-1.0.json" in pin("demo===1.0")
    index.add("demo", "1.0+cu130")
    assert "wrote demo-1.0+cu130.json" in pin("demo==1.0+cu130")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (["License-Expression: MIT OR Zlib", "License: Other"], "MIT OR Zlib"),
        (["License: BSD-3", "Classifier: License :: OSI Approved :: BSD License"], "BSD-3"),
        (["License: Text", "  more", "Classifier: License :: Freeware"], "Freeware"),
        (["License: UNKNOWN"], None),
    ],
)
def test_licence(pin, index, load, fields, expected):
    file = index.add("demo", "1.0", fields=fields)
    pin("demo")
    assert load()["wheels"][file.filename]["license"] == expected


def test_malformed_requirement(pin, index):
    index.add("demo", "1.0", requires=["numpy >=>1"])
    assert "malformed requirement 'numpy >=>1'" in pin("demo", status=1)


def test_a_cuda_release_gets_its_toolkit_apart(pin, index, load, versions_in):
    extra = ["nvidia-cuda-runtime==13.0", "nvidia-cuda-nvcc==13.0; extra == 'nvcc'"]
    index.add("demo", "1.0", requires=["cuda-toolkit==13.0"])
    index.add("cuda-toolkit", "13.0", requires=extra)
    index.add("nvidia-cuda-runtime", "13.0")
    text = pin("demo")
    assert "no compiler toolkit is pinned" in text and "nvidia-cuda-nvcc was not found" in text
    assert "tools" not in load()

    for version in ("13.0", "13.1"):
        index.add("nvidia-cuda-nvcc", version, requires=["nvidia-cuda-runtime"])
    pin("demo")
    assert versions_in().keys() == {"demo", "cuda-toolkit", "nvidia-cuda-runtime"}
    (nvcc,) = load()["tools"]["x86_64-linux"]["3.13"].values()
    assert load()["wheels"][nvcc["wheel"]]["version"] == "13.0"
    pin("--check", "demo-1.0.json")
