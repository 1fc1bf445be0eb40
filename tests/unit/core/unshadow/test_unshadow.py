"""`wheelmoor unshadow`, judged by what pytest then imports."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = {"pkg/__init__.py": "WHERE = 'source'", "pkg/core.py": "WHERE = 'source'"}
INSTALLED = dict.fromkeys(SOURCE, "WHERE = 'installed'")
TEST = """
    import pkg, pkg.core
    def test_where():
        assert pkg.WHERE == pkg.core.WHERE == 'installed'
"""


def below(directory, files):
    return {f"{directory}/{name}": content for name, content in files.items()}


@pytest.fixture
def unshadow(wheelmoor):
    def run(source, site, *more):
        path_file = f"--path-file={source.parent / 'roots'}"
        return wheelmoor("unshadow", "--source", source, "--site", site, path_file, *more)

    return run


def import_path(source, site):
    """As the hook sets it."""
    file = source.parent / "roots"
    roots = file.read_text().splitlines() if file.exists() else []
    return os.pathsep.join([*roots, str(site), *sys.path[1:]])


def run_pytest(source, site, *arguments, cwd_on_path=True):
    """As pytestCheckHook does, or as a bare `pytest` does."""
    command = [sys.executable, "-B", *([] if cwd_on_path else ["-P"]), "-m", "pytest", "-q"]
    return subprocess.run(
        [*command, "-p", "no:cacheprovider", "--tb=short", *arguments],
        cwd=source,
        env={
            "PYTHONPATH": import_path(source, site),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        },
        capture_output=True,
        text=True,
    )


def assert_passes(count, *arguments, **options):
    result = run_pytest(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{count} passed" in result.stdout


@pytest.mark.parametrize(
    ("files", "cwd_on_path"),
    [
        pytest.param(SOURCE, True, id="flat"),
        pytest.param({**SOURCE, "conftest.py": ""}, False, id="root-conftest"),
        pytest.param(
            {**below("src", SOURCE), "pytest.ini": "[pytest]\npythonpath = src"}, False, id="src"
        ),
    ],
)
def test_tests_get_the_installed_extension(tree, unshadow, extension, files, cwd_on_path):
    site = tree("site", {**INSTALLED, "pkg/_fast.so": extension("_fast")})
    source = tree("source", {**files, "tests/test_it.py": TEST + "    import pkg._fast"})
    control = run_pytest(source, site, cwd_on_path=cwd_on_path)
    assert "No module named 'pkg._fast'" in control.stdout

    result = unshadow(source, site)

    assert result.status == 0
    assert "pkg/{__init__.py,core.py}" in result.out and "pkg/_fast.so" in result.out
    assert_passes(1, source, site, cwd_on_path=cwd_on_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["code/here"]'),
        ("pyproject.toml", '[tool.pytest]\npythonpath = ["code/here"]'),
        ("pytest.toml", '[pytest]\npythonpath = ["code/here"]'),
        ("setup.cfg", "[tool:pytest]\npythonpath = . code/here"),
        ("tox.ini", "[pytest]\npythonpath =\n  code/here"),
    ],
)
def test_pytests_pythonpath_is_searched(tree, unshadow, name, text):
    source = tree("source", {**below("code/here", SOURCE), name: text})
    assert unshadow(source, tree("site", INSTALLED)).status == 0
    assert (source / "code/here/pkg/__init__.py").read_text() == INSTALLED["pkg/__init__.py"]


def test_root_and_keep_options(tree, unshadow):
    source = tree("source", {**below("bindings/src", SOURCE), "pyproject.toml": "not [ toml"})
    result = unshadow(source, tree("site", INSTALLED), "--root=bindings", "--keep=*/core.py")
    assert result.status == 0
    assert "installed" in (source / "bindings/src/pkg/__init__.py").read_text()
    assert "source" in (source / "bindings/src/pkg/core.py").read_text()


def test_single_modules_and_namespace_packages(tree, unshadow):
    names = ["single.py", "ns/mod.py", "ns/inner/__init__.py"]
    site = tree("site", dict.fromkeys(names, "WHERE = 'installed'"))
    test = """
        import single, ns.mod, ns.inner, ns.sibling
        def test_where():
            assert single.WHERE == ns.mod.WHERE == ns.inner.WHERE == 'installed'
    """
    files = dict.fromkeys([*names, "ns/__init__.py", "ns/sibling.py"], "WHERE = 'source'")
    source = tree("source", {**files, "test_it.py": test})
    assert unshadow(source, site).status == 0
    assert_passes(1, source, site)


def test_a_module_is_moved_whatever_form_it_is_installed_in(tree, unshadow):
    site = tree("site", {"a.abi3.so": b"", "b/__init__.py": "", "c.py": "", "d.abi3.so": b""})
    moved = ["a.py", "b.py", "c/__init__.py", "d.cpython-311-x86_64-linux-gnu.so"]
    source = tree("source", dict.fromkeys(moved, ""))
    assert unshadow(source, site).status == 0
    assert [name for name in moved if (source / name).exists()] == []
    assert set(os.listdir(source)) - {".unshadowed"} == set(os.listdir(site))


def test_only_tests_and_stubs_stay_of_what_is_not_installed(tree, unshadow):
    kept = {"pkg/core.pyi": "", "pkg/tests/sample.json": "[1]", "pkg/tests/test_it.py": TEST}
    forgotten = {"pkg/table.json": "[1]", "pkg/extra.py": "", "pkg/sub/deep/__init__.py": ""}
    site, source = tree("site", INSTALLED), tree("source", SOURCE | kept | forgotten)
    assert "moved pkg/{extra.py,table.json}" in unshadow(source, site).out
    assert [name for name in [*kept, *forgotten, "pkg/sub"] if (source / name).exists()] == [*kept]
    assert_passes(1, source, site)


def test_a_source_that_equals_the_installed_package_is_untouched(tree, wheelmoor, snapshot):
    source = tree("my source", below("src", INSTALLED))
    before = snapshot(source)
    result = wheelmoor("unshadow", "--source", source, "--site", tree("site", INSTALLED))
    assert f"PYTHONPATH='{source}/src'" in result.out
    assert snapshot(source) == before


def test_without_a_copy_the_tests_import_from_site_packages(tree, unshadow):
    test = TEST + "    assert '/site/' in pkg.__file__ and open('pkg/table.json').read()"
    source = tree("source", SOURCE | {"pkg/table.json": "[1]", "tests/test_it.py": test})
    site = tree("site", INSTALLED)
    assert unshadow(source, site, "--no-copy").status == 0
    assert_passes(1, source, site)


@pytest.mark.parametrize(("libraries", "is_copied"), [("pkg/libs", True), ("pkg.libs", False)])
def test_an_extension_still_finds_its_libraries(
    tree, unshadow, extension, shared_library, libraries, is_copied
):
    helper = shared_library("int helper(void) { return 1; }", "-Wl,-soname,libhelper.so")
    site = tree("site", INSTALLED | {f"{libraries}/libhelper.so": helper})
    flags = [f"-L{site / libraries}", "-Wl,--no-as-needed", "-lhelper"]
    flags.append(f"-Wl,-rpath,$ORIGIN/{os.path.relpath(libraries, 'pkg')}")
    (site / "pkg/_fast.so").write_bytes(extension("_fast", "helper()", *flags))
    source = tree("source", SOURCE | {"tests/test_it.py": TEST + "    import pkg._fast"})
    assert ("would not find its libraries" not in unshadow(source, site).out) == is_copied
    assert (source / "pkg/_fast.so").exists() == is_copied
    assert_passes(1, source, site)


@pytest.mark.parametrize("folder", ["tests", "test", "testing", "unit_tests"])
def test_tests_installed_by_mistake_survive(tree, unshadow, folder):
    stray = {
        **below(folder, {"__init__.py": "", "helper.py": "", "test_it.py": TEST}),
        "conftest.py": "",
        "setup.py": "",
        "test_top.py": TEST,
    }
    site = tree("site", INSTALLED | dict.fromkeys(stray, "stale"))
    source = tree("source", SOURCE | stray | {f"{folder}/data.txt": ""})
    assert unshadow(source, site).status == 0
    assert [name for name in stray if (source / name).read_text() == "stale"] == []
    assert (source / folder / "data.txt").exists()


def test_a_package_that_is_only_named_like_tests_gets_its_extension(tree, unshadow, extension):
    files = {"test_plus/__init__.py": "from . import _fast"}
    site = tree("site", files | {"test_plus/_fast.so": extension("_fast")})
    source = tree("source", files | {"tests/test_it.py": "def test_it(): import test_plus"})
    assert unshadow(source, site).status == 0
    assert_passes(1, source, site)


RELATIVE = """
    from .. import WHERE, core
    def test_where():
        assert WHERE == core.WHERE == 'installed'
