"""`wheelmoor install`: edits, added files and loosened requirements."""

import json
import subprocess
import sys

import pytest
from test_install import SITE, assert_record_is_true

SOURCE = {"demo/__init__.py": "a = 1\nb = 1\n"}
FILE = "demo/__init__.py"


@pytest.fixture
def install(wheelmoor, make_wheel, tmp_path):
    def run(changes, *more, files=SOURCE):
        (tmp_path / "changes.json").write_text(json.dumps(changes))
        return wheelmoor(
            *("install", make_wheel(files), "--prefix", tmp_path / "out"),
            *("--python", sys.executable, "--no-compile"),
            *("--changes", tmp_path / "changes.json", *more),
        )

    return run


def test_edits_apply_in_order_and_the_record_follows(install, tmp_path):
    (tmp_path / "extra").write_text("extra")
    edits = [
        {"file": FILE, "from": "= 1", "to": "= 2", "count": 2},
        {"file": FILE, "to": "$(b) = '3'", "alternatives": [{"from": "c = 2"}, {"from": "b = 2"}]},
    ]
    added = {"demo/new.txt": str(tmp_path / "extra")}
    assert install({"edits": edits, "addFiles": added, "other": 1}).status == 0
    assert (tmp_path / "out" / SITE / FILE).read_text() == "a = 2\n$(b) = '3'\n"
    assert (tmp_path / "out" / SITE / "demo/new.txt").read_text() == "extra"
    assert_record_is_true(tmp_path / "out")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"from": "c = 1"}, "0 times, not 1"),
        ({"from": "= 1"}, "2 times, not 1"),
        ({"from": "a", "file": "absent.py"}, "has no absent.py"),
        ({"alternatives": [{"from": "a ="}, {"from": "b ="}]}, "only one may"),
    ],
)
def test_an_edit_that_does_not_fit_says_how_to_drop_it(
    install, hook, make_wheel, tmp_path, edit, words
):
    changes = {"edits": [{"name": "mine", "note": "Too new.", "file": FILE, "to": "x", **edit}]}
    assert install(changes).status == 1
    given = {"wheel": make_wheel(SOURCE), "NIX_ATTRS_JSON_FILE": tmp_path / "changes.json"}
    result = hook("install", tmp_path / "out/site", **given)
    assert result.status == 1 and not (tmp_path / "out").exists()
    assert words in result.err and "Too new." in result.err and "--" not in result.err
    assert result.err.endswith('  skipEdits = [ "mine" ];\n')
    assert install(changes, "--skip-edit=mine").status == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"edits": [{"file": FILE, "from": "a", "to": "b", "required": False}]}, "`required`"),
        ({"edits": [{"file": FILE, "from": "a"}]}, "lacks"),
        ({"edits": [{"file": FILE, "from": "a", "to": "b", "count": 0}]}, "1 or more"),
        ({"edits": ["s/a/b/"]}, "wrong type"),
        ({"addFiles": {"../../x": __file__}}, "outside its directory"),
    ],
)
def test_malformed_changes(install, changes, words):
    result = install(changes)
    assert result.status == 1 and words in result.err


def test_skipping_an_edit_that_does_not_exist_is_an_error(install):
    assert "edits are: none" in install({}, "--skip-edit=typo").err


def test_pip_check_agrees_with_loosened_requirements(install, tmp_path):
    metadata = (
        "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
        "Requires-Dist: Pytest (==0.1) ; python_version > '3'\n"
        "Requires-Dist: absent_one>=1\n\nRequires-Dist: pytest==0.1 in the description\n"
    )
    files = {"demo-1.0.dist-info/METADATA": metadata}
    assert install({}, "--relax=pytest", "--remove-requirement=absent-*", files=files).status == 0
    site = tmp_path / "out" / SITE
    text = (site / "demo-1.0.dist-info/METADATA").read_text()
    assert "Requires-Dist: Pytest; python_version > '3'\n\nRequires-Dist: pytest==0.1 in" in text
    check = [sys.executable, "-m", "pip", "check"]
    said = subprocess.run(check, env={"PYTHONPATH": site}, capture_output=True, text=True)
    assert said.stdout and "demo" not in said.stdout
