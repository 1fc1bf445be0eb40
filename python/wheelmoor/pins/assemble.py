"""Resolve a release for every target and gather the results into one pin."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Protocol

from wheelmoor.facts import facts_for
from wheelmoor.pins import closure, messages, targets, uv
from wheelmoor.pins.index import Index, Link
from wheelmoor.pins.pinfile import Entry, Pin, Targets, Wheel
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.request import Request
from wheelmoor.pins.targets import Target


def assemble(
    release: Sequence[Link],
    request: Request,
    *,
    index: Index,
    wheels: Wheels,
    pool: Executor,
    say: Callable[[str], None],
    previous: Pin | None,
    upgrade: bool,
) -> Pin:
    """Pin the release whose wheels are given, keeping `previous` versions unless upgrading.

    A target whose bundled dependencies cannot be had is left out, and `say` is told why.
    """
    name, version = release[0].name, release[0].version

    def solve(target: Target) -> dict[str, closure.Member] | uv.NoSolution | None:
        root = target.best(release)
        if root is None or not target.runs(wheels.metadata(root).requires_python):
            return None
        preferred = {} if upgrade else versions(previous, target)
        try:
            return closure.resolve(index, wheels, request, target, root, preferred)
        except uv.NoSolution as error:
            return error

    candidates = [
        target
        for target in targets.candidates(release, _newest_python(previous))
        if target.system in (request.systems or targets.SYSTEMS)
        and (not request.pythons or target.python in request.pythons)
    ]
    solved = {}
    reasons: dict[str, list[str]] = defaultdict(list)
    for target, outcome in zip(candidates, pool.map(solve, candidates), strict=True):
        if isinstance(outcome, uv.NoSolution):
            reasons[str(outcome)].append(str(target))
        elif outcome:
            solved[target] = outcome

    left_out = [f"{', '.join(where)}: {reason}" for reason, where in reasons.items()]
    if not solved:
        pythons = ", ".join(request.pythons) or f"3.{targets.OLDEST_PYTHON} or later"
        needs = f"one of {', '.join(request.systems or targets.SYSTEMS)} on CPython {pythons}"
        raise messages.no_target(f"{name} {version}", left_out, needs, index.url)
    for line in left_out:
        say(f"left out {line}")
    records, entries = gather(solved, lambda _: index, wheels, pool, say)
    found = pool.map(lambda t: closure.tools(index, wheels, request, t, solved[t]), solved)
    with_tools = {target: tools for target, tools in zip(solved, found, strict=True) if tools}
    more, tools = gather(with_tools, lambda _: index, wheels, pool, say)
    return Pin(name, version, request, records | more, entries, tools)


def gather(
    solved: Mapping[Target, Mapping[str, closure.Member]],
    home: Callable[[Link], Index | None],
    wheels: Wheels,
    pool: Executor,
    say: Callable[[str], None],
    *,
    with_index: bool = False,
) -> tuple[dict[str, Wheel], Targets]:
    """A pin's `wheels` and `targets`. `home` gives the index that lists a wheel."""
    entries: dict[str, dict[str, dict[str, Entry]]] = defaultdict(dict)
    links: dict[str, Link] = {}
    for target, members in solved.items():
        links |= {member.link.filename: member.link for member in members.values()}
        entries[target.system][target.python] = {
            key: Entry(member.link.filename, member.requires) for key, member in members.items()
        }
    for filename, link in sorted(links.items()):
        if link.yanked:
            say(f"warning: {filename} has been yanked")
    if any("?" in link.url for link in links.values()):
        say("warning: queries were dropped from the files' URLs, since they may hold a token")
    records = pool.map(lambda link: _record(link, home(link), wheels, with_index), links.values())
    pinned = dict(zip(links, records, strict=True))
    silent = {w.name for w in pinned.values() if not (w.license or w.license_hints)}
    if silent := {name for name in silent if "license" not in facts_for(name)}:
        say(f"note: these state no licence, so Nix is told of none: {', '.join(sorted(silent))}")
    return pinned, dict(entries)


def _newest_python(previous: Pin | None) -> int:
    """An older uv must not take away a Python version that a newer one pinned."""
    pinned = [python for by in previous.targets.values() for python in by] if previous else []
    return max([uv.newest_python(), *(int(python[2:].rstrip("t")) for python in pinned)])


class _Earlier(Protocol):
    @property
    def wheels(self) -> Mapping[str, Wheel]: ...
    @property
    def targets(self) -> Targets: ...


def versions(pin: _Earlier | None, target: Target) -> dict[str, str]:
    """What an earlier pin chose for the target."""
    if pin is None:
        return {}
    members = pin.targets.get(target.system, {}).get(target.python, {})
    return {name: pin.wheels[entry.wheel].version for name, entry in members.items()}


def _record(link: Link, index: Index | None, wheels: Wheels, with_index: bool) -> Wheel:
    is_default = index is not None and index.is_default
    if index and is_default and link.content_path is None:
        raise messages.other_layout(index.url, link.filename)
    metadata = wheels.metadata(link)
    return Wheel(
        name=link.name,
        version=str(link.version),
        sha256=wheels.sha256(link),
        size=wheels.size(link),
        license=metadata.license,
        path=link.content_path if is_default else None,
        url=None if is_default else link.public_url,
        license_hints=metadata.license_hints or None,
        index=index.url if index and with_index and not is_default else None,
    )
