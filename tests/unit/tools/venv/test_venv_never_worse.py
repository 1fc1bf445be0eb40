"""What worked before `wheelmoor venv` works after it, and what still can't work is named."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from wheelmoor.core.repair import elf
from wheelmoor.tools.venv import plans

RELEASED = Path(__file__).parents[3] / "released/1ed630c/venv"


def search_path(file):
    return elf.read(str(file), elf.architecture(str(file))).search_path


@pytest.mark.parametrize("how", ["needs", "opens"])
def test_a_search_path_of_its_own_stays(bench, rare, how):
    bench.library(bench.system / rare.name, 100)
    wanted = {how: rare if how == "needs" else rare.name}
    library = bench.library("own.so", **wanted, flags=[f"-Wl,-rpath,{rare.parent}:/gone"])
    bench.install("own", library)
    assert bench.value(library) == "7"
    assert "changed 1 files" in bench.mend()
    assert bench.value(library) == "7" and "/gone" not in search_path(library)
    assert "changed 0 files" in bench.mend("--allow-missing", "other")


def test_a_file_that_cannot_be_mended_keeps_its_bytes(bench, rare):
    broken, fine = bench.library("a/broken.abi3.so", needs=rare), bench.library("a/fine.so")
    bench.install("a", broken, fine)
    before = broken.read_bytes()
    assert "librare.so.1 is needed" in bench.mend(status=1)
    assert broken.read_bytes() == before and "$ORIGIN" in search_path(fine)


def test_an_open_file_keeps_its_bytes(bench, rare, needy):
    before = needy.read_bytes()
    with needy.open("rb") as mapped:
        bench.mend("--lib", rare.parent)
        assert mapped.read() == before != needy.read_bytes()


def test_what_a_run_added_gives_way_but_is_not_lost(bench, rare, needy):
    bench.mend("--lib", rare.parent)
    assert "changed 0 files" in bench.mend("--forget")
    assert bench.value(needy) == "7"
    bench.library(bench.system / rare.name, 8)
    bench.mend("--allow-missing", "other")
    assert bench.value(needy) == "8" and str(rare.parent) not in search_path(needy)


def test_a_private_copy_is_the_last_resort(bench, rare, needy):
    bench.install("stranger", bench.library("stranger.libs/librare.so.1", 1))
    bench.mend()
    assert bench.value(needy) == "1"
    bench.library(bench.system / rare.name, 2)
    bench.mend("--allow-missing", "other")
    assert bench.value(needy) == "2"
    bench.install("between", requires=["stranger"])
    bench.install("user", user := bench.library("user.so", needs=rare), requires=["between"])
    bench.mend()
    assert (bench.value(needy), bench.value(user)) == ("2", "1")


def test_a_library_that_the_facts_excuse_is_named(bench):
    tbb = bench.library(bench.folder / "tbb/libtbb-made-up.so.12")
    bench.install("fast", bench.library("fast.so", needs=tbb))
    assert "fast lacks libtbb-made-up.so.12" in bench.mend()
    assert "lacks" not in bench.mend("--allow-missing", "libtbb*")


def test_a_folder_that_is_a_link_to_elsewhere_is_named_and_left(bench, needy):
    moved = shutil.move(needy.parent, bench.folder / "disk")
    needy.parent.symlink_to(moved)
    before = needy.read_bytes()
    said = bench.mend(status=1)
    assert "librare.so.1" in said and "outside the venv" in said and needy.read_bytes() == before
    bench.mend("--exclude", "needy.abi3.so")


def test_an_editable_extension_is_named_with_a_command_that_mends_it(bench, rare):
    from wheelmoor.tools.cli import main

    extension = bench.library(bench.folder / "my code/src/mine/fast.abi3.so", needs=rare)
    origin = {"url": (bench.folder / "my code").as_uri(), "dir_info": {"editable": True}}
    (bench.install("mine") / "direct_url.json").write_text(json.dumps(origin))
    said = bench.mend("--lib", rare.parent, status=1)
    assert f"`wheelmoor repair --lib {rare.parent} '{extension}'`" in said
    assert main(["repair", "--lib", str(rare.parent), str(extension)]) == 0
    bench.mend()
    assert bench.value(extension) == "7"


@pytest.mark.parametrize(("refused_from", "is_kept"), [((9, 0), True), ((2, 0), False)])
def test_an_executable_stack_stays_or_is_named(bench, monkeypatch, refused_from, is_kept):
    monkeypatch.setattr(plans, "_REFUSES_EXECUTABLE_STACKS", refused_from)
    bench.install("old", library := bench.library("old.so", flags=["-Wl,-z,execstack"]))
    assert ("executable stack" not in bench.mend()) == is_kept
    assert elf.read(str(library), elf.architecture(str(library))).executable_stack == is_kept


def test_a_venv_of_the_last_release_is_taken_over(bench):
    shutil.copytree(RELEASED / ".wheelmoor", bench.root / ".wheelmoor", symlinks=True)
    shutil.copytree(RELEASED / "lib/python3.13/site-packages", bench.site, dirs_exist_ok=True)
    edited = bench.site / "cuda/pathfinder/_utils/find_sub_dirs.py"
    native, before = bench.site / "native/libnative.so", edited.read_bytes()
    bench.library(bench.system / "libstdc++.so.6")
    assert any("-gcc-lib" in entry for entry in search_path(native))
    assert "changed 1 files" in bench.mend()
    assert search_path(native)[:2] == ("$ORIGIN", str(bench.system))
    assert not any(entry.startswith("/nix/store") for entry in search_path(native)[:-2])
    assert edited.read_bytes() == before
    assert "nothing to do" in bench.mend()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's venv")
def test_root_leaves_nothing_that_is_not_the_owners(bench, rare, needy):
    subprocess.run(["chown", "-hR", "4321:4321", bench.root], check=True)
    assert "changed 1 files" in bench.mend("--lib", rare.parent)
    assert {path.lstat().st_uid for path in bench.root.rglob("*")} == {4321}
    assert rare.stat().st_uid == 0
