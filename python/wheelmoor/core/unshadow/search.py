"""Find the source files that would hide an installed package from its tests, and move them.

Only modules go, and only those whose names are installed. A folder left without `__init__.py`
hides nothing, because Python prefers a regular package anywhere on the path. So tests, stubs
and data files can stay where they are.

pytest may be set to collect the modules themselves, for their doctests. Then it must still find
them in the source, so each is replaced by a link to its installed copy.
"""

import fnmatch
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.core.target import contents
from wheelmoor.core.unshadow import forwarder, messages, pytest_settings, stash

# Where projects keep their packages, besides the top and what pytest's `pythonpath` names.
USUAL_ROOTS = ("src", "lib", "python")

_PLAIN_TEST_FOLDERS = ("test", "tests")
_TEST_FOLDER = re.compile(r"(\w+_|unit)?tests?|testing|test_?suite")
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests?)\.py")
_TEST_DEFINITION = re.compile(rb"^\s*((async\s+)?def\s+test|class\s+.*Test)", re.MULTILINE)
_SITE_OF_PREFIX = re.compile(r"(lib(64)?/)?((python|pypy)[^/]*/)?(site|dist)-packages")


@dataclass
class Plan:
    source: Path
    moves: list[Path] = field(default_factory=list)
    forwarders: dict[Path, str] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)
    """The moved files that pytest collects, each with its installed copy."""
    skipped: list[Path] = field(default_factory=list)
    """Import roots that are links out of the source: they may still hide the package."""


def plan(
    source: Path,
    site: Path,
    roots: Sequence[Path] = (),
    *,
    keep: Sequence[str] = (),
    forward: bool = False,
    pytest_root: Path | None = None,
    pytest_flags: Sequence[str] = (),
) -> Plan:
    """Decide what to move; change nothing. `roots` are further directories on the tests' path.

    `pytest_root` has pytest's settings, if the source does not.
    """
    source, site = source.resolve(), site.resolve()
    _refuse_installed_tree(source, site)
    modules = {m.name: m for m in contents.modules(contents.import_roots(site, site))}
    result = Plan(source)
    tops = [
        top for top in (source, *(_real(source / r) for r in roots)) if top.is_relative_to(source)
    ]
    search = _Search(site, modules)
    found = _roots(tops, site, result)
    for root in found:
        search.visit(root, "")
    result.moves = [
        path
        for path in search.moves()
        if not any(fnmatch.fnmatchcase(str(path.relative_to(source)), glob) for glob in keep)
    ]
    moving = {path: search.hiding[path] for path in result.moves}

    for file, name in moving.items():
        if name in modules and _real(modules[name].file) == file:
            raise messages.linked_install(modules[name].file, file)

    configured = [*tops, pytest_root] if pytest_root else tops
    options = [word for top in configured for word in pytest_settings.words(top, "addopts")]
    options += [*pytest_flags, *os.environ.get("PYTEST_ADDOPTS", "").split()]
    patterns = [word for top in configured for word in pytest_settings.words(top, "python_files")]
    patterns += [
        word for option in options for word in option.partition("python_files=")[2].split()
    ]
    sources = {file: name for file, name in moving.items() if file.suffix == ".py"}
    # Plugins have options of their own for it, such as --doctest-plus and --xdoctest.
    has_doctests = any(re.match(r"--x?doctest", option) for option in options)
    collects_modules = has_doctests or any(
        file.match(pattern) for file in sources for pattern in filter(None, patterns)
    )

    # In its importlib mode pytest makes a package of any folder above a test.
    forward = forward or bool(re.search(r"--import-mode[= ]importlib", " ".join(options)))
    taken = {
        n for root in found for n in _PLAIN_TEST_FOLDERS if (root / n / "__init__.py").exists()
    }
    forward = forward or forwarder.needed(search.tests, taken)
    for file, name in sources.items():
        tests = [test for test in search.tests if test.startswith(f"{name}.")]
        is_package = file.name == "__init__.py" and name in search.packages
        if is_package and (collects_modules or (forward and tests)):
            result.forwarders[file] = forwarder.text(name, modules[name].file, tests)
        elif collects_modules and name in modules and modules[name].file.name == file.name:
            result.links[file] = modules[name].file
    return result