"""
IN_PACKAGE_TESTS = {
    "relative-import": {"pkg/tests/__init__.py": "", "pkg/tests/test_a.py": RELATIVE},
    "beside-the-code": {"pkg/test_a.py": RELATIVE.replace("..", "."), "pkg/conftest.py": ""},
    "helper-by-full-name": {
        "pkg/tests/__init__.py": "",
        "pkg/tests/helper.py": "",
        "pkg/tests/test_a.py": TEST + "    import pkg.tests.helper",
    },
    "two-test-packages": {
        "pkg/tests/__init__.py": "",
        "pkg/tests/test_a.py": TEST,
        "pkg/sub/tests/__init__.py": "",
        "pkg/sub/tests/test_b.py": TEST,
    },
    "importlib-mode": {
        "pytest.ini": "[pytest]\naddopts = --import-mode=importlib",
        "pkg/sub/tests/test_a.py": TEST + "    import pkg.sub\n    assert pkg.sub.WHERE",
    },
}


@pytest.mark.parametrize("shape", IN_PACKAGE_TESTS)
@pytest.mark.parametrize("shipped", [False, pytest.param(True, marks=pytest.mark.full)])
def test_tests_that_need_their_package_get_the_installed_one(
    tree, wheelmoor, unshadow, snapshot, shape, shipped
):
    tests = IN_PACKAGE_TESTS[shape]
    site = tree(
        "site", {**INSTALLED, "pkg/sub/__init__.py": "WHERE = 1"} | (tests if shipped else {})
    )
    source = tree("source", {**SOURCE, "pkg/sub/__init__.py": "", **tests})
    before = snapshot(source)

    assert unshadow(source, site).status == 0
    assert_passes(sum("/test_" in name for name in tests), source, site)

    assert "nothing" in unshadow(source, site).out
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert snapshot(source) == before


def test_tests_inside_a_package_of_a_namespace(tree, unshadow):
    tests = IN_PACKAGE_TESTS["relative-import"]
    site, source = tree("site", below("ns", INSTALLED)), tree("source", below("ns", SOURCE | tests))
    assert unshadow(source, site).status == 0
    assert_passes(1, source, site)


def test_importlib_mode_on_the_command_line(tree, unshadow):
    site, source = tree("site", INSTALLED), tree("source", {**SOURCE, "pkg/tests/test_a.py": TEST})
    assert unshadow(source, site).status == 0
    assert_passes(1, source, site, "--import-mode=importlib")


def test_dry_run_lists_and_changes_nothing(tree, unshadow, snapshot):
    source = tree("source", SOURCE)
    before = snapshot(source)
    result = unshadow(source, tree("site", INSTALLED), "--dry-run")
    assert (
        result.out
        == "would replace pkg/{__init__.py,core.py}\nrun the tests with PYTHONPATH=" + f"{source}\n"
    )
    assert snapshot(source) == before


def test_restore_brings_back_bytes_and_modes(tree, wheelmoor, unshadow, snapshot):
    source = tree("my sourcé", SOURCE)
    (source / "pkg/core.py").chmod(0o555)
    before = snapshot(source)
    site = tree("site", INSTALLED | {"pkg/built/new.py": ""})
    assert "--restore" in unshadow(source, site).out
    moved = snapshot(source)

    dry_run = wheelmoor("unshadow", "--restore", "--dry-run", "--source", source)
    assert dry_run.status == 0 and "would restore pkg/{__init__.py,core.py}" in dry_run.out
    assert snapshot(source) == moved != before
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert snapshot(source) == before


def test_neither_a_second_run_nor_restore_overwrites_anything(tree, wheelmoor, unshadow):
    site, source = tree("site", INSTALLED), tree("source", SOURCE)
    unshadow(source, site)
    (source / "pkg/core.py").write_text("newer work")
    unshadow(source, site)

    result = wheelmoor("unshadow", "--restore", "--source", source)

    older = source / ".unshadowed/1/pkg/core.py.moved"
    assert result.status == 1
    assert str(older) in result.err
    assert older.read_text() == SOURCE["pkg/core.py"]
    assert (source / "pkg/core.py").read_text() == "newer work"
    assert (source / "pkg/__init__.py").exists()


def test_restore_keeps_an_added_file_that_was_edited(tree, wheelmoor, unshadow):
    source = tree("source", SOURCE)
    unshadow(source, tree("site", INSTALLED | {"pkg/a.py": "", "pkg/b.py": ""}))
    (source / "pkg/a.py").write_text("newer work")
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert sorted(os.listdir(source / "pkg")) == ["__init__.py", "a.py", "core.py"]


@pytest.mark.parametrize("refused", ["core.py", "core.py.partial"])
def test_a_run_that_stops_halfway_can_be_undone(
    tree, wheelmoor, unshadow, snapshot, monkeypatch, refused
):
    site, source = tree("site", INSTALLED), tree("source", SOURCE)
    before = snapshot(source)
    rename = Path.rename

    def refuse(path, target):
        if path.name == refused:
            raise PermissionError(errno.EACCES, "Permission denied")
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", refuse)
        result = unshadow(source, site)

    assert result.status == 1
    assert "core.py: Permission denied" in result.err
    assert snapshot(source) != before
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert snapshot(source) == before


def test_links_are_moved_not_followed(tree, wheelmoor, unshadow, snapshot):
    outside = tree("outside", {**SOURCE, "single.py": ""})
    source = tree("source", {"pytest.ini": "[pytest]\npythonpath = ../outside"})
    for name, target in {"pkg": "pkg", "single.py": "single.py", "src": ""}.items():
        (source / name).symlink_to(outside / target)
    (source / "lib").symlink_to("lib")
    before = snapshot(outside), snapshot(source)

    result = unshadow(source, tree("site", {**INSTALLED, "single.py": ""}))

    assert "moved pkg\n" in result.out and not (source / "pkg").is_symlink()
    assert "src leads out of the source tree" in result.out
    assert snapshot(outside) == before[0]
    wheelmoor("unshadow", "--restore", "--source", source)
    assert (snapshot(outside), snapshot(source)) == before


def test_a_link_to_the_package_still_leads_to_it(tree, unshadow):
    source = tree("source", below("src", SOURCE))
    (source / "pkg").symlink_to("src/pkg")
    assert unshadow(source, tree("site", INSTALLED)).status == 0
    assert (source / "pkg").is_symlink() and "installed" in (source / "pkg/core.py").read_text()


def test_nothing_is_written_through_a_link_that_stays(tree, unshadow):
    source, outside = tree("source", SOURCE), tree("outside", {})
    (source / "pkg/tests").symlink_to(outside)
    assert unshadow(source, tree("site", INSTALLED | {"pkg/tests/new.py": ""})).status == 0
    assert os.listdir(outside) == []


def test_a_link_in_place_of_the_stash_is_refused(tree, unshadow):
    source, outside = tree("source", SOURCE), tree("outside", {})
    (source / ".unshadowed").symlink_to(outside)
    result = unshadow(source, tree("site", INSTALLED))
    assert (result.status, os.listdir(outside)) == (1, [])
    assert ".unshadowed" in result.err


@pytest.mark.parametrize("place", ["site", "inside", "prefix", "link", "linked-install"])
def test_the_installed_tree_is_refused(tree, tmp_path, unshadow, snapshot, place):
    site = source = tree("out/lib/python3.13/site-packages", INSTALLED)
    if place == "inside":
        source = site / "pkg"
    elif place == "prefix":
        source = tmp_path / "out"
    elif place == "link":
        source = tmp_path / "link"
        source.symlink_to(site)
    elif place == "linked-install":
        source = tree("source", {"other/__init__.py": ""})
        (site / "other").symlink_to(source / "other")
    before = snapshot(tmp_path)
    result = unshadow(source, site)
    assert result.status == 2
    assert "installed tree" in result.err
    assert snapshot(tmp_path) == before


def test_an_environment_inside_the_working_copy_is_left_alone(tree, unshadow, snapshot):
    relative = ".venv/lib/python3.13/site-packages"
    source = tree("source", {**SOURCE, "pytest.ini": f"[pytest]\npythonpath = {relative}"})
    site = tree(f"source/{relative}", INSTALLED)
    before = snapshot(site)
    assert unshadow(source, site).status == 0
    assert "installed" in (source / "pkg/__init__.py").read_text()
    assert snapshot(site) == before


def test_a_build_with_no_source_is_untouched(tree, unshadow, snapshot):
    source = tree("source", {"dist/pkg-1.0-py3-none-any.whl": b"PK"})
    before = snapshot(source)
    assert unshadow(source, tree("site", INSTALLED)).status == 0
    assert snapshot(source) == before


def test_a_missing_directory_is_bad_usage(tree, tmp_path, unshadow):
    result = unshadow(tree("source", SOURCE), tmp_path / "absent")
    assert result.status == 2
    assert "absent is not a directory" in result.err


def doctested(where):
    text = f'"""\n>>> WHERE\n\'installed\'\n"""\nWHERE = {where!r}\n'
    text += 'def twice():\n    """\n    >>> 1 + 1\n    3\n    """\n'
    return dict.fromkeys(["pkg/__init__.py", "pkg/core.py", "pkg/sub/__init__.py", "lone.py"], text)


