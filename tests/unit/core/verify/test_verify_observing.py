"""What verify imports, how long it waits, and what it says that it saw."""

import json
import time

import pytest
from wheelmoor.core.verify import supervise


def described(name):
    return {f"{name.replace('-', '_')}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n"}


@pytest.fixture
def results(wheelmoor, tree):
    """Each import's result, by module."""

    def run(files):
        done = wheelmoor("verify", "--json", "--site", tree("site", files))
        return {one["name"]: one for one in json.loads(done.out)["results"]}

    return run


@pytest.mark.parametrize(
    ("project", "modules", "essential"),
    [
        ("foo", {"foo": "1/0", "other": ""}, ["foo"]),
        ("python-foo", {"foo": "1/0", "other": ""}, ["foo"]),
        ("foo", {"foo": "", "other": "1/0"}, []),
        ("pyyaml", {"yaml": "", "_yaml": "1/0"}, []),
        ("only", {"_only": "1/0"}, ["_only"]),
        ("vision", {"cv": "1/0", "_private": "", "examples/__init__": ""}, ["cv"]),
        ("vision", {"cv": "1/0", "other": ""}, []),
    ],
)
def test_when_a_package_cannot_be_imported(results, project, modules, essential):
    found = results({f"{name}.py": text for name, text in modules.items()} | described(project))
    assert [
        name for name, one in found.items() if one["cause"] and one["is_essential"]
    ] == essential


def test_stray_folders_are_not_imported(results):
    stray = {f"{name}/__init__.py": "1/0" for name in ("tests", "examples", "docs", "benchmarks")}
    assert list(results(stray | {"app.py": ""} | described("app"))) == ["app"]


RETRIES = """
    import socket
    from time import sleep
    for attempt in {attempts}:
        try:
            socket.create_connection(("models.invalid", 443))
        except OSError:
            sleep(60)
    {then}
"""


@pytest.mark.parametrize(
    ("attempts", "then", "fails"),
    [("range(5)", "", False), ("range(5)", "raise OSError", True), ("iter(int, 1)", "", True)],
    ids=["does without", "gives up", "never gives up"],
)
def test_the_network_is_refused_with_no_waiting(results, attempts, then, fails):
    start = time.monotonic()
    found = results({"app.py": RETRIES.format(attempts=attempts, then=then)})["app"]
    assert time.monotonic() - start < 30
    assert found["tried_network"] and bool(found["cause"]) == fails


def test_this_machine_is_no_network(results):
    source = "import socket\nwith socket.create_server(('127.0.0.1', 0)) as s:"
    source += "\n    socket.create_connection(('localhost', s.getsockname()[1])).close()"
    found = results({"app.py": source})["app"]
    assert not found["tried_network"] and not found["cause"]


def test_a_slow_import_is_named_while_it_runs(wheelmoor, tree, monkeypatch):
    monkeypatch.setattr(supervise, "PROGRESS_SECONDS", 0.05)
    site = tree("site", {"slow.py": "import time; time.sleep(0.5)"})
    assert "0 of 1 done; waiting for import slow" in wheelmoor("verify", "--site", site).err


def test_no_advice_reaches_only_the_check(wheelmoor, tree):
    site = tree("site", {"keys.py": "import os; os.environ['DISPLAY']"})
    done = wheelmoor("verify", "--site", site)
    assert "KeyError: 'DISPLAY'" in done.err and "--env" not in done.err
