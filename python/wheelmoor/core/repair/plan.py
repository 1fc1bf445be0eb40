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
    """An edit describes the state that a file must have after repair.

    An edit with a higher `priority` must be written before those with a lower one.
    """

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
    """Describe a Python module as a library that has no search path.

    The module then finds the libraries that such a library would find in the same folder.
    """
    return File(module, os.path.dirname(module), elf.Elf("library"), 0, False)


@dataclass(slots=True)
class _Wants:
    """This records what one file needs from its search path.

    `entries` holds the search path entries that it keeps, `chosen` the libraries that it finds by
    their own names, and `linked` those that it reaches through links. `absent` holds the names that
    it is allowed to lack.
    """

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
        self.final_entries = dict.fromkeys(d for d in (*fallback, settings.driver_dir) if d)
        self.trusted = tree.roots | {os.path.realpath(d) for d in settings.trust}
        # A library with DT_RUNPATH ignores the DT_RPATH of the files that load it. So if any file
        # in the tree has a DT_RPATH, no library may gain a DT_RUNPATH.
        self.inheritance = any(f.elf.search_path and not f.elf.runpath for f in tree.files.values())
        self.globs_used: set[tuple[str, str]] = {("exclude", g) for g in tree.exclusions_used}

    def run(self) -> RepairPlan:
        files, settings = self.tree.files, self.settings
        wants = {path: self.resolve(file) for path, file in files.items()}
        provided = {path: {*want.chosen, *want.linked} for path, want in wants.items()}
        # A library is displaced if it may be opened through a link in another directory. Its
        # `$ORIGIN` is then the link's directory, so it needs absolute entries too.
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
        if found := self.tree.selects(pattern, file):
            self.globs_used.add((setting, pattern))
        return found

    def places(self, file: File, entries: list[str]) -> dict[str, int]:
        # What the driver's directory holds on this machine must not shape the result.
        driver = self.settings.driver_dir
        return self.libraries.search(
            "" if entry == driver else searchpath.expand(entry, file.directory) for entry in entries
        )

    def kept_entry(self, file: File, entry: str) -> str | None:
        """An existing entry as it is to stay, or None if it must go."""
        if entry in self.final_entries:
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
        # An entry that leaves the root through `..` leads elsewhere once the root is linked into
        # another tree, so it is rewritten from its real path.
        return entry if entry == directory else self.entry_for(file, real)

    def is_given(self, real: str) -> bool:
        return bool(searchpath.enclosing(real, self.trusted)) or self.libraries.is_input(real)

    def entry_for(self, file: File, directory: str) -> str:
        inside = file.root in searchpath.ancestors(directory)
        entry = searchpath.relative_entry(directory, file.directory) if inside else directory
        if reason := searchpath.unwritable(entry.removeprefix("$ORIGIN")):
            self.problems.append(messages.bad_directory(file.path, directory, reason))
        return entry

    def resolve(self, file: File) -> _Wants:
        # After each entry with `$PLATFORM` comes a copy with the kernel's name for the machine
        # filled in, because that copy works on every processor.
        start = self.hints.start_from.get(file.path, file.elf.search_path)
        old = (form for e in start for form in (e, searchpath.with_platform(e)))
        kept = (self.kept_entry(file, entry) for entry in dict.fromkeys(old))
        wants = _Wants(list(dict.fromkeys(entry for entry in kept if entry)))
        own = self.places(file, wants.entries)
        for name in file.elf.needed:
            if not self.provide(file, wants, own, name, by_dlopen=False):
                self.report_missing(file, wants, own, [name], "needed")
        for note in file.elf.dlopen:
            found = any(self.provide(file, wants, own, n, by_dlopen=True) for n in note.names)
            if note.required and not found:
                self.report_missing(file, wants, own, list(note.names), "required by .note.dlopen")
        for pattern, wanted in self.dlopen:
            if self.selects("dlopen", pattern, file):
                self.provide_declared(file, wants, own, wanted)
        # A file with trailing data must not be edited merely because it might open a library.
        if not file.elf.trailing_data:
            self.provide_guessed(file, wants, own)
        return wants

    def provide_guessed(self, file: File, wants: _Wants, own: dict[str, int]) -> None:
        for name in sorted(self.hints.may_open(file.path)):
            if versions := self.libraries.alike(name):
                # The file may add a version to an unversioned name as it runs, so every version is
                # provided.
                candidates = [*versions, name] if name.endswith(".so") else [name]
                for candidate in candidates:
                    self.provide(file, wants, own, candidate, by_dlopen=True)

    def provide_declared(self, file: File, wants: _Wants, own: dict[str, int], wanted: str) -> None:
        names = self.libraries.names(wanted) if glob.has_magic(wanted) else [wanted]
        if not sum(self.provide(file, wants, own, name, by_dlopen=True) for name in names):
            self.report_missing(file, wants, own, [wanted], "declared as opened by name")

    def module(self, path: str) -> dict[str, str]:
        """The libraries that the settings declare for a Python module."""
        wants = _Wants([])
        for pattern, name in self.dlopen:
            if pattern.endswith(".py") and searchpath.matches(path, [f"*/{pattern}"]):
                self.globs_used.add(("dlopen", pattern))
                self.provide_declared(as_library(path), wants, {}, name)
        return {name: offer.path for name, offer in {**wants.linked, **wants.chosen}.items()}

    def provide(
        self, file: File, wants: _Wants, own: dict[str, int], name: str, by_dlopen: bool
    ) -> bool:
        # The loader opens a name with a slash as a path, without searching.
        if "/" in name:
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
        elif offer := self.chooser.substitute(file, name, by_dlopen):
            wants.linked[name] = offer
        return offer is not None

    def report_missing(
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
        # The loader refuses an executable stack only to a library. A program that asks for one may
        # well need it, so the program keeps it.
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
        last = self.places(file, list(self.final_entries))
        for directory in (file.directory, *(offer.directory for offer in wants.chosen.values())):
            if directory not in present and (directory == file.directory or directory not in last):
                present.add(directory)
                entries.append(self.entry_for(file, directory))
        entries = list(dict.fromkeys([*entries, *self.final_entries]))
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
        """Leave the bytes of a file with trailing data alone, or report that it needs an edit.

        Any edit could move the data at the file's end or break its signature.
        """
        old = file.elf
        own = self.places(file, list(old.search_path))
        must_change |= bool(wants.linked) or any(
            not self.kept_entry(file, e) for e in old.search_path
        )
        for name, offer in wants.chosen.items():
            first = next(self.libraries.offers_on(own, name), None)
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
        """Reorder the entries so that the loader finds each chosen library first.

        A library's directory moves in front of any directory with another file of the same name.
        """
        libraries, places = self.libraries, self.places(file, entries)
        for _ in range(len(wants.chosen) + 1):
            settled = True
            for name, offer in wants.chosen.items():
                first = next(libraries.offers_on(places, name), offer)
                if first.real != offer.real and offer.directory in places:
                    entries.insert(places[first.directory], entries.pop(places[offer.directory]))
                    places, settled = self.places(file, entries), False
            if settled:
                break
        for name in (*wants.chosen, *wants.absent):
            met = next(libraries.offers_on(places, name), None)
            if met and not usable(met, file) and (name in wants.chosen or met.is_stub(file.path)):
                self.problems.append(messages.hidden_library(file.path, name, met.path))
        return entries

    def with_links(self, file: File, wants: _Wants, entries: list[str]) -> list[str]:
        home, made = links.home(file.path), {}
        mirrors: dict[str, str] = {}
        places = self.places(file, entries) if wants.linked else {}
        for name, offer in sorted(wants.linked.items()):
            directory, target = home, offer.real
            # A library of the tree gets absolute entries in its own search path, so the folders
            # around it need not be mirrored around the link.
            if offer.real in self.tree.files:
                if self.tree.files[offer.real].root == file.root:
                    target = os.path.relpath(target, home)
            else:
                base = mirrors.setdefault(os.path.dirname(target), f"{home}/{len(mirrors)}")
                directory, around = links.surroundings(base, offer, self.libraries)
                made.update(around)
            made[os.path.join(directory, name)] = target
            entry = self.entry_for(file, directory)
            # The link must come first if the search path has another file of this name, such as a
            # linker script.
            if next(self.libraries.offers_on(places, name), None):
                entries = [entry, *entries]
            else:
                entries = [*entries, entry]
        if made or any(LINKS in entry for entry in file.elf.search_path):
            self.links[file.path] = made
        return list(dict.fromkeys(entries))
