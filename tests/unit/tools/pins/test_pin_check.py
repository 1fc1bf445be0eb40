"""`wheelmoor pin --check` fails for what breaks a build, and only for that."""

from pathlib import Path

import pytest

OLD, NEW = "pkgs/demo/pins/1.0.json", "pkgs/demo/pins/2.0.json"


@pytest.fixture
def dependency(pin, index):
    index.add("demo", "1.0", requires=["triton"])
    index.add("demo", "2.0")
    file = index.add("triton", "1")
    pin("demo==1.0", "-o", OLD)
    pin("demo==2.0", "-o", NEW)
    return file


def test_all_is_well(pin, dependency):
    assert pin("--check", OLD, NEW) == f"{OLD}: ok (2 wheels)\n{NEW}: ok (1 wheel)\n"


def test_a_newer_release_is_reported_once_and_is_no_failure(pin, index, dependency):
    index.add("demo", "3.0")
    index.add("demo", "4.0", yanked=True)
    index.add("demo", "5.0rc1")
    text = pin("--check", OLD, NEW)
    assert text.count("newer") == 1 and text.endswith("newer: demo 3.0 is available\n")
    assert sorted(map(str, Path().glob("pkgs/*/*/*"))) == [OLD, NEW]


def test_a_yanked_file_is_no_failure(pin, dependency):
    dependency.yanked = True
    assert f"yanked: {dependency.filename}" in pin("--check", OLD, NEW)


def test_a_vanished_file(pin, index, dependency):
    del index.files[dependency.filename]
    text = pin("--check", OLD, NEW, status=1)
    assert f"vanished: {dependency.filename}" in text
    assert f"{NEW}: ok" in text and "1 of 2 pin files failed" in text


def test_a_dead_link(pin, index, dependency):
    index.faults[dependency.filename] = [404]
    assert f"vanished: {dependency.filename} has a link that gives HTTP 404" in pin(
        "--check", OLD, status=1
    )


@pytest.mark.parametrize("hashes", [True, False])
def test_a_changed_file(pin, index, dependency, hashes):
    index.hashes = hashes
    new = index.add("triton", "1", padding=1)
    assert f"changed: {new.filename} has sha256 {new.sha256}" in pin("--check", OLD, NEW, status=1)


def test_a_changed_file_behind_an_unchanged_page(pin, index, dependency):
    index.pages["/simple/triton/"] = index.page("triton")
    new = index.add("triton", "1", padding=1)
    assert f"changed: {new.filename} has {len(new.content)} bytes" in pin(
        "--check", OLD, NEW, status=1
    )


def test_a_moved_file(pin, index):
    index.add("demo", "1.0")
    pin("demo", "--index", index.url)
    index.href = lambda file: f"/elsewhere/{file.filename}"
    assert "moved" not in pin("--check", "demo-1.0.json")
    index.faults["/packages/"] = [404] * 100
    assert "moved: " in pin("--check", "demo-1.0.json", status=1)
    pin("demo", "-o", "demo-1.0.json")
    pin("--check", "demo-1.0.json")


def test_a_page_of_links(pin, index, other_index):
    file = other_index.add("demo", "1.0")
    other_index.form = "html"
    Path("requirements.txt").write_text(f"--find-links {other_index.url}/demo/\ndemo")
    pin("-r", "requirements.txt", "--system", "x86_64-linux", "--python", "3.13")
    assert ": ok" in pin("--check", "wheels.json")
    del other_index.files[file.filename]
    assert f"vanished: {file.filename}" in pin("--check", "wheels.json", status=1)


def test_one_failure_hides_no_other_file(pin, index, dependency):
    index.faults["triton"] = [503] * 100
    Path("pkgs/demo/pins/0.1.json").write_text("{")
    text = pin("--check", "pkgs/demo/pins/0.1.json", OLD, NEW, status=1)
    assert f"{OLD}: not checked" in text and "vanished" not in text
    assert "0.1.json is not a usable" in text and f"{NEW}: ok" in text and "2 of 3" in text


def test_choosing_what_to_check(pin, dependency):
    assert pin("--check", NEW, NEW) == f"{NEW}: ok (1 wheel)\n"
    assert "Name the pin files" in pin("--check", "demo", status=2)
    assert "cannot read absent.json" in pin("--check", "absent.json", status=1)
