"""What `verify` has to say. A fault is a problem, its remedy, and settings that get past it."""

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from wheelmoor.errors import Setting, WheelmoorError
from wheelmoor.wording import option, repairing


class Fault(NamedTuple):
    problem: str
    remedy: str
    settings: Sequence[Setting] = ()


def _repair_with_it() -> str:
    return f"{repairing()} with the library's package among the inputs ({option('libraries')})"


def loader_remedy(text: str) -> str | None:
    """What the loader's words usually mean."""
    remedies = {
        r"cannot enable executable stack": (
            f"To clear the library's executable stack, {repairing()}, "
            f"without {option('keep_execstack')}."
        ),
        r"cannot open shared object file|Library not loaded": (
            f"A shared library is not on its caller's search path: {_repair_with_it()}, "
            f"and with {option('dlopen')} if it is opened at run time."
        ),
        r"version `[^']+' not found": "A library is too old for its caller; supply a newer one.",
        r"undefined symbol|[Ss]ymbol not found": (
            "The extension was built against another version of a library or of Python; "
            "supply the versions that it was built for."
        ),
    }
    return next((remedy for words, remedy in remedies.items() if re.search(words, text)), None)


def nothing_installed(site: object) -> WheelmoorError:
    return WheelmoorError(
        f"{site} holds no module and no distribution; is it the package's "
        "site-packages, and did the install step put anything there?"
    )


def outside_store(store: object, libraries: Sequence[str]) -> Fault:
    return Fault(
        f"mapped libraries from outside {store}: {', '.join(libraries)}",
        f"For each, {_repair_with_it()}. "
        f"Name a library that must come from the host with {option('allow_mapped')}.",
    )


def gave_up(error: str) -> Fault:
    return Fault(f"exited ({error})", "Its output or the traceback should say why it gave up.")


def opened_by_name(error: str, module: str, library: str) -> Fault:
    return Fault(
        error,
        f"{module} opens {library} by name: {_repair_with_it()}, "
        f"and declare it with {option('dlopen')}.",
        [("dlopen", f"{module}={library}")],
    )


def no_such_module(error: str, module: str) -> Fault:
    return Fault(
        error,
        f"The package installs no module {module} for this interpreter. Check the name: "
        "it is what follows `import`, which need not be the project's name.",
    )


def missing_dependency(error: str, module: str) -> Fault:
    return Fault(
        error,
        f"Add the package that provides {module} to the runtime dependencies "
        f"({option('dependencies')}); build tools and check inputs are not visible here. "
        "If it is this package's own module, the build did not install it.",
    )


def raised(error: str) -> Fault:
    return Fault(
        error,
        "See the traceback. The process starts with nothing else imported, an empty PATH and "
        f"a scratch HOME; {option('environment')} sets a variable that it needs. A library that "
        f"it looks for by name must be declared to repair with {option('dlopen')}.",
    )


NEWER_PROCESSOR = "it needs instructions that this processor lacks"
OPTIONAL_MODULE = " If this module is optional, name the others (`pythonImportsCheck` in Nix)."


def died(status: int | None, when: str, timeout: float, output: str) -> Fault:
    if status is None:
        return Fault(
            f"exceeded the time limit of {timeout:g} s{when}",
            "Look for a wait on the network, a lock or a thread. If it is only slow, "
            f"raise {option('timeout')}.",
        )
    remedy = loader_remedy(output)
    if status >= 0:
        return Fault(
            f"exited with status {status}{when or ' before it had finished'}",
            remedy or "Something ended the process: look for os._exit(), or exit() in native code.",
        )
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    if -status == signal.SIGKILL:
        likely = f"The machine probably ran out of memory; lower {option('jobs')}."
    elif -status == signal.SIGILL:
        likely = "The code probably needs instructions that this processor lacks."
    else:
        likely = (
            "Native code crashed. Suspect a library opened at run time and not found, one of the "
            "wrong version, or a file damaged by stripping; `wheelmoor audit` may tell."
        )
    return Fault(f"killed by {name}{when}", remedy or likely)


def foreign(places: Sequence[str]) -> Fault:
    return Fault(
        f"comes from {', '.join(places)}, not from the package",
        "Name a module that the package itself installs. If this is one, "
        "the build left it out or something earlier on the path hides it.",
    )


def empty_folder(folder: object) -> Fault:
    return Fault(
        f"{folder} is an empty folder: it holds no module and no library",
        "Python imports any folder, so this proves nothing. "
        "See why the build installed no code there, or name another module.",
    )


def bystander(module: str, how: str) -> Fault:
    return Fault(
        f"no longer computes once {module} has been imported: {how}",
        "One of the package's libraries exports symbols that belong to another, and is loaded "
        "with RTLD_GLOBAL. Patch the package to load it locally, or the real library first.",
    )


def unloadable(file: str, cause: str) -> Fault:
    remedy = loader_remedy(cause) or "It is damaged, or only its host can load it."
    remedy += f" If nobody needs the file, excuse it with {option('skip_extensions')}."
    return Fault(cause, remedy, [("skip_extensions", file)])


def unrunnable(file: str, cause: str) -> Fault:
    remedy = "Patch the script or leave it out. If nobody runs it, excuse it with "
    remedy += f"{option('skip_extensions')}."
    return Fault(cause, remedy, [("skip_extensions", file)])


def broken_command(name: str, fault: Fault) -> Fault:
    remedy = f"{fault.remedy} If nobody runs this command, excuse it with "
    remedy += f"{option('skip_extensions')}."
    return Fault(fault.problem, remedy, fault.settings or [("skip_extensions", name)])


def malformed_requirement(who: str, name: str, cause: str) -> Fault:
    return Fault(
        f"{who} has a malformed requirement: {cause}",
        f"Correct it, or use {option('ignore_requirements')} {name}.",
        [("ignore_requirements", name)],
    )


def absent_requirement(who: str, name: str) -> Fault:
    return Fault(
        f"{who} requires it, but it is not among the runtime dependencies",
        f"Add {name} to them ({option('dependencies')}). "
        f"If the package works without it, use {option('ignore_requirements')} {name}.",
        [("ignore_requirements", name)],
    )


def wrong_version(who: str, name: str, version: str) -> Fault:
    return Fault(
        f"{who} requires it, but version {version} is installed",
        f"Supply a matching version, or use {option('relax')} {name} if this one is known to work.",
        [("relax", name)],
    )


def wrong_python(who: str, version: str) -> Fault:
    return Fault(
        f"{who} requires it, but the interpreter is {version}",
        f"Build for another interpreter, or use {option('relax')} python if this one works.",
        [("relax", "python")],
    )
