"""The options that a venv remembers, its state, and what is refused."""

import pytest


def test_libraries_are_remembered_until_forgotten(bench, rare, needy):
    bench.mend("--lib", rare.parent)
    assert "nothing to do" in bench.mend()
    bench.install("second", second := bench.library("second.so", needs=rare))
    bench.mend()
    assert bench.value(second) == "7"
    bench.install("third", bench.library("third.abi3.so", needs=rare))
    assert "could not repair all of third" in bench.mend("--forget", status=1)


@pytest.mark.parametrize(
    "option", [("--exclude", "needy.abi3.so"), ("--allow-missing", "librare*")]
)
def test_excuses_are_remembered_until_forgotten(bench, needy, option):
    before = needy.read_bytes()
    bench.mend(*option)
    bench.install("another")
    bench.mend()
    assert (needy.read_bytes() == before) == (option[0] == "--exclude")
    bench.mend("--forget", status=1)
    bench.mend(status=1)


def test_a_skipped_edit_is_remembered_and_an_unknown_one_refused(bench):
    file = bench.file("cuda/pathfinder/_utils/find_sub_dirs.py", "site.getsitepackages()")
    bench.install("cuda-pathfinder", file)
    assert "search-pythonpath" in bench.mend("--skip-edit", "typo", status=2)
    assert not (bench.root / ".wheelmoor").exists()
    bench.mend("--skip-edit", "search-pythonpath")
    bench.install("another")
    bench.mend()
    assert file.read_text() == "site.getsitepackages()"
    bench.mend("--forget")
    assert "sys.path" in file.read_text()


@pytest.mark.parametrize("text", ["[" * 100_000, "[]", '{"exclude": 1, "/": [2]}', ""], ids=len)
def test_a_damaged_state_starts_afresh(bench, rare, needy, text):
    bench.mend("--lib", rare.parent)
    for file in (bench.root / ".wheelmoor").glob("*.json"):
        file.write_text(text)
    assert "changed 0 files" in bench.mend()
    assert "nothing to do" in bench.mend()
    assert bench.value(needy) == "7"


def test_a_path_that_the_loader_would_expand_is_refused(bench, needy):
    (bench.folder / "$LIB").mkdir()
    assert "$LIB" in bench.mend("--lib", bench.folder / "$LIB", status=2)
    bench.root = bench.root.rename(bench.folder / "$LIB/venv")
    assert "Nothing was changed" in bench.mend(status=2)
    assert not (bench.root / ".wheelmoor").exists()


def test_a_colon_in_the_path_does_no_harm(bench):
    library = bench.library("a/librare.so.1", 3)
    bench.install("a", library)
    bench.install("b", user := bench.library("b/user.so", needs=library), requires=["a"])
    old, bench.root = bench.root, bench.root.rename(bench.folder / "a:b")
    bench.mend()
    assert bench.value(bench.root / user.relative_to(old)) == "3"
