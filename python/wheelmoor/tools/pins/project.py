"""Pin a whole project: solve each target, and keep what the earlier pin decided."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.markers import Marker

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import inputs, locks, pinfile, safeguards, settings, targets, urls, uv
from wheelmoor.tools.pins.builds import Builds
from wheelmoor.tools.pins.locked import Locked
from wheelmoor.tools.pins.package import Resolution
from wheelmoor.tools.pins.pinfile import Pin, Record
from wheelmoor.tools.pins.records import Records
from wheelmoor.tools.pins.request import Options, project
from wheelmoor.tools.pins.session import REQUESTS, RESOLVERS, Session
from wheelmoor.tools.pins.targets import Target
from wheelmoor.tools.pins.unlocked import Unlocked

_USUAL_SYSTEMS = ("aarch64-darwin", "aarch64-linux", "x86_64-linux")
_OLDEST_USUAL_PYTHON = 11  # The oldest that nixpkgs has.


def make(
    session: Session, paths: Sequence[Path], output: Path, previous: Pin | None, options: Options
) -> Pin:
    """The pin that is to replace `previous` at `output`."""
    if previous and previous.format != pinfile.PROJECT:
        raise UsageError(f"{output} pins one release, not a project. Choose another --output.")
    records = Records(session, previous, output.parent)
    with session.copy.entered(paths) as copies:
        pin = _pin(records, copies, previous, options)
    faults = [safeguards.secrets(pin, session.logins)]
    if previous:
        faults += [safeguards.new_hashes(pin, previous, output)]
        faults += [safeguards.lost_indexes(pin, previous, output, options)]
        faults += [] if options.prune else [safeguards.lost_targets(pin, previous, output)]
    safeguards.refuse(*faults)
    return pin


def _pin(records: Records, paths: Sequence[Path], previous: Pin | None, options: Options) -> Pin:
    session, request = records.session, _request(previous, options)
    given = inputs.sort(paths, session.folder())
    file = given.project or given.lock
    in_project = replace(session.uv, project=file.absolute().parent if file else None)
    index = options.index or request.get("index")
    in_project, indexes, tables = session.configure(
        in_project, index, given.files, given.stdin, is_locked=bool(given.lock)
    )
    reader, stale = _reader(records, in_project, given, request, previous, options)
    named = " and ".join(map(str, paths))

    def solve(target: Target) -> Resolution | str:
        old = previous.records(pinfile.at(previous.targets, target)) if previous else {}
        with inputs.blaming("uv.lock"):
            old |= {p.name: records.brief(p) for p in locks.in_uv_lock(stale, target) if p.version}
        try:
            found = reader.solve(target, options.staying(old), options.for_uv)
        except uv.NoSolution as error:
            return str(error)
        session.say(f"{target}: {len(found.packages)} package{'s' * (len(found.packages) != 1)}")
        return found

    candidates = _targets(named, reader, request)
    session.say(f"resolving {named} for {len(candidates)} target{'s' * (len(candidates) > 1)}")
    answers = session.each("resolving", solve, candidates, RESOLVERS)
    solved = _solved(session, named, dict(zip(candidates, answers, strict=True)), request, previous)

    records.add_wheels(p for found in solved.values() for p in found.packages.values())
    building = Builds(records, in_project, indexes, tables, previous, options)
    closures = building.of(solved)
    builds = {t: {k: records.entries(c) for k, c in found.items()} for t, found in closures.items()}
    tools = {t: toolkit for t, found in closures.items() if (toolkit := building.tools(t, found))}
    own = records.location(reader.root or Path.cwd())
    for source in records.sources.values():
        if source.get("location") == own:
            source["project"] = True
    records.note_missing_licences()
    entries = {t: _entries(records, t, found, request, previous) for t, found in solved.items()}
    has_parts = request["extras"] or request["groups"]
    return Pin(
        format=pinfile.PROJECT,
        request=request,
        wheels=records.wheels,
        sources=records.sources,
        targets=pinfile.nested(entries),
        parts=pinfile.nested({t: _parts(found) for t, found in solved.items() if has_parts}),
        builds=pinfile.nested(builds),
        tools=pinfile.nested(tools),
    )


def _request(previous: Pin | None, options: Options) -> Record:
    old = previous.request if previous else {}
    request: Record = {
        key: list(old.get(key, ()) if (given := getattr(options, key)) is None else given)
        for key in ("extras", "groups", "pythons", "systems")
    }
    kept = () if "" in options.without else old.get("without", ())
    request["without"] = sorted({*kept, *options.without} - {""})
    if index := old.get("index") if options.index is None else options.index:
        request["index"] = urls.public(index)
    return request


def _reader(
    records: Records,
    in_project: uv.Uv,
    given: inputs.Inputs,
    request: Record,
    previous: Pin | None,
    options: Options,
) -> tuple[Locked | Unlocked, settings.Table]:
    """What solves the targets; and the project's lock, if it can only suggest versions."""
    session = records.session
    parts = [(kind, name) for kind in ("extras", "groups") for name in request[kind]]
    lock = given.lock
    if given.project and (beside := session.workspace(in_project) / "uv.lock").is_file():
        lock = beside
    if not lock:
        return Unlocked(session, in_project, given, parts, request["without"]), {}
    if options.for_uv:
        session.say(f"note: {lock} decides the versions. Upgrade them there, and pin again.")
    member = given.project and given.project.parent
    if given.project and (given.files or not _is_fresh(in_project)):
        session.say(
            f"note: uv does not confirm that {lock} is all that is asked for, so its versions "
            "stay only where they fit. To follow it as it is, give it to -r."
        )
        return Unlocked(session, in_project, given, parts, request["without"]), settings.toml(lock)
    return Locked(records, in_project, lock, parts, request["without"], previous, member), {}


