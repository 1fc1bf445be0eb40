"""Two branches change the requirements, and git merges their pins."""

from pathlib import Path

import pytest
from loopback_index import MAKER, PURE
from made_up import MINE, git, staleness, write

pytestmark = pytest.mark.usefixtures("repository")


@pytest.fixture
def merge(pin, init, index):
    """Each branch adds lines to the project's requirements, and pins with its options."""
    for name in ("aaa", "mmm", "mmn", "zzz"):
        index.add(name, "1.0", PURE)

    def require(first="", last=""):
        groups = "[dependency-groups]\ndocs = ['other']\nlint = ['linker']\n"
        listed = f"dependencies = [\n{first}\n'lib',\n{last}\n]\n"
        write({"pyproject.toml": MINE + listed + groups + MAKER})

    def run(ours, theirs, our_options=(), their_options=(), style="merge"):
        require()
        init("--group", "docs")
        git("add", ".")
        git("commit", "-m", "base")
        for branch, lines, options in (
            ("theirs", {"last": f"'{theirs}',"}, their_options),
            ("ours", {"first": f"'{ours}',"}, our_options),
        ):
            git("checkout", "-b", branch, *(["HEAD~"] if branch == "ours" else []))
            require(**lines)
            pin(*options)
            git("commit", "-am", branch)
        return git("-c", f"merge.conflictStyle={style}", "merge", "theirs", check=False).returncode

    return run


@pytest.mark.parametrize(("ours", "theirs"), [("aaa", "zzz"), ("mmm", "aaa"), ("zzz", "mmm")])
def test_each_adds_a_package(merge, pin, versions, ours, theirs):
    assert merge(ours, theirs) == 0
    assert versions().keys() == {"mine", "lib", "other", ours, theirs}
    assert staleness() == "" and "unchanged" in pin()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflict_is_repaired_with_the_options_of_both(merge, pin, load, versions, index, style):
    options = ("--group", "docs", "--group", "lint", "--python", "3.12", "--python", "3.13")
    assert merge("mmm", "mmn", (), options, style) == 1
    assert "<<<<<<<" in Path("wheels.json").read_text()
    assert "conflict markers" in pin("--check", status=1)
    for name in ("lib", "mmm", "mmn"):
        index.add(name, "3.0", PURE)
    pin()
    request = load("wheels.json")["request"]
    assert (request["groups"], request["pythons"]) == (["docs", "lint"], ["3.12", "3.13"])
    assert "3.0" not in versions().values() and {"mmm", "mmn", "linker"} <= versions().keys()
    assert staleness() == ""


def test_of_two_versions_the_later_one_stays(pin, index, versions):
    write({"requirements.txt": "lib"})
    pin("-r", "requirements.txt", "--system", "x86_64-linux", "--python", "3.13")
    git("add", ".")
    git("commit", "-m", "base")
    for branch, version in (("theirs", "4.0"), ("ours", "3.0")):
        git("checkout", "-b", branch, *(["HEAD~"] if branch == "ours" else []))
        index.add("lib", version, PURE)
        write({"requirements.txt": f"lib=={version}"})
        pin()
        write({"requirements.txt": "lib"})
        git("commit", "-am", branch)
    assert git("merge", "theirs", check=False).returncode == 1
    index.add("lib", "5.0", PURE)
    pin()
    assert versions() == {"lib": "4.0"}
