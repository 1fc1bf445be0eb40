"""Carry out a plan, and read every file back.

Libraries are edited in place. Most programs, and layouts that `rewrite` declines, go through
patchelf, and a file with other hard links is copied. Both are built under scratch names before any
file of the tree changes, so a refusal by patchelf leaves the tree as it was.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from wheelmoor.core.repair import elf, journal, links, messages, rewrite, sections
from wheelmoor.core.repair.plan import Edit, RepairPlan

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Step:
    """A step is an edit together with the way in which it will be made.

    `writes` holds the changes of our own writer. If it is None, the file needs patchelf, and `why`
    gives the reason.
    """

    edit: Edit
    writes: rewrite.Rewrite | None
    why: str = ""
    copy: bool = False
    """The file is to be replaced, even if it could be edited in place."""
    ready: str | None = None
    """A file that has had this edit already. If it exists, a link to it serves as the copy."""

    @property
    def method(self) -> str:
        if self.writes is None:
            return "patchelf"
        return "append" if self.writes.copies else "overwrite"

    @property
    def in_place(self) -> bool:
        return self.writes is not None and not (self.copy or self.edit.file.hard_linked)


def prepare(edit: Edit, use_patchelf: bool) -> Step:
    """Choose the means of an edit. Reads only."""
    if edit.changes_path or edit.changes_interpreter:
        if use_patchelf:
            return Step(edit, None, "that was asked for")
        is_program = edit.file.elf.kind == "program" or edit.changes_interpreter
        if is_program and not rewrite.prefers_own_writer(edit.file.path):
            return Step(edit, None, "it is a program")
    path = ":".join(edit.search_path) if edit.changes_path else None
    loader = edit.interpreter if edit.changes_interpreter else None
    try:
        writes = rewrite.prepare(edit.file.path, path, edit.runpath, edit.clear_stack, loader)
        return Step(edit, writes)
    except rewrite.Unsupported as reason:
        return Step(edit, None, str(reason))


def apply(
    plan: RepairPlan, steps: Sequence[Step], patchelf: str, arch: elf.Arch, jobs: int
) -> None:
    """Make the links and the edits. After any failure, each file is wholly old or wholly new."""
    needy = next((step for step in steps if step.writes is None), None)
    if needy and not shutil.which(patchelf):
        raise messages.no_patchelf(needy.edit.file.path, needy.why, patchelf)
    relink = {caller: made for caller, made in plan.links.items() if links.present(caller) != made}
    replaced = [step for step in steps if not step.in_place]

    def commit(step: Step) -> None:
        path = step.edit.file.path
        with _naming(path):
            if step.writes is not None and step.in_place:
                with journal.edited(path, step.writes, step.edit.mode):
                    _read_back(path, step, arch)
            else:
                os.replace(journal.scratch_name(path), path)

    with journal.writable(map(os.path.dirname, [*relink, *(s.edit.file.path for s in steps)])):
        try:
            _each(lambda step: _build(step, patchelf, arch), replaced, jobs)
            for caller, made in relink.items():
                with _naming(caller):
                    links.establish(caller, made)
            for path, source in plan.modules.items():
                with _naming(path):
                    journal.replace_file(path, source)
            urgent = [step for step in steps if step.edit.priority]
            _each(commit, sorted(urgent, key=lambda step: -step.edit.priority), 1)
            _each(commit, [step for step in steps if not step.edit.priority], jobs)
        finally:
            for step in replaced:
                with suppress(FileNotFoundError):
                    os.unlink(journal.scratch_name(step.edit.file.path))


def _each(work: Callable[[_T], None], items: Sequence[_T], jobs: int) -> None:
    """Threads are enough: the time goes to patchelf and to the kernel's copying."""
    if jobs == 1 or len(items) < 2:
        for item in items:
            work(item)
        return
    from concurrent.futures import ThreadPoolExecutor  # Slow to import, and often not needed.

    pool = ThreadPoolExecutor(jobs)
    try:
        for at in range(0, len(items), 1024):
            list(pool.map(work, items[at : at + 1024]))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise messages.unwritable(path, error) from None


def _build(step: Step, patchelf: str, arch: elf.Arch) -> None:
    edit, path = step.edit, step.edit.file.path
    scratch = journal.scratch_name(path)
    if step.ready:
        with suppress(OSError):
            os.link(step.ready, scratch)
            return _read_back(scratch, step, arch)
    with _naming(path):
        writes = step.writes
        if writes is None and (edit.changes_path or edit.changes_interpreter):
            _patchelf(step, patchelf, scratch)
        else:
            shutil.copyfile(path, scratch)
        # Not every patchelf can clear the executable stack flag, so our own writer always does.
        try:
            writes = writes or rewrite.prepare(scratch, None, edit.runpath, edit.clear_stack)
        except rewrite.Unsupported as reason:
            raise messages.stack_stays(path, reason) from None
        journal.write(scratch, writes, edit.mode)
        _read_back(scratch, step, arch)


def _patchelf(step: Step, patchelf: str, output: str) -> None:
    edit = step.edit
    calls = []
    if edit.changes_path:
        tag = [] if edit.runpath else ["--force-rpath"]
        calls.append([*tag, "--set-rpath", ":".join(edit.search_path)])
    if edit.changes_interpreter and edit.interpreter:
        calls.append(["--set-interpreter", edit.interpreter])
    if len(calls) == 2 and _takes_both_at_once(patchelf):
        calls = [calls[0] + calls[1]]
    for source, arguments in zip((edit.file.path, output), calls, strict=False):
        status, said = _run(patchelf, "--output", output, *arguments, source)
        if status:
            raise messages.patchelf_failed(
                edit.file.path, step.why, said or f"exit status {status}"
            )


@cache
def _takes_both_at_once(patchelf: str) -> bool:
    """Say whether this patchelf can set the search path and the interpreter in one call.

    Versions 0.17 and 0.18 ruin some programs unless the path is set first, by a separate call.
    """
    return _run(patchelf, "--version")[1].startswith(("patchelf 0.14", "patchelf 0.15"))


def _run(*command: str) -> tuple[int, str]:
    import subprocess  # Slow to import, and most wheels hold no program.

    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace").strip()


def _read_back(path: str, step: Step, arch: elf.Arch) -> None:
    edit, old = step.edit, step.edit.file.elf
    expected = replace(
        old,
        search_path=edit.search_path,
        runpath=edit.runpath,
        interpreter=edit.interpreter,
        executable_stack=old.executable_stack and not edit.clear_stack,
    )
    by_patchelf = step.writes is None
    with suppress(elf.BadElf):
        if elf.read(path, arch) == expected and not (by_patchelf and _is_ruined(path, edit)):
            return
    raise messages.not_as_planned(edit.file.path, by_patchelf=by_patchelf)


def _is_ruined(copy: str, edit: Edit) -> bool:
    moved = sections.code(copy) != sections.code(edit.file.path)
    return moved or sections.contradiction(copy) is not None
