"""Verify an installed package: each import in a fresh process that sees only its closure."""

import ast
import fnmatch
import os
import re
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from wheelmoor.errors import WheelmoorError
from wheelmoor.target import contents
from wheelmoor.target.interpreter import Interpreter, child_command
from wheelmoor.verify import requirements, supervise

Kind = Literal["import", "script", "requirement"]

# What the loader's words usually mean, first match first.
_LOADER_REMEDIES = {
    r"cannot enable executable stack": "Clear the library's executable stack: `wheelmoor repair`.",
    r"cannot open shared object file|Library not loaded": (
        "A shared library is not on its caller's search path. Add its package to the build inputs "
        "and run `wheelmoor repair`, with --dlopen if the library is opened at run time."
    ),
    r"version `[^']+' not found": "A library is too old for its caller; supply a newer one.",
    r"undefined symbol|[Ss]ymbol not found": (
        "The extension was built against another version of a library or of Python; "
        "supply the versions that it was built for."
    ),
}


@dataclass(frozen=True)
class Request:
    """What to verify. Paths are absolute."""

    site: Path
    prefix: Path
    """Whatever lies below it is the package's own."""
    python: Interpreter
    paths: Sequence[Path] = ()
    modules: Sequence[str] = ()
    extensions: bool = False
    skip_extensions: Sequence[str] = ()
    scripts: Sequence[Path] = ()
    store: Path | None = None
    """If set, every mapped library must lie below it or match `allow_mapped`."""
    allow_mapped: Sequence[str] = ()
    relax: Sequence[str] = ()
    ignore: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 300
    jobs: int = 1


@dataclass(frozen=True)
class Result:
    kind: Kind
    name: str
    problem: str = ""
    """Empty if the check passed."""
    remedy: str = ""
    traceback: str = ""
    output: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class Report:
    results: list[Result]
    """Every import and script, and the unmet requirements."""
    requirements_checked: int
    unused: list[str]
    """Settings that matched nothing."""

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.problem]


def verify(request: Request) -> Report:
    """Run every check, whatever fails on the way."""
    own = requirements.distributions(request.site)
    names, unused = _names(request)
    targets: list[tuple[Kind, str]] = [("script", str(path)) for path in request.scripts]
    targets += [("import", name) for name in names]
    if not targets and not own:
        raise WheelmoorError(
            f"{request.site} holds no module and no distribution; is it the package's "
            "site-packages, and did the install step put anything there?"
        )
    findings = requirements.check(
        own,
        [found for path in request.paths for found in requirements.distributions(path)],
        request.python.markers,
        relax=request.relax,
        ignore=request.ignore,
    )
    for option, globs in (("--relax", request.relax), ("--ignore-requirement", request.ignore)):
        unused += [
            f"{option} {glob}"
            for glob in globs
            if not any(requirements.matches(name, glob) for name in {*findings.named, "python"})
        ]
    results = [Result("requirement", u.requirement, u.problem, u.remedy) for u in findings.unmet]
    return Report(results + _run(request, targets), findings.checked, unused)


def _names(request: Request) -> tuple[list[str], list[str]]:
    """The modules to import, and the --skip-extension settings that match none."""
    roots = contents.import_roots(request.site, request.prefix)
    modules = contents.modules(roots, top_level_only=not request.extensions)
    used = set()
    names = list(request.modules)
    for module in modules:
        path = os.path.relpath(module.file, request.site)
        skips = {
            glob
            for glob in request.skip_extensions
            if module.is_extension and fnmatch.filter([module.name, path], glob)
        }
        used |= skips
        # Importing a namespace package runs no code, so its name stands for its members.
        implied = module.top_level and (
            not request.modules or any(module.name.startswith(f"{n}.") for n in request.modules)
        )
        if not skips and (implied or (request.extensions and module.is_extension)):
            names.append(module.name)
    if not names:
        names = contents.empty_folders(request.site)  # They will fail, and say why.
    unused = [f"--skip-extension {glob}" for glob in request.skip_extensions if glob not in used]
    return list(dict.fromkeys(names)), unused


def _run(request: Request, targets: list[tuple[Kind, str]]) -> list[Result]:
    environment = {
        "PATH": "",
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",  # Or a crash would take its last words with it.
        **request.environment,
    }
    child = child_command(request.python.executable, "imports_child.py")
    closure = [str(path) for path in dict.fromkeys([request.site, *request.paths])]
    libraries = "libraries" if request.store else "-"
    # A short name: sockets made in TMPDIR have about a hundred bytes for their path.
    with tempfile.TemporaryDirectory(prefix="wm", ignore_cleanup_errors=True) as top:
        commands = []
        for index, (kind, name) in enumerate(targets):
            scratch = Path(top, str(index)).resolve()
            scratch.mkdir()
            arguments = [*child, str(scratch / "report"), kind, name, libraries, *closure]
            commands.append(supervise.Command(arguments, environment, scratch))
        outcomes = supervise.run_all(commands, request.jobs, request.timeout)
        results = []
        for (kind, name), command, outcome in zip(targets, commands, outcomes, strict=True):
            report = _read_report(command.scratch / "report")
            result = Result(kind, name, seconds=round(outcome.seconds, 2))
            if failure := _judge(request, result, outcome, report, command.scratch):
                traceback = (report or {}).get("traceback", "")
                result = replace(result, problem=failure[0], remedy=failure[1])
                result = replace(result, traceback=traceback, output=outcome.output)
            results.append(result)
    return results


