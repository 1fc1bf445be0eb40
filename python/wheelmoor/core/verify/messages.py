"""Puts what a check saw into words, with a remedy."""

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from wheelmoor.core import wording
from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.verify.observations import Cause
from wheelmoor.core.wording import option, repairing

NOT_FOUND = re.compile(r"([^\s:'/]+): cannot open shared object file")
"""The loader's words for a missing library."""


class Fault(NamedTuple):
    """The fields of an Observation that describe a failure."""

    cause: Cause
    problem: str
    remedy: str
    suggestions: Sequence[Suggestion] = ()
    libraries: Sequence[str] = ()
    site: str = ""


def _add_it() -> str:
    return f"add its package to {wording.reader.where_libraries_go('NAME')}"


def of_loader(problem: str, text: str) -> Fault | None:
    """The fault, if `text` holds one of the loader's complaints."""
    if "cannot enable executable stack" in text:
        remedy = f"To clear the library's executable stack, {repairing()}, "
        return Fault("not-repaired", problem, f"{remedy}without {option('keep_execstack')}.")
    if missing := NOT_FOUND.findall(text):
        return lacks(problem, missing[-1:])
    if re.search(r"cannot open shared object file|Library not loaded", text):
        remedy = f"A shared library was not found: {_add_it()}, and {repairing()}."
        return Fault("missing-library", problem, remedy)
    if re.search(r"version `[^']+' not found", text):
        remedy = "A library is too old for its caller; supply a newer one."
        return Fault("old-library", problem, remedy)
    if re.search(r"undefined symbol|[Ss]ymbol not found", text):
        remedy = "No loaded file defines that symbol. Supply the version of Python, and of each "
        return Fault("undefined-symbol", problem, f"{remedy}library, that the file was built for.")
    return None


def nothing_installed(site: object) -> WheelmoorError:
    return WheelmoorError(
        f"{site} holds no module and no distribution; is it the package's "
        "site-packages, and did the install step put anything there?"
    )


def outside_store(store: object, libraries: Sequence[str]) -> Fault:
    return Fault(
        "outside-library",
        f"mapped libraries from outside {store}: {', '.join(libraries)}",
        f"For each, {_add_it()}. "
        f"Name a library that must come from the host with {option('allow_mapped')}.",
    )


def gave_up(error: str) -> Fault:
    remedy = "Its output or the traceback should say why it gave up."
    return Fault("exception", f"exited ({error})", remedy)


def lacks(error: str, libraries: Sequence[str]) -> Fault:
    """One remedy covers all that a package lacks, so remedies.py adds it later."""
    return Fault("missing-library", error, "", libraries=libraries)


def opened_by_name(error: str, module: str, libraries: Sequence[str]) -> Fault:
    remedy = f"{module} opens {', '.join(libraries)} by name."
    suggestions = []
    if wording.reader.must_declare_dlopen:
        remedy += f" Declare that with {option('dlopen')}."
        suggestions = [("dlopen", f"{module}={library}") for library in libraries]
    return Fault("missing-library", error, remedy, suggestions, libraries)


def no_such_module(error: str, module: str) -> Fault:
    return Fault(
        "import-error",
        error,
        f"The package installs no module {module} for this interpreter. Check the name: "
        "it is what follows `import`, which need not be the project's name.",
    )


def missing_dependency(error: str, module: str) -> Fault:
    reader = wording.reader
    remedy = f"Add the package that provides {module} to {reader.where_requirements_go()}."
    if module.lstrip("_") == "tkinter":
        remedy = "nixpkgs has it apart from Python: "
        remedy += f"add the Python set's `tkinter` to {reader.where_tkinter_goes}."
    elif reader.sees_only_runtime_dependencies:
        remedy += " Build tools and check inputs are not visible here. If it is this package's "
        remedy += "own module, the build did not install it."
    return Fault("missing-module", error, remedy)


def own_module_missing(error: str, module: str) -> Fault:
    remedy = f"{module} would be a part of this package. Either the build left it out, or this "
    return Fault("missing-module", error, remedy + "release is not for this version of Python.")


