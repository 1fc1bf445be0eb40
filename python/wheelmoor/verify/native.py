"""Loads each shared library and extension by itself, and resolves each program's libraries."""

import functools
import os
import re
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wheelmoor.repair import elf, searchpath, tree
from wheelmoor.target import contents
from wheelmoor.verify import children, judge, messages
from wheelmoor.verify.request import Request, Result, UnderPip

_UNDEFINED = re.compile(r"undefined symbol: ([^\s,]+)")
_ONLY_AT_START = re.compile(r"static TLS|cannot be dlopen\(\)ed")
_TAG = re.compile(r"\.cpython-(\d+[a-z]*)-[^/]*\.so$")
_OTHER_PYTHON = "for another version of Python"
_MOST_HOSTS = 8

Task = tuple[str, str | None, elf.Kind, list[str]]
"""A file, its ELF interpreter, its kind, and the libraries to load before it."""


@dataclass
class Findings:
    loaded: int = 0
    excused: dict[str, str] = field(default_factory=dict)
    faults: list[Result] = field(default_factory=list)
    skips_used: set[str] = field(default_factory=set)


def check(request: Request) -> Findings:
    arch = elf.architecture(request.python.executable)
    return _Loader(request, arch).run() if arch else Findings()  # Elsewhere than on Linux.


