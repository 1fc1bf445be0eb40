"""Each import and script runs in a fresh process that sees only the package's closure."""

import ast
import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.core.verify import children, messages, outcomes
from wheelmoor.core.verify.observations import Kind, Observation
from wheelmoor.core.verify.package import Package


@dataclass(frozen=True)
class Target:
    package: Package
    kind: Kind
    name: str
    after: Sequence[str] = ()
    """Modules to import first."""
    retry_after: Callable[[], Sequence[str]] = tuple
    """Returns the modules to use as `after` when a failed import is retried."""
    then: str = ""
    """A script to run in the same process, after the import."""
    function: str = ""
    """What a command calls, as `module:name`."""


Imported = tuple[Observation, list[Observation]]
"""A target's own observation, and one for each module of the standard library that it broke."""


def run(targets: Sequence[Target], jobs: int) -> list[Imported]:
    results = _with_shared_imports(targets, jobs)
    again = {
        index: replace(target, after=after)
        for index, target in enumerate(targets)
        if results[index][0].cause and (after := target.retry_after())
    }
    for index, result in zip(again, _attempt(list(again.values()), jobs), strict=True):
        if not result[0].cause:
            results[index] = result
    return results


def _with_shared_imports(targets: Sequence[Target], jobs: int) -> list[Imported]:
    """Runs the targets. A script that starts by importing a target's module shares its process.

    The script would repeat that import in a process of its own. If the shared process fails, the
    import and the script are run again separately, to show which of them failed.
    """
    imports = {(t.package.site, t.name): at for at, t in enumerate(targets) if t.kind == "import"}
    shared = list(targets)
    for at, target in enumerate(targets):
        opening = _opening_import(target.name) if target.kind == "script" else None
        if opening and (other := imports.pop((target.package.site, opening), None)) is not None:
            shared[at] = shared[other] = replace(targets[other], then=target.name)
    results = [
        (replace(result, kind=target.kind, name=target.name), broken)
        for target, (result, broken) in zip(targets, _attempt(shared, jobs), strict=True)
    ]
    failed = [at for at, target in enumerate(shared) if target.then and results[at][0].cause]
    for at, result in zip(failed, _attempt([targets[at] for at in failed], jobs), strict=True):
        results[at] = result
    return results


def _opening_import(script: str) -> str | None:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(Path(script).read_bytes())
        match tree.body[ast.get_docstring(tree) is not None :]:
            case [ast.Import(names=[first, *_]), *_]:
                return first.name
    return None


def _attempt(targets: Sequence[Target], jobs: int) -> list[Imported]:
    if not targets:
        return []
    timeout = max(target.package.settings.timeout for target in targets)
    # Wheels that share a top-level package ask for the same import. Jobs are keyed by their
    # arguments, so that it runs only once.
    wanted = [(tuple(job.arguments), job) for job in map(_job, targets)]
    # Scripts take longest, so they start first.
    is_import = [target.kind == "import" and not target.then for target in targets]
    distinct = dict(wanted[at] for at in sorted(range(len(targets)), key=is_import.__getitem__))
    with children.run(list(distinct.values()), jobs, timeout) as finished:
        done = dict(zip(distinct, finished, strict=True))
        return [_results(t, done[key]) for t, (key, _) in zip(targets, wanted, strict=True)]


def _job(target: Target) -> children.Job:
    package = target.package
    wanted = ["libraries"] if package.store else []
    # The standard library is checked only after importing a package with native files. Pure Python
    # code would not break it by accident.
    if target.kind == "import" and not package.settings.shallow and _is_native(package):
        wanted.append("stdlib")
    own = [] if package.is_imported_from_environment else [package.site]
    closure = map(str, dict.fromkeys([*own, *package.dependencies]))
    what = target.function or target.name
    arguments = [target.kind, what, ",".join(target.after), target.then, ",".join(wanted)]
    return children.Job(
        package, "imports_child.py", [*arguments, *closure], f"{target.kind} {target.name}"
    )


def _is_native(package: Package) -> bool:
    if package.files is not None:
        return any(".so" in file.rpartition("/")[2] for file in package.files)
    return next(package.site.rglob("*.so*"), None) is not None


def _results(target: Target, done: children.Finished) -> Imported:
    package, report = target.package, done.report()
    seen = Observation(
        target.kind,
        target.name,
        seconds=round(done.outcome.seconds, 2),
        status=done.outcome.status,
        tried_network=bool(done.read("network")),
    )
    fault = outcomes.fault_of(package, target.kind, target.name, done.outcome, report, done.scratch)
    if fault:
        traceback = (report or {}).get("traceback") or _stack(done.read("stack"))
        missing = (report or {}).get("missing") or ""
        seen = replace(seen, traceback=traceback, output=done.outcome.output, missing=missing)
        return replace(seen, **fault._asdict()), []
    broken = (report or {}).get("stdlib", {})
    return seen, [
        Observation("stdlib", module, **messages.broken_stdlib(target.name, how)._asdict())
        for module, how in broken.items()
    ]


def _stack(dump: str) -> str:
    """Where a process died, without the import system's frames and the list of extensions."""
    lines = dump.splitlines()
    noise = re.compile(r'\s*File "(<frozen |.*/imports_child\.py")|Extension modules:')
    return "\n".join([line for line in lines if not noise.match(line)][:30])
