"""Plan first, then write: repeatable, and safe against kills and full disks."""

import errno
import itertools
import os
import random
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from wheelmoor.tools.cli import main


@pytest.fixture
def mixed(bench):
    """A tree that takes every route. Gives the command and a function that restores the tree."""
    dep = bench.library("dep/libdep.so.1", 1)
    leaf = bench.library("pkg/far/libleaf.so", 20, runpath="/stale" * 60)
    bench.library("pkg/a/libleaf.so", 300)
    low = bench.library("pkg/z/liblow.so", needs=[leaf], flags=["-fuse-ld=lld"])
    mid = bench.library("pkg/a/libmid.so", needs=[low, dep], flags=["-zexecstack"])
    entries = "$ORIGIN/far:$ORIGIN/a:$ORIGIN/z"
    bench.library("pkg/top.so", needs=[mid], opens=["libdep.so"], rpath=entries).chmod(0o444)
    bench.program("pkg/helper", [dep]).chmod(0o644)
    pristine = shutil.copytree(bench.pkg, bench.root / "pristine")

    def restore():
        for directory, _, _ in os.walk(bench.pkg):
            os.chmod(directory, 0o755)
        shutil.rmtree(bench.pkg)
        shutil.copytree(pristine, bench.pkg)
        os.link(pristine / "far/libleaf.so", bench.pkg / "far/hard.so")

    restore()
    options = [f"--lib={dep.parent}", "--dlopen=top.so=libdep.so", f"--interpreter={bench.loader}"]
    return ["repair", str(bench.pkg), *options], restore


def finished(bench, command):
    result = bench.wheelmoor(*command)
    assert result.status == 0, result.err
    return bench.snapshot(bench.pkg)


def test_the_plan_is_shown_and_then_carried_out(bench, mixed):
    command, _ = mixed
    before = bench.snapshot()
    text = bench.wheelmoor(*command, "--dry-run").out
    plan = bench.wheelmoor(*command, "--dry-run", "--json").json
    assert bench.snapshot() == before
    assert {edit["method"] for edit in plan["edits"]} == {"append", "overwrite", "patchelf"}
    assert len(bench.wheelmoor(*command).out.splitlines()) <= 4
    for edit in plan["edits"]:
        entries = edit.get("runpath") or edit["rpath"]
        assert bench.search_path(edit["file"]) == entries.split(":")
        assert edit["file"] in text
        assert entries in text
    assert plan["links"]
    assert all(os.readlink(path) == target for path, target in plan["links"].items())
    assert (bench.load("pkg/top.so"), bench.run("pkg/helper")) == (22, 1)


def test_directory_order_and_workers_do_not_matter(bench, mixed, monkeypatch):
    command, restore = mixed
    expected, scandir = finished(bench, [*command, "--jobs=1"]), os.scandir
    for seed, jobs in enumerate((1, 2, 8)):

        @contextmanager
        def shuffled(path, seed=seed):
            with scandir(path) as entries:
                entries = list(entries)
            yield random.Random(seed).sample(entries, len(entries))

        restore()
        with monkeypatch.context() as patch:
            patch.setattr(os, "scandir", shuffled)
            patch.setattr(os, "walk", lambda *_, **__: [])  # The tree has no links yet.
            assert main([*command, f"--jobs={jobs}"]) == 0
        assert bench.snapshot(bench.pkg) == expected


def fail_at(moment, command, fault):
    """Run in a child in which the `moment`th change to the disk goes wrong. Gives its status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        count = itertools.count()

        def failing(name, real):
            def call(*args, **options):
                if next(count) == moment:
                    if name == "pwrite":
                        real(args[0], args[1][: len(args[1]) // 2], args[2])
                    fault()
                return real(*args, **options)

            return call

        for name in ("pwrite", "replace", "unlink", "symlink", "mkdir", "fchmod"):
            setattr(os, name, failing(name, getattr(os, name)))
        status = main([*command, "--jobs=1"])
        os._exit(status if next(count) > moment else 99)
    finally:
        os._exit(70)


def kill():
    os.kill(os.getpid(), 9)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(("fault", "status"), [(kill, -9), (fill_disk, 1)])
def test_after_a_fault_at_any_moment_a_second_run_gives_the_same_bytes(bench, mixed, fault, status):
    command, restore = mixed
    (bench.pkg / "z").chmod(0o555)
    expected = finished(bench, command)
    for moment in itertools.count():
        restore()
        (bench.pkg / "z").chmod(0o555)
        if (ended := fail_at(moment, command, fault)) == 99:
            break
        assert ended in (status, 0)  # 0: `makedirs` shrugs off an error if the directory exists.
        assert finished(bench, command) == expected, moment
    assert moment > 40


def test_a_real_limit_on_file_size_leaves_whole_files(bench, mixed):
    command, restore = mixed
    sizes = sorted({path.stat().st_size for path in bench.pkg.rglob("*") if path.is_file()})
    before, expected = bench.snapshot(bench.pkg), finished(bench, command)
    for limit in (0, 1000, sizes[0] + 100, sizes[-1] + 100):
        restore()
        done = subprocess.run(
            [sys.executable, "-B", "-m", "wheelmoor", *command],
            preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n)),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (1, False)
        for path, state in bench.snapshot(bench.pkg).items():
            assert state in (before.get(path), expected.get(path))
        assert finished(bench, command) == expected


def test_an_interrupted_tree_is_reported_and_a_replaced_file_is_not_undone(bench):
    path = bench.library("pkg/main.so", 1)
    assert fail_at(4, ["repair", str(bench.pkg)], kill) == -9
    assert "interrupted" in bench.audit().kinds()
    assert "interrupted" in bench.refused("--dry-run", "--json").kinds()
    bench.library("pkg/main.so", 2, source="char padding[99999] = {1};", flags=["-fuse-ld=gold"])
    bench.repair(paths=[path])
    assert (bench.load(path), list(bench.pkg.iterdir())) == (2, [path])


def test_patchelf_is_asked_for_only_when_needed_and_before_any_change(bench):
    bench.library("pkg/a.so")
    helper = bench.program("pkg/z-helper")
    error = bench.refused("--patchelf=/no/patchelf").err
    assert all(words in error for words in (str(helper), "install patchelf", "No file was changed"))
    helper.unlink()
    bench.repair("--patchelf=/no/patchelf")


@pytest.mark.parametrize(
    ("script", "words"),
    [("echo out of ideas >&2; exit 1", "out of ideas"), ('cp "${@: -1}" "$2"', "read back")],
)
def test_a_failing_or_lying_patchelf_changes_nothing(bench, script, words):
    bench.library("pkg/a.so")
    bench.program("pkg/z-helper")
    fake = bench.root / "patchelf"
    fake.write_text(f"#!{shutil.which('bash')}\n{script}\n")
    fake.chmod(0o755)
    assert words in bench.refused("--patchelf", fake).err
