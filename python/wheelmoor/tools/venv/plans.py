"""Makes a plan for each installed project."""

import contextlib
import functools
import glob
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.verdict import roles
from wheelmoor.builder.verdict.roles import Role
from wheelmoor.builder.wheel import manifest
from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.repair import elf, searchpath, tree
from wheelmoor.core.repair.libraries import Libraries
from wheelmoor.core.settings import Settings
from wheelmoor.tools.venv import environment, graph, messages, projects
from wheelmoor.tools.venv.environment import Venv
from wheelmoor.tools.venv.projects import Project
from wheelmoor.tools.venv.searchpaths import Originals
from wheelmoor.tools.venv.settings import Choices, Store

_REFUSES_EXECUTABLE_STACKS = (2, 41)


@dataclass(frozen=True)
class Installed:
    """A project in the venv, with its plan."""

    project: Project
    plan: Plan
    originals: dict[str, tuple[str, ...]]
    """The search paths that its files came with."""
    start_from: dict[str, tuple[str, ...]]
    """The search paths in `originals`, with the interpreter's glibc put ahead of any other."""
    role: Role


class Planner:
    """Reads the venv, and changes nothing."""

    def __init__(self, venv: Venv, store: Store, choices: Choices) -> None:
        self.venv, self.store, self.choices = venv, store, choices
        self.python, self.site, self.glibc, self.markers = environment.program(venv)
        arch, loader = elf.architecture(self.python), environment.loader(self.python)
        if not arch or not loader or not loader.startswith(f"{store.store}/"):
            raise messages.foreign_python(venv.root, self.python)
        self.arch, self.loader, self.libc = arch, loader, os.path.dirname(os.path.realpath(loader))
        self.originals = Originals(venv, store.driver)
        self.installed = projects.installed(self.site, venv.root)
        self.records: dict[str, elf.Elf] = {}
        self.libraries: dict[str, list[str]] = {}
        """For each project, those of its files that others could link."""
        for project in self.installed:
            for path in project.native:
                with contextlib.suppress(elf.BadElf, PermissionError):  # Repair names it.
                    if record := elf.read(path, arch):
                        self.records[path] = record
            pinned = manifest.load([project.store_path]) if project.store_path else []
            native = [*project.native, *(path for one in pinned for path in one.survey.libraries)]
            names = (path for path in native if ".so" in os.path.basename(path))
            self.libraries[project.name] = [path for path in names if ".cpython-" not in path]
        self.folders = {
            name: sorted(set(map(os.path.dirname, paths))) for name, paths in self.libraries.items()
        }
        # Python's own library is for the wheels that link it.
        given = [*choices["libraries"], *store.libraries, *store.usual]
        given += [f"{Path(self.python).parents[1]}/lib"]
        self.inputs = list(filter(os.path.isdir, given))
        # A folder outside the store that is on a search path was put there on purpose, so libraries
        # may be loaded from it.
        reached = _folders({path: record.search_path for path, record in self.records.items()})
        self.allow_mapped = [f"{glob.escape(f)}/*" for f in {*reached, *choices["libraries"]}]

    @functools.cached_property
    def requires(self) -> dict[str, set[str]]:
        """What each project requires here, whether or not that is installed."""
        return graph.requirements({p.name: p.requires for p in self.installed}, self.markers)

    @functools.cached_property
    def nodes(self) -> dict[str, graph.Node]:
        versions = {project.name: project.version for project in self.installed}
        return graph.nodes(versions, self.requires, self.store.system)

    def offered_libraries(self) -> dict[str, str]:
        """The packages' libraries that Python code may open, by file name."""
        return {
            os.path.basename(path): path
            for name, paths in self.libraries.items()
            if not self.nodes[name].facts.keys() & {"private", "sonames"}
            for path in paths
            if not searchpath.is_stubs(path, user="")
        }

    def packages(self, *, without: Collection[str] = ()) -> list[Installed]:
        """Plans the packages, each after those whose libraries it uses, except within a cycle."""
        requires, nodes = self.requires, self.nodes
        edges = {name: [*node.closure, *node.opened] for name, node in nodes.items()}
        order = sorted(self.installed, key=lambda project: len(roles.reach(project.name, edges)))
        own = [project.name for project in self.installed if project.is_local]
        role = roles.in_project(requires, named=(), own=own, unchecked=self.choices["unchecked"])
        wanted = (p for p in order if not p.store_path and p.name not in without)
        return [self._plan(p, nodes[p.name], role[p.name]) for p in wanted]

    def refuse_newer_glibc(self) -> None:
        """Raises an error if a supplied library needs a newer glibc than the interpreter has.

        A process uses the interpreter's glibc, whichever glibc the libraries were built with.
        """
        libraries = Libraries(tree.Tree(), self.arch, self.inputs)
        for name in sorted({name for record in self.records.values() for name in record.needed}):
            for offer in libraries.in_inputs(name)[:1]:
                for part, versions in offer.elf.versions_needed.items() if offer.elf else ():
                    own = searchpath.is_glibc(part) and libraries.at(self.libc, part)
                    if own and own.elf and (lacking := own.elf.lacks(versions)):
                        raise messages.older_glibc(self.venv.root, offer.path, max(lacking))

    def _plan(self, project: Project, node: graph.Node, role: Role) -> Installed:
        root, store, choices = self.venv.root, self.store, self.choices
        wheel = Wheel(project.name, project.version, node.facts, store.toolchain)
        present = {p: self.records[p].search_path for p in project.native if p in self.records}
        originals = {
            path: self.originals.of(path, entries, was_changed=not any(project.rows[path][1:]))
            for path, entries in present.items()
        }
        own = _folders(originals)
        earlier = [
            folder
            for folder in _folders(present)
            if folder not in (*own, store.driver) and not Path(folder).is_relative_to(root)
            if not _has_glibc(folder)
        ]
        # The folders of projects that this project does not require are searched last, because
        # their copy of a library is likely a private one.
        near = [*node.opened, *sorted(node.closure)]
        far = sorted(self.folders.keys() - node.other_cuda)
        inputs = [folder for name in near for folder in self.folders[name]]
        unwanted = store.usual if wheel.is_headless else ()
        inputs += [folder for folder in self.inputs if folder not in unwanted]
        inputs += [*earlier, *map(str, self.venv.inherited)]
        inputs += [folder for name in far for folder in self.folders[name]]
        below, leave_out = os.path.relpath(self.site, root), wheel.leave_out
        # A pure package's modules are read only if the user gave libraries or --dlopen. The `.pth`
        # file already offers it every library that needs no such option.
        reads_modules = project.native or choices["libraries"] or choices["dlopen"]
        modules = [path for path in project.rows if reads_modules and _is_module_in(path, root)]
        settings = Settings(
            paths=[*project.native, *modules],
            prefix=str(root),
            site=str(self.site),
            python=str(self.venv.python),
            libraries=list(dict.fromkeys(inputs)),
            allow_missing=choices["allow_missing"],
            # The files that a Nix build leaves out of this wheel are not repaired.
            exclude=choices["exclude"]
            + [name if name.startswith("bin/") else f"{below}/{name}" for name in leave_out],
            dlopen=choices["dlopen"],
            keep_execstack=["*"] if self.glibc < _REFUSES_EXECUTABLE_STACKS else [],
            trust=own,
            libc=self.libc,
            interpreter=self.loader,
            driver_dir=store.driver,
            audit=True,
            dependencies=[str(self.site), *map(str, self.venv.inherited)],
            store_only=True,
            store=store.store,
            allow_mapped=self.allow_mapped,
        )
        start = {path: self._our_glibc_first(entries) for path, entries in originals.items()}
        return Installed(project, Plan(wheel, settings), originals, start, role)

    def _our_glibc_first(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        """Puts the interpreter's glibc ahead of any other, which would not match the loader."""
        at = next((at for at, entry in enumerate(entries) if _has_glibc(entry)), None)
        return entries if at is None else (*entries[:at], self.libc, *entries[at:])


def _folders(paths: dict[str, tuple[str, ...]]) -> list[str]:
    """Returns the directories on these files' search paths that exist or may exist.

    A directory may exist if its name still has a variable of the loader, such as $LIB.
    """
    named = {
        searchpath.expand(e, os.path.dirname(file)): None for file in paths for e in paths[file]
    }
    found = (
        os.path.realpath(f) for f in named if f.startswith("/") and ("$" in f or os.path.isdir(f))
    )
    return list(dict.fromkeys(found))


def _has_glibc(folder: str) -> bool:
    return os.path.exists(f"{folder}/libc.so.6")


def _is_module_in(path: str, root: Path) -> bool:
    return path.endswith(".py") and path.startswith(f"{root}/")
