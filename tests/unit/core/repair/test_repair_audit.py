"""`wheelmoor audit`, and both commands against the real loader on random graphs."""

import json
import os
import random
import struct

import pytest


def test_a_sound_tree_passes_in_one_line_and_is_not_touched(bench):
    dep = bench.library("pkg/libs/libdep.so")
    bench.library("pkg/main.so", needs=[dep], runpath="${ORIGIN}/libs")
    bench.program("pkg/helper")
    before = bench.snapshot()
    result = bench.wheelmoor("audit", bench.pkg)
    assert (result.status, result.out) == (0, "wheelmoor audit: no problems in 3 files\n")
    assert bench.snapshot() == before


def test_an_audit_after_repair_keeps_one_json_document_and_a_dry_run_has_none(bench):
    dep = bench.library("pkg/libs/libdep.so")
    bench.library("pkg/main.so", needs=[dep])
    assert bench.wheelmoor("repair", bench.pkg, "--audit", "--dry-run").status == 0
    result = bench.wheelmoor("repair", bench.pkg, "--audit", "--json")
    assert json.loads(result.out)["problems"] == [] and "audit: no problems" in result.err


def test_rpath_is_handed_down_and_runpath_is_not(bench):
    leaf = bench.library("pkg/libs/libleaf.so", 1)
    mid = bench.library("pkg/libs/libmid.so", needs=[leaf])
    top = bench.library("pkg/top.so", needs=[mid], rpath="$ORIGIN/libs")
    result = bench.audit()
    assert (bench.load(top), result.status, result.kinds("warnings")) == (1, 0, ["missing-library"])
    assert bench.audit("--alone").status == 1
    bench.library("pkg/top.so", needs=[mid], runpath="$ORIGIN/libs")
    assert "libleaf.so: cannot open" in bench.load(top)
    assert [(p["file"], p["library"]) for p in bench.audit().json["problems"]] == [
        (str(mid), leaf.name)
    ]
    assert bench.audit("--allow-missing=libleaf*").status == 0


def test_the_hosts_libraries_do_not_count_but_glibcs_versions_do(bench):
    future = bench.library("future/libm.so.6", versions=["GLIBC_9.9"])
    main = bench.library("pkg/main.so", needs=[future])
    bench.library("pkg/other.so", flags=["-lgcc_s"])
    assert "GLIBC_9.9" in bench.load(main)
    found = {(p["kind"], p["library"]) for p in bench.audit().json["problems"]}
    assert found == {("missing-version", "libm.so.6"), ("missing-library", "libgcc_s.so.1")}
    assert bench.audit("--libc", future.parent).kinds() == ["missing-library"]


def test_a_library_without_versions_is_only_a_warning_as_for_the_loader(bench):
    versioned = bench.library("versioned/libdep.so", versions=["V1"])
    bench.library("pkg/libdep.so", '!!getenv("X") + 4', source="#include <stdlib.h>\n")
    main = bench.library("pkg/main.so", needs=[versioned])
    bench.repair()
    result = bench.audit("--alone")
    assert (bench.load(main), result.status, result.kinds("warnings")) == (4, 0, ["no-versions"])


def test_a_stub_is_reported_even_for_an_allowed_name(bench):
    stub = bench.library("cuda/stubs/libgpu.so.1")
    bench.library("pkg/main.so", needs=[stub], runpath=str(stub.parent))
    problems = bench.audit("--allow-missing=*").json["problems"]
    assert {(p["kind"], p["library"]) for p in problems} == {("stub", ""), ("stub", stub.name)}


@pytest.mark.parametrize("entries", ["$ORIGIN:", ".", "lib", "$ORIGIN::$ORIGIN/x"])
def test_an_entry_that_depends_on_the_current_directory_is_unsafe(bench, entries):
    bench.library("pkg/main.so", runpath=entries)
    assert bench.audit().kinds() == ["unsafe-path"]


@pytest.mark.parametrize("entry", ["/no/such/build", "$ORIGIN/../beyond"])
def test_a_foreign_entry_is_a_warning_until_the_trusted_ones_are_named(bench, entry):
    bench.library("pkg/main.so", runpath=f"{entry}:/no/driver/lib")
    assert (bench.audit().status, bench.audit().kinds("warnings")) == (0, ["stale-path"])
    (problem,) = bench.audit("--trust=/no/driver").json["problems"]
    assert (problem["kind"], entry in problem["message"]) == ("unsafe-path", True)


