"""Decide what each file must become, or why it can't. Nothing here writes.

A file keeps the sound entries of its search path, in order, and gains only what it lacks. So the
plan for a repaired tree is empty, and the plan for a half-repaired one is the other half.
"""

import glob
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelmoor.repair import (
    by_name,
    gpu_driver,
    links,
    messages,
    python_dlopen,
    python_modules,
    searchpath,
    sections,
)
from wheelmoor.repair.choose import Chooser, usable
from wheelmoor.repair.findings import Finding
from wheelmoor.repair.libraries import Libraries, Offer
from wheelmoor.repair.tree import LINKS, File, Tree
from wheelmoor.wording import option


@dataclass(frozen=True)
class Options:
    """The Settings of the same names. Every directory is absolute."""

    interpreter: str | None = None
    libc: str | None = None
    driver_dir: str | None = None
    append: tuple[str, ...] = ()
    trust: tuple[str, ...] = ()
    allow_missing: tuple[str, ...] = ()
    dlopen: tuple[tuple[str, str], ...] = ()
    keep_execstack: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    force_edit: tuple[str, ...] = ()
    start_from: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """No setting: for some files, a search path to take in place of the one that they have."""
    site: str | None = None
    """No setting: a wheel's site-packages. Its files get each library that they name, unasked."""
    reads_modules: bool = False
    """No setting: so do its Python modules."""
    adds_driver: bool = False
    """No setting: the wheel is to load the GPU driver, if it names that."""
    is_member: bool = False
    """No setting: it is one wheel of many. Their environment may have a library that it lacks,
    and decides whether it can do without one, or without a damaged file."""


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


@dataclass
class Plan:
    """`links` gives each caller's links, path -> target. `problems` forbid any writing."""

    edits: list[Edit] = field(default_factory=list)
    links: dict[str, dict[str, str]] = field(default_factory=dict)
    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    modules: dict[str, bytes] = field(default_factory=dict)
    """The new source of Python modules that open a library by name."""
    opened_by_modules: set[str] = field(default_factory=set)
    """The paths that Python modules are given, now or before."""
    imports_tkinter: bool = False
    unfound: dict[str, list[str]] = field(default_factory=dict)
    """For native files and modules, the libraries that they need or name, and that no input has."""


def make(tree: Tree, libraries: Libraries, options: Options) -> Plan:
    return _Planner(tree, libraries, options).run()


@dataclass(slots=True)
class _Wants:
    """One file's kept entries, its providers, and the providers that it reaches through links."""

    entries: list[str]
    chosen: dict[str, Offer] = field(default_factory=dict)
    linked: dict[str, Offer] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)