def _is_fresh(in_project: uv.Uv) -> bool:
    """uv needs a Python that the project allows: ours, or else one that it finds."""
    for options in ([uv.INTERPRETER], []):
        with contextlib.suppress(uv.Failed):
            in_project.run("lock", "--check", *options)
            return True
    return False


def _targets(named: str, reader: Locked | Unlocked, request: Record) -> list[Target]:
    pythons = request["pythons"] or [
        f"3.{minor}" for minor in range(_OLDEST_USUAL_PYTHON, uv.newest_python() + 1)
    ]
    asked = [targets.parse(s, p) for s in request["systems"] or _USUAL_SYSTEMS for p in pythons]
    found = [fit for target in asked if (fit := target.within(reader.requires_python))]
    if not found or (request["pythons"] and found != asked):
        raise UsageError(
            f"{named} needs Python {reader.requires_python}. Choose one with --python."
        )
    with inputs.blaming(named):
        markers = list(map(Marker, reader.environments))
    served = [target for target in found if not markers or any(map(target.holds, markers))]
    if not served or (request["systems"] and request["pythons"] and served != found):
        raise UsageError(
            f"{named} is only for environments where {' or '.join(reader.environments)}. "
            "Choose those with --system and --python."
        )
    return served


def _solved(
    session: Session,
    named: str,
    answers: Mapping[Target, Resolution | str],
    request: Record,
    previous: Pin | None,
) -> dict[Target, Resolution]:
    """The targets to pin. One that was not named in full is a mere candidate."""
    solved = {target: found for target, found in answers.items() if not isinstance(found, str)}
    failed = {target: found for target, found in answers.items() if isinstance(found, str)}
    if not solved or (failed and request["systems"] and request["pythons"]):
        raise WheelmoorError(
            "\n  ".join([f"{named} cannot be pinned.", *targets.grouped(failed.items())])
        )
    if not any(found.packages for found in solved.values()) and not request["without"]:
        raise WheelmoorError(
            f"{named} asks for no package. Add one, or name an --extra or --group."
        )
    for target, reason in () if request["pythons"] else _too_new(solved):
        if not (previous and pinfile.at(previous.targets, target)):
            failed[target] = reason
    for line in targets.grouped(failed.items()):
        session.say(f"left out {line}")
    return {target: found for target, found in solved.items() if target not in failed}


def _too_new(solved: Mapping[Target, Resolution]) -> Iterator[tuple[Target, str]]:
    """The Pythons that would compile what an older one, on the same system, gets as a wheel."""
    wheels: set[tuple[str, str]] = set()
    for target in sorted(solved):
        packages = solved[target].packages.values()
        lacking = [
            p.name for p in packages if p.kind == "sdist" and (target.system, p.name) in wheels
        ]
        if lacking:
            listed = ", ".join(lacking)
            yield target, f"no wheel yet of {listed}. To build from source, name it with --python."
        wheels |= {(target.system, p.name) for p in packages if p.kind == "wheel"}


def _entries(
    records: Records, target: Target, found: Resolution, request: Record, previous: Pin | None
) -> Record:
    """uv does not show the edges to what it was told to leave out, so those are added here."""
    without = set(request["without"])
    is_alike = previous and previous.request.get("without") == request["without"]
    old = pinfile.at(previous.targets, target) if previous and is_alike else {}

    def left_out(name: str) -> set[str]:
        package = found.packages[name]
        if old.get(name, {}).get("wheel") == package.filename:
            return without & set(old[name]["requires"])
        wanted = records.metadata(package).requires if package.kind == "wheel" else []
        extras = ("", *found.extras[name])
        return without & {project(r) for r in wanted if any(target.needs(r, e) for e in extras)}

    unread = [name for name in found.extras if name in found.packages] if without else []
    more = records.session.each("reading wheels", left_out, unread, REQUESTS)
    requires = {name: set(found.requires.get(name, ())) for name in ("", *found.packages)}
    for name, names in zip(unread, more, strict=True):
        requires[name] |= names
    for names in requires.values():  # A workspace member that is no package passes its own on.
        seen: set[str] = set()
        while virtual := names - found.packages.keys() - without:
            seen |= virtual
            names.update(*(found.requires.get(name, ()) for name in virtual))
            names -= seen
    entries = records.entries(replace(found, requires=requires))
    local = {name for name, package in found.packages.items() if package.kind == "local"}
    asked = set().union(*(requires[name] for name in ("", *local))) - local
    for name in asked & entries.keys():
        entries[name]["asked"] = True
    return entries


def _parts(found: Resolution) -> Record:
    """A group's list holds what the base needs too, as an extra's does."""
    parts: Record = {"extras": {}, "groups": {}}
    for (kind, name), members in found.parts.items():
        listed = sorted((members | found.parts["base", ""]) & found.packages.keys())
        (parts[kind] if name else parts)[name or kind] = listed
    return parts
