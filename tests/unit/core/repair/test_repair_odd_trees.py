"""Odd files, damaged files and bad usage."""

import os
import random
import shutil
import struct
import subprocess
import time
import tracemalloc

import pytest


def test_what_is_not_ours_is_left_alone(bench):
    pkg, gone = bench.pkg, bench.library("gone/libgone.so")
    model = bench.library("model.so", needs=[gone], flags=["-g"])
    bench.gcc("int x;", pkg / "object.o", "-c")
    bench.program("pkg/static", flags=["-static"]).chmod(0o644)
    bench.program("pkg/static-pie", flags=["-static-pie"])
    subprocess.run(["objcopy", "--only-keep-debug", model, pkg / "model.so.debug"], check=True)
    for name, at, data in (("riscv", 18, b"\xf3\0"), ("32bit", 4, b"\1"), ("freebsd", 7, b"\x09")):
        content = model.read_bytes()
        (pkg / f"{name}.so").write_bytes(content[:at] + data + content[at + len(data) :])
    shutil.copy(bench.loader, pkg)
    (pkg / "libscript.so").write_text("INPUT(libx.so.1)\n")
    (pkg / "empty.so").touch()
    (pkg / "directory.so").mkdir()
    os.mkfifo(pkg / "pipe.so")
    for name, target in (("dangling.so", "nowhere"), ("loop.so", "loop.so"), ("up", "..")):
        (pkg / name).symlink_to(target)
    before = bench.snapshot()
    result = bench.repair("--json", "--interpreter", bench.loader, "--lib", pkg)
    assert bench.snapshot() == before
    assert len(result.json["skipped"]) == 8
    assert bench.audit().status == 0


def test_odd_inputs_do_not_provide(bench):
    dep = bench.library("z/libdep.so", 3)
    main = bench.library("pkg/main.so", needs=[dep])
    content = dep.read_bytes()
    odd = {"a": b"INPUT(x)", "b": content[:500], "c": content[:18] + b"\xf3\0" + content[20:]}
    for name in "abcde":
        (bench.root / "odd" / name).mkdir(parents=True)
    for name, data in odd.items():
        (bench.root / "odd" / name / dep.name).write_bytes(data)
    os.mkfifo(bench.root / "odd/d" / dep.name)
    (bench.root / "odd/e" / dep.name).symlink_to(dep.name)
    assert "not a loadable library" in bench.refused("--lib", bench.root / "odd").err
    bench.repair("--lib", bench.root / "odd", "--lib", dep.parent)
    assert bench.load(main) == 3


@pytest.mark.parametrize("name", ["with space", "größe 中", os.fsdecode(b"\xff\xfe"), "-n" * 120])
def test_any_name_will_do(bench, name):
    dep = bench.library("dep/libdep.so", 3)
    main, helper = bench.library("main.so", needs=[dep]), bench.program("helper", [dep])
    (bench.pkg / name).mkdir(parents=True)
    main, helper = main.rename(bench.pkg / name / name), helper.rename(bench.pkg / f"{name}.x")
    assert "libdep.so" in bench.refused().err
    bench.repair("--lib", dep.parent.rename(bench.root / name))
    assert (bench.load(main), bench.run(helper)) == (3, 3)


def test_read_only_files_and_directories_keep_their_modes(bench):
    dep = bench.library("dep/libdep.so.1", 3)
    main = bench.library("pkg/main.so", needs=[dep], opens=["libdep.so"])
    helper = bench.program("pkg/helper", [dep])
    modes = {main: 0o444, helper: 0o555, bench.pkg: 0o555}
    for path, mode in modes.items():
        path.chmod(mode)
    done = bench.unprivileged("repair", bench.pkg, "--lib", dep.parent, "--dlopen=m*=libdep.so")
    assert done.status == 0, done.err
    assert {path: path.stat().st_mode & 0o7777 for path in modes} == modes
    assert (bench.load(main), bench.run(helper)) == (6, 3)


def test_an_unreadable_file_is_named(bench):
    bench.library("pkg/main.so").chmod(0)
    done = bench.unprivileged("repair", bench.pkg)
    assert (done.status, "no permission to read" in done.err) == (1, True)


@pytest.mark.parametrize("options", [[], ["--use-patchelf"]])
def test_nothing_outside_changes_through_a_link(bench, options):
    dep = bench.library("pkg/libs/libdep.so", 3)
    outside = bench.library("outside/libout.so", needs=[dep])
    helper = bench.program("outside/helper", [dep])
    helper.chmod(0o644)
    (bench.pkg / "file.so").symlink_to(outside)
    (bench.pkg / "directory").symlink_to(outside.parent)
    for name in ("hard.so", "libs/hard.so"):
        os.link(outside, bench.pkg / name)
    os.link(helper, bench.pkg / "helper")
    before = bench.snapshot(outside.parent)
    bench.repair(*options, paths=[bench.pkg, bench.pkg / "file.so"])
    assert bench.snapshot(outside.parent) == before
    assert [bench.load("pkg/hard.so"), bench.load("pkg/libs/hard.so"), bench.run("pkg/helper")] == [
        3
    ] * 3


