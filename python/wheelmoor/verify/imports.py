"""Each import and script runs in a fresh process that sees only the package's closure."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.target import contents
from wheelmoor.verify import children, judge, messages, requirements
from wheelmoor.verify.request import Kind, Request, Result


@dataclass(frozen=True)
class Target:
    request: Request
    kind: Kind
    name: str
    after: Sequence[str] = ()
    """Modules to import first."""


def run(targets: Sequence[Target], jobs: int) -> list[tuple[Result, list[Result]]]:
    """For each target, its own result and those of the bystanders that it broke."""
    results = _attempt(targets, jobs)
    hosts = functools.cache(_hosts)
    again = {
        index: replace(target, after=after)
        for index, target in enumerate(targets)
        if results[index][0].problem
        and target.kind == "import"
        and (after := hosts(target.request.site, tuple(target.request.company)))
    }
    for index, result in zip(again, _attempt(list(again.values()), jobs), strict=True):
        if not result[0].problem:
            results[index] = result
    return results


def _hosts(site: Path, company: Sequence[Path]) -> list[str]:
    """The modules of those in the company whose metadata names this package, in any way."""
    own = [distribution.name for distribution in requirements.distributions(site)]
    sites = [
        other
        for other in company
        if other != site
        and any(requirements.mentions(found, own) for found in requirements.distributions(other))
    ]
    return [module.name for module in contents.modules(sites, top_level_only=True)]


def _attempt(targets: Sequence[Target], jobs: int) -> list[tuple[Result, list[Result]]]:
    if not targets:
        return []
    timeout = max(target.request.timeout for target in targets)
    # Wheels that share a package ask for the same import.
    wanted = [(tuple(job.arguments), job) for job in map(_job, targets)]
    distinct = dict(wanted)
    with children.run(list(distinct.values()), jobs, timeout) as finished:
        done = dict(zip(distinct, finished, strict=True))
        return [_results(t, done[key]) for t, (key, _) in zip(targets, wanted, strict=True)]


def _job(target: Target) -> children.Job:
    request = target.request
    wanted = ["libraries"] if request.store else []
    # Without a library of its own, a package can break the standard library only by intent.
    if target.kind == "import" and request.deep is not False and _is_native(request.site):
        wanted.append("bystanders")
    own = [] if request.merged else [request.site]
    closure = map(str, dict.fromkeys([*own, *request.paths]))
    arguments = [target.kind, target.name, ",".join(target.after), ",".join(wanted), *closure]
    return children.Job(request, "imports_child.py", arguments)


def _is_native(site: Path) -> bool:
    return next(site.rglob("*.so*"), None) is not None


def _results(target: Target, done: children.Done) -> tuple[Result, list[Result]]:
    request, report = target.request, done.report()
    result = Result(target.kind, target.name, seconds=round(done.outcome.seconds, 2))
    fault = judge.judge(request, target.kind, target.name, done.outcome, report, done.scratch)
    if fault:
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
