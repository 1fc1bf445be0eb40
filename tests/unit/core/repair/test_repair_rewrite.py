"""The in-place writer, over the layouts that linkers make."""

import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import mutants
import pytest
from elftools.elf.elffile import ELFFile
from wheelmoor.core.repair import elf, journal, rewrite

SAFETY = Path(__file__).parents[3] / "benchmark/writer_safety.py"


def variation(chance, linker):
    flags = [f"-fuse-ld={linker}"]
    choices = [
        ["-Wl,--build-id=none", "-Wl,--build-id=sha1"],
        ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv", "-Wl,--hash-style=both"],
        ["-Wl,-z,relro,-z,now", "-Wl,-z,norelro", "-Wl,-z,relro"],
        ["-Wl,-z,max-page-size=0x1000", "-Wl,-z,max-page-size=0x10000"],
        ["-Wl,-z,execstack", "-Wl,-z,noexecstack"],
        ["-s", "-g", "-O2"],
    ]
    if linker != "gold":
        choices.append(["-Wl,-z,separate-code", "-Wl,-z,noseparate-code"])
    if linker != "lld":
        choices.append(["-Wl,--spare-dynamic-tags=1", "-Wl,--spare-dynamic-tags=5"])
    return flags + [chance.choice(options) for options in choices]


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 8))]
)
def test_linker_variations_keep_the_five_safety_properties(bench, linker, seed):
    chance = random.Random(f"{linker} {seed}")
    dep = bench.library("dep/libdep.so", 100, versions=["V1"])
    paths = []
    for number in range(8):
        source = "".join(
            f"int spare{i}(void) {{ return {i}; }}" for i in range(chance.choice([0, 60]))
        )
        source += f"char zeros[{chance.choice([1, 300_000])}]; __thread int local = 1;"
        for size in chance.sample([4, 8, 8], chance.randint(0, 2)):
            name = f"n{len(source)}"
            source += f"""__attribute__((used, aligned({size}), section(".note.{name}")))
                static const unsigned {name}[] = {{4, 8, 77, 0x585858, 1, 2}};"""
        path = chance.choice([None, "/old", "/old" * 80])
        options = {chance.choice(["rpath", "runpath"]): path, "flags": variation(chance, linker)}
        paths.append(
            bench.library(f"pkg/lib{number}.so", number, needs=[dep], source=source, **options)
        )
    command = [sys.executable, SAFETY, bench.pkg, "--lib", dep.parent]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    edits = bench.repair("--lib", dep.parent, "--json").json["edits"]
    assert "append" in {edit["method"] for edit in edits} <= {"append", "overwrite"}
    assert [bench.load(path) for path in paths] == list(range(100, 108))


def method(bench, *options):
    (edit,) = bench.repair("--json", *options).json["edits"]
    return edit["method"]


def test_a_path_that_fits_is_overwritten_and_leaves_no_trace(bench):
    main = bench.library("pkg/main.so", 1, runpath="/stale/build/directory")
    size = main.stat().st_size
    assert (method(bench), main.stat().st_size, bench.load(main)) == ("overwrite", size, 1)
    assert b"directory" not in main.read_bytes()


def test_a_path_that_does_not_fit_leaves_no_trace_either(bench):
    main = bench.library("pkg/main.so", 1, runpath="/stale")
    assert (method(bench), bench.load(main)) == ("append", 1)
    assert b"/stale" not in main.read_bytes()


@pytest.mark.parametrize("tail", ["entry", "libc.so.6", "V1"])
def test_a_path_that_shares_its_bytes_with_another_name_is_not_overwritten(bench, tail):
    entries = f"/stale/build/directory/{tail}"
    main = bench.library(
        "pkg/main.so", 1, runpath=entries, versions=["V1"], flags=["-fuse-ld=bfd", "-lc"]
    )
    with main.open("rb") as stream:
        assert ELFFile(stream).get_section_by_name(".dynstr").data().count(tail.encode()) == 1
    assert (method(bench), bench.load(main)) == ("append", 1)
    assert bench.readelf("-a", main).count(tail) > 0


def test_a_library_can_be_appended_to_again_and_after_patchelf(bench):
    main = bench.library("pkg/main.so", 1, flags=["-fuse-ld=lld"])
    for number in range(1, 7):
        if number % 3 == 0:
            entries = "$ORIGIN/" + "long" * 10 * number
            subprocess.run(["patchelf", "--set-rpath", entries, main], check=True)
        longer = "--append-rpath=" + "/more" * number
        assert (method(bench, longer), bench.load(main)) == ("append", 1)
        assert "Build ID" in bench.readelf("-a", main)