def load(request: Request, tasks: Sequence[Task]) -> dict[str, dict[str, Any]]:
    """What load_child.py says of each file."""
    texts = list(map(ascii, tasks))
    batches = max(min(request.jobs, len(tasks)), len(tasks) // 200)
    jobs = [
        children.Job(request, "load_child.py", [str(request.timeout), *texts[at::batches]])
        for at in range(batches)
    ]
    answers = {task[0]: {"error": "the process that loads it was ended"} for task in tasks}
    with children.run(jobs, request.jobs, request.timeout * (len(tasks) + 1)) as finished:
        for done in finished:
            answers |= done.report() or {}
    return answers


def shown(request: Request, path: str) -> str:
    """A file as settings name it: below the site, or else below the prefix."""
    top = request.site if judge.within(path, request.site) else request.prefix
    return os.path.relpath(path, top.resolve())


def skipped_by(request: Request, name: str) -> set[str]:
    """The settings that excuse the file which `shown` calls `name`."""
    dotted = os.path.join(os.path.dirname(name), os.path.basename(name).partition(".")[0])
    spellings = (name, dotted.replace("/", "."))
    return {
        glob
        for glob in request.skip_extensions
        if any(searchpath.matches(spelling, [glob]) for spelling in spellings)
    }


class _Loader:
    def __init__(self, request: Request, arch: elf.Arch) -> None:
        self.request, self.arch, self.findings = request, arch, Findings()
        if request.files is None:
            self.tree = tree.scan([str(request.prefix), str(request.site)], arch, request.exclude)
        else:
            files = [file for file in request.files if tree.LINKS not in file]
            self.tree = tree.of_files(files, str(request.prefix), arch, request.exclude)
        self.symbols = functools.cache(_symbols)

    def run(self) -> Findings:
        for path, why in self.tree.skipped.items():
            if why != "excluded" or elf.is_elf(path):
                self.findings.excused[shown(self.request, path)] = why
        for finding in self.tree.damaged:
            if reason := self.excuse(finding.file):
                self.findings.excused[shown(self.request, finding.file)] = reason
            else:
                self.fail(finding.file, finding.message, under_pip="fails")
        # Each file, with the libraries that must be loaded before it.
        pending: dict[str, list[str]] = {}
        for path in self.tree.files:
            if reason := self.excuse(path):
                self.findings.excused[shown(self.request, path)] = reason
            else:
                pending[path] = []
        while pending:
            records = {path: self.tree.files[path].elf for path in pending}
            tasks = [(p, r.interpreter, r.kind, pending[p]) for p, r in records.items()]
            answers = load(self.request, tasks)
            pending = {p: hosts for p, hosts in pending.items() if self.weigh(p, hosts, answers[p])}
        return replace(self.findings, faults=self.with_main_files())

    def with_main_files(self) -> list[Result]:
        """The faults. If not one of the main files works, theirs say so."""
        faults = self.findings.faults
        main = {shown(self.request, path) for path in self.tree.vital_files()} if faults else set()
        main -= {name for name, why in self.findings.excused.items() if why == _OTHER_PYTHON}
        if main - {fault.name for fault in faults}:
            return faults
        return [replace(f, is_main=True) if f.name in main else f for f in faults]

    def excuse(self, path: str) -> str | None:
        request = self.request
        if skips := skipped_by(request, shown(request, path)):
            self.findings.skips_used |= skips
            return "skipped on request"
        if "/stubs/" in f"/{shown(request, path)}":
            return "a stub, for linking only"
        own = "{}{}{}".format(*request.python.version, request.python.abiflags)
        if (tag := _TAG.search(path)) and tag[1] != own:
            return _OTHER_PYTHON
        return None

    def weigh(self, path: str, hosts: list[str], answer: dict[str, Any]) -> bool:
        """Record how a load went. True: a host has been added, so try again."""
        request, error = self.request, answer.get("error")
        if "status" in answer:
            fault = messages.died(answer["status"], "", request.timeout, "")
            error = f"{fault.problem}: {answer['output']}".rstrip(": ")
        if not error:
            if outside := judge.from_outside(request, answer["libraries"]):
                self.findings.faults.append(self.result(path, outside))
            else:
                self.findings.loaded += 1
            return False

        reason = None
        missing = answer.get("missing", ())
        if lacking := [name for name in missing if not self.may_be_absent(name, path)]:
            fault = messages.lacks(f"it lacks {', '.join(lacking)}", lacking)
            self.findings.faults.append(self.result(path, fault))
            return False
        if missing:
            reason = f"needs {missing[0]}, which may be absent"
        elif self.tree.files[path].elf.kind == "program":
            pass  # It has no host.
        elif answer.get("status") == -signal.SIGILL:
            # Its symbols were bound before any of its code ran, so nothing is left to prove.
            reason = messages.NEWER_PROCESSOR
        elif self.wants_its_host(path, answer.get("status")):
            reason = "a plugin: it ends any process but its host's"
        elif _ONLY_AT_START.search(error) and not contents.is_extension(Path(path)):
            reason = "can only be loaded as a program starts"
        elif (symbol := _UNDEFINED.search(error)) and "status" not in answer:
            host = next((h for h in self.definers(symbol[1]) if h not in (path, *hosts)), None)
            record = elf.read(host, self.arch) if host else None
            if host and record and record.kind == "library" and len(hosts) < _MOST_HOSTS:
                hosts.append(host)
                return True
            is_hosts_fault = hosts and not error.startswith(path)
            if host or is_hosts_fault or not self.must_stand_alone(path):
                reason = f"a plugin: its host supplies {symbol[1]}"
        if reason:
            self.findings.excused[shown(request, path)] = reason
        else:
            is_unbound = "status" not in answer and _UNDEFINED.search(error)
            cause = error.replace(f"{path}: ", "")
            self.fail(path, cause, under_pip="fails" if is_unbound else "unknown")
        return False

    def may_be_absent(self, name: str, path: str) -> bool:
        """The loader does not say which file asked for it."""
        users = [other for other, file in self.tree.files.items() if name in file.elf.needed]
        globs = self.request.allow_missing
        return any(searchpath.may_be_absent(name, user, globs) for user in (path, *users))

    def wants_its_host(self, path: str, status: int | None) -> bool:
        """Whether a library that only a host would open gave up on purpose. A crash is no such."""
        files = self.tree.files
        names = {os.path.basename(other) for other in files}
        return (
            status is not None
            and (status >= 0 or status == -signal.SIGABRT)
            and not contents.is_extension(Path(path))
            and not names.isdisjoint(files[path].elf.needed)
            and not any(os.path.basename(path) in file.elf.needed for file in files.values())
        )

    def must_stand_alone(self, path: str) -> bool:
        """Python is an extension's host. What links a dependency's library has its host there."""
        file = self.tree.files[path]
        theirs = {os.path.basename(other) for other in self.neighbours}
        return contents.is_extension(Path(path)) or not theirs.isdisjoint(file.elf.needed)

    def definers(self, symbol: str) -> Iterator[str]:
        for path in (*self.tree.files, *self.neighbours):
            if os.fsencode(symbol) in self.symbols(path):
                yield path

    @functools.cached_property
    def neighbours(self) -> Sequence[str]:
        """The libraries of the runtime dependencies."""
        found = (path for site in self.request.paths for path in sorted(site.rglob("*.so*")))
        own = self.request.files or ()
        return [path for path in map(str, found) if path not in own and elf.is_elf(path)]

    def fail(self, path: str, cause: str, *, under_pip: UnderPip) -> None:
        fault = messages.unloadable(shown(self.request, path), cause, under_pip=under_pip)
        self.findings.faults.append(self.result(path, fault))

    def result(self, path: str, fault: messages.Fault) -> Result:
        file = self.tree.files.get(path)
        is_program = file is not None and file.elf.kind == "program"
        name = shown(self.request, path)
        return Result("program" if is_program else "library", name, **fault._asdict())


def _symbols(path: str) -> frozenset[bytes]:
    try:
        return elf.exported_symbols(path)
    except elf.BadElf:
        return frozenset()
