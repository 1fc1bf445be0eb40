"""Would glibc's loader resolve this tree, and safely? Nothing here writes.

The audit simulates how the loader loads each file. It goes breadth first and loads one library for
each name. A library inherits the DT_RPATH of the files that load it, but not their DT_RUNPATH. As
under Nix, there is no cache and no `/usr/lib`.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wheelmoor.core.repair import messages, searchpath
from wheelmoor.core.repair.elf import Arch, Elf
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.repair.libraries import Directories, Offer
from wheelmoor.core.repair.tree import File, Tree, interruptions
from wheelmoor.core.settings import Settings


@dataclass(frozen=True)
class Audit:
    """Problems would stop a load or make it unsafe; warnings would not."""

    problems: Sequence[Finding]
    warnings: Sequence[Finding]


@dataclass(frozen=True, slots=True)
class _Loaded:
    real: str
    origin: str
    elf: Elf
    loader: "_Loaded | None"


def audit(tree: Tree, arch: Arch, settings: Settings) -> Audit:
    auditor = _Auditor(tree, Directories(tree, arch), settings)
    each_alone = settings.alone or settings.audit
    problems = {*tree.damaged, *interruptions(tree)}
    warnings: set[Finding] = set()
    loads = {path: auditor.load(file) for path, file in tree.files.items()}
    # A library that others load need only work when they load it.
    loaded_by_others = {real for loaded, _ in loads.values() for real in loaded}
    loaded_by_entry_files = {
        real for path in loads.keys() - loaded_by_others for real in loads[path][0]
    }
    for path, file in tree.files.items():
        for finding, serious in auditor.inspect(file):
            (problems if serious else warnings).add(finding)
        for finding in loads[path][1]:
            if finding.kind != "stub" and any(
                searchpath.may_be_absent(finding.library, user, settings.allow_missing)
                for user in (path, finding.file)
            ):
                continue
            if finding.kind == "no-versions":
                warnings.add(finding)
            else:
                (problems if each_alone or path not in loaded_by_entry_files else warnings).add(
                    finding
                )
    alone = "when its user is loaded alone, "
    return Audit(
        sorted(problems),
        sorted(
            w._replace(message=alone + w.message) if w.library and w.kind != "no-versions" else w
            for w in warnings - problems
        ),
    )


class _Auditor:
    def __init__(self, tree: Tree, directories: Directories, settings: Settings) -> None:
        self.tree, self.directories, self.settings = tree, directories, settings
        libc = os.path.abspath(settings.libc) if settings.libc else _own_libc()
        self.default = directories.search([libc] if libc else [])
        self.trusted = tree.roots | {
            spelling(directory)
            for directory in (*settings.trust, *self.default)
            for spelling in (os.path.abspath, os.path.realpath)
        }
        self.places: dict[tuple[str, str], dict[str, int]] = {}

    def inspect(self, file: File) -> Iterator[tuple[Finding, bool]]:
        """What can be said of a file by itself, each with whether it is a problem."""
        record, path = file.elf, file.path
        for entry in record.search_path:
            if fault := self.entry_fault(file, entry):
                kind, what = fault
                yield messages.bad_entry(kind, path, entry, what), kind != "stale-path"
        kept = any(self.tree.selects(glob, file) for glob in self.settings.keep_execstack)
        if record.executable_stack and record.kind == "library" and not kept:
            yield messages.executable_stack(path), True
        if record.misaligned:
            yield messages.misaligned(path), True
        if (interpreter := record.interpreter) is not None and record.kind == "program":
            if not interpreter.startswith("/") or not os.path.isfile(interpreter):
                kind, what = "missing-interpreter", "does not exist"
                yield messages.bad_interpreter(kind, path, interpreter, what), True
            elif self.settings.trust and not self.is_trusted(interpreter):
                kind, what = "unsafe-path", "lies outside the trusted directories"
                yield messages.bad_interpreter(kind, path, interpreter, what), True

    def is_trusted(self, path: str) -> bool:
        return searchpath.enclosing(os.path.normpath(path), self.trusted) is not None

    def entry_fault(self, file: File, entry: str) -> tuple[str, str] | None:
        directory = searchpath.expand(entry, file.directory)
        if not directory.startswith("/"):
            return "unsafe-path", "depends on the current directory"
        directory = os.path.normpath(directory)
        if searchpath.is_stubs(directory, file.path):
            return "stub", "holds stubs, which are for linking only"
        if self.is_trusted(directory) or file.root in searchpath.ancestors(directory):
            return None
        if self.settings.trust:
            return "unsafe-path", "lies outside the tree and the trusted directories"
        return None if self.directories.real(directory) else ("stale-path", "does not exist")

    def find(self, user: _Loaded, name: str) -> Offer | None:
        directories = self.directories
        if "/" in name:
            directory, base = os.path.split(searchpath.expand(name, user.origin))
            real = directories.real(directory)
            return directories.at(real, base) if real else None
        holder: _Loaded | None = user
        while holder:
            if holder is user or not holder.elf.runpath:
                key = (holder.real, holder.origin)
                if key not in self.places:
                    entries = (searchpath.expand(e, holder.origin) for e in holder.elf.search_path)
                    self.places[key] = directories.search(entries)
                if offer := next(directories.offers_on(self.places[key], name), None):
                    return offer
            holder = None if user.elf.runpath else holder.loader
        # Unless a libc was given, only glibc's own libraries are taken from its folder, because
        # this process's glibc may share that folder with all of a distribution's libraries.
        if searchpath.is_glibc(name) or self.settings.libc:
            return next(directories.offers_on(self.default, name), None)
        return None

    def load(self, file: File) -> tuple[list[str], list[Finding]]:
        """The other files of the tree that loading `file` brings in, and what goes wrong."""
        first = _Loaded(file.path, file.directory, file.elf, None)
        order, by_file = [first], {file.path: first}
        by_name = {file.elf.soname: first}
        findings: list[Finding] = []

        def bring(user: _Loaded, name: str, by_dlopen: bool = False) -> Finding | None:
            if name in by_name or searchpath.is_loader(name):
                return None
            offer = self.find(user, name)
            if offer is None and searchpath.is_glibc(name):
                return None
            if offer is None or offer.elf is None:
                unloadable = offer.path if offer else None
                return messages.unrepaired(
                    messages.missing_library(user.real, name, "needed", unloadable)
                )
            if offer.is_stub(user.real):
                findings.append(messages.stub(user.real, name, offer.path))
            if offer.real not in by_file:
                loader = None if by_dlopen else user  # dlopen hands no DT_RPATH down.
                by_file[offer.real] = _Loaded(offer.real, offer.directory, offer.elf, loader)
                order.append(by_file[offer.real])
                by_name.setdefault(offer.elf.soname, order[-1])
            if "/" not in name:
                by_name[name] = by_file[offer.real]
            return None

        done, notes = 0, [note.names for note in file.elf.dlopen if note.required]
        while done < len(order) or notes:
            if done < len(order):
                user, done = order[done], done + 1
                findings += filter(None, [bring(user, name) for name in user.elf.needed])
            else:
                names = notes.pop(0)
                name = next((n for n in names if n in by_name or self.find(first, n)), None)
                globs = self.settings.allow_missing
                allowed = (n for n in names if searchpath.may_be_absent(n, file.path, globs))
                findings += filter(None, [bring(first, name or next(allowed, names[0]), True)])
        for user in order:
            for name, versions in user.elf.versions_needed.items():
                # A request for the loader's name gets the running loader, even though torchvision
                # bundles a copy on Arm. So its versions are not checked.
                found = None if searchpath.is_loader(name) else by_name.get(name)
                if found and not versions <= found.elf.versions_defined:
                    findings.append(_version_finding(user, name, versions, found))
        return [loaded.real for loaded in order[1:] if loaded.real in self.tree.files], findings


def _version_finding(user: _Loaded, name: str, versions: frozenset[str], found: _Loaded) -> Finding:
    if lacking := found.elf.lacks(versions):
        is_glibc = searchpath.is_glibc(name)
        return messages.unrepaired(
            messages.missing_version(
                user.real, name, "needed", lacking, found.real, is_glibc=is_glibc
            )
        )
    return messages.no_versions(user.real, name, found.real)


def _own_libc() -> str | None:
    """The directory of the glibc that this process runs on."""
    try:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = [line[line.index("/") :].rstrip("\n") for line in maps if "/" in line]
    except OSError:
        return None
    libcs = (p for p in paths if os.path.basename(p).startswith(("libc.so.6", "libc-2.")))
    return next(map(os.path.dirname, libcs), None)
