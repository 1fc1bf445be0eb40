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
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph import solving, targets
from wheelmoor.tools.pins.graph.bundle import Bundle, Resolution
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.request import (
    GPU_RUNTIMES,
    PinOptions,
    WantedRelease,
    merge_added,
    normalise_globs,
)
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import indexes, resolve
from wheelmoor.tools.pins.uv.run import NoSolution, Uv, newest_python


@dataclass(frozen=True)
class ReleasePin:
    """A release's new pin, and the file that it is for."""

    path: Path
    pin: Pin
    previous: Pin | None
    """What the file holds now."""


@dataclass(frozen=True)
class _TargetSolution:
    wheels: Resolution
    tools: Resolution | None
    """The compiler toolkit, or None if it has no solution."""
    why_no_tools: str = ""


def make(session: Session, wanted: WantedRelease, options: PinOptions) -> ReleasePin:
    if wanted.name in facts.packages():
        name, url = facts.packages()[wanted.name]
        wanted, options = replace(wanted, name=name), replace(options, index=options.index or url)
    old = _existing(options.output, wanted.name) if options.output else None
    index = options.index or None
    if old and options.index is None:
        index = old.request.get("index")
    uv = session.configure(session.uv, index).uv
    if index:
        uv = indexes.with_only(uv, session.logins.added_to(index))
    recorded = urls.public(index) if index and urls.public(index) != indexes.built_in() else None

    try:
        wheels = newest(session, uv, f"{wanted.name}{wanted.versions}")
    except NoSolution as error:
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
    recorder = Recorder(session, old, path.parent, own_index=recorded)
    pin = _pin(recorder, uv, wheels, request, previous, options)
    safeguards.refuse(
        addresses.refused(pin, session, (), old),
        safeguards.new_hashes(pin, old, path) if old else (),
        safeguards.lost_indexes(pin, old, path, options) if old else (),
        safeguards.lost_targets(pin, previous, path) if previous and not options.prune else (),
    )
    return ReleasePin(path, pin, old)


def newest(session: Session, uv: Uv, requirement: str) -> dict[str, ResolvedPackage]:
    """The files of the newest release that serves some target. Raises NoSolution."""
    lines = [requirement]
    minor = targets.OLDEST_PYTHON
    while True:
        try:
            # uv lists a release only for Pythons that it supports, and none for an older one.
            releases = resolve.listing(session, uv, lines, f"3.{minor}.99", resolve.ONLY_WHEELS)
        except NoSolution:
            minor += 1
            if minor > newest_python():
                raise
            continue
        wheels = max(releases, key=lambda files: Version(next(iter(files.values())).version))
        if any(
            target.best(wheels) for target in reversed(targets.candidates(wheels, newest_python()))
        ):
            return wheels
        unfit = next(iter(wheels.values()))
        session.say(f"{unfit.name} {unfit.version} has no CPython wheel for Linux or macOS")
        lines.append(f"{unfit.name}!={unfit.version}")


def _pin(
    recorder: Recorder,
    uv: Uv,
    wheels: dict[str, ResolvedPackage],
    request: Record,
    previous: Pin | None,
    options: PinOptions,
) -> Pin:
    session, first = recorder.session, next(iter(wheels.values()))
    added = list(map(Requirement, request["with"]))

    def root_for(target: PinTarget) -> ResolvedPackage | None:
        best = target.best(wheels)
        if best and recorder.metadata(wheels[best]).requires_python.contains(target.full_version):
            return wheels[best]
        return None

    def preferred(table: pinfile.ByTarget, target: PinTarget) -> dict[str, Record]:
        return options.not_upgraded(previous.records(pinfile.at(table, target))) if previous else {}

    old_targets = previous.targets if previous else {}
    old_tools = previous.tools if previous else {}

    def solve(target: PinTarget) -> _TargetSolution | None:
        """None if the release has no wheel for the target."""
        root = root_for(target)
        if not root:
            return None
        bundle = Bundle(recorder, uv, options.for_uv, request["bundle"], added, target, root)
        bundled = bundle.resolve(preferred(old_targets, target))
        try:
            tools = bundle.tools(bundled.packages, preferred(old_tools, target))
        except NoSolution as error:
            return _TargetSolution(bundled, None, str(error))
        return _TargetSolution(bundled, tools)

    candidates = _candidates(wheels, request, old_targets)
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
    lacking = [(target, one.why_no_tools) for target, one in solved.items() if not one.tools]
    for line in targets.grouped(lacking):
        session.say(f"warning: no compiler toolkit is pinned for {line}")
    bundles = {target: one.wheels for target, one in solved.items()}
    tools = {
        target: one.tools for target, one in solved.items() if one.tools and one.tools.packages
    }

    oldest = min(solved, key=lambda target: target.minor)
    own_index = resolve.index_of(session, uv, first, oldest.full_version)
    for found in bundles.values():
        found.packages[first.name] = replace(found.packages[first.name], index=own_index)
    resolutions = [*bundles.values(), *tools.values()]
    recorder.add_wheels(wheel for found in resolutions for wheel in found.packages.values())
    recorder.note_missing_licences()
    return Pin(
        format=pinfile.RELEASE,
        name=first.name,
        version=str(Version(first.version)),
        request=request,
        wheels=recorder.wheels,
        targets=_table(recorder, bundles),
        tools=_table(recorder, tools),
    )


def _candidates(
    wheels: dict[str, ResolvedPackage], request: Record, old_targets: pinfile.ByTarget
) -> list[PinTarget]:
    # An older uv must not take away a Python version that a newer one pinned.
    pinned = [targets.parse(*where.split()).minor for where, _ in pinfile.each(old_targets)]
    return [
        target
        for target in targets.candidates(wheels, max([newest_python(), *pinned]))
        if target.system in request.get("systems", [target.system])
        and target.python in request.get("pythons", [target.python])
    ]


def _table(recorder: Recorder, resolutions: dict[PinTarget, Resolution]) -> pinfile.ByTarget:
    entries = {
        target: recorder.entries(found.packages, found.requires)
        for target, found in resolutions.items()
    }
    return pinfile.nested(entries)


def _request(base: Record, options: PinOptions) -> Record:
    bundle = base.get("bundle", GPU_RUNTIMES) if options.bundle is None else options.bundle
    request: Record = {"bundle": normalise_globs(bundle)}
    request["with"] = merge_added(base.get("with", ()), options.added, options.without)
    for key in ("systems", "pythons"):
        given = getattr(options, key)
        limit = base.get(key) if given is None else given
        if limit:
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
