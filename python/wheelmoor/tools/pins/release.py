"""Pin one release: find its file, keep what earlier pins decided, and solve each target."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools import facts
from wheelmoor.tools.pins.file import addresses, pinfile, safeguards
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph import solving, targets
from wheelmoor.tools.pins.graph.gpu_runtimes import Bundle, Resolution
from wheelmoor.tools.pins.graph.package import Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.request import GPU_RUNTIMES, Options, Wanted, merge_added, normalise_globs
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import indexes, resolve
from wheelmoor.tools.pins.uv import run as uv


@dataclass(frozen=True)
class Outcome:
    path: Path
    pin: Pin
    previous: Pin | None
    """What the file holds now."""


def make(session: Session, wanted: Wanted, options: Options) -> Outcome:
    if wanted.name in facts.packages():
        name, url = facts.packages()[wanted.name]
        wanted, options = replace(wanted, name=name), replace(options, index=options.index or url)
    old = _existing(options.output, wanted.name) if options.output else None
    index = old.request.get("index") if old and options.index is None else options.index or None
    asking = session.configure(session.uv, index).uv
    if index:
        asking = indexes.with_only(asking, session.logins.added_to(index))
    recorded = urls.public(index) if index and urls.public(index) != indexes.built_in() else None

    try:
        wheels = newest(session, asking, f"{wanted.name}{wanted.versions}")
    except uv.NoSolution as error:
        raise WheelmoorError(
            f"{wanted.name}{wanted.versions} has no wheel to pin. {error}\n"
            + _suggestion(wanted.name)
        ) from None
    version = Version(next(iter(wheels.values())).version)
    path = options.output or Path(f"{wanted.name}-{version}.json")
    old = old or _existing(path, wanted.name)
    if old and not options.output and old.request.get("index") != recorded:
        raise UsageError(
            f"{path} was pinned from {old.request.get('index') or 'the default index'}. "
            "Pass the file as --output to pin it again, or choose another file."
        )
    request: Record = _request(old.request if old else {}, options) | {"index": recorded}
    previous = old if old and Version(old.version) == version else None
    if old and not previous and set(old.request.get("with", ())) & set(request["with"]):
        session.say(f"keeping the --with requirements of {path}: check that they still fit")

    session.say(f"resolving {wanted.name} {version}")
    records = Records(session, old, path.parent, own_index=recorded)
    pin = _pin(records, asking, wheels, request, previous, options)
    safeguards.refuse(
        addresses.refused(pin, session, (), old),
        safeguards.new_hashes(pin, old, path) if old else (),
        safeguards.lost_indexes(pin, old, path, options) if old else (),
        safeguards.lost_targets(pin, previous, path) if previous and not options.prune else (),
    )
    return Outcome(path, pin, old)


def newest(session: Session, asking: uv.Uv, requirement: str) -> dict[str, Package]:
    """The files of the newest release that serves some target. Raises uv.NoSolution."""
    lines = [requirement]
    minor = targets.OLDEST_PYTHON
    while True:
        try:
            # uv lists a release only for Pythons that it supports, and none for an older one.
            releases = resolve.listing(session, asking, lines, f"3.{minor}.99", resolve.ONLY_WHEELS)
        except uv.NoSolution:
            if (minor := minor + 1) > uv.newest_python():
                raise
            continue
        wheels = max(releases, key=lambda files: Version(next(iter(files.values())).version))
        if any(
            target.best(wheels)
            for target in reversed(targets.candidates(wheels, uv.newest_python()))
        ):
            return wheels
        unfit = next(iter(wheels.values()))
        session.say(f"{unfit.name} {unfit.version} has no CPython wheel for Linux or macOS")
        lines.append(f"{unfit.name}!={unfit.version}")


def _pin(
    records: Records,
    asking: uv.Uv,
    wheels: dict[str, Package],
    request: Record,
    previous: Pin | None,
    options: Options,
) -> Pin:
    session, first = records.session, next(iter(wheels.values()))
    added = list(map(Requirement, request["with"]))

    def root_for(target: Target) -> Package | None:
        best = target.best(wheels)
        if best and records.metadata(wheels[best]).requires_python.contains(target.full_version):
            return wheels[best]
        return None

    def solve(target: Target) -> tuple[Resolution, Resolution | str] | None:
        """The wheels; and the tools, or why there are none. None if the release has no wheel."""
        root = root_for(target)
        if not root:
            return None

        def preferred(table: pinfile.ByTarget) -> dict[str, Record]:
            return options.staying(previous.records(pinfile.at(table, target))) if previous else {}

        bundle = Bundle(records, asking, options.for_uv, request["bundle"], added, target, root)
        members = bundle.members(preferred(previous.targets if previous else {}))
        try:
            return members, bundle.tools(
                members.packages, preferred(previous.tools if previous else {})
            )
        except uv.NoSolution as error:
            return members, str(error)

    # An older uv must not take away a Python version that a newer one pinned.
    pinned = [
        targets.parse(*where.split())
        for where, _ in pinfile.each(previous.targets if previous else {})
    ]
    candidates = [
        target
        for target in targets.candidates(
            wheels, max([uv.newest_python(), *(t.minor for t in pinned)])
        )
        if target.system in request.get("systems", [target.system])
        and target.python in request.get("pythons", [target.python])
    ]
    answers, failed = solving.for_each(session, candidates, solve)
    solved = {target: answer for target, answer in answers.items() if answer}
    reasons = targets.grouped(failed.items())
    if not solved:
        raise WheelmoorError(
            "\n  ".join([f"{first.name} {first.version} can be pinned for no target.", *reasons])
            + "\nIt needs a wheel for a system and a Python that are asked for, and so does each "
            "bundled dependency. Try another release or --index, or change --bundle or --with."
        )
    for line in reasons:
        session.say(f"left out {line}")
    for line in targets.grouped((t, why) for t, (_, why) in solved.items() if isinstance(why, str)):
        session.say(f"warning: no compiler toolkit is pinned for {line}")

    members = {target: found for target, (found, _) in solved.items()}
    tools = {
        t: found
        for t, (_, found) in solved.items()
        if not isinstance(found, str) and found.packages
    }
    home = resolve.home(session, asking, first, min(solved, key=lambda t: t.minor).full_version)
    for found in members.values():
        found.packages[first.name] = replace(found.packages[first.name], index=home)
    records.add_wheels(p for x in (*members.values(), *tools.values()) for p in x.packages.values())
    records.note_missing_licences()
    return Pin(
        format=pinfile.RELEASE,
        name=first.name,
        version=str(Version(first.version)),
        request=request,
        wheels=records.wheels,
        targets=pinfile.nested(
            {t: records.entries(found.packages, found.requires) for t, found in members.items()}
        ),
        tools=pinfile.nested(
            {t: records.entries(found.packages, found.requires) for t, found in tools.items()}
        ),
    )


def _request(base: Record, options: Options) -> Record:
    bundle = base.get("bundle", GPU_RUNTIMES) if options.bundle is None else options.bundle
    request: Record = {"bundle": normalise_globs(bundle)}
    request["with"] = merge_added(base.get("with", ()), options.added, options.without)
    for key in ("systems", "pythons"):
        if limit := base.get(key) if (given := getattr(options, key)) is None else given:
            request[key] = list(limit)
    return request


def _existing(path: Path, name: str) -> Pin | None:
    """The pin about to be replaced."""
    pin = pinfile.existing(path)
    if pin and pin.format != pinfile.RELEASE:
        raise WheelmoorError(f"{path} pins a whole project. Write it with `wheelmoor pin -r FILE`.")
    if pin and pin.name != name:
        raise UsageError(f"{path} pins {pin.name}, not {name}. Choose another --output.")
    return pin


def _suggestion(name: str) -> str:
    """A sentence on what may have been meant. It asks no index."""
    if match := re.fullmatch(r"(.+?)-v?(\d+(?:-\d+)+)", name):
        return f"For a version, write {match[1]}=={match[2].replace('-', '.')}"
    advice = "Give the name that `pip install` takes"
    bare = name.removeprefix("python-") if name.startswith("python-") else name.removeprefix("py")
    if bare != name and len(bare) > 2 and bare[0] != "-":
        return f"{advice}, which may be {bare}."
    return f"{advice}."
