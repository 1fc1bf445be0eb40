"""Loads each shared library and extension by itself, and resolves each program's libraries."""

import functools
import os
import re
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wheelmoor.core import essential
from wheelmoor.core.repair import elf, searchpath, tree
from wheelmoor.core.target import contents
from wheelmoor.core.verify import children, messages, outcomes
from wheelmoor.core.verify.messages import Fault
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.package import Package

_UNDEFINED = re.compile(r"undefined symbol: ([^\s,]+)")
_ONLY_AT_START = re.compile(r"static TLS|cannot be dlopen\(\)ed")
_TAG = re.compile(r"\.cpython-(\d+[a-z]*)-[^/]*\.so$")
_OTHER_PYTHON = "for another version of Python"
_MOST_HOSTS = 8

Task = tuple[str, str | None, elf.Kind, list[str]]
"""A file, its ELF interpreter, its kind, and the libraries to load before it."""


def check(package: Package) -> Report:
    arch = elf.architecture(package.python.executable)
    # An interpreter that is not an ELF file has no `arch`, so no native file is checked.
    return _Loader(package, arch).run() if arch else Report()


def load(package: Package, tasks: Sequence[Task]) -> dict[str, dict[str, Any]]:
    """What load_child.py says of each file."""
    texts = list(map(ascii, tasks))
    batches = max(min(package.settings.jobs, len(tasks)), len(tasks) // 200)
    seconds = str(package.settings.timeout)
    jobs = [
        children.Job(package, "load_child.py", [seconds, *texts[at::batches]], "native files")
        for at in range(batches)
    ]
    answers = {task[0]: {"error": "the process that loads it was ended"} for task in tasks}
    with children.run(
        jobs, package.settings.jobs, package.settings.timeout * (len(tasks) + 1)
    ) as finished:
        for done in finished:
            answers |= done.report() or {}
    return answers


def relative_name(package: Package, path: str) -> str:
    """The name of a file in settings and messages.

    It is the path relative to site-packages, or to the prefix if the file lies outside
    site-packages.
    """
    top = package.site if outcomes.within(path, package.site) else package.prefix
    return os.path.relpath(path, top.resolve())


def skipped_by(package: Package, name: str) -> set[str]:
    """The `skip_extensions` globs that match a file, by its path or by its dotted module name.

    `name` is the path as `relative_name` returns it.
    """
    dotted = os.path.join(os.path.dirname(name), os.path.basename(name).partition(".")[0])
    spellings = (name, dotted.replace("/", "."))
    return {
        glob
        for glob in package.settings.skip_extensions
        if any(searchpath.matches(spelling, [glob]) for spelling in spellings)
    }


class _Loader:
    def __init__(self, package: Package, arch: elf.Arch) -> None:
        self.package, self.arch = package, arch
        self.loaded = 0
        self.excused: dict[str, str] = {}
        """The reason why each file is excused, keyed by the file's path."""
        self.failures: dict[str, Fault] = {}
        self.skips_used: set[str] = set()
        if package.files is None:
            self.tree = tree.scan(
                [str(package.prefix), str(package.site)], arch, package.settings.exclude
            )
        else:
            files = [file for file in package.files if tree.LINKS not in file]
            self.tree = tree.of_files(files, str(package.prefix), arch, package.settings.exclude)
        self.symbols = functools.cache(_symbols)

    def run(self) -> Report:
        for path, why in self.tree.skipped.items():
            if why != "excluded" or elf.is_elf(path):
                self.excused[path] = why
        for finding in self.tree.damaged:
            if reason := self.excuse(finding.file):
                self.excused[finding.file] = reason
            else:
                self.failures[finding.file] = messages.unloadable(finding.message)
        # Each file, with the libraries that must be loaded before it.
        pending: dict[str, list[str]] = {}
        for path in self.tree.files:
            if reason := self.excuse(path):
                self.excused[path] = reason
            else:
                pending[path] = []
        while pending:
            records = {path: self.tree.files[path].elf for path in pending}
            tasks = [(p, r.interpreter, r.kind, pending[p]) for p, r in records.items()]
            answers = load(self.package, tasks)
            pending = {
                path: [*hosts, host]
                for path, hosts in pending.items()
                if (host := self.note_result(path, hosts, answers[path]))
            }
        return Report(
            self.observations(),
            loaded=self.loaded,
            excused={relative_name(self.package, path): why for path, why in self.excused.items()},
            used=frozenset(("skip_extensions", glob) for glob in self.skips_used),
        )

    def observations(self) -> list[Observation]:
        if not self.failures:
            return []
        # A file that hit an illegal instruction does not count as broken. The loader had resolved
        # its symbols, so the file may run on another processor.
        broken = [p for p, fault in self.failures.items() if fault.cause != "illegal-instruction"]
        unused = [path for path, why in self.excused.items() if why == _OTHER_PYTHON]
        needed = essential.files(self.tree, broken, unused)
        programs = {path for path, file in self.tree.files.items() if file.elf.kind == "program"}
        return [
            Observation(
                "program" if path in programs else "library",
                relative_name(self.package, path),
                is_essential=path in needed,
                **fault._asdict(),
            )
            for path, fault in self.failures.items()
        ]

    def excuse(self, path: str) -> str | None:
        package = self.package
        if skips := skipped_by(package, relative_name(package, path)):
            self.skips_used |= skips
            return "skipped on request"
        if "/stubs/" in f"/{relative_name(package, path)}":
            return "a stub, for linking only"
        own = "{}{}{}".format(*package.python.version, package.python.abiflags)
        if (tag := _TAG.search(path)) and tag[1] != own:
            return _OTHER_PYTHON
        return None

    def note_result(self, path: str, hosts: list[str], answer: dict[str, Any]) -> str | None:
        """Records the result of loading `path`, and returns None.

        If the file needs a symbol from another library, this returns that library instead, so that
        the caller can load it first and try again.
        """
        error = answer.get("error", "").replace(f"{path}: ", "")
        is_library = self.tree.files[path].elf.kind == "library"
        if "status" in answer:
            self.failures[path] = self.death(path, answer["status"], answer["output"])
        elif not error:
            if outside := outcomes.from_outside(self.package, answer["libraries"]):
                self.failures[path] = outside
            else:
                self.loaded += 1
        elif missing := answer.get("missing"):
            if lacking := [name for name in missing if not self.may_be_absent(name, path)]:
                self.failures[path] = messages.lacks(f"it lacks {', '.join(lacking)}", lacking)
            else:
                self.excused[path] = f"needs {missing[0]}, which may be absent"
        elif is_library and _ONLY_AT_START.search(error) and not contents.is_extension(Path(path)):
            self.excused[path] = "can only be loaded as a program starts"
        elif is_library and (symbol := _UNDEFINED.search(error)):
            return self.find_host(path, hosts, symbol[1], answer["error"])
        else:
            self.failures[path] = messages.unloadable(error)
        return None

    def find_host(self, path: str, hosts: list[str], symbol: str, error: str) -> str | None:
        """Handles an undefined symbol, which a plugin may expect from the host that loads it.

        Returns a library that defines the symbol, to load before the next try. Otherwise the file
        is excused as a plugin if it has a host, and fails if it has none.
        """
        host = next((other for other in self.definers(symbol) if other not in (path, *hosts)), None)
        record = elf.read(host, self.arch) if host else None
        if host and record and record.kind == "library" and len(hosts) < _MOST_HOSTS:
            return host
        # The error is in a host and not in this file. The host is checked separately.
        if hosts and not error.startswith(path):
            host = hosts[-1]
        if host:
            self.excused[path] = f"a plugin: {os.path.basename(host)} defines its symbols"
        else:
            self.failures[path] = messages.unloadable(error.replace(f"{path}: ", ""))
        return None

    def death(self, path: str, status: int | None, output: str) -> Fault:
        fault = messages.died(status, "", self.package.settings.timeout, "")
        problem = f"{fault.problem}: {output}".rstrip(": ")
        if self.is_plugin_that_exited(path, status):
            return messages.plugin_exited(f"ended the process ({problem})")
        return fault._replace(problem=problem)

    def may_be_absent(self, name: str, path: str) -> bool:
        """Whether `allow_missing` lets the library `name` be absent when `path` is loaded.

        The loader does not say which file needed the library, so a setting counts if it covers
        `path` or any of the package's files that link the library.
        """
        users = [other for other, file in self.tree.files.items() if name in file.elf.needed]
        globs = self.package.settings.allow_missing
        return any(searchpath.may_be_absent(name, user, globs) for user in (path, *users))

    def is_plugin_that_exited(self, path: str, status: int | None) -> bool:
        """Whether a library that only the package itself would open has exited or aborted."""
        files = self.tree.files
        names = {os.path.basename(other) for other in files}
        return (
            status is not None
            and (status >= 0 or status == -signal.SIGABRT)
            and files[path].elf.kind == "library"
            and not contents.is_extension(Path(path))
            and not names.isdisjoint(files[path].elf.needed)
            and not any(os.path.basename(path) in file.elf.needed for file in files.values())
        )

    def definers(self, symbol: str) -> Iterator[str]:
        for path in (*self.tree.files, *self.neighbours):
            if os.fsencode(symbol) in self.symbols(path):
                yield path

    @functools.cached_property
    def neighbours(self) -> Sequence[str]:
        """The libraries of the runtime dependencies, among which a plugin's host may be."""
        found = (path for site in self.package.dependencies for path in sorted(site.rglob("*.so*")))
        own = self.package.files or ()
        return [path for path in map(str, found) if path not in own and elf.is_elf(path)]


def _symbols(path: str) -> frozenset[bytes]:
    try:
        return elf.exported_symbols(path)
    except elf.BadElf:
        return frozenset()