def test_a_segment_that_held_only_the_strings_is_replaced(bench):
    main = bench.library("pkg/main.so", 1)
    # patchelf leaves room behind the headers, so that we move nothing but the strings.
    subprocess.run(["patchelf", "--set-rpath", "$ORIGIN/" + "long" * 40, main], check=True)
    counts = []
    for number in range(3, 6):
        longer = "--append-rpath=" + "/more" * 20 * number
        assert (method(bench, longer), bench.load(main)) == ("append", 1)
        with main.open("rb") as stream:
            counts.append(ELFFile(stream).num_segments())
    assert counts[0] == counts[1] == counts[2]


@pytest.mark.parametrize("filler", [b"X", b"Z"])
def test_the_headers_grow_into_the_place_that_patchelf_has_left(bench, filler):
    main = bench.library("pkg/main.so", 1)
    subprocess.run(["patchelf", "--set-rpath", "$ORIGIN/" + "long" * 40, main], check=True)
    content, changed = re.subn(
        rb"X{32,}|Z{32,}", lambda run: filler * len(run[0]), main.read_bytes()
    )
    assert changed
    main.write_bytes(content)
    assert method(bench, "--append-rpath=" + "/more" * 60) == "append"
    with main.open("rb") as stream:
        assert ELFFile(stream)["e_phoff"] == 64
    subprocess.run(["strip", main], check=True)
    assert bench.load(main) == 1


def test_a_library_with_both_tags_keeps_the_one_in_force(bench):
    dep = bench.library("pkg/new/libdep.so", 2)
    bench.library("pkg/libdep.so", 30)
    main = bench.library("pkg/main.so", needs=[dep], runpath="$ORIGIN/new", soname="$ORIGIN")
    with main.open("r+b") as stream:
        dynamic = ELFFile(stream).get_section_by_name(".dynamic")
        index = [tag.entry.d_tag for tag in dynamic.iter_tags()].index("DT_SONAME")
        stream.seek(dynamic["sh_offset"] + 16 * index)
        stream.write(struct.pack("<Q", elf.DT_RPATH))
    assert bench.load(main) == 2
    bench.repair()
    assert (bench.load(main), bench.search_path(main)) == (2, ["$ORIGIN/new", "$ORIGIN"])


@pytest.fixture
def code_first(tmp_path):
    """Linker flags for the layout of `ld --rosegment`: code directly follows the headers."""

    def flags(*kind):
        said = subprocess.run(["ld", "--verbose", *kind], capture_output=True, text=True).stdout
        script = said.split("=" * 50)[1]
        script = re.sub(
            r"(SIZEOF_HEADERS;)", r"\1 .early : { KEEP (*(.init)) *(.text) }", script, count=1
        )
        (tmp_path / "script.ld").write_text(script)
        return [f"-Wl,-T,{tmp_path}/script.ld,-z,noseparate-code"]

    return flags


def test_a_library_whose_code_follows_its_headers(bench, code_first):
    dep = bench.library("lib/libdep.so", 2)
    main = bench.library("pkg/main.so", 1, needs=[dep], flags=code_first("-shared"))
    assert rewrite.prefers_own_writer(str(main))
    assert "--exclude" in bench.refused("--lib", dep.parent, "--use-patchelf").err
    assert (method(bench, "--lib", dep.parent), bench.load(main)) == ("append", 3)
    bench.repair("--lib", dep.parent, "--append-rpath", bench.root / ("long" * 40))
    assert bench.load(main) == 3


def test_a_program_whose_code_follows_its_headers(bench, code_first):
    dep = bench.library("lib/libdep.so", 2)
    tool = bench.program("pkg/tool", needs=[dep], flags=code_first("-pie"))
    assert rewrite.prefers_own_writer(str(tool))
    for name in ("loader.so", "a-much-longer-name-for-the-loader.so"):
        (bench.root / name).symlink_to(bench.loader)
        assert method(bench, "--lib", dep.parent, "--interpreter", bench.root / name) == "append"
        assert (bench.run(tool), name in bench.readelf("-l", tool)) == (2, True)


@pytest.mark.parametrize(("field", "value"), [(4, 1), (16, 0x7000), (24, 8), (32, 4000)])
def test_section_headers_that_contradict_the_dynamic_section(bench, field, value):
    main = bench.library("pkg/main.so", 1)
    with main.open("r+b") as stream:
        file = ELFFile(stream)
        stream.seek(file["e_shoff"] + 64 * file.get_section_index(".gnu.hash") + field)
        stream.write(struct.pack("<I", value))
    assert bench.load(main) == 1
    assert bench.refused("--json").kinds() == ["damaged"]


def test_program_headers_that_misplace_themselves(bench):
    tool = bench.program("pkg/tool")
    bench.edit_segment(tool, "PT_PHDR", 8, b"\x50")
    assert bench.run(tool) == 0
    assert bench.refused("--json").kinds() == ["damaged"]


def test_mutants_that_ran_still_run_or_are_refused(tmp_path, opener):
    fates, offenders = mutants.campaign(tmp_path, 400, "quick")
    assert offenders == []
    assert fates["accepted", "ran"] > 100 and fates["refused", "ran"] > 20