class _Planner:
    def __init__(self, tree: Tree, libraries: Libraries, options: Options) -> None:
        self.tree, self.libraries, self.options = tree, libraries, options
        self.plan = Plan(problems=[] if options.is_member else list(tree.damaged))
        self.named: set[str] = set()
        """Every library that a native file of a wheel needs or may open."""
        fallback = [d for d in (*options.append, options.libc) if d]
        self.chooser = Chooser(tree, libraries, fallback)
        self.tail = dict.fromkeys(d for d in (*fallback, options.driver_dir) if d)
        self.given = tree.roots | {os.path.realpath(d) for d in options.trust}
        # Where any file hands its DT_RPATH down, a library that gained DT_RUNPATH would lose it.
        self.inheritance = any(f.elf.search_path and not f.elf.runpath for f in tree.files.values())
        self.globs_used: set[tuple[str, str]] = {("exclude", g) for g in tree.exclusions_used}
        self.aliases: dict[str, list[str]] = {}
        for link, target in tree.links.items():
            self.aliases.setdefault(target, []).append(link)

    def run(self) -> Plan:
        files, options = self.tree.files, self.options
        wants = {path: self.resolve(file) for path, file in files.items()}
        # Opened through a link in another directory, a library has that one for `$ORIGIN`.
        displaced = {offer.real for want in wants.values() for offer in want.linked.values()}
        displaced |= {
            t for p, t in self.tree.links.items() if os.path.dirname(p) != os.path.dirname(t)
        }
        if options.is_member:  # Its environment may make such a link for another member.
            displaced |= {path for path in files if by_name.is_file_name(os.path.basename(path))}
        for path, file in files.items():
            self.edit(file, wants.pop(path), path in displaced and file.elf.kind == "library")
        self.modules()
        given = [("dlopen", pattern) for pattern, _ in options.dlopen]
        given += [("keep_execstack", pattern) for pattern in options.keep_execstack]
        given += [("exclude", pattern) for pattern in options.exclude]
        given += [("force_edit", pattern) for pattern in options.force_edit]
        for setting, pattern in set(given) - self.globs_used:
            self.plan.problems.append(messages.stale_setting(setting, pattern))
        self.plan.problems = sorted(set(self.plan.problems))
        self.plan.notes = sorted(set(self.plan.notes))
        return self.plan

    def selects(self, setting: str, pattern: str, file: File) -> bool:
        names = map(os.path.basename, self.aliases.get(file.path, []))
        if found := file.matches(pattern) or any(searchpath.matches(n, [pattern]) for n in names):
            self.globs_used.add((setting, pattern))
        return found

    def places(self, file: File, entries: list[str]) -> dict[str, int]:
        # What the driver's directory holds on this machine must not shape the result.
        driver = self.options.driver_dir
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
            self.plan.problems.append(messages.bad_directory(file.path, directory, reason))
        return entry

    def resolve(self, file: File) -> _Wants:
        # An entry with `$PLATFORM` is followed by its plain form, which holds on every processor.
        start = self.options.start_from.get(file.path, file.elf.search_path)
        old = (form for e in start for form in (e, searchpath.with_platform(e)))
        kept = (self.sound(file, entry) for entry in dict.fromkeys(old))
        wants = _Wants(list(dict.fromkeys(entry for entry in kept if entry)))
        own = self.places(file, wants.entries)
        for name in file.elf.needed:
            if not self.provide(file, wants, own, name, opened=False):
                self.lacking(file, wants, own, [name], "needed")
        for note in file.elf.dlopen:
            found = any(self.provide(file, wants, own, n, opened=True) for n in note.names)
            if note.required and not found:
                self.lacking(file, wants, own, list(note.names), "required by .note.dlopen")
        for pattern, wanted in self.options.dlopen:
            if self.selects("dlopen", pattern, file):
                self.declared(file, wants, own, wanted)
        if self.options.site and not file.elf.trailing_data:
            self.implied(file, wants, own)
        return wants

    def implied(self, file: File, wants: _Wants, own: dict[str, int]) -> None:
        """A file that can call dlopen gets whatever it names, if that is to be had."""
        named = by_name.in_native_file(file.path)
        for name in sorted(named):
            if alike := self.libraries.alike(name):
                # To a name with no version, it may add one.
                for one in [*alike, name] if name.endswith(".so") else [name]:
                    self.provide(file, wants, own, one, opened=True)
        named.update(file.elf.needed)
        self.named |= named
        unfound = named - wants.chosen.keys() - wants.linked.keys()
        self.plan.unfound[file.path] = sorted(n for n in unfound if not searchpath.is_glibc(n))

    def declared(self, file: File, wants: _Wants, own: dict[str, int], wanted: str) -> None:
        names = self.libraries.names(wanted) if glob.has_magic(wanted) else [wanted]
        if not sum(self.provide(file, wants, own, name, opened=True) for name in names):
            self.lacking(file, wants, own, [wanted], f"declared with {option('dlopen')}")

    def modules(self) -> None:
        options, paths, found = self.options, self.tree.python_modules, python_modules.Survey()
        if options.reads_modules:
            found = python_modules.survey(paths, self.libraries, self.chooser, options.append)
        self.plan.imports_tkinter = found.imports_tkinter
        self.plan.unfound |= dict.fromkeys(found.paths, sorted(found.unfound))
        for path in paths:
            self.module(path, found.paths.get(path, {}))
        if options.site and options.adds_driver:
            named, planned = self.named | found.named, self.plan.modules
            planned |= gpu_driver.changes(named, options.site, {*paths, *self.tree.files}, planned)

    def module(self, path: str, implied: dict[str, str]) -> None:
        edges = [
            (pattern, name)
            for pattern, name in self.options.dlopen
            if pattern.endswith(".py") and searchpath.matches(path, [f"*/{pattern}"])
        ]
        if not (edges or implied):
            return
        wants = _Wants([])
        for pattern, name in edges:
            self.globs_used.add(("dlopen", pattern))
            self.declared(python_modules.as_library(path), wants, {}, name)
        declared = {name: offer.path for name, offer in {**wants.linked, **wants.chosen}.items()}
        paths = python_dlopen.with_spellings(implied) | python_dlopen.with_spellings(declared)
        source = Path(path).read_bytes()
        new = python_dlopen.rewritten(source, paths)
        if new is None and edges:
            self.plan.problems.append(messages.opens_nothing(path))
        elif new and paths:
            self.plan.opened_by_modules.update(python_dlopen.known_to(new).values())
            self.plan.modules |= {path: new} if new != source else {}

    def provide(
        self, file: File, wants: _Wants, own: dict[str, int], name: str, opened: bool
    ) -> bool:
        if "/" in name:  # The loader opens it as it stands.
            directory, base = os.path.split(searchpath.expand(name, file.directory))
            real = self.libraries.real(directory)
            offer = self.libraries.at(real, base) if real and self.is_given(real) else None
            return offer is not None and usable(offer, file)
        if searchpath.is_loader(name) or (name == file.elf.soname and not opened):
            return True
        if offer := self.chooser.choose(file, own, name):
            wants.chosen[name] = offer
        elif searchpath.is_glibc(name):
            return not (self.options.libc and self.libraries.at(self.options.libc, name))
        elif offer := self.chooser.stand_in(file, name, opened):
            wants.linked[name] = offer
        return offer is not None

    def lacking(
        self, file: File, wants: _Wants, own: dict[str, int], names: list[str], verb: str
    ) -> None:
        options, name = self.options, names[0]
        driver = options.driver_dir
        if any(
            searchpath.may_be_absent(n, file.path, options.allow_missing)
            or (driver and "/" not in n and self.libraries.at(driver, n))
            for n in names
        ):
            wants.absent += names
            self.plan.notes.append(messages.allowed_missing(file.path, name))
        elif "/" in name:
            self.plan.problems.append(messages.missing_by_path(file.path, name, verb))
        elif options.is_member and name in file.elf.needed:
            wants.absent += names
        else:
            verb += "".join(f" (or {other})" for other in names[1:])
            self.plan.problems.append(self.chooser.explain(file, own, name, verb))

    def edit(self, file: File, wants: _Wants, displaced: bool) -> None:
        entries, old = wants.entries, file.elf
        keep = [self.selects("keep_execstack", p, file) for p in self.options.keep_execstack]
        # The loader refuses only a library for this. A program that asks may well need it.
        clear_stack = old.executable_stack and old.kind == "library" and not any(keep)
        interpreter = old.interpreter and (self.options.interpreter or old.interpreter)
        mode = file.mode
        if old.kind == "program" and not mode & 0o111:
            mode |= (mode & 0o444) >> 2
        forced = [self.selects("force_edit", p, file) for p in self.options.force_edit]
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
            self.plan.notes.append(messages.stack_cleared(file.path))
        inherits = not old.runpath and (
            old.search_path or (self.inheritance and old.kind == "library")
        )
        priority = self.chooser.loader_counts.get(file.path, 0)
        edit = Edit(file, tuple(entries), not inherits, interpreter, clear_stack, mode, priority)
        rewritten = edit.changes_path or edit.changes_interpreter or clear_stack
        if rewritten and (reason := sections.contradiction(file.path)):
            self.plan.problems.append(messages.damaged(file.path, reason))
        elif rewritten or mode != file.mode:
            self.plan.edits.append(edit)

    def leave_whole(self, file: File, wants: _Wants, mode: int, must_change: bool) -> None:
        """Any edit could move the data at a file's end or break its signature."""
        old = file.elf
        own = self.places(file, list(old.search_path))
        must_change |= bool(wants.linked) or any(not self.sound(file, e) for e in old.search_path)
        for name, offer in wants.chosen.items():
            first = next(self.libraries.along(own, name), None)
            must_change |= first.real != offer.real if first else not searchpath.is_glibc(name)
        if must_change:
            self.plan.problems.append(messages.trailing_data(file.path))
            return
        self.plan.notes.append(messages.left_whole(file.path))
        if mode != file.mode:
            edit = Edit(file, old.search_path, old.runpath, old.interpreter, False, mode, 0)
            self.plan.edits.append(edit)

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
                self.plan.problems.append(messages.hidden_library(file.path, name, met.path))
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
            self.plan.links[file.path] = made
        return list(dict.fromkeys(entries))