def test_an_executable_stack_is_reported_unless_kept(bench):
    bench.library("pkg/main.so", flags=["-zexecstack"])
    assert bench.audit().kinds() == ["executable-stack"]
    assert bench.audit("--keep-execstack=main.so").status == 0


def test_a_missing_or_foreign_interpreter_is_reported(bench):
    bench.program("pkg/helper", flags=["-Wl,--dynamic-linker=/no/ld.so"])
    assert bench.audit().kinds() == ["missing-interpreter"]
    bench.program("pkg/helper")
    assert bench.audit("--trust", bench.root, "--libc", bench.root).kinds() == ["unsafe-path"]


def test_a_misaligned_segment_is_reported(bench):
    main = bench.library("pkg/main.so", flags=["-Wl,-z,separate-code"])
    with main.open("r+b") as stream:
        stream.seek(64 + 56 + 8)
        (offset,) = struct.unpack("<Q", stream.read(8))
        stream.seek(-8, os.SEEK_CUR)
        stream.write(struct.pack("<Q", offset + 8))
    assert "aligned" in bench.load(main)
    assert bench.audit().kinds() == ["misaligned"]


def random_graph(bench, chance):
    """Libraries in three directories, some twice with other versions, on random search paths."""
    directories, built = ["a", "b", "b/c"], []
    for number in range(6):
        for copy, directory in enumerate(chance.sample(directories, chance.choice([1, 1, 2]))):
            earlier = {path.name: path for path in built if path.name != f"lib{number}.so"}
            needs = chance.sample(sorted(earlier.values()), min(len(earlier), chance.randint(0, 2)))
            entries = ":".join(
                chance.choice(["$ORIGIN/", "${ORIGIN}/"]) + os.path.relpath(target, directory)
                for target in chance.sample(directories, chance.randint(1, 3))
            )
            options = {
                chance.choice(["rpath", "rpath", "runpath"]): chance.choice(
                    [entries, entries, None]
                )
            }
            versions = chance.choice([["V1"], ["V1"], ["V1", "V2"]])
            value = 1 << (2 * number + copy)
            # Each function is in every version, so that only the version check can fail.
            source = (
                f'__asm__(".symver old, f_lib{number}@V1"); int old(void) {{ return entry(); }}'
            )
            source = (
                "static int self(void);" + source.replace("entry", "self") if versions[1:] else ""
            )
            source += (
                f"int f_lib{number}(void); static int self(void) {{ return f_lib{number}(); }}"
            )
            path = f"pkg/{directory}/lib{number}.so"
            built.append(
                bench.library(path, value, needs=needs, versions=versions, source=source, **options)
            )
    return built


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(n, marks=pytest.mark.full) for n in range(10, 100))]
)
def test_random_graphs_against_the_real_loader(bench, seed):
    built = random_graph(bench, random.Random(seed))

    def verdicts():
        loaded = {path: bench.load(path) for path in built}
        for path, value in loaded.items():
            result = bench.wheelmoor("audit", path, "--alone", "--json")
            assert (result.status == 0) == isinstance(value, int), (value, result.out)
            if result.status:
                assert any(p["library"] in value for p in result.json["problems"])
        return loaded

    before = verdicts()
    result = bench.wheelmoor("repair", bench.pkg, "--json")
    if result.status:
        assert result.kinds() == ["hidden-library"]
        assert not all(isinstance(value, int) for value in before.values())
        return
    assert bench.repair("--json").json["edits"] == []
    after = verdicts()
    for path in built:
        assert not isinstance(before[path], int) or isinstance(after[path], int), after[path]
        assert "cannot open" not in str(after[path])


def test_a_bundled_copy_of_an_old_loader_does_not_stand_for_the_running_one(bench):
    """torchvision's wheel for Arm has one, under another file name but with the loader's soname."""
    renamed = bench.library("pkg/libs/ld-copy.so.1")
    flags = ["-Wl,--no-as-needed", renamed, "-lc"]
    main = bench.library("pkg/main.so", 1, runpath="$ORIGIN/libs", flags=flags)
    bench.library("pkg/libs/ld-copy.so.1", soname=os.path.basename(bench.loader), versions=["OLD"])
    assert bench.load(main) == 1
    assert bench.audit("--alone").json["problems"] == []