@pytest.mark.parametrize("folder", [".", "src"])
@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_doctests_run_on_the_installed_package(tree, unshadow, wheelmoor, snapshot, folder, mode):
    settings = f"[pytest]\naddopts = --doctest-modules --import-mode={mode}\nnorecursedirs = x"
    site = tree("site", doctested("installed"))
    source = tree("source", below(folder, doctested("source")) | {"pytest.ini": settings})
    before = snapshot(source)
    unshadow(source, site)
    unshadow(source, site)

    said = run_pytest(source, site).stdout
    assert "4 failed, 4 passed" in said and ".unshadowed" not in said
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert snapshot(source) == before


def test_tests_inside_modules_are_still_collected(tree, unshadow):
    test = "\ndef test_where(): assert WHERE == 'installed'"
    site = tree("site", {name: text + test for name, text in INSTALLED.items()})
    files = {name: text + test for name, text in SOURCE.items()}
    source = tree("source", files | {"pytest.ini": "[pytest]\npython_files = *.py"})
    unshadow(source, site)
    assert_passes(2, source, site)


@pytest.mark.parametrize("folder", [".", "src"])
def test_a_type_checker_sees_the_installed_names(tree, unshadow, folder):
    site = tree("site", {"pkg/__init__.py": "BUILT = 1", "pkg/py.typed": ""})
    files = below(folder, {"pkg/__init__.py": "", "pkg/py.typed": ""})
    settings = {"pytest.ini": "[pytest]\naddopts = --doctest-modules"}
    source = tree("source", files | settings | {"use.py": "import pkg\nreveal_type(pkg.BUILT)"})
    unshadow(source, site)
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"],
        cwd=source,
        env={"PYTHONPATH": import_path(source, site)},
        capture_output=True,
        text=True,
    )
    assert said.returncode == 0 and 'int"' in said.stdout, said.stdout


def test_files_that_the_first_release_moved_are_restored(tree, wheelmoor):
    source = tree("source", below(".unshadowed/1", SOURCE))
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert (source / "pkg/core.py").read_text() == SOURCE["pkg/core.py"]


def test_the_links_and_forwarders_of_an_earlier_release_are_removed(tree, wheelmoor):
    header = "# Written by `wheelmoor unshadow`; `wheelmoor unshadow --restore` removes it.\n"
    stashed = {"pkg/__init__.py.moved": "first", "pkg/core.py.linked": "second"}
    source = tree("source", below(".unshadowed/1", stashed) | {"pkg/__init__.py": header})
    (source / "pkg/core.py").symlink_to(tree("site", INSTALLED) / "pkg/core.py")
    assert wheelmoor("unshadow", "--restore", "--source", source).status == 0
    assert [path.read_text() for path in sorted(source.glob("pkg/*"))] == ["first", "second"]
