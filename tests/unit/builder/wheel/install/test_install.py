"""`wheelmoor install`: unpacking."""

import csv
import os
import random
import subprocess
import sys
import tracemalloc
import zipfile

import pytest
from installer.records import RecordEntry
from wheelmoor.builder.wheel.install import unzip

PYTHON = "python{}.{}".format(*sys.version_info)
SITE = f"lib/{PYTHON}/site-packages"
FULL = {
    "demo/__init__.py": "def main(): print('ran')",
    "demo/bin/tool": "#!/bin/sh\n",
    "demo/test/a/big.bin": "x",
    "demo/sp ace, é.txt": "",
    "demo-1.0.data/scripts/plain": "#!python\nprint('plain')\n",
    "demo-1.0.data/scripts/shell": "#!/bin/sh\n",
    "demo-1.0.data/headers/demo.h": "int demo;",
    "demo-1.0.data/data/share/demo.txt": "shared",
    "demo-1.0.data/platlib/extra.py": "",
    "demo-1.0.dist-info/entry_points.txt": "[console_scripts]\ndemo-run = demo:main\n",
}
EXECUTABLE = ("demo/bin/tool", "demo-1.0.data/scripts/plain", "demo-1.0.data/scripts/shell")


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "prefix"


@pytest.fixture
def install(wheelmoor, prefix):
    return lambda wheel, *more: wheelmoor(
        "install", wheel, "--prefix", prefix, "--python", sys.executable, "--no-compile", *more
    )


@pytest.fixture(params=["zlib", "isal.isal_zlib"])
def inflater(request, monkeypatch):
    module = pytest.importorskip(request.param, reason=f"{request.param} is not installed")
    monkeypatch.setattr(unzip, "find_spec", lambda name: request.param.startswith(name))
    assert unzip.inflater() is module


def assert_record_is_true(prefix):
    site = prefix / SITE
    rows = list(csv.reader((site / "demo-1.0.dist-info/RECORD").read_text("utf-8").splitlines()))
    on_disk = sorted(path for path in prefix.rglob("*") if path.is_file())
    assert sorted((site / row[0]).resolve() for row in rows) == on_disk
    for row in rows:
        assert row[1] or row[0].endswith("/RECORD")
        assert RecordEntry.from_elements(*row).validate((site / row[0]).read_bytes())


def test_the_result_is_the_one_installer_gives(make_wheel, install, prefix, tmp_path, snapshot):
    import installer
    from installer.destinations import SchemeDictionaryDestination
    from installer.sources import WheelFile

    wheel = make_wheel(FULL, executable=EXECUTABLE)
    reference = tmp_path / "reference"
    places = {"purelib": SITE, "platlib": SITE, "scripts": "bin", "data": ""}
    places["headers"] = f"include/{PYTHON}/demo"
    schemes = {scheme: str(reference / place) for scheme, place in places.items()}
    with WheelFile.open(wheel) as source:
        installer.install(source, SchemeDictionaryDestination(schemes, sys.executable, "posix"), {})

    assert install(wheel).status == 0

    assert_record_is_true(prefix)
    for top in (prefix, reference):  # installer's versions order and spell its rows differently.
        record = top / SITE / "demo-1.0.dist-info/RECORD"
        rows = [row.removeprefix(b"./") for row in record.read_bytes().splitlines()]
        record.write_bytes(b"\n".join(sorted(rows)))
    assert snapshot(prefix) == snapshot(reference)


def test_scripts_run(make_wheel, install, prefix):
    install(make_wheel(FULL))
    environment = {"PYTHONPATH": str(prefix / SITE)}
    assert subprocess.check_output(prefix / "bin/demo-run", env=environment) == b"ran\n"
    assert subprocess.check_output(prefix / "bin/plain") == b"plain\n"


def test_a_store_name_and_another_site(make_wheel, install, prefix):
    wheel = make_wheel(FULL, name="0a" * 16 + "-demo-1.0-2Bcpu-py3-none-any.whl")
    assert install(wheel, "--site", "./other/").status == 0
    assert (prefix / "other/extra.py").exists()
    assert "\n../bin/plain," in (prefix / "other/demo-1.0.dist-info/RECORD").read_text("utf-8")


