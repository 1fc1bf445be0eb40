"""Libraries that are opened at run time: `--dlopen` and `.note.dlopen`."""

import json

import pytest


def note(entries):
    text = entries if isinstance(entries, str) else json.dumps(entries)
    size = len(text) + 1
    return f"""
        __attribute__((used, aligned(4), section(".note.dlopen"))) static const struct {{
            unsigned name_size, size, type; char name[4], text[{size + -size % 4}];
        }} note = {{4, {size}, 0x407c0c0a, "FDO", {json.dumps(text)}}};
    """


def merge(env, *roots):
    """A tree of links to files; two roots that hold the same path collide."""
    for root in roots:
        for path in root.rglob("*"):
            if path.is_symlink() or path.is_file():
                (env / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
                (env / path.relative_to(root)).symlink_to(path)


@pytest.mark.parametrize("edge", ["libcaller.so=liblate.so.3", "sub/libc*=liblate.so.*"])
def test_a_declared_library_loads_from_that_caller_only(bench, edge):
    bench.library("other/site/x/lib/liblate.so.3", 4)
    caller = bench.library("pkg/sub/libcaller.so", opens=["liblate.so.3"])
    bystander = bench.library("pkg/sub/libbystander.so", opens=["liblate.so.3"])
    bench.repair("--lib", bench.root / "other", "--dlopen", edge)
    assert (bench.load(caller), bench.load(bystander)) == (4, -1000)


@pytest.mark.parametrize("home", ["other/lib", "pkg/libs", "pkg"])
def test_an_unversioned_name_loads_the_versioned_file(bench, home):
    bench.library(f"{home}/libx.so.8", 8)
    bench.library(f"{home}/libx.so.7", 7)
    caller = bench.library("pkg/libcaller.so", opens=["libx.so"])
    bench.repair("--lib", bench.root / home, "--dlopen", "libcaller.so=libx.so")
    assert bench.load(caller) == 8


def test_the_version_that_the_tree_links_is_the_one_opened(bench):
    bench.library("other/libx.so.8", 80)
    linked = bench.library("other/libx.so.7", 7)
    caller = bench.library("pkg/libcaller.so", needs=[linked], opens=["libx.so"])
    bench.repair("--lib", linked.parent, "--dlopen", "libcaller.so=libx.so")
    assert bench.load(caller) == 14


def test_a_linker_script_of_that_name_does_not_get_in_the_way(bench):
    bench.library("pkg/libx.so.8", 8)
    (bench.pkg / "libx.so").write_text("INPUT(libx.so.8)\n" * 10)
    caller = bench.library("pkg/libcaller.so", opens=["libx.so"])
    bench.repair("--dlopen", "libcaller.so=libx.so")
    assert bench.load(caller) == 8


@pytest.mark.parametrize("top", ["other", "pkg/vendor"])
def test_a_library_opened_through_the_link_still_finds_its_own(bench, top):
    blas = bench.library(f"{top}/nv/blas/lib/libblas9.so", 100)
    entries = "$ORIGIN/../../blas/lib"
    bench.library(f"{top}/nv/dnn/lib/libops.so.8", 20, needs=[blas], runpath=entries)
    bench.library(f"{top}/nv/dnn/lib/libdnn.so.8", 3, opens=["libops.so.8"], runpath="$ORIGIN")
    caller = bench.library("pkg/lib/libcaller.so", opens=["libdnn.so"])
    bench.repair("--lib", bench.root / top, "--dlopen", "libcaller.so=libdnn.so")
    assert bench.load(caller) == 123
    merge(bench.root / "env", bench.pkg)
    assert bench.load("env/lib/libcaller.so") == 123


def test_two_packages_links_do_not_collide_in_a_merged_tree(bench):
    for name, value in (("one", 1), ("two", 2)):
        provider = bench.library(f"for-{name}/libx.so.{value}", value)
        caller = bench.library(f"{name}/site/lib{name}.so", opens=["libx.so"])
        bench.repair("--lib", provider.parent, "--dlopen=*=libx.so", paths=[caller.parent.parent])
    merge(bench.root / "env", bench.root / "one", bench.root / "two")
    assert (bench.load("env/site/libone.so"), bench.load("env/site/libtwo.so")) == (1, 2)


def test_links_follow_the_declaration(bench):
    old, new = bench.library("old/libx.so.1", 1), bench.library("new/libx.so.2", 2)
    caller = bench.library("pkg/libcaller.so", opens=["libx.so"])
    for provider, value in ((old, 1), (new, 2)):
        bench.repair("--lib", provider.parent, "--dlopen=libcaller.so=libx.so")
        assert bench.load(caller) == value
    bench.repair()
    assert list(bench.pkg.iterdir()) == [caller]


def test_links_are_not_made_through_a_link(bench):
    bench.library("pkg/libx.so.1")
    bench.library("pkg/libcaller.so")
    (bench.root / "outside").mkdir()
    (bench.pkg / ".wheelmoor-links").symlink_to(bench.root / "outside")
    assert "is in the way" in bench.refused("--dlopen=libcaller.so=libx.so").err


@pytest.mark.parametrize("name", ["libgpu.so", "libgpu.so.*"])
def test_an_absent_name_is_an_error_unless_allowed(bench, name):
    bench.library("cuda/stubs/libgpu.so.1")
    caller = bench.library("pkg/libcaller.so", opens=["libgpu.so"])
    options = ["--lib", bench.root / "cuda", f"--dlopen=libcaller.so={name}"]
    assert f"{name} is declared as opened by name" in bench.refused(*options).err
    bench.repair(*options, "--allow-missing=libgpu.so*")
    assert bench.load(caller) == -1000


@pytest.mark.parametrize(
    "option", ["--dlopen=gone.so=libc.so.6", "--keep-execstack=gone.so", "--exclude=gone.so"]
)
def test_a_pattern_that_matches_no_file_is_an_error(bench, option):
    bench.library("pkg/main.so")
    error = bench.refused(option).err
    assert "gone.so matches no file" in error and f"correct it in {option.split('=')[0]}," in error


def test_a_note_is_honoured_and_its_optional_entries_are_optional(bench):
    bench.library("a/libmust.so.1", 1)
    bench.library("b/libnice.so.1", 20)
    entries = [
        {"soname": ["libmust.so.2", "libmust.so.1"], "priority": "required"},
        {"soname": ["libnice.so.1"]},
        {"soname": ["libabsent.so.1"], "priority": "suggested"},
        {"soname": ["libabsent.so.2"]},
    ]
    opens = ["libmust.so.1", "libnice.so.1"]
    main = bench.library("pkg/main.so", opens=opens, source=note(entries))
    assert bench.audit().kinds() == ["missing-library"]
    (problem,) = bench.refused("--json").json["problems"]
    assert "libmust.so.2 is required by .note.dlopen (or libmust.so.1)" in problem["message"]
    bench.repair("--lib", bench.root / "a", "--lib", bench.root / "b")
    assert (bench.load(main), bench.audit().status) == (21, 0)


@pytest.mark.parametrize(
    "text",
    ["[{", "7", '[{"soname": "x"}]', '[{"soname": [1]}]', pytest.param("[" * 5000, id="deep")],
)
def test_a_garbled_note_is_named(bench, text):
    main = bench.library("pkg/main.so", source=note(text))
    error = bench.refused().err
    assert ".note.dlopen" in error
    assert str(main) in error
