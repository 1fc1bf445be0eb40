"""Decide what each file must become, or why it can't. Nothing here writes.

A file keeps the sound entries of its search path, in order, and gains only what it lacks. So the
plan for a repaired tree is empty, and the plan for a half-repaired one is the other half.
"""

import glob
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from wheelmoor.core import library_names
from wheelmoor.core.repair import elf, links, messages, searchpath, sections
from wheelmoor.core.repair.checked import dlopen_edge
from wheelmoor.core.repair.choose import Chooser, usable
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.libraries import Libraries, Offer
from wheelmoor.core.repair.tree import LINKS, File, Tree
from wheelmoor.core.settings import Settings


@dataclass(frozen=True)
class Hints:
    """What a caller may know about the files, beyond the settings."""

    start_from: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For some files, a search path to take in place of the one that they have."""
    may_open: Callable[[str], Collection[str]] = lambda _: ()
    """The libraries that a file may open as it runs. It gets each one that exists."""
    will_be_linked: bool = False
    """Whether a link in another folder may later lead to any of the libraries."""


@dataclass(frozen=True, slots=True)
class Edit:
    """What a file is to be. An edit of higher `priority` must land before those of lower."""

    file: File
    search_path: tuple[str, ...]
    runpath: bool
    interpreter: str | None
    clear_stack: bool
    mode: int
    priority: int

    @property
    def changes_path(self) -> bool:
        return self.search_path != self.file.elf.search_path

    @property
    def changes_interpreter(self) -> bool:
        return self.interpreter != self.file.elf.interpreter


@dataclass(frozen=True)
class RepairPlan:
    """A file with a problem may have an edit too, which does what can be done for it."""

    edits: Sequence[Edit]
    links: Mapping[str, dict[str, str]]
    """For each native file, the links through which it opens libraries: path -> target."""
    problems: Sequence[Finding]
    notes: Sequence[Finding]
    provided: Mapping[str, Collection[str]]
    """For each native file, the names of the libraries that it will find."""
    declared_for_python: Mapping[str, dict[str, str]]
    """For each Python module that the `dlopen` setting names, its libraries: name -> path."""
    modules: Mapping[str, bytes] = field(default_factory=dict)
    """Python files to write."""

    def without(self, files: Collection[str]) -> "RepairPlan":
        """The plan that leaves these files as they are."""
        return replace(
            self,
            edits=[edit for edit in self.edits if edit.file.path not in files],
            links={path: made for path, made in self.links.items() if path not in files},
        )


def make(tree: Tree, libraries: Libraries, settings: Settings, hints: Hints) -> RepairPlan:
    """Every directory in the settings must be absolute, as checked.py makes it."""
    return _Planner(tree, libraries, settings, hints).run()


def as_library(module: str) -> File:
    """A Python module finds what a library with no search path would find in its place."""
    return File(module, os.path.dirname(module), elf.Elf("library"), 0, False)


@dataclass(slots=True)
class _Wants:
    """One file's kept entries, its providers, and the providers that it reaches through links."""

    entries: list[str]
    chosen: dict[str, Offer] = field(default_factory=dict)
    linked: dict[str, Offer] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)


