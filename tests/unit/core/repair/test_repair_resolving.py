"""Which library each file gets, judged by the real loader."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("runpath", ["$ORIGIN", "${ORIGIN}", None])
def test_a_sibling_opened_by_name_loads(bench, runpath):
    bench.library("pkg/libsibling.so.9", 4)
    dep = bench.library("dep/libdep.so", 1)
    main = bench.library("pkg/libmain.so", needs=[dep], opens=["libsibling.so.9"], runpath=runpath)
    bench.repair("--lib", dep.parent)
    assert bench.load(main) == 5


@pytest.mark.parametrize("how", ["needs", "opens"])
@pytest.mark.parametrize("options", [[], ["--use-patchelf"]])
def test_what_loaded_through_an_inherited_rpath_still_loads(bench, how, options):
    leaf = bench.library("pkg/far/libleaf.so", 3)
    uses = {"needs": [leaf]} if how == "needs" else {"opens": [leaf.name]}
    mid = bench.library("pkg/mid/libmid.so", **uses)
    top = bench.library("pkg/top.so", needs=[mid], rpath="$ORIGIN/mid:$ORIGIN/far")
    assert bench.load(top) == 3
    bench.repair(*options)
    assert bench.load(top) == 3


def test_the_inherited_copy_wins_over_a_nearer_one(bench):
    leaf = bench.library("pkg/far/libleaf.so", 3)
    bench.library("pkg/mid/libleaf.so", 50)
    mid = bench.library("pkg/mid/libmid.so", needs=[leaf])
    top = bench.library("pkg/top.so", needs=[mid], rpath="$ORIGIN/far:$ORIGIN/mid")
    assert bench.load(top) == 3
    bench.repair()
    assert (bench.load(top), bench.load(mid)) == (3, 3)


def test_a_provider_deep_in_another_wheel_is_named_by_absolute_path(bench):
    dep = bench.library("other/lib/python3.13/site-packages/nvidia/x/lib/libdep.so.1", 7)
    main = bench.library("pkg/a/main.so", needs=[dep])
    bench.repair("--lib", bench.root / "other")
    assert bench.load(main) == 7
    assert bench.search_path(main) == ["$ORIGIN", str(dep.parent)]


def test_the_provider_that_the_own_path_finds_stays(bench):
    dep = bench.library("pkg/z/libdep.so", 1)
    bench.library("pkg/a/libdep.so", 20)
    bench.library("other/libdep.so", 300)
    main = bench.library("pkg/a/main.so", needs=[dep], runpath="$ORIGIN/../z")
    bench.repair("--lib", bench.root / "other")
    assert bench.load(main) == 1


def test_inputs_rank_by_upstreams_hint_then_top_level_then_order(bench):
    dep = bench.library("first/deep/down/libdep.so", 1)
    bench.library("second/site/nvidia/lib/libdep.so", 2)
    bench.library("third/lib/libdep.so", 3)
    plain = bench.library("pkg/plain.so", needs=[dep])
    hinted = bench.library("pkg/hinted.so", needs=[dep], runpath="$ORIGIN/nvidia/lib")
    late = bench.library("late/late.so", needs=[dep])
    libs = [f"--lib={bench.root / name}" for name in ("first", "second", "third")]
    bench.repair(*libs)
    bench.repair(*libs[:2], paths=[late.parent])
    assert [bench.load(path) for path in (hinted, plain, late)] == [2, 3, 1]


@pytest.mark.parametrize("old", ["old", "pkg", "pkg/own"])
def test_a_provider_that_lacks_a_version_is_passed_over(bench, old):
    bench.library(f"{old}/libdep.so.1", 1, versions=["V1"])
    new = bench.library("new/libdep.so.1", 2, versions=["V1", "V2"])
    main = bench.library("pkg/main.so", needs=[new], runpath="$ORIGIN/own")
    bench.repair("--lib", bench.root / old, "--lib", new.parent)
    assert bench.load(main) == 2


def test_a_version_that_nobody_has_is_named(bench):
    old = bench.library("old/libdep.so.1", versions=["V1"])
    new = bench.library("new/libdep.so.1", versions=["V1", "V2"])
    main = bench.library("pkg/main.so", needs=[new])
    error = bench.refused("--lib", old.parent).err
    assert all(word in error for word in (str(main), "libdep.so.1", "version V2", str(old)))


def test_one_provider_serves_the_whole_tree(bench):
    old = bench.library("old/libdep.so.1", 1, versions=["V1"])
    new = bench.library("new/libdep.so.1", 10, versions=["V1", "V2"])
    demanding = bench.library("pkg/libdemanding.so", needs=[new])
    bench.library("pkg/main.so", needs=[old, demanding])
    bench.repair("--lib", old.parent, "--lib", new.parent)
    assert bench.audit("--alone").status == 0
    assert bench.search_path("pkg/main.so") == ["$ORIGIN", str(new.parent)]


def test_a_directory_added_for_one_library_does_not_hide_another(bench):
    first = bench.library("a/libfirst.so", 1)
    bench.library("a/libsecond.so", 20, versions=["V1"])
    second = bench.library("b/libsecond.so", 300, versions=["V1", "V2"])
    main = bench.library("pkg/main.so", needs=[first, second])
    bench.repair("--lib", first.parent, "--lib", second.parent)
    assert bench.load(main) == 301


def test_directories_that_hide_each_other_are_refused(bench):
    first = bench.library("a/libfirst.so", versions=["V1", "V2"])
    second = bench.library("b/libsecond.so", versions=["V1", "V2"])
    bench.library("b/libfirst.so", versions=["V1"])
    bench.library("a/libsecond.so", versions=["V1"])
    bench.library("pkg/main.so", needs=[first, second])
    result = bench.refused("--lib", first.parent, "--lib", second.parent, "--json")
    assert result.kinds() == ["hidden-library"]


@pytest.mark.parametrize("stubs", ["cuda/lib/stubs", "pkg/stubs"])
def test_a_stub_is_never_chosen_and_the_driver_is_found_later(bench, stubs):
    stub = bench.library(f"{stubs}/libgpu.so.1", 1)
    main = bench.library("pkg/main.so", needs=[stub], runpath=f"$ORIGIN/../{stubs}:{stub.parent}")
    options = ["--lib", stub.parent, "--driver-dir", bench.root / "driver"]
    assert "a stub for linking only" in bench.refused(*options).err
    bench.repair(*options, "--allow-missing", "libgpu.so*")
    assert "libgpu.so.1: cannot open" in bench.load(main)
    bench.library("driver/libgpu.so.1", 8)
    assert bench.load(main) == 8
    assert bench.wheelmoor("repair", bench.pkg, *options, "--json").json["edits"] == []


def test_a_link_to_a_stub_is_a_stub(bench):
    stub = bench.library("cuda/lib/stubs/libgpu.so.1")
    (bench.root / "cuda/lib/libgpu.so.1").symlink_to(stub)
    bench.library("pkg/main.so", needs=[stub])
    assert "stub" in bench.refused("--lib", bench.root / "cuda").err


def test_unsafe_entries_are_dropped(bench):
    dep = bench.library("dep/libdep.so", 1)
    planted = bench.library("elsewhere/libdep.so", 666).parent
    entries = f":.:lib:/no/such/build:{planted}:$ORIGIN/../elsewhere:$ORIGIN/keep"
    main = bench.library("pkg/main.so", needs=[dep], runpath=entries)
    assert bench.load(main, cwd=planted) == 666
    bench.repair("--lib", dep.parent)
    assert bench.load(main, cwd=planted) == 1
    assert bench.search_path(main) == ["$ORIGIN/keep", "$ORIGIN", str(dep.parent)]


def test_an_entry_below_a_trusted_directory_stays(bench):
    dep = bench.library("store/dep/lib/libdep.so", 6)
    main = bench.library("pkg/main.so", needs=[dep], runpath=str(dep.parent))
    bench.refused()
    bench.repair("--trust", bench.root / "store")
    assert bench.load(main) == 6


def test_the_hosts_libraries_are_not_taken(bench):
    bench.library("pkg/main.so", flags=["-lgcc_s", "-lm"])
    assert [p["library"] for p in bench.refused("--json").json["problems"]] == ["libgcc_s.so.1"]


def test_libc_goes_on_the_path_and_its_versions_count(bench):
    libm = bench.library("glibc/libm.so.6", 2, versions=["GLIBC_2.17"])
    newer = bench.library("newer/libm.so.6", versions=["GLIBC_2.17", "GLIBC_9.9"])
    main = bench.library("pkg/main.so", needs=[libm])
    bench.repair("--libc", libm.parent, "--lib", newer.parent)
    assert bench.load(main) == 2
    bench.library("pkg/future.so", needs=[newer])
    assert "GLIBC_9.9" in bench.refused("--libc", libm.parent).err


@pytest.mark.parametrize("options", [[], ["--use-patchelf"]])
@pytest.mark.parametrize("header", ["executable", "absent"])
def test_an_executable_stack_is_cleared_and_logged_unless_kept(bench, options, header):
    # The loader shows its answer in the stack's permissions; glibc 2.41 refuses to load instead.
    source = r"""
        #include <stdio.h>
        #include <string.h>
        static int stack_runs(void) {
            char line[512];
            FILE *maps = fopen("/proc/self/maps", "r");
            while (fgets(line, sizeof line, maps))
                if (strstr(line, "[stack]")) return !!strstr(line, "rwx");
            return -1;
        }
    """
    for name in ("cleared.so", "kept.so"):
        path = bench.library(f"pkg/{name}", "stack_runs()", source=source, flags=["-zexecstack"])
        if header == "absent":
            if "X86-64" not in bench.readelf("-h", path):
                pytest.skip("only on x86 does a missing header mean an executable stack")
            bench.edit_segment(path, "PT_GNU_STACK", 0, bytes(4))
        assert bench.load(path) != 0
    log = bench.repair("--keep-execstack", "kept.*", *options).out
    assert re.search(r"executable stack cleared\n.*cleared\.so\n.*--keep-execstack", log)
    assert bench.load("pkg/cleared.so") == 0
    assert bench.load("pkg/kept.so") != 0


@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie"]])
@pytest.mark.parametrize(("mode", "expected"), [(0o755, 0o755), (0o644, 0o755), (0o440, 0o550)])
def test_a_helper_program_runs(bench, flags, mode, expected):
    dep = bench.library("pkg/lib/libdep.so", 5)
    helper = bench.program("pkg/bin/helper", [dep], [*flags, "-Wl,--dynamic-linker=/no/ld.so"])
    helper.chmod(mode)
    bench.repair("--interpreter", bench.loader)
    assert (bench.run(helper), helper.stat().st_mode & 0o777) == (5, expected)


def test_every_missing_library_is_named_with_its_users_and_a_remedy(bench):
    one, two = bench.library("gone/libone.so"), bench.library("gone/libtwo.so.2")
    bench.library("pkg/fine.so")
    a, b = bench.library("pkg/a.so", needs=[one, two]), bench.library("pkg/b.so", needs=[two])
    error = bench.refused().err
    assert re.search(rf"libone.so is needed.*\n +in {a}\n", error)
    assert re.search(rf"libtwo.so.2 is needed.*\n +in {a}\n +in {b}\n +remedy: .*--lib", error)


def test_what_an_extension_needs_is_apart_from_what_a_plugin_needs(bench):
    sound, bars = bench.library("gone/libportaudio.so.2"), bench.library("gone/libzbar.so.0")
    bench.library("pkg/main.abi3.so", needs=[bench.library("pkg/libinner.so", needs=[sound])])
    bench.library("pkg/libplugin.so", needs=[bars, sound])
    needed, optional = re.findall("remedy: (.*)", bench.refused().err)
    assert "portaudio" in needed and "zbar" not in needed and "--allow-missing" not in needed
    assert "zbar" in optional and "portaudio" not in optional and "--allow-missing" in optional


def test_a_library_known_only_by_its_soname_is_linked(bench):
    dep = bench.library("pkg/libs/libdep.so.1.2.3", 9, soname="libdep.so.1")
    main = bench.library("pkg/main.so", needs=[dep])
    bench.repair()
    assert bench.load(main) == 9


def test_a_library_needed_by_path_must_lie_in_the_inputs(bench):
    dep = bench.library("dep/libdep.so", 2)
    main = bench.library("pkg/main.so", needs=[dep])
    subprocess.run(["patchelf", "--replace-needed", dep.name, dep, main], check=True)
    assert "--replace-needed" in bench.refused().err
    bench.repair("--lib", dep.parent)
    assert bench.load(main) == 2


def test_appended_directories_come_after_providers_and_can_provide(bench):
    dep, late = bench.library("dep/libdep.so", 1), bench.library("extra/liblate.so", 20)
    bench.library("extra/libdep.so", 300)
    main = bench.library("pkg/main.so", needs=[dep, late])
    bench.repair("--lib", dep.parent, "--append-rpath", late.parent, "--append-rpath=$ORIGIN/../x")
    assert bench.load(main) == 21
    assert bench.search_path(main)[-2:] == [str(late.parent), "$ORIGIN/../x"]


def test_an_input_may_be_a_tree_of_links(bench):
    inner = bench.library("real/inner/libinner.so", 3)
    dep = bench.library("real/lib/libdep.so", needs=[inner], runpath="$ORIGIN/../inner")
    other = bench.library("more/lib/libother.so", 40)
    (env := bench.root / "env").mkdir()
    (env / dep.name).symlink_to(dep)
    (env / "linked").symlink_to(other.parent)
    (env / "everything").symlink_to("/")
    main = bench.library("pkg/main.so", needs=[dep, other])
    bench.repair("--lib", env)
    assert bench.load(main) == 43


def test_a_library_finds_its_needs_when_opened_through_a_link_elsewhere(bench):
    dep = bench.library("pkg/a/b/libdep.so", 2)
    real = bench.library("pkg/a/b/libreal.so", needs=[dep])
    (alias := bench.pkg / "libreal.so").symlink_to("a/b/libreal.so")
    bench.repair()
    assert (bench.load(real), bench.load(alias)) == (2, 2)


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_outputs_load_through_a_merged_tree_of_links(bench, depth):
    near = bench.library("pkg/site/a.libs/libnear.so", 1)
    far = bench.library("second/site/b/lib/libfar.so", 20)
    entry = "$ORIGIN/../../../../second/site/b/lib"
    bench.library("pkg/site/a/lib/main.so", needs=[near, far], runpath=entry)
    roots = [bench.pkg, bench.root / "second"]
    bench.repair(paths=roots)
    env = bench.root / "some/where/env"
    for root in roots:
        for path in root.rglob("*"):
            below = path.relative_to(root)
            level = len(below.parts)
            if level == depth or (level < depth and path.is_file()):
                (env / below).parent.mkdir(parents=True, exist_ok=True)
                (env / below).symlink_to(path)
    assert bench.load(env / "site/a/lib/main.so") == 21


def test_a_self_contained_tree_can_be_moved(bench):
    dep = bench.library("pkg/libs/libdep.so", 2)
    bench.library("pkg/mod/main.so", needs=[dep])
    bench.repair()
    assert bench.load(Path(shutil.move(bench.pkg, bench.root / "moved"), "mod/main.so")) == 2


def test_platform_in_a_search_path_chooses_among_copies(bench):
    right = bench.library(f"pkg/by-cpu/{os.uname().machine}/libdep.so", 1)
    bench.library("pkg/by-cpu/another/libdep.so", 2)
    top = bench.library("pkg/libtop.so", 10, needs=[right], runpath="$ORIGIN/by-cpu/$PLATFORM")
    assert bench.audit("--alone").status == 0
    bench.repair()
    assert (bench.load(top), bench.audit("--alone").status) == (11, 0)
    assert f"$ORIGIN/by-cpu/{os.uname().machine}" in bench.search_path(top)


def test_an_auxiliary_library_is_found_and_may_be_absent(bench):
    top = bench.library("pkg/libtop.so", 1, flags=["-Wl,--auxiliary,libfast.so"])
    bench.repair()
    assert bench.load(top) == 1
    bench.library("input/libfast.so", 7)
    bench.repair("--lib", bench.root / "input")
    assert bench.load(top) == 7
