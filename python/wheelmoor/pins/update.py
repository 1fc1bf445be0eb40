"""Pin one release: find its file, keep what earlier pins decided, refuse changed hashes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from wheelmoor import facts
from wheelmoor.errors import UsageError, WheelmoorError
from wheelmoor.pins import catalog, pinfile, releases, safeguards, urls
from wheelmoor.pins.assemble import assemble
from wheelmoor.pins.catalog import Stored
from wheelmoor.pins.pinfile import Pin
from wheelmoor.pins.request import Request, Wanted, merge_added, normalise_globs
from wheelmoor.pins.session import Session


@dataclass(frozen=True)
class Options:
    """None, or nothing, leaves the choice to the existing pins."""

    index: urls.Address | None = None
    bundle: Sequence[str] | None = None
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    output: Path | None = None
    upgrade: bool = False
    prune: bool = False
    systems: Sequence[str] | None = None
    pythons: Sequence[str] | None = None


@dataclass(frozen=True)
class Outcome:
    path: Path
    pin: Pin
    written: bool
    previous: Pin | None
    """What the file held before."""
    siblings: list[Stored]
    """The pins that the file's package folder held before; none for a user's own file."""


def update(session: Session, wanted: Wanted, options: Options, known: list[Stored]) -> Outcome:
    """Write the pin file. Any error leaves the old one as it was."""
    namesakes = catalog.named(wanted.name, known)
    if namesakes:
        wanted = replace(wanted, name=namesakes[0].pin.name)
    elif wanted.name in facts.packages():
        name, url = facts.packages()[wanted.name]
        wanted = replace(wanted, name=name)
        options = replace(options, index=options.index or (urls.Address(url) if url else None))
    own = _existing(options.output, wanted.name) if options.output else None
    recorded = _index(session, options, [own] if own else namesakes)
    family = [item for item in namesakes if item.pin.request.index == recorded]

    index = session.index(recorded)
    links = index.wheels(wanted.name)
    if not links:
        fault = "has no project" if links is None else "has no wheels of"
        advice = catalog.suggestion(wanted.name, known)
        if not index.is_default:
            advice += " --index takes the same URL as pip's --index-url."
        raise WheelmoorError(f"{index.url} {fault} {wanted.name}. {advice}")
    release = releases.choose(wanted, links, session.say)
    version = release[0].version

    path = options.output or _destination(wanted.name, version, family)
    old = own or _existing(path, wanted.name)
    if old and not options.output and old.pin.request.index != recorded:
        raise UsageError(
            f"{path} was pinned from {old.pin.request.index or 'the default index'}. "
            "Pass the file as --output to pin it again, or choose another file."
        )
    model = old or max(
        family, key=lambda item: (item.pin.version == version, item.pin.version), default=None
    )
    base = model.pin.request if model else Request()
    request = Request(
        recorded,
        base.bundle if options.bundle is None else normalise_globs(options.bundle),
        merge_added(base.added, options.added, options.dropped),
        systems=tuple(base.systems if options.systems is None else options.systems),
        pythons=tuple(base.pythons if options.pythons is None else options.pythons),
    )
    if model and model.pin.version != version and set(base.added) & set(request.added):
        session.say(f"keeping the --with requirements of {model.path}: check that they still fit")

    previous = old.pin if old and old.pin.version == version else None
    session.say(f"resolving {wanted.name} {version}")
    pin = assemble(
        release,
        request,
        index=index,
        wheels=session.wheels,
        pool=session.pool,
        say=session.say,
        previous=previous,
        upgrade=options.upgrade,
    )
    same_index = [item for item in known if item.pin.request.index == recorded]
    earlier = [old, *same_index] if old else same_index
    safeguards.refuse_new_hashes(pin.wheels, [(item.path, item.pin.wheels) for item in earlier])
    if previous and not options.prune:
        safeguards.refuse_lost_targets(pin.targets, previous.targets, path)
    siblings = [item for item in known if item.path.resolve().parent == path.resolve().parent]
    return Outcome(path, pin, pinfile.write(path, pin), old.pin if old else None, siblings)


def _existing(path: Path, name: str) -> Stored | None:
    """The pin about to be replaced."""
    if not safeguards.holds_something(path):
        return None
    pin = pinfile.read(path)
    if pin.name != name:
        raise UsageError(f"{path} pins {pin.name}, not {name}. Choose another --output.")
    return Stored(path, pin)


def _index(session: Session, options: Options, earlier: list[Stored]) -> str | None:
    if options.index:
        return session.recorded(options.index)
    used = {item.pin.request.index for item in earlier}
    if None in used or not used:
        return None
    if len(used) > 1:
        listed = ", ".join(sorted(map(str, used)))
        raise UsageError(f"{earlier[0].pin.name} is pinned from {listed}. Choose with --index.")
    return used.pop()


def _destination(name: str, version: Version, family: list[Stored]) -> Path:
    same = [item.path for item in family if item.pin.version == version]
    choices = same or sorted({item.path.with_name(f"{version}.json") for item in family})
    if len(choices) > 1:
        listed = " or ".join(map(str, choices))
        raise UsageError(f"{name} {version} could go to {listed}. Choose with --output.")
    return choices[0] if choices else Path(f"{name}-{version}.json")