class _Planner:
    def __init__(self, tree: Tree, libraries: Libraries, settings: Settings, hints: Hints) -> None:
        self.tree, self.libraries, self.settings, self.hints = tree, libraries, settings, hints
        self.dlopen = list(map(dlopen_edge, settings.dlopen))
        self.edits: list[Edit] = []
        self.links: dict[str, dict[str, str]] = {}
        self.problems = list(tree.damaged)
        self.notes: list[Finding] = []
        fallback = [d for d in (*settings.append_rpath, settings.libc) if d]
        self.chooser = Chooser(tree, libraries, fallback)
        self.tail = dict.fromkeys(d for d in (*fallback, settings.driver_dir) if d)
        self.given = tree.roots | {os.path.realpath(d) for d in settings.trust}
        # Where any file hands its DT_RPATH down, a library that gained DT_RUNPATH would lose it.
        self.inheritance = any(f.elf.search_path and not f.elf.runpath for f in tree.files.values())
        self.globs_used: set[tuple[str, str]] = {("exclude", g) for g in tree.exclusions_used}
        self.aliases: dict[str, list[str]] = {}
        for link, target in tree.links.items():
            self.aliases.setdefault(target, []).append(link)

    def run(self) -> RepairPlan:
        files, settings = self.tree.files, self.settings
        wants = {path: self.resolve(file) for path, file in files.items()}
        provided = {path: {*want.chosen, *want.linked} for path, want in wants.items()}
        # Opened through a link in another directory, a library has that one for `$ORIGIN`.
        displaced = {offer.real for want in wants.values() for offer in want.linked.values()}
        displaced |= {
            t for p, t in self.tree.links.items() if os.path.dirname(p) != os.path.dirname(t)
        }
        if self.hints.will_be_linked:
            displaced |= {p for p in files if library_names.is_file_name(os.path.basename(p))}
        for path, file in files.items():
            self.edit(file, wants.pop(path), path in displaced and file.elf.kind == "library")
        for_python = {p: found for p in self.tree.python_modules if (found := self.module(p))}
        given = [("dlopen", pattern) for pattern, _ in self.dlopen]
        given += [("keep_execstack", pattern) for pattern in settings.keep_execstack]
        given += [("exclude", pattern) for pattern in settings.exclude]
        given += [("force_edit", pattern) for pattern in settings.force_edit]
        if not settings.is_part:
            for setting, pattern in set(given) - self.globs_used:
                self.problems.append(messages.stale_setting(setting, pattern))
        problems, notes = sorted(set(self.problems)), sorted(set(self.notes))
        return RepairPlan(self.edits, self.links, problems, notes, provided, for_python)

    def selects(self, setting: str, pattern: str, file: File) -> bool:
        names = map(os.path.basename, self.aliases.get(file.path, []))
        if found := file.matches(pattern) or any(searchpath.matches(n, [pattern]) for n in names):
            self.globs_used.add((setting, pattern))
        return found

    def places(self, file: File, entries: list[str]) -> dict[str, int]:
        # What the driver's directory holds on this machine must not shape the result.
        driver = self.settings.driver_dir
        return self.libraries.search(
            "" if entry == driver else searchpath.expand(entry, file.directory) for entry in entries
        )

    def sound(self, file: File, entry: str) -> str | None:
        """An existing entry as it is to stay, or None if it must go."""
        if entry in self.tail:
            return entry
        directory = searchpath.expand(entry, file.directory)
        if not directory.startswith("/") or LINKS in entry:
            return None
        real = self.libraries.real(directory) or os.path.normpath(directory)
        if any(searchpath.is_stubs(d, file.path) for d in (real, os.path.normpath(directory))):
            return None
        step = searchpath.from_origin(entry)
        if step and step.split("/").count("..") < file.path.count("/", len(file.root)):
            return entry
        if not self.is_given(real):
            return None
        # A way out of the root by `..` leads elsewhere once the root is linked into another tree.
        return entry if entry == directory else self.entry_for(file, real)

    def is_given(self, real: str) -> bool:
        return bool(searchpath.enclosing(real, self.given)) or self.libraries.is_input(real)

    def entry_for(self, file: File, directory: str) -> str:
        inside = file.root in searchpath.ancestors(directory)
        entry = searchpath.relative_entry(directory, file.directory) if inside else directory
        if reason := searchpath.unwritable(entry.removeprefix("$ORIGIN")):
            self.problems.append(messages.bad_directory(file.path, directory, reason))
        return entry

    def resolve(self, file: File) -> _Wants:
        # An entry with `$PLATFORM` is followed by its plain form, which holds on every processor.
        start = self.hints.start_from.get(file.path, file.elf.search_path)
        old = (form for e in start for form in (e, searchpath.with_platform(e)))
        kept = (self.sound(file, entry) for entry in dict.fromkeys(old))
        wants = _Wants(list(dict.fromkeys(entry for entry in kept if entry)))
        own = self.places(file, wants.entries)
        for name in file.elf.needed:
            if not self.provide(file, wants, own, name, by_dlopen=False):
                self.lacking(file, wants, own, [name], "needed")
        for note in file.elf.dlopen:
            found = any(self.provide(file, wants, own, n, by_dlopen=True) for n in note.names)
            if note.required and not found:
                self.lacking(file, wants, own, list(note.names), "required by .note.dlopen")
        for pattern, wanted in self.dlopen:
            if self.selects("dlopen", pattern, file):
                self.declared(file, wants, own, wanted)
        if not file.elf.trailing_data:  # Such a file is not to be edited for a mere guess.
            self.guessed(file, wants, own)
        return wants

    def guessed(self, file: File, wants: _Wants, own: dict[str, int]) -> None:
        for name in sorted(self.hints.may_open(file.path)):
            if versions := self.libraries.alike(name):
                # To a name with no version, the file may add one as it runs.
                candidates = [*versions, name] if name.endswith(".so") else [name]
                for candidate in candidates:
                    self.provide(file, wants, own, candidate, by_dlopen=True)

    def declared(self, file: File, wants: _Wants, own: dict[str, int], wanted: str) -> None:
        names = self.libraries.names(wanted) if glob.has_magic(wanted) else [wanted]
        if not sum(self.provide(file, wants, own, name, by_dlopen=True) for name in names):
            self.lacking(file, wants, own, [wanted], "declared as opened by name")

    def module(self, path: str) -> dict[str, str]:
        """The libraries that the settings declare for a Python module."""
        wants = _Wants([])
        for pattern, name in self.dlopen:
            if pattern.endswith(".py") and searchpath.matches(path, [f"*/{pattern}"]):
                self.globs_used.add(("dlopen", pattern))
                self.declared(as_library(path), wants, {}, name)
        return {name: offer.path for name, offer in {**wants.linked, **wants.chosen}.items()}

    def provide(
        self, file: File, wants: _Wants, own: dict[str, int], name: str, by_dlopen: bool
    ) -> bool:
        if "/" in name:  # The loader opens it as it stands.
            directory, base = os.path.split(searchpath.expand(name, file.directory))
            real = self.libraries.real(directory)
            offer = self.libraries.at(real, base) if real and self.is_given(real) else None
            return offer is not None and usable(offer, file)
        if searchpath.is_loader(name) or (name == file.elf.soname and not by_dlopen):
            return True
        if offer := self.chooser.choose(file, own, name):
            wants.chosen[name] = offer
        elif searchpath.is_glibc(name):
            return not (self.settings.libc and self.libraries.at(self.settings.libc, name))
        elif offer := self.chooser.stand_in(file, name, by_dlopen):
            wants.linked[name] = offer
        return offer is not None

    def lacking(
        self, file: File, wants: _Wants, own: dict[str, int], names: list[str], verb: str
    ) -> None:
        settings, name = self.settings, names[0]
        driver = settings.driver_dir
        if any(
            searchpath.may_be_absent(n, file.path, settings.allow_missing)
            or (driver and "/" not in n and self.libraries.at(driver, n))
            for n in names
        ):
            wants.absent += names
            self.notes.append(messages.allowed_missing(file.path, name))
        elif "/" in name:
            self.problems.append(messages.missing_by_path(file.path, name, verb))
        else:
            verb += "".join(f" (or {other})" for other in names[1:])
            self.problems.append(self.chooser.explain(file, own, name, verb))

    def edit(self, file: File, wants: _Wants, displaced: bool) -> None:
        entries, old = wants.entries, file.elf
        keep = [self.selects("keep_execstack", p, file) for p in self.settings.keep_execstack]
        # The loader refuses only a library for this. A program that asks may well need it.
        clear_stack = old.executable_stack and old.kind == "library" and not any(keep)
        interpreter = old.interpreter and (self.settings.interpreter or old.interpreter)
        mode = file.mode
        if old.kind == "program" and not mode & 0o111:
            mode |= (mode & 0o444) >> 2
        forced = [self.selects("force_edit", p, file) for p in self.settings.force_edit]
        if old.trailing_data and not any(forced):
            self.leave_whole(file, wants, mode, clear_stack or interpreter != old.interpreter)
            return

        present = set(self.places(file, entries))
        last = self.places(file, list(self.tail))
        for directory in (file.directory, *(offer.directory for offer in wants.chosen.values())):
            if directory not in present and (directory == file.directory or directory not in last):
                present.add(directory)
                entries.append(self.entry_for(file, directory))
        entries = list(dict.fromkeys([*entries, *self.tail]))
        if displaced:
            entries = self.with_absolute_twins(file, entries)
        entries = self.with_links(file, wants, self.in_order(file, wants, entries))
        if displaced:
            entries = self.with_absolute_twins(file, entries)

        if clear_stack:
            self.notes.append(messages.stack_cleared(file.path))
        inherits = not old.runpath and (
            old.search_path or (self.inheritance and old.kind == "library")
        )
        priority = self.chooser.loader_counts.get(file.path, 0)
        edit = Edit(file, tuple(entries), not inherits, interpreter, clear_stack, mode, priority)
        rewritten = edit.changes_path or edit.changes_interpreter or clear_stack
        if rewritten and (reason := sections.contradiction(file.path)):
            self.problems.append(messages.damaged(file.path, reason))
        elif rewritten or mode != file.mode:
            self.edits.append(edit)

    def leave_whole(self, file: File, wants: _Wants, mode: int, must_change: bool) -> None:
        """Any edit could move the data at a file's end or break its signature."""
        old = file.elf
        own = self.places(file, list(old.search_path))
        must_change |= bool(wants.linked) or any(not self.sound(file, e) for e in old.search_path)
        for name, offer in wants.chosen.items():
            first = next(self.libraries.along(own, name), None)
            must_change |= first.real != offer.real if first else not searchpath.is_glibc(name)
        if must_change:
            self.problems.append(messages.trailing_data(file.path))
            return
        self.notes.append(messages.left_whole(file.path))
        if mode != file.mode:
            edit = Edit(file, old.search_path, old.runpath, old.interpreter, False, mode, 0)
            self.edits.append(edit)

    def with_absolute_twins(self, file: File, entries: list[str]) -> list[str]:
        result = []
        for entry in entries:
            result.append(entry)
            directory = os.path.normpath(searchpath.expand(entry, file.directory))
            exists = LINKS in entry or self.libraries.real(directory)
            if searchpath.from_origin(entry) and exists and not searchpath.unwritable(directory):
                result.append(directory)
        return list(dict.fromkeys(result))

    def in_order(self, file: File, wants: _Wants, entries: list[str]) -> list[str]:
        """Move directories forward until none hides a chosen library behind another of its name."""
        libraries, places = self.libraries, self.places(file, entries)
        for _ in range(len(wants.chosen) + 1):
            settled = True
            for name, offer in wants.chosen.items():
                first = next(libraries.along(places, name), offer)
                if first.real != offer.real and offer.directory in places:
                    entries.insert(places[first.directory], entries.pop(places[offer.directory]))
                    places, settled = self.places(file, entries), False
            if settled:
                break
        for name in (*wants.chosen, *wants.absent):
            met = next(libraries.along(places, name), None)
            if met and not usable(met, file) and (name in wants.chosen or met.is_stub(file.path)):
                self.problems.append(messages.hidden_library(file.path, name, met.path))
        return entries

    def with_links(self, file: File, wants: _Wants, entries: list[str]) -> list[str]:
        home, made = links.home(file.path), {}
        mirrors: dict[str, str] = {}
        places = self.places(file, entries) if wants.linked else {}
        for name, offer in sorted(wants.linked.items()):
            directory, target = home, offer.real
            if offer.real in self.tree.files:  # It gets absolute entries instead of a mirror.
                if self.tree.files[offer.real].root == file.root:
                    target = os.path.relpath(target, home)
            else:
                base = mirrors.setdefault(os.path.dirname(target), f"{home}/{len(mirrors)}")
                directory, around = links.surroundings(base, offer, self.libraries)
                made.update(around)
            made[os.path.join(directory, name)] = target
            entry = self.entry_for(file, directory)
            if next(self.libraries.along(places, name), None):  # A linker script, say.
                entries = [entry, *entries]
            else:
                entries = [*entries, entry]
        if made or any(LINKS in entry for entry in file.elf.search_path):
            self.links[file.path] = made
        return list(dict.fromkeys(entries))
