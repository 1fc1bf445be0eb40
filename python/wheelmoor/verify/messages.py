"""What `verify` has to say. A fault is a problem, its remedy, and settings that get past it."""

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from wheelmoor import wording
from wheelmoor.errors import Setting, WheelmoorError
from wheelmoor.verify.request import UnderPip
from wheelmoor.wording import option, repairing


class Fault(NamedTuple):
    problem: str
    remedy: str
    settings: Sequence[Setting] = ()
    libraries: Sequence[str] = ()
    site: str = ""
    under_pip: UnderPip = "unknown"


def _add_it() -> str:
    return f"add its package to {wording.libraries('NAME')}"


def loader_remedy(text: str) -> str | None:
    """What the loader's words usually mean."""
    remedies = {
        r"cannot enable executable stack": (
            f"To clear the library's executable stack, {repairing()}, "
            f"without {option('keep_execstack')}."
        ),
        r"cannot open shared object file|Library not loaded": (
            f"A shared library is not on its caller's search path: {_add_it()}, and {repairing()}."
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
        f"For each, {_add_it()}. "
        f"Name a library that must come from the host with {option('allow_mapped')}.",
        under_pip="works",
    )


def gave_up(error: str) -> Fault:
    return Fault(f"exited ({error})", "Its output or the traceback should say why it gave up.")


def lacks(error: str, libraries: Sequence[str]) -> Fault:
    """Where to get them depends on the route, so that is added to the remedy later."""
    return Fault(error, "", libraries=libraries, under_pip="fails")


def opened_by_name(error: str, module: str, libraries: Sequence[str]) -> Fault:
    remedy = f"{module} opens {', '.join(libraries)} by name."
    settings = [("dlopen", f"{module}={library}") for library in libraries]
    if wording.reader == "project":  # There `libraries` does both.
        settings = []
    else:
        remedy += f" Declare that with {option('dlopen')}."
    return Fault(error, remedy, settings, libraries, under_pip="fails")


def no_such_module(error: str, module: str) -> Fault:
    return Fault(
        error,
        f"The package installs no module {module} for this interpreter. Check the name: "
        "it is what follows `import`, which need not be the project's name.",
    )


def missing_dependency(error: str, module: str) -> Fault:
    remedy = f"Add the package that provides {module} to {wording.requirements()}."
    if module.lstrip("_") == "tkinter":
        where = "`extraPackages`" if wording.reader == "project" else "the interpreter's packages"
        remedy = f"nixpkgs has it apart from Python: add the Python set's `tkinter` to {where}."
    elif wording.reader in ("command", "package"):
        remedy += " Build tools and check inputs are not visible here. If it is this package's "
        remedy += "own module, the build did not install it."
    return Fault(error, remedy, under_pip="fails")


def own_module_missing(error: str, module: str) -> Fault:
    remedy = f"{module} would be a part of this package. Either the build left it out, or this "
    return Fault(error, remedy + "release is not for this version of Python.", under_pip="fails")


def read_only(error: str) -> Fault:
    return Fault(
        error,
        "It writes into its own folder, which the store does not allow. Patch it to write "
        "elsewhere, or use it from a venv.",
        under_pip="works",
    )


def raised(error: str, *, under_pip: UnderPip) -> Fault:
    return Fault(
        error,
        "See the traceback. The process starts with nothing else imported, few programs on PATH "
        f"and a scratch HOME; {option('environment')} sets a variable that it needs.",
        under_pip=under_pip,
    )


NEWER_PROCESSOR = "it needs instructions that this processor lacks"
NO_SYS = "it asks /sys about the processor, and the sandbox has none"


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


def unloadable(file: str, cause: str, *, under_pip: UnderPip) -> Fault:
    remedy = loader_remedy(cause) or "It is damaged, or only its host can load it."
    return Fault(cause, remedy, [("skip_extensions", file)], under_pip=under_pip)


def unrunnable(file: str, cause: str) -> Fault:
    remedy = "Patch the script, or leave it out."
    return Fault(cause, remedy, [("skip_extensions", file)], under_pip="fails")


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