def apply(plan: Plan) -> Path:
    """Carry out a plan that moves something. Returns the directory that now holds the files."""
    # Forwarders' places come last, so that little can come between the move and the write.
    moves = sorted(plan.moves, key=plan.forwarders.__contains__)
    run = stash.move_aside(plan.source, moves, plan.links)
    for file, text in plan.forwarders.items():
        with file.open("x", encoding="ascii") as stream:
            stream.write(text)
    for file, installed in plan.links.items():
        file.symlink_to(installed)
    return run


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve(), it puts up with looping links.


def _refuse_installed_tree(source: Path, site: Path) -> None:
    is_prefix = site.is_relative_to(source) and _SITE_OF_PREFIX.fullmatch(
        site.relative_to(source).as_posix()
    )
    is_site = source.name in ("site-packages", "dist-packages")
    if source.is_relative_to(site) or is_prefix or is_site:
        raise messages.not_a_source(source)


def _roots(tops: list[Path], site: Path, result: Plan) -> list[Path]:
    """The real directories of the source that may be on the tests' path."""
    roots: list[Path] = []
    for top in tops:
        for name in (".", *USUAL_ROOTS, *pytest_settings.words(top, "pythonpath")):
            named, root = Path(os.path.normpath(top / name)), _real(top / name)
            if not os.path.isdir(root) or root.is_relative_to(site) or root in roots:
                continue
            if root.is_relative_to(result.source):
                roots.append(root)
            elif named.is_relative_to(result.source) and named not in result.skipped:
                result.skipped.append(named)
    return roots


class _Search:
    """Walks the source wherever its names are installed names. Follows no link."""

    def __init__(self, site: Path, modules: dict[str, contents.Module]) -> None:
        self.hiding: dict[Path, str] = {}
        self.tests: dict[str, Path] = {}
        """Test files and folders directly inside a regular package, by their full names."""
        self.packages = {
            name
            for name, module in modules.items()
            if contents.module_stem(module.file.name) == "__init__"
        }
        self._site = site
        self._visited: set[tuple[Path, str]] = set()
        self._names = {
            name[: dot.start()] for name in modules for dot in re.finditer(r"\.|$", name)
        }

    def visit(self, directory: Path, package: str, inside: bool = False) -> None:
        """`inside`: this directory, or one above it, is installed as a regular package."""
        self._visited.add((directory, package))
        for path in sorted(directory.iterdir()):
            stem = contents.module_stem(path.name)
            name = package if stem == "__init__" else f"{package}.{stem or path.name}".lstrip(".")
            if self._is_test(path, name, inside):
                if inside:
                    self.tests[name] = path
            elif name not in self._names:
                continue
            elif stem:
                is_ours = forwarder.is_forwarder(path) or _real(path).is_relative_to(self._site)
                if name != "setup" and not is_ours:
                    self.hiding[path] = name
            elif self._may_hide(path, inside):
                if path.is_symlink():
                    self.hiding[path] = name
                else:
                    self.visit(path, name, inside or name in self.packages)

    def _may_hide(self, folder: Path, inside: bool) -> bool:
        if "." in folder.name or not os.path.isdir(folder):
            return False
        if _real(folder).is_relative_to(self._site):
            return False
        # A plain folder in a package hides nothing, and may hold Python files as data.
        return not inside or (not folder.is_symlink() and contents.is_package(folder))

    def _is_test(self, path: Path, name: str, inside: bool) -> bool:
        """Names mislead: `pkg.test` or `test_utils.py` may be part of what is being tested."""
        if path.name == "conftest.py":
            return True
        if _TEST_FILE.fullmatch(path.name):
            return name not in self._names or _defines_tests(path)
        if not _TEST_FOLDER.fullmatch(path.name) or not os.path.isdir(path):
            return False
        if path.name in _PLAIN_TEST_FOLDERS:
            return not inside or name not in self._names or _holds_tests(path)
        installed_beside = any(not f"{other}.".startswith(f"{name}.") for other in self._names)
        return not inside and "." not in name and installed_beside and _holds_tests(path)

    def moves(self) -> list[Path]:
        # A link to a folder that is itself cleared hides nothing, and tests may read through it.
        return sorted(
            path
            for path, name in self.hiding.items()
            if not (path.is_symlink() and (_real(path), name) in self._visited)
        )


def _defines_tests(file: Path) -> bool:
    if file.is_symlink():
        return True
    return file.is_file() and bool(_TEST_DEFINITION.search(file.read_bytes()))


def _holds_tests(folder: Path) -> bool:
    return folder.is_symlink() or any(
        _TEST_FILE.fullmatch(name) and _defines_tests(Path(directory, name))
        for directory, _, names in os.walk(folder)
        for name in names
    )
