"""Each import and script runs in a fresh process that sees only the package's closure."""

import ast
import contextlib
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.target import contents
from wheelmoor.verify import children, judge, messages, names, requirements
from wheelmoor.verify.request import Kind, Request, Result


@dataclass(frozen=True)
class Target:
    request: Request
    kind: Kind
    name: str
    after: Sequence[str] = ()
    """Modules to import first."""
    then: str = ""
    """A script to run in the same process, after the import."""
    function: str = ""
    """What a command calls, as `module:name`."""


def run(targets: Sequence[Target], jobs: int) -> list[tuple[Result, list[Result]]]:
    """For each target, its own result and those of the bystanders that it broke."""
    results = _with_shared_imports(targets, jobs)
    read = functools.cache(requirements.distributions)
    again = {
        index: replace(target, after=after)
        for index, target in enumerate(targets)
        if results[index][0].problem
        and target.kind == "import"
        and (after := _hosts(target.request, read))
    }
    for index, result in zip(again, _attempt(list(again.values()), jobs), strict=True):
        if not result[0].problem:
            results[index] = result
    return results


def _with_shared_imports(targets: Sequence[Target], jobs: int) -> list[tuple[Result, list[Result]]]:
    """A script that begins with a module's import shares that import's process.

    It would do just the same in one of its own. Should they fail, each runs alone to show which.
    """
    imports = {(t.request.site, t.name): at for at, t in enumerate(targets) if t.kind == "import"}
    shared = list(targets)
    for at, target in enumerate(targets):
        opening = _opening_import(target.name) if target.kind == "script" else None
        if opening and (other := imports.pop((target.request.site, opening), None)) is not None:
            shared[at] = shared[other] = replace(targets[other], then=target.name)
    results = [
        (replace(result, kind=target.kind, name=target.name), broken)
        for target, (result, broken) in zip(targets, _attempt(shared, jobs), strict=True)
    ]
    failed = [at for at, target in enumerate(shared) if target.then and results[at][0].problem]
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


def _hosts(request: Request, read: Callable[..., list[requirements.Distribution]]) -> list[str]:
    """The modules of the pin's wheels whose metadata names this package, in any way."""
    own = [distribution.name for distribution in read(request.site, request.files)]

    def is_host(site: Path, files: frozenset[str] | None = None) -> bool:
        is_other = (site, files) != (request.site, request.files)
        return is_other and any(requirements.mentions(found, own) for found in read(site, files))

    modules = contents.modules(list(filter(is_host, request.pin_sites)), top_level_only=True)
    for files in request.pin_files:
        modules += names.among(request, files) if is_host(request.site, files) else []
    return [module.name for module in modules]


def _attempt(targets: Sequence[Target], jobs: int) -> list[tuple[Result, list[Result]]]:
    if not targets:
        return []
    timeout = max(target.request.timeout for target in targets)
    # Wheels that share a package ask for the same import.
    wanted = [(tuple(job.arguments), job) for job in map(_job, targets)]
    # Scripts first: they take longest.
    brief = [target.kind == "import" and not target.then for target in targets]
    distinct = dict(wanted[at] for at in sorted(range(len(targets)), key=brief.__getitem__))
    with children.run(list(distinct.values()), jobs, timeout) as finished:
        done = dict(zip(distinct, finished, strict=True))
        return [_results(t, done[key]) for t, (key, _) in zip(targets, wanted, strict=True)]


def _job(target: Target) -> children.Job:
    request = target.request
    wanted = ["libraries"] if request.store else []
    # Without a library of its own, a package can break the standard library only by intent.
    if target.kind == "import" and request.deep and _is_native(request):
        wanted.append("bystanders")
    own = [] if request.merged else [request.site]
    closure = map(str, dict.fromkeys([*own, *request.paths]))
    what = target.function or target.name
    arguments = [target.kind, what, ",".join(target.after), target.then, ",".join(wanted)]
    return children.Job(request, "imports_child.py", [*arguments, *closure])


def _is_native(request: Request) -> bool:
    if request.files is not None:
        return any(".so" in file.rpartition("/")[2] for file in request.files)
    return next(request.site.rglob("*.so*"), None) is not None


def _results(target: Target, done: children.Done) -> tuple[Result, list[Result]]:
    request, report = target.request, done.report()
    seconds = round(done.outcome.seconds, 2)
    result = Result(target.kind, target.name, seconds=seconds, status=done.outcome.status)
    fault = judge.judge(request, target.kind, target.name, done.outcome, report, done.scratch)
    if fault:
        if target.kind == "command" and not fault.settings:
            fault = fault._replace(settings=[("skip_extensions", target.name)])
        traceback = (report or {}).get("traceback") or _stack(done.read("stack"))
        missing = (report or {}).get("missing") or ""
        result = replace(result, traceback=traceback, output=done.outcome.output, missing=missing)
        return replace(result, **fault._asdict()), []
    broken = (report or {}).get("bystanders", {})
    return result, [
        Result("bystander", module, **messages.bystander(target.name, how)._asdict())
        for module, how in broken.items()
    ]


def _stack(dump: str) -> str:
    """Where a process died, without the import system's frames and the list of extensions."""
    lines = dump.splitlines()
    noise = re.compile(r'\s*File "(<frozen |.*/imports_child\.py")|Extension modules:')
    return "\n".join([line for line in lines if not noise.match(line)][:30])
