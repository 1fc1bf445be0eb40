"""What repair and audit have to say. docs/repair.md lists the kinds."""

import os
from collections.abc import Iterable, Iterator

from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.wording import option, repairing


def suggestions(problems: Iterable[Finding]) -> Iterator[Suggestion]:
    """What would get past the problems of whole files."""
    for problem in problems:
        if problem.kind in ("damaged", "unreadable", "trailing-data"):
            yield "exclude", os.path.basename(problem.file)


def damaged(file: str, reason: str) -> Finding:
    remedy = f"fetch or unpack it again; if it is meant to be so, use {option('exclude')}"
    return Finding("damaged", file, f"damaged ELF file: {reason}", remedy)


def unreadable(file: str) -> Finding:
    remedy = f"make it readable, or use {option('exclude')}"
    return Finding("unreadable", file, "no permission to read", remedy)


def interrupted(file: str) -> Finding:
    return Finding("interrupted", file, "an earlier repair was interrupted", f"{repairing()} again")


def stale_setting(setting: str, pattern: str) -> Finding:
    message = f"the pattern {pattern} of {option(setting)} matches no file"
    return Finding("stale-setting", "", message, "correct or remove it")


def bad_directory(file: str, directory: str, reason: str) -> Finding:
    message = f"{directory} can't be put on a search path: {reason}"
    return Finding("bad-directory", file, message, "rename it")


def allowed_missing(file: str, name: str) -> Finding:
    return Finding("allowed-missing", file, f"{name} may be absent", "", name)


def missing_library(file: str, name: str, verb: str, unloadable: str | None = None) -> Finding:
    """Its remedy is for all that the package lacks, and so comes later."""
    message = f"{name} is {verb} but was not found"
    message += f"; {unloadable} is not a loadable library" if unloadable else ""
    return Finding("missing-library", file, message, "", name)


def only_a_stub(file: str, name: str, verb: str, stub: str) -> Finding:
    message = f"{name} is {verb} but was not found; {stub} is a stub for linking only"
    remedy = f"if the driver supplies it at run time, use {option('allow_missing')}"
    return Finding("missing-library", file, message, remedy, name)


def missing_by_path(file: str, name: str, verb: str) -> Finding:
    message = f"{name} is {verb} by its path, which is not in the tree or the inputs"
    remedy = f"first run: patchelf --replace-needed {name} {os.path.basename(name)} FILE"
    return Finding("missing-library", file, message, remedy, name)


def missing_version(
    file: str, name: str, verb: str, versions: Iterable[str], provider: str, *, is_glibc: bool
) -> Finding:
    message = f"{name} is {verb} with version {', '.join(sorted(versions))}, which {provider} lacks"
    remedy = f"add a build of {name} that has it to the inputs ({option('libraries')})"
    if is_glibc:
        remedy = "use a newer glibc, or a build of the package for an older one"
    return Finding("missing-version", file, message, remedy, name)


def no_versions(file: str, name: str, provider: str) -> Finding:
    message = f"{name} is needed with symbol versions, but {provider} defines none"
    return Finding("no-versions", file, message, "", name)


def hidden_library(file: str, name: str, unusable: str) -> Finding:
    message = f"{unusable} is unusable, and no order of directories avoids it"
    remedy = "remove that file, or the input that holds it"
    return Finding("hidden-library", file, message, remedy, name)


def stack_cleared(file: str) -> Finding:
    remedy = f"if the code does run from the stack, use {option('keep_execstack')}"
    return Finding("executable-stack", file, "executable stack cleared", remedy)


def executable_stack(file: str) -> Finding:
    message = "it asks for an executable stack, which glibc 2.41 and later refuse to dlopen"
    return Finding("executable-stack", file, message, repairing())


def trailing_data(file: str) -> Finding:
    return Finding(
        "trailing-data",
        file,
        "it needs an edit, but has data after its ELF contents, such as an archive or a signature",
        f"to leave it as it is, use {option('exclude')}; that suits a plugin whose host has loaded "
        f"its libraries. If nothing reads or checks that data, use {option('force_edit')}",
    )


def left_whole(file: str) -> Finding:
    message = "left as it is: it has data after its ELF contents, and loads without an edit"
    return Finding("trailing-data", file, message)


def misaligned(file: str) -> Finding:
    message = "a segment is misaligned: its address and its offset differ within a page"
    remedy = "start from the original file; stripping a patched one can cause this"
    return Finding("misaligned", file, message, remedy)


def bad_entry(kind: str, file: str, entry: str, fault: str) -> Finding:
    remedy = (
        f"unless it is the driver's directory, {repairing()}"
        if kind == "stale-path"
        else repairing()
    )
    return Finding(kind, file, f"the search path entry {entry!r} {fault}", remedy)


def bad_interpreter(kind: str, file: str, interpreter: str, fault: str) -> Finding:
    message = f"the interpreter {interpreter} {fault}"
    return Finding(kind, file, message, f"{repairing()} with {option('interpreter')}")


def stub(file: str, name: str, path: str) -> Finding:
    message = f"{name} resolves to {path}, a stub for linking only"
    return Finding("stub", file, message, repairing(), name)


def unrepaired(finding: Finding) -> Finding:
    """A planner's finding, for a command that has no inputs of its own."""
    usual = f"add the package that has it to the inputs ({option('libraries')})"
    return finding._replace(remedy=f"{repairing()}: {finding.remedy or usual}")


def no_patchelf(file: str, why: str, patchelf: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), but {patchelf} was not found. "
        "Install it (`nix shell nixpkgs#patchelf` or `apt install patchelf`), "
        f"or name it with {option('patchelf')}. No file was changed."
    )


def patchelf_failed(file: str, why: str, said: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), which failed: {said}. Unless the disk is full, try "
        f"another patchelf ({option('patchelf')}) or use {option('exclude')}. No file was changed.",
        suggestions=[("exclude", os.path.basename(file))],
    )


def not_as_planned(file: str, *, by_patchelf: bool) -> WheelmoorError:
    writer, other = "wheelmoor", f"use {option('use_patchelf')}"
    if by_patchelf:
        writer, other = "patchelf", f"try another patchelf ({option('patchelf')})"
    return WheelmoorError(
        f"{file}: what {writer} wrote does not read back as planned, so the file was "
        f"left as it was. If it is not damaged, {other}, or use {option('exclude')}.",
        suggestions=[("exclude", os.path.basename(file))],
    )


def stack_stays(file: str, reason: object) -> WheelmoorError:
    return WheelmoorError(
        f"{file}: its stack can't be marked as not executable, because {reason}. "
        f"Use {option('keep_execstack')} for it. No file was changed.",
        suggestions=[("keep_execstack", os.path.basename(file))],
    )


def unwritable(file: str, error: OSError) -> WheelmoorError:
    return WheelmoorError(
        f"could not write {file}: {error.strerror or error}. "
        "No file is left half written; remove the cause and run the same command again."
    )
