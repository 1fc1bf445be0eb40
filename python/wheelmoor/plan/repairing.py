"""The steps for a package's ELF files: `repair`, then `audit`."""

import os
import sys

from wheelmoor.errors import UsageError
from wheelmoor.plan.actions import Actions
from wheelmoor.plan.model import Plan
from wheelmoor.repair import audit as auditing
from wheelmoor.repair import elf, run, searchpath, soname, tree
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
    return run.repair(
        settings.paths,
        inputs,
        arch,
        options,
        patchelf=settings.patchelf,
        use_patchelf=settings.use_patchelf,
        jobs=settings.jobs,
        dry_run=settings.dry_run,
    )


def audit(plan: Plan, root: str | None = None) -> tuple[tree.Tree, auditing.Report]:
    """With `root`, the settings' paths are the files of one package among others there."""
    settings = plan.settings
    arch = _architecture(settings)
    if root:
        found = tree.of_files(settings.paths, root, arch, settings.exclude)
    else:
        found = tree.scan(settings.paths, arch, settings.exclude)
    options = auditing.Options(
        libc=os.path.abspath(settings.libc) if settings.libc else _own_libc(),
        libc_shared=not settings.libc,
        trust=tuple(settings.trust),
        allow_missing=(*settings.allow_missing, *Actions(plan.wheel).allow_missing),
        keep_execstack=tuple(settings.keep_execstack),
        alone=settings.alone or settings.audit,
    )
    return found, auditing.audit(found, Directories(found, arch), options)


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
