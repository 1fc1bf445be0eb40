"""`wheelmoor install`: other commands at the same time, kills, bombs and scripts."""

import os
import subprocess
import sys
import time
import tracemalloc
import zipfile

import pytest
from test_install import FULL, SITE, assert_record_is_true

MANY = {f"demo/{n // 50}/m{n}.py": f"x = {n}" for n in range(1500)}


def command(wheel, prefix, *more):
    words = ["install", wheel, "--prefix", prefix, "--python", sys.executable, *more]
    return [sys.executable, "-m", "wheelmoor", *map(str, words)]


def test_installs_into_one_prefix_at_once_lose_nothing(make_wheel, tmp_path, snapshot):
    wheel = make_wheel(MANY)
    subprocess.run(command(wheel, tmp_path / "alone"), check=True)
    runs = [subprocess.Popen(command(wheel, tmp_path / "both")) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert snapshot(tmp_path / "both") == snapshot(tmp_path / "alone")


@pytest.mark.parametrize("moment", ["demo/1", "__pycache__"])
def test_the_rerun_after_a_kill_works(make_wheel, tmp_path, snapshot, moment):
    wheel, prefix = make_wheel(MANY), tmp_path / "killed"
    subprocess.run(command(wheel, tmp_path / "whole"), check=True)
    with subprocess.Popen(command(wheel, prefix, "--jobs=1"), start_new_session=True) as run:
        while run.poll() is None and not any(d.endswith(moment) for d, _, _ in os.walk(prefix)):
            time.sleep(0.001)
        if run.poll() is None:
            os.killpg(run.pid, 9)
    subprocess.run(command(wheel, prefix), check=True)
    assert snapshot(prefix) == snapshot(tmp_path / "whole")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rare_compression_takes_bounded_memory(wheelmoor, make_wheel, tmp_path, method):
    size = 64 << 20
    wheel = make_wheel({**FULL, "big": bytes(size)}, method=method)
    tracemalloc.start()
    try:
        assert wheelmoor(*command(wheel, tmp_path / "out", "--no-compile")[3:]).status == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 2
    assert_record_is_true(tmp_path / "out")


def test_a_bomb_is_refused_unopened(wheelmoor, make_wheel, tmp_path):
    wheel = make_wheel(FULL)
    with zipfile.ZipFile(wheel, "a", zipfile.ZIP_BZIP2) as archive, archive.open("big", "w") as big:
        for _ in range(300):
            big.write(bytes(1 << 20))
    assert wheel.stat().st_size < 4096
    result = wheelmoor(*command(wheel, tmp_path / "out")[3:])
    assert result.status == 1 and "unpacks to 300 MiB" in result.err
    assert not (tmp_path / "out").exists()


def test_too_many_files(wheelmoor, make_wheel, tmp_path, monkeypatch):
    monkeypatch.setattr("wheelmoor.builder.wheel.install.unzip.MOST_MEMBERS", 1000)
    assert "may have 1,000" in wheelmoor(*command(make_wheel(MANY), tmp_path / "out")[3:]).err


@pytest.mark.parametrize(
    "files",
    [
        {"demo-1.0.data/scripts/old": "#!python\nprint 'two'\n"},
        {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\nold = demo:class\n"},
    ],
)
def test_a_script_that_does_not_compile_is_left_to_the_checks(hook, make_wheel, tmp_path, files):
    files = files | {"demo.py": ""}
    result = hook("install,verify", tmp_path / "out/site", wheel=make_wheel(files))
    assert result.status == 1 and "program bin/old: SyntaxError" in result.err
    assert result.err.endswith('  pythonVerifySkipExtensions = [ "bin/old" ];\n')


@pytest.mark.parametrize("folder", ["it's a folder", "long" * 60 + "/" + "er" * 20])
def test_scripts_run_wherever_the_interpreter_is(wheelmoor, make_wheel, tmp_path, folder):
    python, prefix = tmp_path / folder / "python", tmp_path / "out"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    result = wheelmoor("install", make_wheel(FULL), "--prefix", prefix, "--python", python)
    assert result.status == 0
    for script, said in (("plain", b"plain\n"), ("demo-run", b"ran\n")):
        run = subprocess.check_output([prefix / "bin" / script], env={"PYTHONPATH": prefix / SITE})
        assert run == said


def test_a_script_may_begin_with_a_future_import_there_too(wheelmoor, make_wheel, tmp_path):
    python, prefix = tmp_path / "a folder" / "python", tmp_path / "out"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    script = '#!python\n"""Its own."""\nfrom __future__ import annotations\nprint(__doc__)'
    wheel = make_wheel({"demo-1.0.data/scripts/run": script})
    assert wheelmoor("install", wheel, "--prefix", prefix, "--python", python).status == 0
    done = subprocess.run(prefix / "bin/run", capture_output=True)
    assert (done.stdout, done.stderr) == (b"Its own.\n", b"")