def test_single_files_and_overlapping_paths(bench):
    dep = bench.library("dep/libdep.so", 3)
    one, other = (bench.library(f"pkg/sub/{name}.so", needs=[dep]) for name in ("one", "other"))
    untouched = other.read_bytes()
    bench.repair("--lib", dep.parent, paths=[one, one])
    assert (bench.load(one), other.read_bytes()) == (3, untouched)
    result = bench.repair("--lib", dep.parent, "--json", paths=[one.parent, bench.pkg, other])
    assert [edit["file"] for edit in result.json["edits"]] == [str(other)]


@pytest.mark.parametrize("size", [4, 17, 63, 200, 5000, -1])
def test_a_truncated_file_is_named_and_can_be_excluded(bench, size):
    bench.library("pkg/fine.so")
    cut = bench.library("pkg/cut.so")
    cut.write_bytes(cut.read_bytes()[:size])
    assert str(cut) in bench.refused().err
    assert bench.audit().kinds() == ["damaged"]
    bench.repair("--exclude=cut.so")
    assert bench.audit("--exclude=cut.so").status == 0


@pytest.mark.parametrize("option", ["--lib", "--libc", "--append-rpath", "--driver-dir"])
@pytest.mark.parametrize(("name", "reason"), [("a:b", "contains ':'"), ("$LIB", "would expand")])
def test_a_directory_that_no_search_path_can_hold_is_refused(bench, option, name, reason):
    bench.pkg.mkdir()
    (bench.root / name).mkdir()
    assert reason in bench.refused(option, bench.root / name, status=2).err


def test_so_is_one_found_below_an_input(bench):
    dep = bench.library("dep/a:b/libdep.so")
    bench.library("pkg/main.so", needs=[dep])
    assert "contains ':'" in bench.refused("--lib", bench.root / "dep").err


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("/no/such/path", "does not exist"),
        ("--lib=/no/such/path", "not a directory"),
        ("--libc=/no/such/path", "not a directory"),
        (f"--interpreter={__file__}", "not an ELF file"),
        ("--dlopen=libx.so", "FILE_GLOB=NAME"),
        ("--append-rpath=", "is empty"),
        ("--jobs=-1", "number of workers"),
    ],
)
def test_bad_usage_says_what_is_wrong(bench, option, words):
    bench.pkg.mkdir()
    assert words in bench.refused(option, status=2).err


def mutate(content, chance):
    """Damage the headers, the tables behind them, the dynamic section or the section headers."""
    data = bytearray(content)
    count, sections = struct.unpack_from("<H", data, 56)[0], struct.unpack_from("<Q", data, 40)[0]
    headers = [struct.unpack_from("<IIQQQQ", data, 64 + 56 * i) for i in range(count)]
    regions = [(16, 48), (64, 56 * count), (sections, len(data) - sections)]
    regions += [(h[2], h[5]) for h in headers if h[0] in (2, 4)] + [(0, 0x600)]
    for _ in range(chance.randint(1, 4)):
        (start, length), width = chance.choice(regions), chance.choice([1, 2, 4, 8])
        at = (start + chance.randrange(length)) // width * width
        value = chance.choice([0, 1, 64, len(data), 1 << 31, 1 << 40, -1, chance.getrandbits(14)])
        data[at : at + width] = (value % (1 << 8 * width)).to_bytes(width, "little")
    return bytes(data)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.full) for n in range(4, 40))]
)
def test_mutated_headers_cost_little_and_end_cleanly(bench, seed):
    dep = bench.library("dep/libdep.so", versions=["V1"])
    linker = ["-fuse-ld=bfd", "-fuse-ld=lld"][seed % 2]
    entries = ["/stale" * 40, "/x"][seed // 2 % 2]
    main = bench.library(
        "pkg/main.so", needs=[dep], versions=["W"], runpath=entries, flags=[linker]
    )
    content, chance, statuses = main.read_bytes(), random.Random(seed), set()
    tracemalloc.start()
    try:
        for _ in range(60):
            main.write_bytes(mutant := mutate(content, chance))
            tracemalloc.reset_peak()
            started = time.process_time()
            assert bench.audit().status in (0, 1)
            # patchelf's cost is not ours to bound, so it is kept out.
            result = bench.wheelmoor("repair", bench.pkg, "--lib", dep.parent, "--patchelf=false")
            assert time.process_time() - started < 2
            assert tracemalloc.get_traced_memory()[1] < 20 << 20
            assert main.stat().st_size < 3 * len(content)
            assert list(bench.pkg.iterdir()) == [main]
            if result.status:
                assert (result.status, main.read_bytes()) == (1, mutant)
                assert str(main) in result.err
            statuses.add(result.status)
    finally:
        tracemalloc.stop()
    assert statuses == {0, 1}


def test_many_names_for_one_long_string_are_not_all_read(bench):
    flags = ["-fuse-ld=bfd", "-Wl,--spare-dynamic-tags=20000"]
    main = bench.library("pkg/main.so", runpath="/x" * 50_000, flags=flags)
    data = bytearray(main.read_bytes())
    count = struct.unpack_from("<H", data, 56)[0]
    headers = (struct.unpack_from("<IIQQQQ", data, 64 + 56 * i) for i in range(count))
    start, size = next((h[2], h[5]) for h in headers if h[0] == 2)
    for at in range(start + size - 16 * 20000, start + size - 16, 16):
        struct.pack_into("<QQ", data, at, 1, 1000 + at % 50_000)
    main.write_bytes(data)
    assert "more data than the file holds" in bench.refused().err
