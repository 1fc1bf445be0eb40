"""The findings and errors of repair and audit. docs/repair.md lists the kinds of finding."""

import os
from collections.abc import Iterable, Iterator

from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.repair.findings import Finding
from wheelmoor.core.settings import OPTIONS


def suggestions(problems: Iterable[Finding]) -> Iterator[Suggestion]:
    """Suggest excluding each file that is damaged, is unreadable or has trailing data."""
    for problem in problems:
        if problem.kind in ("damaged", "unreadable", "trailing-data"):
            yield "exclude", os.path.basename(problem.file)


def damaged(file: str, reason: str) -> Finding:
    return Finding("damaged", file, f"damaged ELF file: {reason}", (Remedy("fetch-again"),))


def unreadable(file: str) -> Finding:
    return Finding("unreadable", file, "no permission to read", (Remedy("make-readable"),))


def interrupted(file: str) -> Finding:
    message = "an earlier repair was interrupted"
    return Finding("interrupted", file, message, (Remedy("repair-again"),))


def stale_setting(setting: str, pattern: str) -> Finding:
    remedy = Remedy.of("correct-setting", setting=setting)
    return Finding("stale-setting", "", f"the pattern {pattern} matches no file", (remedy,))


def bad_directory(file: str, directory: str, reason: str) -> Finding:
    message = f"{directory} can't be put on a search path: {reason}"
    return Finding("bad-directory", file, message, (Remedy("rename-directory"),))


def allowed_missing(file: str, name: str) -> Finding:
    return Finding("allowed-missing", file, f"{name} may be absent", library=name)


def missing_library(file: str, name: str, verb: str, unloadable: str | None = None) -> Finding:
    """It has no remedy yet. remedies.py adds one for all the libraries that the package lacks."""
    message = f"{name} is {verb} but was not found"
    message += f"; {unloadable} is not a loadable library" if unloadable else ""
    return Finding("missing-library", file, message, library=name)


def only_a_stub(file: str, name: str, verb: str, stub: str) -> Finding:
    message = f"{name} is {verb} but was not found; {stub} is a stub for linking only"
    return Finding("missing-library", file, message, (Remedy("allow-driver"),), name)


def missing_by_path(file: str, name: str, verb: str) -> Finding:
    message = f"{name} is {verb} by its path, which is not in the tree or the inputs"
    remedy = Remedy.of("replace-needed", path=name, library=os.path.basename(name))
    return Finding("missing-library", file, message, (remedy,), name)


def missing_version(
    file: str, name: str, verb: str, versions: Iterable[str], provider: str, *, is_glibc: bool
) -> Finding:
    message = f"{name} is {verb} with version {', '.join(sorted(versions))}, which {provider} lacks"
    remedy = Remedy("newer-glibc") if is_glibc else Remedy.of("newer-library", library=name)
    return Finding("missing-version", file, message, (remedy,), name)


def no_versions(file: str, name: str, provider: str) -> Finding:
    message = f"{name} is needed with symbol versions, but {provider} defines none"
    return Finding("no-versions", file, message, library=name)


def hidden_library(file: str, name: str, unusable: str) -> Finding:
    message = f"{unusable} is unusable, and no order of directories avoids it"
    return Finding("hidden-library", file, message, (Remedy("remove-hiding-file"),), name)


def stack_cleared(file: str) -> Finding:
    return Finding("executable-stack", file, "executable stack cleared", (Remedy("keep-stack"),))


def executable_stack(file: str) -> Finding:
    message = "it asks for an executable stack, which glibc 2.41 and later refuse to dlopen"
    return Finding("executable-stack", file, message, (Remedy("run-repair"),))


def trailing_data(file: str) -> Finding:
    return Finding(
        "trailing-data",
        file,
        "it needs an edit, but has data after its ELF contents, such as an archive or a signature",
        (Remedy("exclude-or-force"),),
    )


def left_whole(file: str) -> Finding:
    message = "left as it is: it has data after its ELF contents, and loads without an edit"
    return Finding("trailing-data", file, message)


def misaligned(file: str) -> Finding:
    message = "a segment is misaligned: its address and its offset differ within a page"
    return Finding("misaligned", file, message, (Remedy("original-file"),))


def bad_entry(kind: str, file: str, entry: str, fault: str) -> Finding:
    remedy = Remedy("repair-unless-driver") if kind == "stale-path" else Remedy("run-repair")
    return Finding(kind, file, f"the search path entry {entry!r} {fault}", (remedy,))


def bad_interpreter(kind: str, file: str, interpreter: str, fault: str) -> Finding:
    message = f"the interpreter {interpreter} {fault}"
    return Finding(kind, file, message, (Remedy("repair-interpreter"),))


def stub(file: str, name: str, path: str) -> Finding:
    message = f"{name} resolves to {path}, a stub for linking only"
    return Finding("stub", file, message, (Remedy("run-repair"),), name)


def unrepaired(finding: Finding) -> Finding:
    """Adapt one of repair's findings for the audit.

    The first remedy is to run repair, because only repair takes input directories.
    """
    remedies = finding.remedies or (Remedy("add-library"),)
    return finding._replace(remedies=(Remedy("repair-first"), *remedies))


def no_patchelf(file: str, why: str, patchelf: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), but {patchelf} was not found. "
        "Install it (`nix shell nixpkgs#patchelf` or `apt install patchelf`), or name it with ",
        OPTIONS["patchelf"],
        ". No file was changed.",
    )


def patchelf_failed(file: str, why: str, said: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), which failed: {said}. "
        "Unless the disk is full, try another patchelf (",
        OPTIONS["patchelf"],
        ") or use ",
        OPTIONS["exclude"],
        ". No file was changed.",
        suggestions=[("exclude", os.path.basename(file))],
    )


def not_as_planned(file: str, *, by_patchelf: bool) -> WheelmoorError:
    if by_patchelf:
        writer, other_way = "patchelf", ["try another patchelf (", OPTIONS["patchelf"], ")"]
    else:
        writer, other_way = "wheelmoor", ["use ", OPTIONS["use_patchelf"]]
    return WheelmoorError(
        f"{file}: what {writer} wrote does not read back as planned, so the file was "
        "left as it was. If it is not damaged, ",
        *other_way,
        ", or use ",
        OPTIONS["exclude"],
        ".",
        suggestions=[("exclude", os.path.basename(file))],
    )


def stack_stays(file: str, reason: object) -> WheelmoorError:
    return WheelmoorError(
        f"{file}: its stack can't be marked as not executable, because {reason}. Use ",
        OPTIONS["keep_execstack"],
        " for it. No file was changed.",
        suggestions=[("keep_execstack", os.path.basename(file))],
    )


def unwritable(file: str, error: OSError) -> WheelmoorError:
    return WheelmoorError(
        f"could not write {file}: {error.strerror or error}. "
        "No file is left half written; remove the cause and run the same command again."
    )
