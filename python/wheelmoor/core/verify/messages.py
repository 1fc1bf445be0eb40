"""Each way in which a check can fail: its cause, what was seen, and its remedy."""

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.remedy import Remedies, Remedy
from wheelmoor.core.verify.observations import Cause

NOT_FOUND = re.compile(r"([^\s:'/]+): cannot open shared object file")
"""The loader's words for a missing library."""


class Fault(NamedTuple):
    """The fields of an Observation that describe a failure."""

    cause: Cause
    problem: str
    remedies: Remedies
    suggestions: Sequence[Suggestion] = ()
    libraries: Sequence[str] = ()
    site: str = ""


def of_loader(problem: str, text: str) -> Fault | None:
    """The fault, if `text` holds one of the loader's complaints."""
    if "cannot enable executable stack" in text:
        return Fault("not-repaired", problem, (Remedy("clear-stack"),))
    if missing := NOT_FOUND.findall(text):
        return lacks(problem, missing[-1:])
    if re.search(r"cannot open shared object file|Library not loaded", text):
        return Fault("missing-library", problem, (Remedy("library-not-found"),))
    if re.search(r"version `[^']+' not found", text):
        return Fault("old-library", problem, (Remedy("library-too-old"),))
    if re.search(r"undefined symbol|[Ss]ymbol not found", text):
        return Fault("undefined-symbol", problem, (Remedy("undefined-symbol"),))
    return None


def nothing_installed(site: object) -> WheelmoorError:
    return WheelmoorError(
        f"{site} holds no module and no distribution; is it the package's "
        "site-packages, and did the install step put anything there?"
    )


def outside_store(store: object, libraries: Sequence[str]) -> Fault:
    problem = f"mapped libraries from outside {store}: {', '.join(libraries)}"
    return Fault("outside-library", problem, (Remedy("outside-library"),))


def called_exit(error: str) -> Fault:
    return Fault("exception", f"exited ({error})", (Remedy("gave-up"),))


def lacks(error: str, libraries: Sequence[str]) -> Fault:
    """The fault for missing libraries.

    It has no remedy, because remedies.py later adds one that covers the package's missing libraries
    together.
    """
    return Fault("missing-library", error, (), libraries=libraries)


def opened_by_name(error: str, module: str, libraries: Sequence[str]) -> Fault:
    remedy = Remedy.of("opened-by-name", module=module, names=", ".join(libraries))
    suggestions = [("dlopen", f"{module}={library}") for library in libraries]
    return Fault("missing-library", error, (remedy,), suggestions, libraries)


def no_such_module(error: str, module: str) -> Fault:
    return Fault("import-error", error, (Remedy.of("no-such-module", module=module),))


def missing_dependency(error: str, module: str) -> Fault:
    if module.lstrip("_") == "tkinter":
        return Fault("missing-module", error, (Remedy("add-tkinter"),))
    return Fault("missing-module", error, (Remedy.of("add-module", module=module),))


def own_module_missing(error: str, module: str) -> Fault:
    return Fault("missing-module", error, (Remedy.of("own-module-missing", module=module),))


def read_only(error: str) -> Fault:
    return Fault("wrote-into-package", error, (Remedy("writes-into-package"),))


def raised(error: str, *, is_import_error: bool) -> Fault:
    cause: Cause = "import-error" if is_import_error else "exception"
    return Fault(cause, error, (Remedy("see-traceback"),))


def died(status: int | None, when: str, timeout: float, output: str) -> Fault:
    if status is None:
        problem = f"exceeded the time limit of {timeout:g} s{when}"
        return Fault("died", problem, (Remedy("timed-out"),))
    if status >= 0:
        problem = f"exited with status {status}{when or ' before it had finished'}"
        return of_loader(problem, output) or Fault("died", problem, (Remedy("exited-early"),))
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    problem = f"killed by {name}{when}"
    if -status == signal.SIGILL:
        return Fault("illegal-instruction", problem, (Remedy("illegal-instruction"),))
    remedy = Remedy("killed") if -status == signal.SIGKILL else Remedy("crashed")
    return of_loader(problem, output) or Fault("died", problem, (remedy,))


def no_sys(problem: str, place: str) -> Fault:
    problem = f"{problem}, after it named {place}, which is absent here"
    return Fault("no-sys", problem, (Remedy("try-elsewhere"),))


def plugin_exited(problem: str) -> Fault:
    return Fault("plugin-exited", f"loaded alone, it {problem}", (Remedy("plugin-exited"),))


def foreign(places: Sequence[str]) -> Fault:
    problem = f"comes from {', '.join(places)}, not from the package"
    return Fault("wrong-origin", problem, (Remedy("foreign-module"),))


def empty_folder(folder: object) -> Fault:
    problem = f"{folder} is an empty folder: it holds no module and no library"
    return Fault("wrong-origin", problem, (Remedy("empty-folder"),))


def broken_stdlib(module: str, how: str) -> Fault:
    problem = f"no longer computes once {module} has been imported: {how}"
    return Fault("broken-stdlib", problem, (Remedy("broken-stdlib"),))


def unloadable(problem: str) -> Fault:
    usual = Fault("unloadable", problem, (Remedy("damaged-or-plugin"),))
    return of_loader(problem, problem) or usual


def unrunnable(problem: str) -> Fault:
    return Fault("bad-script", problem, (Remedy("bad-script"),))


def malformed_requirement(who: str, name: str, cause: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} has a malformed requirement: {cause}",
        (Remedy.of("malformed-requirement", name=name),),
        [("ignore_requirements", name)],
    )


def absent_requirement(who: str, name: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but it is not among the runtime dependencies",
        (Remedy.of("absent-requirement", name=name),),
        [("dependencies", name)],
    )


def wrong_version(who: str, name: str, version: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but version {version} is installed",
        (Remedy.of("wrong-version", name=name),),
        [("relax", name)],
    )


def wrong_python(who: str, version: str) -> Fault:
    return Fault(
        "unmet-requirement",
        f"{who} requires it, but the interpreter is {version}",
        (Remedy("wrong-python"),),
        [("relax", "python")],
    )