def _read_report(path: Path) -> dict[str, Any] | None:
    try:
        return dict(ast.literal_eval(path.read_text("ascii")))
    except (OSError, SyntaxError, ValueError):
        return None


def _judge(
    request: Request,
    target: Result,
    outcome: supervise.Outcome,
    report: dict[str, Any] | None,
    scratch: Path,
) -> tuple[str, str] | None:
    """The problem and its likely remedy, if there is one."""
    if report is not None and "error" in report:
        return _raised(target, report)
    if report is None or outcome.status != 0:
        when = "" if report is None else f" at exit, after the {target.kind} had succeeded"
        return _died(outcome, when, request.timeout)
    if target.kind == "import" and (foreign := _foreign(request, report)):
        return foreign
    if request.store is not None:
        # Scratch holds what the target compiled for itself just now.
        allowed = (request.store, request.prefix, request.site, scratch)
        outside = [
            library
            for library in sorted(report["libraries"])
            if not any(_within(library, directory) for directory in allowed)
            and not any(
                fnmatch.filter([library, os.path.basename(library)], glob)
                for glob in request.allow_mapped
            )
        ]
        if outside:
            return (
                f"mapped libraries from outside {request.store}: {', '.join(outside)}",
                "Add their packages to the build inputs and run `wheelmoor repair`. "
                "Name a library that must come from the host with --allow-mapped.",
            )
    return None


def _raised(target: Result, report: dict[str, Any]) -> tuple[str, str]:
    error, missing = report["error"], report["missing"]
    if report["exited"]:
        return f"exited ({error})", "Its output or the traceback should say why it gave up."
    if remedy := _loader_remedy(report["traceback"]):
        return error, remedy
    if missing and target.kind == "import" and f"{target.name}.".startswith(f"{missing}."):
        return error, (
            f"The package installs no module {missing} for this interpreter. Check the name: "
            "it is what follows `import`, which need not be the project's name."
        )
    if missing:
        return error, (
            f"Add the package that provides {missing} to the runtime dependencies (`dependencies` "
            "in Nix, --path by hand); build tools and check inputs are not visible here. "
            "If it is this package's own module, the build did not install it."
        )
    return error, (
        "See the traceback. The process starts with nothing else imported, an empty PATH and "
        "a scratch HOME; --env sets a variable that it needs."
    )


def _died(outcome: supervise.Outcome, when: str, timeout: float) -> tuple[str, str]:
    if outcome.status is None:
        return (
            f"exceeded the time limit of {timeout:g} s{when}",
            "Look for a wait on the network, a lock or a thread. If it is only slow, "
            "raise --timeout.",
        )
    remedy = _loader_remedy(outcome.output)
    if outcome.status >= 0:
        return (
            f"exited with status {outcome.status}{when or ' before it had finished'}",
            remedy or "Something ended the process: look for os._exit(), or exit() in native code.",
        )
    number = -outcome.status
    name = next((known.name for known in signal.Signals if known == number), f"signal {number}")
    if number == signal.SIGKILL:
        likely = "The machine probably ran out of memory; lower --jobs."
    elif number == signal.SIGILL:
        likely = "The code probably needs instructions that this processor lacks."
    else:
        likely = (
            "Native code crashed. Suspect a library opened at run time and not found, one of the "
            "wrong version, or a file damaged by stripping; `wheelmoor audit` may tell."
        )
    return f"killed by {name}{when}", remedy or likely


def _loader_remedy(text: str) -> str | None:
    return next((r for words, r in _LOADER_REMEDIES.items() if re.search(words, text)), None)


def _foreign(request: Request, report: dict[str, Any]) -> tuple[str, str] | None:
    """A complaint, unless the imported module is the package's own."""

    def is_own(path: str) -> bool:
        # A dependency may be installed below the prefix, and the reverse.
        holders = [p for p in (request.site, request.prefix, *request.paths) if _within(path, p)]
        nearest = max(holders, key=lambda holder: len(holder.parts), default=None)
        return os.path.isabs(path) and nearest in (request.site, request.prefix)

    places = report.get("namespace") or [report.get("origin") or "an import hook"]
    own = [Path(place) for place in places if is_own(place)]
    if not own:
        return (
            f"comes from {', '.join(places)}, not from the package",
            "Name a module that the package itself installs. If this is one, "
            "the build left it out or something earlier on the path hides it.",
        )
    if "namespace" in report and not any(map(contents.holds_code, own)):
        return (
            f"{own[0]} is an empty folder: it holds no module and no library",
            "Python imports any folder, so this proves nothing. "
            "See why the build installed no code there, or name another module.",
        )
    return None


def _within(path: str, directory: Path) -> bool:
    normal = Path(os.path.normpath(path))
    return normal.is_relative_to(directory) or normal.is_relative_to(directory.resolve())