def read_only(error: str) -> Fault:
    return Fault(
        "wrote-into-package",
        error,
        "It writes into its own folder, which the store does not allow. Patch it to write "
        "elsewhere, or install it outside the store.",
    )


def raised(error: str, *, is_import_error: bool) -> Fault:
    return Fault(
        "import-error" if is_import_error else "exception",
        error,
        f"See the traceback. If it says that a library is missing, {_add_it()}. The check runs in "
        "an empty folder, with nothing else imported, no variables of yours, no display and no "
        "network.",
    )


def died(status: int | None, when: str, timeout: float, output: str) -> Fault:
    if status is None:
        return Fault(
            "died",
            f"exceeded the time limit of {timeout:g} s{when}",
            f"Look for a wait on a lock or thread. If it is only slow, raise {option('timeout')}.",
        )
    if status >= 0:
        problem = f"exited with status {status}{when or ' before it had finished'}"
        remedy = "Something ended the process: look for os._exit(), or exit() in native code."
        return of_loader(problem, output) or Fault("died", problem, remedy)
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    problem = f"killed by {name}{when}"
    if -status == signal.SIGILL:
        remedy = "It met an illegal instruction, as code for a newer processor does, or a trap."
        return Fault("illegal-instruction", problem, remedy)
    if -status == signal.SIGKILL:
        remedy = f"If the machine ran out of memory, lower {option('jobs')}."
    else:
        remedy = (
            "Native code crashed. Look for a library that is opened at run time and not found, one "
            "of the wrong version, or a file damaged by stripping; `wheelmoor audit` may tell."
        )
    return of_loader(problem, output) or Fault("died", problem, remedy)


def no_sys(problem: str, place: str) -> Fault:
    remedy = "Try the import on the machine that will run it."
    return Fault("no-sys", f"{problem}, after it named {place}, which is absent here", remedy)


def plugin_exited(problem: str) -> Fault:
    remedy = "It links the package's own libraries, and none links it. Try it through the package."
    return Fault("plugin-exited", f"loaded alone, it {problem}", remedy)


def foreign(places: Sequence[str]) -> Fault:
    return Fault(
        "wrong-origin",
        f"comes from {', '.join(places)}, not from the package",
        "Name a module that the package itself installs. If this is one, "
        "the build left it out or something earlier on the path hides it.",
    )


def empty_folder(folder: object) -> Fault:
    return Fault(
        "wrong-origin",
        f"{folder} is an empty folder: it holds no module and no library",
        "Python imports any folder, so this proves nothing. "
        "See why the build installed no code there, or name another module.",
    )


def broken_stdlib(module: str, how: str) -> Fault:
    return Fault(
        "broken-stdlib",
        f"no longer computes once {module} has been imported: {how}",
        "That happens when one of the package's libraries exports another's symbols, and is "
        "loaded with RTLD_GLOBAL. Patch the package to load it locally, or the real library first.",
    )


def unloadable(problem: str) -> Fault:
    remedy = "It is damaged, or only the program that it is meant for can load it."
    return of_loader(problem, problem) or Fault("unloadable", problem, remedy)


def unrunnable(problem: str) -> Fault:
    return Fault("bad-script", problem, "Patch the script, or leave it out.")


def malformed_requirement(who: str, name: str, cause: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} has a malformed requirement: {cause}",
        f"Correct it, or use {option('ignore_requirements')} {name}.",
        [("ignore_requirements", name)],
    )


def absent_requirement(who: str, name: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but it is not among the runtime dependencies",
        f"Add {name} to them ({option('dependencies')}). "
        f"If the package works without it, use {option('ignore_requirements')} {name}.",
        [("ignore_requirements", name)],
    )


def wrong_version(who: str, name: str, version: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but version {version} is installed",
        f"Supply a matching version, or use {option('relax')} {name} if this one is known to work.",
        [("relax", name)],
    )


def wrong_python(who: str, version: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but the interpreter is {version}",
        f"Build for another interpreter, or use {option('relax')} python if this one works.",
        [("relax", "python")],
    )
