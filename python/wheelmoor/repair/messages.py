"""What repair and audit have to say. docs/repair.md lists the kinds."""

import os
from collections.abc import Iterable, Iterator

from wheelmoor.errors import Setting, WheelmoorError
from wheelmoor.repair.findings import Finding

REPAIR = "run wheelmoor repair"


def settings(problems: Iterable[Finding]) -> Iterator[Setting]:
    """The options that would get past these problems."""
    for problem in problems:
        if problem.kind == "missing-library":
            yield "--allow-missing", os.path.basename(problem.library)
        elif problem.kind in ("damaged", "unreadable", "trailing-data"):
            yield "--exclude", os.path.basename(problem.file)


def damaged(file: str, reason: str) -> Finding:
    remedy = "fetch or unpack it again; if it is meant to be so, pass --exclude"
    return Finding("damaged", file, f"damaged ELF file: {reason}", remedy)


def unreadable(file: str) -> Finding:
    remedy = "make it readable, or pass --exclude"
    return Finding("unreadable", file, "no permission to read", remedy)


def interrupted(file: str) -> Finding:
    return Finding("interrupted", file, "an earlier repair was interrupted", f"{REPAIR} again")


def stale_setting(option: str, pattern: str) -> Finding:
    message = f"the pattern {pattern} of {option} matches no file"
    return Finding("stale-setting", "", message, "correct or remove it")


def opens_nothing(file: str) -> Finding:
    message = "--dlopen names this module, but it calls no CDLL, dlopen or find_library"
    return Finding("stale-setting", file, message, "name the module that does")


def bad_directory(file: str, directory: str, reason: str) -> Finding:
    message = f"{directory} can't be put on a search path: {reason}"
    return Finding("bad-directory", file, message, "rename it")


def allowed_missing(file: str, name: str) -> Finding:
    return Finding("allowed-missing", file, f"{name} may be absent", "", name)


def missing_library(file: str, name: str, verb: str, unloadable: str | None = None) -> Finding:
    message = f"{name} is {verb} but was not found"
    message += f"; {unloadable} is not a loadable library" if unloadable else ""
    remedy = "add the package that has it to the inputs (--lib), or pass --allow-missing"
    return Finding("missing-library", file, message, f"{remedy} {name}", name)


def only_a_stub(file: str, name: str, verb: str, stub: str) -> Finding:
    message = f"{name} is {verb} but was not found; {stub} is a stub for linking only"
    remedy = f"if the driver supplies it at run time, pass --allow-missing {name}"
    return Finding("missing-library", file, message, remedy, name)


def missing_by_path(file: str, name: str, verb: str) -> Finding:
    message = f"{name} is {verb} by its path, which is not in the tree or the inputs"
    remedy = f"first run: patchelf --replace-needed {name} {os.path.basename(name)} FILE"
    return Finding("missing-library", file, message, remedy, name)


def missing_version(
    file: str, name: str, verb: str, versions: Iterable[str], provider: str, *, is_glibc: bool
) -> Finding:
    message = f"{name} is {verb} with version {', '.join(sorted(versions))}, which {provider} lacks"
    remedy = f"add a build of {name} that has it to the inputs (--lib)"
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
    remedy = "if the code does run from the stack, pass --keep-execstack"
    return Finding("executable-stack", file, "executable stack cleared", remedy)


def executable_stack(file: str) -> Finding:
    message = "it asks for an executable stack, which glibc 2.41 and later refuse to dlopen"
    return Finding("executable-stack", file, message, REPAIR)


def trailing_data(file: str) -> Finding:
    return Finding(
        "trailing-data",
        file,
        "it needs an edit, but has data after its ELF contents, such as an archive or a signature",
        "to leave it as it is, pass --exclude; that suits a plugin whose host has loaded its "
        "libraries. If nothing reads or checks that data, pass --force-edit",
    )


def left_whole(file: str) -> Finding:
    message = "left as it is: it has data after its ELF contents, and loads without an edit"
    return Finding("trailing-data", file, message)


def misaligned(file: str) -> Finding:
    message = "a segment is misaligned: its address and its offset differ within a page"
    remedy = "start from the original file; stripping a patched one can cause this"
    return Finding("misaligned", file, message, remedy)


def bad_entry(kind: str, file: str, entry: str, fault: str) -> Finding:
    remedy = f"unless it is the driver's directory, {REPAIR}" if kind == "stale-path" else REPAIR
    return Finding(kind, file, f"the search path entry {entry!r} {fault}", remedy)


def bad_interpreter(kind: str, file: str, interpreter: str, fault: str) -> Finding:
    message = f"the interpreter {interpreter} {fault}"
    return Finding(kind, file, message, f"{REPAIR} with --interpreter")


def stub(file: str, name: str, path: str) -> Finding:
    message = f"{name} resolves to {path}, a stub for linking only"
    return Finding("stub", file, message, REPAIR, name)


def unrepaired(finding: Finding) -> Finding:
    """A planner's finding, for a command that has no inputs of its own."""
    return finding._replace(remedy=f"{REPAIR}: {finding.remedy}")


def no_patchelf(file: str, why: str, patchelf: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), but {patchelf} was not found. "
        "Install it (`nix shell nixpkgs#patchelf`, `apt install patchelf` or "
        "`pip install patchelf`), or name it with --patchelf. No file was changed."
    )


def patchelf_failed(file: str, why: str, said: str) -> WheelmoorError:
    return WheelmoorError(
        f"{file} needs patchelf ({why}), which failed: {said}. Unless the disk is full, try "
        "another patchelf (--patchelf) or pass --exclude. No file was changed.",
        settings=[("--exclude", os.path.basename(file))],
    )


def not_as_planned(file: str, *, by_patchelf: bool) -> WheelmoorError:
    writer, other = "wheelmoor", "pass --use-patchelf"
    if by_patchelf:
        writer, other = "patchelf", "try another patchelf (--patchelf)"
    return WheelmoorError(
        f"{file}: what {writer} wrote does not read back as planned, so the file was "
        f"left as it was. If it is not damaged, {other}, or pass --exclude.",
        settings=[("--exclude", os.path.basename(file))],
    )


def stack_stays(file: str, reason: object) -> WheelmoorError:
    return WheelmoorError(
        f"{file}: its stack can't be marked as not executable, because {reason}. "
        "Pass --keep-execstack for it. No file was changed.",
        settings=[("--keep-execstack", os.path.basename(file))],
    )


def unwritable(file: str, error: OSError) -> WheelmoorError:
    return WheelmoorError(
        f"could not write {file}: {error.strerror or error}. "
        "No file is left half written; put that right and run the same command again."
    )
