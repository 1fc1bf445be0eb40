"""The steps for a package's ELF files: `repair`, then `audit`."""

import os
import sys
from collections.abc import Sequence

from wheelmoor import advice
from wheelmoor.errors import Setting, UsageError
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.repair import audit as auditing
from wheelmoor.repair import elf, messages, run, searchpath, soname, tree
from wheelmoor.repair.findings import Finding
from wheelmoor.repair.libraries import Directories
from wheelmoor.repair.plan import Options
from wheelmoor.settings import Settings
from wheelmoor.wording import option


def repair(plan: Plan, in_use: run.InUse | None = None) -> run.Outcome:
    """With `in_use`, the settings' paths are the package's files."""
    settings, actions = plan.settings, Actions(plan.wheel)
    if settings.jobs < 0:
        raise UsageError(f"{option('jobs')} must be a number of workers, or 0 for one a core")
    options = Options(
        interpreter=settings.interpreter and os.path.abspath(settings.interpreter),
        libc=settings.libc and _directory("libc", settings.libc),
        driver_dir=settings.driver_dir and _directory("driver_dir", settings.driver_dir),
        append=tuple(_directory("append_rpath", given) for given in settings.append_rpath),
        trust=tuple(settings.trust),
        allow_missing=(*settings.allow_missing, *actions.allow_missing),
        dlopen=(*actions.dlopen, *map(dlopen_edge, settings.dlopen)),
        keep_execstack=tuple(settings.keep_execstack),
        exclude=tuple(settings.exclude),
        force_edit=tuple(settings.force_edit),
        site=settings.site if plan.wheel else None,
        reads_modules=plan.wheel is not None and not actions.is_headless,
        adds_driver=not actions.loads_driver,
        is_member=plan.awaits_verdict,
    )
    neighbours = in_use.neighbours if in_use else ()  # They are reached through $ORIGIN.
    inputs = [d if d in neighbours else _directory("libraries", d) for d in settings.libraries]
    arch = _architecture(settings)
    for name, wanted in () if settings.dry_run else actions.sonames.items():
        path = os.path.join(settings.site, name)
        if in_use:
            if path not in settings.paths:
                continue
            in_use.announce([path], [])
        soname.change(path, wanted, arch, settings.patchelf)
    if in_use:
        return run.repair_in_use(
            settings.paths,
            inputs,
            arch,
            options,
            in_use,
            patchelf=settings.patchelf,
            jobs=settings.jobs,
        )
    outcome = run.repair(
        settings.paths,
        inputs,
        arch,
        options,
        patchelf=settings.patchelf,
        use_patchelf=settings.use_patchelf,
        jobs=settings.jobs,
        dry_run=settings.dry_run,
    )
    plan.seen.libraries = [
        p for p, file in outcome.tree.files.items() if file.elf.kind == "library"
    ]
    plan.seen.unfound = {path: names for path, names in outcome.plan.unfound.items() if names}
    plan.seen.imports_tkinter = outcome.plan.imports_tkinter
    return outcome


def audit(plan: Plan, root: str | None = None) -> tuple[tree.Tree, auditing.Report]:
    """With `root`, the settings' paths are the files of one package among others there."""
    settings = plan.settings
    arch = _architecture(settings)
    if root:
        found = tree.of_files(settings.paths, root, arch, settings.exclude)
    else:
        found = tree.scan(settings.paths, arch, settings.exclude)
    allowed = (*settings.allow_missing, *Actions(plan.wheel).allow_missing)
    if plan.awaits_verdict:  # The checks will find these again.
        allowed, found.damaged = ("*",), []
    options = auditing.Options(
        libc=os.path.abspath(settings.libc) if settings.libc else _own_libc(),
        libc_shared=not settings.libc,
        trust=tuple(settings.trust),
        allow_missing=allowed,
        keep_execstack=tuple(settings.keep_execstack),
        alone=settings.alone or settings.audit,
    )
    return found, auditing.audit(found, Directories(found, arch), options)


def advised(
    plan: Plan, found: tree.Tree, problems: Sequence[Finding]
) -> tuple[list[Finding], list[Setting]]:
    """The problems, with one remedy for each kind of missing library, and settings to paste.

    Only what no main file needs is to be allowed missing. Any other would leave a package that
    builds and does not work.
    """
    main = found.linked_by(found.main_files()) if problems else set()
    missing = [p for p in problems if p.kind == "missing-library" and not p.remedy]
    needed = {p.library for p in missing if p.file in main or p.file not in found.files}
    optional = sorted({p.library for p in missing} - needed)
    supply = advice.for_libraries(needed, plan.name, plan.settings.site)
    for_plugins = advice.for_libraries(optional, plan.name, plan.settings.site).remedy
    remedies = {
        True: f"the package needs these. {supply.remedy}",
        False: f"no extension or command needs these. {for_plugins} "
        f"To do without them, use {option('allow_missing')}.",
    }
    worded = [
        p._replace(remedy=remedies[p.library in needed]) if p in missing else p for p in problems
    ]
    stubs = [p.library for p in problems if p.kind == "missing-library" and p not in missing]
    allowed = [("allow_missing", os.path.basename(name)) for name in (*optional, *stubs)]
    return worded, [*supply.settings, *allowed, *sorted(messages.settings(problems))]


def _directory(setting: str, given: str) -> str:
    name = option(setting)
    if not given:
        raise UsageError(f"{name} is empty; name a directory")
    relative = setting == "append_rpath" and searchpath.from_origin(given)
    directory = given if relative else os.path.abspath(given)
    if reason := searchpath.unwritable(relative or directory):
        raise UsageError(f"{name} {given} can't be put on a search path: {reason}")
    if setting == "libraries" and not os.path.isdir(directory):
        raise UsageError(f"{name} {given} is not a directory")
    return directory


def dlopen_edge(text: str) -> tuple[str, str]:
    """The two halves of FILE=NAME."""
    pattern, _, name = text.rpartition("=")
    if not pattern or not name or "/" in name:
        example = "write FILE_GLOB=NAME, such as 'libapp.so=libz.so.1'"
        raise UsageError(f"{option('dlopen')} {text}: {example}")
    return pattern, name


def _architecture(settings: Settings) -> elf.Arch:
    """That of the loader given, else of the libc given, else of this Python."""
    libc, loader = settings.libc, settings.interpreter
    if libc is not None and not os.path.isdir(libc):
        raise UsageError(f"{option('libc')} {libc} is not a directory")
    if loader is not None:
        if not os.path.isfile(loader) or not (arch := elf.architecture(loader)):
            given = f"{option('interpreter')} {loader}"
            raise UsageError(f"{given} is not an ELF file; name glibc's loader")
        return arch
    for path in (libc and os.path.join(libc, "libc.so.6"), sys.executable, "/proc/self/exe"):
        if path and os.path.isfile(path) and (arch := elf.architecture(path)):
            return arch
    raise UsageError(f"this system does not use ELF files; name a glibc with {option('libc')}")


def _own_libc() -> str | None:
    """The directory of the glibc that this process runs on."""
    try:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = [line[line.index("/") :].rstrip("\n") for line in maps if "/" in line]
    except OSError:
        return None
    libcs = (p for p in paths if os.path.basename(p).startswith(("libc.so.6", "libc-2.")))
    return next(map(os.path.dirname, libcs), None)