def test_excluded_files_are_neither_written_nor_recorded(make_wheel, install, prefix):
    globs = ["--exclude=demo/test/*", "--exclude=bin/demo-run", "--exclude=extra.py"]
    lenient = ["--exclude-if-present=bin/shell", "--exclude-if-present=absent"]
    assert "excluded 4" in install(make_wheel(FULL), *globs, *lenient).out
    assert os.listdir(prefix / "bin") == ["plain"]
    assert not (prefix / SITE / "demo/test").exists()
    assert_record_is_true(prefix)


def test_stale_exclusions_are_all_named_before_anything_is_written(make_wheel, install, prefix):
    result = install(make_wheel(FULL), "--exclude=demo/gone/*", "--exclude=demo/test")
    assert result.status == 1
    assert "'demo/gone/*', 'demo/test'" in result.err
    assert not prefix.exists()


def test_gaps_in_the_wheels_record_are_filled(make_wheel, install, prefix):
    record = "a.py,sha256=stale,999\n\n"
    files = {"a.py": "1", "b.py": "2", "__pycache__/a.cpython-311.pyc": "foreign"}
    assert install(make_wheel({**files, "demo-1.0.dist-info/RECORD": record})).status == 0
    assert not (prefix / SITE / "__pycache__").exists()
    assert_record_is_true(prefix)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"../../../../escape": ""}, "outside"),
        ({"demo-1.0.data/data/../../../escape": ""}, "outside"),
        ({"{tmp}/escape": ""}, "outside"),
        ({"demo-1.0.dist-info/entry_points.txt": "[gui_scripts]\n../../escape=a:b"}, "outside"),
        ({"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\nx = ?"}, "entry_points.txt"),
        ({"demo-1.0.dist-info/entry_points.txt": "no section"}, "entry_points.txt"),
        ({"demo-1.0.data/odd/a": ""}, "valid .data subdirectory"),
        ({"demo-1.0.data/purelib": ""}, "no subdirectory"),
        ({"demo-1.0.dist-info/WHEEL": "Wheel-Version: 2.0"}, "Wheel-Version 2.0"),
        ({"demo-1.0.dist-info/WHEEL": None}, "WHEEL is missing"),
        ({"demo-1.0.dist-info/RECORD": None}, "RECORD is missing"),
        ({"demo-1.0.dist-info/RECORD": "one,two"}, "expected 3 elements"),
        ({"demo-1.0.dist-info/RECORD": b"\xff"}, "RECORD is not UTF-8"),
        ({"other-1.dist-info/METADATA": ""}, "2 .dist-info"),
        ({"a": "", "a/b": ""}, "both a file and a directory"),
        ({"a": "1", "./a": "2"}, "two different files"),
        ({"a/" * 1200 + "b": ""}, "more than 200 folders deep"),
    ],
)
def test_invalid_wheels_are_refused(make_wheel, install, tmp_path, files, words):
    wheel = make_wheel({name.format(tmp=tmp_path): content for name, content in files.items()})
    result = install(wheel)
    assert result.status == 1
    assert words in result.err
    assert list(tmp_path.iterdir()) == [wheel]


def test_a_cut_download_is_refused(make_wheel, install):
    wheel = make_wheel(FULL)
    wheel.write_bytes(wheel.read_bytes()[:500])
    assert "check that the download is complete" in install(wheel).err


def test_existing_files_and_links_out_of_the_prefix_are_refused(
    make_wheel, install, tree, tmp_path, snapshot
):
    wheel = make_wheel(FULL)
    prefix = tree("prefix", {"bin/plain": "mine"})
    (prefix / "share").symlink_to(tree("outside", {}))
    before = snapshot(tmp_path)
    assert "share is not a directory inside the prefix" in install(wheel).err
    assert "plain exists already" in install(wheel, "--exclude=share/*").err
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_member_is_named_and_nothing_stays(make_wheel, install, tree, inflater, method):
    wheel = make_wheel({**FULL, "demo/big": random.Random(1).randbytes(99_999)}, method=method)
    data = bytearray(wheel.read_bytes())
    data[50_000] ^= 1
    wheel.write_bytes(data)
    prefix = tree("prefix", {"bin/mine": ""})
    result = install(wheel, "--jobs=2")
    assert result.status == 1
    assert "cannot read demo/big" in result.err
    assert sorted(prefix.rglob("*")) == [prefix / "bin", prefix / "bin/mine"]


