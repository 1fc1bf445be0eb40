"""Pin one release: find its file, keep what earlier pins decided, and solve each target."""

from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools import facts
from wheelmoor.tools.pins import catalog
from wheelmoor.tools.pins.catalog import Stored
from wheelmoor.tools.pins.file import pinfile, safeguards
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph import solving, targets
from wheelmoor.tools.pins.graph.gpu_runtimes import Bundle
from wheelmoor.tools.pins.graph.package import Package, Resolution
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


def make(session: Session, wanted: Wanted, options: Options, known: list[Stored]) -> Outcome:
    """`known` are the pins of the checkout that the command runs in."""
    namesakes = catalog.named(wanted.name, known)
    if namesakes:
        wanted = replace(wanted, name=namesakes[0].pin.name)
    elif wanted.name in facts.packages():
        name, url = facts.packages()[wanted.name]
        wanted, options = replace(wanted, name=name), replace(options, index=options.index or url)
    own = _existing(options.output, wanted.name) if options.output else None
    index = _index(options, [own] if own else namesakes)
    asking = session.configure(session.uv, index)[0]
    if index:
        asking = indexes.with_only(asking, session.logins.added_to(index))
    recorded = urls.public(index) if index and urls.public(index) != indexes.built_in() else None
    family = [item for item in namesakes if item.pin.request.get("index") == recorded]

    try:
        wheels = newest(session, asking, f"{wanted.name}{wanted.versions}")
    except uv.NoSolution as error:
        advice = catalog.suggestion(wanted.name, known)
        raise WheelmoorError(
            f"{wanted.name}{wanted.versions} has no wheel to pin. {error}\n{advice}"
        ) from None
    version = Version(next(iter(wheels.values())).version)
    path = options.output or _destination(wanted.name, version, family)
    old = own or _existing(path, wanted.name)
    if old and not options.output and old.pin.request.get("index") != recorded:
        raise UsageError(
            f"{path} was pinned from {old.pin.request.get('index') or 'the default index'}. "
            "Pass the file as --output to pin it again, or choose another file."
        )
    model = old or max(
        family, key=lambda x: (x.pin.version == str(version), Version(x.pin.version)), default=None
    )
    request: Record = _request(model.pin.request if model else {}, options) | {"index": recorded}
    is_other = model and Version(model.pin.version) != version
    if model and is_other and set(model.pin.request.get("with", ())) & set(request["with"]):
        session.say(f"keeping the --with requirements of {model.path}: check that they still fit")

    session.say(f"resolving {wanted.name} {version}")
    previous = old.pin if old and Version(old.pin.version) == version else None
    records = Records(session, old.pin if old else None, path.parent, own_index=recorded)
    pin = _pin(records, asking, wheels, request, previous, options)
    earlier = [
        item
        for item in (*known, old)
        if item and (item is old or item.pin.request.get("index") == recorded)
    ]
    safeguards.refuse(
        safeguards.secrets(pin, session.logins),
        *(safeguards.new_hashes(pin, item.pin, item.path) for item in earlier),
        safeguards.lost_indexes(pin, old.pin, path, options) if old else (),
        safeguards.lost_targets(pin, previous, path) if previous and not options.prune else (),
    )
    return Outcome(path, pin, old.pin if old else None)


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
            return members, bundle.tools(members, preferred(previous.tools if previous else {}))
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
        targets=pinfile.nested({t: records.entries(found) for t, found in members.items()}),
        tools=pinfile.nested({t: records.entries(found) for t, found in tools.items()}),
    )


def _request(base: Record, options: Options) -> Record:
    bundle = base.get("bundle", GPU_RUNTIMES) if options.bundle is None else options.bundle
    request: Record = {"bundle": normalise_globs(bundle)}
    request["with"] = merge_added(base.get("with", ()), options.added, options.without)
    for key in ("systems", "pythons"):
        if limit := base.get(key) if (given := getattr(options, key)) is None else given:
            request[key] = list(limit)
    return request


def _existing(path: Path, name: str) -> Stored | None:
    """The pin about to be replaced."""
    pin = pinfile.existing(path)
    if pin and pin.format != pinfile.RELEASE:
        raise WheelmoorError(f"{path} pins a whole project. Write it with `wheelmoor pin -r FILE`.")
    if pin and pin.name != name:
        raise UsageError(f"{path} pins {pin.name}, not {name}. Choose another --output.")
    return Stored(path, pin) if pin else None


def _index(options: Options, earlier: list[Stored]) -> str | None:
    if options.index is not None:
        return options.index or None
    used = {item.pin.request.get("index") for item in earlier}
    if None in used or not used:
        return None
    if len(used) > 1:
        listed = ", ".join(sorted(map(str, used)))
        raise UsageError(f"{earlier[0].pin.name} is pinned from {listed}. Choose with --index.")
    return used.pop()


def _destination(name: str, version: Version, family: list[Stored]) -> Path:
    same = [item.path for item in family if Version(item.pin.version) == version]
    choices = same or sorted({item.path.with_name(f"{version}.json") for item in family})
    if len(choices) > 1:
        listed = " or ".join(map(str, choices))
        raise UsageError(f"{name} {version} could go to {listed}. Choose with --output.")
    return choices[0] if choices else Path(f"{name}-{version}.json")