def test_a_library_without_section_headers_is_refused_by_name(bench):
    main = bench.library("pkg/main.so")
    data = bytearray(main.read_bytes())
    data[40:48], data[60:64] = bytes(8), bytes(4)
    with open(main, "rb") as file:
        end = max(s.offset + s.size for s in elf.Image(str(main), file.fileno()).segments())
    main.write_bytes(data[:end])
    error = bench.refused().err
    assert str(main) in error
    assert "section headers are missing" in error


def test_the_bulk_of_a_library_is_neither_read_nor_written(bench):
    def traffic():
        counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
        return int(counts["rchar"]) + int(counts["wchar"])

    if not Path("/proc/self/io").exists():
        pytest.skip("this kernel does not count a process's I/O")
    main = str(bench.library("pkg/main.so", 1, source="const char bulk[20 << 20] = {1};"))
    arch, before = elf.architecture(main), traffic()
    with journal.edited(main, rewrite.prepare(main, "/new", True, False), 0o755):
        assert elf.read(main, arch).search_path == ("/new",)
    assert traffic() - before < 100_000
    assert bench.load(main) == 1


@pytest.mark.parametrize("flags", [["-m64"], ["-m32"]])
def test_the_reader_agrees_with_pyelftools(bench, flags):
    if "X86-64" not in bench.readelf("-h", bench.loader):
        pytest.skip("needs a compiler for both x86 word sizes")
    flags = [*flags, "-nostdlib", "-zexecstack"]
    dep = bench.library("dep/libdep.so", versions=["V1", "V2"], flags=flags)
    main = bench.library("main.so", needs=[dep], rpath="/a::b", versions=["W1"], flags=flags)
    record = elf.read(str(main), elf.architecture(str(main)))
    with main.open("rb") as stream:
        file = ELFFile(stream)
        tags = {tag.entry.d_tag: tag for tag in file.get_section_by_name(".dynamic").iter_tags()}
        needs = file.get_section_by_name(".gnu.version_r").iter_versions()
        definitions = file.get_section_by_name(".gnu.version_d").iter_versions()
        assert record.versions_needed == {n.name: {v.name for v in vs} for n, vs in needs}
        assert record.versions_defined == {next(names).name for _, names in definitions}
    assert (record.needed, record.soname) == ((tags["DT_NEEDED"].needed,), tags["DT_SONAME"].soname)
    assert ":".join(record.search_path) == tags["DT_RPATH"].rpath
    assert (record.runpath, record.executable_stack) == (False, True)


def test_a_program_with_room_behind_its_headers_needs_no_patchelf(bench):
    """Go's linker lays programs out so, at a fixed address."""
    dep = bench.library("pkg/lib/libdep.so", 5)
    default = subprocess.check_output(["ld", "--verbose"], text=True).split("=" * 50)[1]
    script = bench.root / "room.ld"
    script.write_text(default.replace("+ SIZEOF_HEADERS", "+ SIZEOF_HEADERS + 0x800"))
    tool = bench.program("pkg/bin/tool", [dep], ["-no-pie", f"-Wl,-T,{script}"])
    loader = bench.root / "a-longer-name-for-the-loader"
    loader.symlink_to(bench.loader)
    bench.repair("--interpreter", loader, "--patchelf", "absent")
    assert bench.run(tool) == 5 and str(loader) in bench.readelf("-l", tool)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("stated", [0x1000, 0x4000, 0x10000])
def test_a_new_segment_suits_every_page_of_arm(bench, linker, stated):
    """A file may suit larger pages than its headers state. Only they make this one Arm's."""
    flags = [f"-fuse-ld={linker}", "-Wl,-z,max-page-size=0x10000"]
    main = bench.library("pkg/main.so", 1, flags=flags)
    with main.open("r+b") as stream:
        file = ELFFile(stream)
        for index in range(file.num_segments()):
            if file.get_segment(index)["p_type"] == "PT_LOAD":
                stream.seek(file["e_phoff"] + 56 * index + 48)
                stream.write(struct.pack("<Q", stated))
        stream.seek(18)
        stream.write(struct.pack("<H", elf.EM_AARCH64))

    for path in ("/new", "/newer" * 10):
        with journal.edited(str(main), rewrite.prepare(str(main), path, True, False), 0o755):
            pass
        with main.open("rb") as stream:
            *_, last, new = (s.header for s in ELFFile(stream).iter_segments("PT_LOAD"))
        assert (new.p_align, (new.p_vaddr - new.p_offset) % 0x10000) == (0x10000, 0)
        assert new.p_vaddr >> 16 > (last.p_vaddr + last.p_memsz - 1) >> 16
        assert elf.read(str(main), elf.architecture(str(main))).search_path == (path,)