def test_sizes_around_the_buffers(make_wheel, install, prefix, inflater, monkeypatch):
    monkeypatch.setattr(unzip, "CHUNK", 4096)
    rng = random.Random(2)
    files = {}
    for size in (0, 1, 1023, 1024, 4095, 4096, 4097, 8192, 4096 * 40, 300_001):
        files[f"zeros{size}"] = bytes(size)
        files[f"noise{size}"] = rng.randbytes(size)
        files[f"text{size}"] = bytes(rng.choices(b"aaaaab\n", k=size))
    assert install(make_wheel(files), "--jobs=3").status == 0
    assert [name for name in files if (prefix / SITE / name).read_bytes() != files[name]] == []


def test_other_compression_methods(make_wheel, install, prefix):
    pytest.importorskip("bz2")
    assert install(make_wheel(FULL, method=zipfile.ZIP_BZIP2)).status == 0
    assert_record_is_true(prefix)


def test_memory_does_not_grow_with_a_member(make_wheel, install, prefix, inflater):
    size = 48 * unzip.CHUNK
    wheel = make_wheel({"big": bytes(size)})
    tracemalloc.start()
    try:
        install(wheel)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (prefix / SITE / "big").stat().st_size == size
    assert peak < size / 4


def test_a_failed_write_leaves_nothing(make_wheel, prefix):
    wheel = make_wheel({**FULL, "demo/big": bytes(1_000_000)})
    limited = (
        "import resource, sys; from wheelmoor.tools.cli import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999)); sys.exit(main())"
    )
    arguments = ["install", wheel, "--prefix", prefix, "--python", sys.executable]
    result = subprocess.run([sys.executable, "-c", limited, *arguments], capture_output=True)
    assert result.returncode == 1
    assert b"demo/big" in result.stderr
    assert b"Traceback" not in result.stderr
    assert os.listdir(prefix) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name a wheel"),
        (["absent.whl"], "not a file"),
        (["{wheel}", "--compile-only"], "takes no wheel"),
        (["--compile-only"], "is not a directory"),
        (["{wheel}", "--site=../up"], "below the prefix"),
        (["{wheel}", "--jobs=0"], "1 or more"),
    ],
)
def test_bad_usage(wheelmoor, make_wheel, prefix, arguments, words):
    arguments = [argument.format(wheel=make_wheel({})) for argument in arguments]
    result = wheelmoor("install", *arguments, "--prefix", prefix, "--python", sys.executable)
    assert result.status == 2
    assert words in result.err


@pytest.mark.parametrize("first", ["console_scripts", "gui_scripts"])
def test_of_two_files_at_one_path_pips_wins(make_wheel, wheelmoor, tmp_path, first):
    second = {"console_scripts": "gui_scripts", "gui_scripts": "console_scripts"}[first]
    commands = f"[{first}]\nrun = demo:main\n[{second}]\nrun = demo:main\n"
    files = {
        "demo.py": "def main(): print('root')",
        "demo-1.0.data/purelib/demo.py": "def main(): print('entry point')",
        "demo-1.0.data/scripts/run": "#!python\nprint('script')",
        "demo-1.0.data/scripts/plain": "#!/bin/sh\necho stored as 644",
        "demo-1.0.dist-info/entry_points.txt": commands,
    }
    out = tmp_path / "out"
    wheel = make_wheel(files)
    assert wheelmoor("install", wheel, "--prefix", out, "--python", sys.executable).status == 0
    ran = subprocess.check_output(out / "bin/run", env={"PYTHONPATH": str(out / SITE)})
    assert ran == b"entry point\n"
    assert subprocess.check_output(out / "bin/plain") == b"stored as 644\n"
    assert (out / SITE / "demo-1.0.dist-info/RECORD").read_text().count("bin/run,") == 1
