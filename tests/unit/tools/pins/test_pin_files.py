"""Where pins are written, what is never overwritten, and names and files as people give them."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from loopback_index import LINUX, MAC

FILE = Path("demo-1.0.json")


def test_output_is_sorted_and_independent_of_the_page(pin, index):
    index.add("demo", "1.0", LINUX, requires=["z", "a"])
    index.add("demo", "1.0", MAC)
    assert "ps.buildPinnedWheel { pins = ./demo-1.0.json; }" in pin("demo")
    first = FILE.read_text()
    assert first == json.dumps(json.loads(first), indent=2, sort_keys=True) + "\n"
    FILE.unlink()
    index.form, index.files = "html", dict(reversed(index.files.items()))
    pin("demo")
    assert FILE.read_text() == first


def test_a_further_release_of_ours_gets_its_folders_settings(
    pin, other_index, versions_in, monkeypatch
):
    other_index.add("helper", "1")
    for version in ("1.0+cpu", "2.0+cpu"):
        other_index.add("demo", version, requires=["helper"])
    options = ("--index", other_index.url, "--bundle", "helper")
    pin("demo==1.0", *options, "-o", "demo-cpu/pins/1.0+cpu.json")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=":")
    command = [Path(__file__).parents[4] / "pkgs/pin-release", "demo-cpu", "2.0"]
    subprocess.run(command, check=True)
    assert versions_in(path="demo-cpu/pins/2.0+cpu.json") == {"demo": "2.0+cpu", "helper": "1"}
    assert b"exists" in subprocess.run(command, capture_output=True).stderr


def test_an_own_file_remembers_its_index(pin, other_index, load):
    other_index.add("demo", "1.0")
    pin("demo", "--index", other_index.url, "-o", "my pins.json")
    other_index.add("demo", "2.0")
    assert 'pins = ./. + "/my pins.json";' in pin("demo", "-o", "my pins.json")
    assert load("my pins.json")["version"] == "2.0"


def test_a_file_from_another_index_is_not_replaced_unasked(pin, index, other_index):
    other_index.files = {(file := index.add("demo", "1.0")).filename: file}
    pin("demo", "--index", other_index.url)
    assert f"was pinned from {other_index.url}" in pin("demo", status=2)


def test_a_new_hash_is_refused(pin, index):
    old = index.add("demo", "1.0")
    pin("demo")
    before = FILE.read_bytes()
    new = index.add("demo", "1.0", padding=1)
    text = pin("demo", "--upgrade", "--prune", status=1)
    assert old.filename in text and old.sha256 in text and new.sha256 in text
    assert FILE.read_bytes() == before


def test_targets_are_lost_only_on_request(pin, index, load):
    index.add("demo", "1.0", LINUX)
    mac = index.add("demo", "1.0", MAC)
    pin("demo")
    del index.files[mac.filename]
    assert "would lose aarch64-darwin 3.13" in pin("demo", status=1)
    assert mac.filename in load()["wheels"]
    assert f"no longer pinned: {mac.filename}" in pin("demo", "--prune")
    assert list(load()["targets"]) == ["x86_64-linux"]


def test_a_full_disk_leaves_the_old_file_and_no_other(pin, index, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    index.add("demo", "1.0", LINUX)
    pin("demo")
    before = FILE.read_bytes(), sorted(os.listdir())
    index.add("demo", "1.0", MAC)
    monkeypatch.setattr(os, "fsync", full)
    assert "cannot write demo-1.0.json: No space" in pin("demo", status=1)
    assert (FILE.read_bytes(), sorted(os.listdir())) == before


def test_links_and_modes_survive(pin, index, load):
    index.add("demo", "1.0")
    Path("real.json").touch(mode=0o600)
    FILE.symlink_to("real.json")
    pin("demo")
    assert FILE.is_symlink() and FILE.stat().st_mode & 0o777 == 0o600
    assert load("real.json")["name"] == "demo"


def test_only_a_pin_of_the_same_project_is_overwritten(pin, index):
    index.add("demo", "1.0")
    index.add("other", "1.0")
    Path("flake.nix").write_text("{ }")
    pin("demo")
    assert "not a usable pin file" in pin("demo", "-o", "flake.nix", status=1)
    assert Path("flake.nix").read_text() == "{ }"
    assert "pins demo, not other" in pin("other", "-o", str(FILE), status=2)
    assert "not a regular file" in pin("demo", "-o", ".", status=2)


@pytest.mark.parametrize(
    "words",
    [
        ["My_Demo==1.0"],
        ["my.demo == v1.0.0"],
        ["my-demo=1.0"],
        ["my-demo@v1.0"],
        ["my-demo", "v1.0"],
        ["my-demo 1.0"],
        ["my-demo==1.*"],
    ],
)
def test_names_as_typed(pin, index, words):
    index.add("my-demo", "1.0")
    index.add("my-demo", "2.0")
    assert "wrote my-demo-1.0.json" in pin(*words)


def test_a_placeholder_project(pin, index):
    index.add_source("pydemo", "1.0")
    text = pin("PyDemo", status=1)
    assert "pydemo has no wheel to pin" in text and "may be demo" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no wheels.json here"),
        (["v1.0"], "Name the project too"),
        (["demo-1.0"], "demo==1.0"),
        (["demo==latest"], "NAME==VERSION"),
        (["demo[gpu]"], "without extras"),
        (["demo.json"], "--check demo.json"),
        (["a", "b", "-o", "x.json"], "one at a time"),
        (["demo", "--bundle", "a,b"], "can match no project"),
        (["demo", "--with", "a b"], "NAME==VERSION"),
        (["--check"], "Name the pin files"),
        (["--check", "--upgrade"], "writes nothing"),
    ],
)
def test_bad_usage(pin, index, words, cause):
    index.add("demo", "1.0")
    assert cause in pin(*words, status=1 if words == ["demo-1.0"] else 2)
    assert os.listdir() == [".git"]


@pytest.mark.parametrize(
    ("encoding", "nix_reads_it"), [("utf-8", True), ("utf-8-sig", True), ("utf-16", False)]
)
def test_files_saved_on_windows(pin, index, encoding, nix_reads_it):
    index.add("demo", "1.0")
    pin("demo")
    clean = FILE.read_bytes()
    FILE.write_text(clean.decode(), encoding=encoding, newline="\r\n")
    text = pin("--check", str(FILE), status=0 if nix_reads_it else 1)
    assert (": ok" if nix_reads_it else "saved as UTF-16") in text
    pin("demo")
    assert FILE.read_bytes() == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 4', "has pin format 4, and this wheelmoor reads formats 1 to"),
        ('"format": 1', '"format": true', "has pin format true"),
        ('"format": 1,', "", 'no "format" key'),
        ('"format": 1,', '"format": 1, "format": 1,', "occurs twice"),
        ('"format": 1,', "<<<<<<< HEAD", "line 2"),
        ('"sha256": "', '"sha256": "sha256-', "64 hexadecimal digits"),
        ('"path"', '"place"', 'either "path" or "url"'),
        ('"wheel": "', '"wheel": "x', 'which "wheels" lacks'),
        ('"3.13"', '"latest"', "names no Python version"),
        ('"with": []', '"with": "a"', "is not a list"),
        ('"index": null', '"index": "http://a:s3cret@127.0.0.1/"', "with no login"),
    ],
)
def test_damaged_files_are_named_and_kept(pin, index, old, new, cause):
    index.add("demo", "1.0")
    pin("demo")
    FILE.write_text(damaged := FILE.read_text().replace(old, new))
    for text in (pin("demo", status=1), pin("--check", str(FILE), status=1)):
        assert str(FILE) in text and cause in text and "s3cret" not in text
    assert FILE.read_text() == damaged


def test_a_misspelt_option_shows_this_commands_usage(pin, capfd):
    with pytest.raises(SystemExit):
        pin("demo", "--bundel", "x")
    assert "usage: wheelmoor pin" in capfd.readouterr().err


def test_our_packages_names_work_outside_the_checkout(pin, index):
    index.add("torch", "2.0")
    assert "pytorch-bin.override { pins = ./torch-2.0.json; }" in pin("pytorch-bin")


def test_any_other_project_gets_advice_for_the_builder(pin, index):
    index.add("demo", "1.0", requires=["numpy"])
    said = pin("demo")
    assert "buildPinnedWheel { pins = ./demo-1.0.json; }" in said and "Python set: numpy" in said
