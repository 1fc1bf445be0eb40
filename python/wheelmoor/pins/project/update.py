"""Pin a project: read its file, solve each target, keep what the earlier pin decided."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.errors import UsageError
from wheelmoor.pins import assemble, pinfile, safeguards, targets, urls, uv
from wheelmoor.pins.closure import Member
from wheelmoor.pins.project import file, locks, messages, pyproject, requirements_txt
from wheelmoor.pins.project.file import ProjectPin
from wheelmoor.pins.project.solve import Solver, Unpinnable
from wheelmoor.pins.project.sources import Sources
from wheelmoor.pins.project.wants import Wants, text_of, toml_of
from wheelmoor.pins.session import Session
from wheelmoor.pins.targets import Target

_USUAL_SYSTEMS = ("aarch64-darwin", "aarch64-linux", "x86_64-linux")
_OLDEST_USUAL_PYTHON = 11  # The oldest that nixpkgs has.
_AT_ONCE = 3


@dataclass(frozen=True)
class Outcome:
    pin: ProjectPin
    written: bool
    previous: ProjectPin | None


def update(
    session: Session,
    source: Path,
    output: Path,
    options: Mapping[str, Sequence[str] | None],
    *,
    index: urls.Address | None = None,
    upgrade: bool = False,
    prune: bool = False,
) -> Outcome:
    """Write the pin file. An option that is None stays as the file had it."""
    previous = _existing(output)
    request = {
        key: previous.request[key] if value is None and previous else tuple(value or ())
        for key, value in options.items()
    }
    wants = read(source, request["extras"], request["groups"])
    wants.index = index or wants.index
    if unbuilt := {n: how for n, how in wants.unbuilt.items() if n not in request["without"]}:
        raise messages.unbuilt(source, unbuilt)

    warnings: set[str] = set()
    sources = Sources(session, wants)
    solver = Solver(session, wants, sources, request["without"], warnings.add)
    candidates = _targets(source, wants, request["systems"], request["pythons"])

    def solve(target: Target) -> dict[str, Member] | Unpinnable:
        try:
            members = solver.solve(target, {} if upgrade else assemble.versions(previous, target))
        except Unpinnable as error:
            return error
        session.say(f"{target}: {len(members)} wheels")
        return members

    session.say(f"resolving {source} for {len(candidates)} target{'s' * (len(candidates) > 1)}")
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            outcomes = dict(zip(candidates, pool.map(solve, candidates), strict=True))
        except BaseException:
            session.client.close()
            raise
    solved = {target: found for target, found in outcomes.items() if isinstance(found, dict)}
    failed = {target: error for target, error in outcomes.items() if isinstance(error, Unpinnable)}
    # A target that was named in full is no mere candidate.
    if not solved or (failed and request["systems"] and request["pythons"]):
        lacking = set.intersection(*(error.lacking for error in failed.values()))
        lacking = lacking or min((error.lacking for error in failed.values()), key=len)
        raise messages.no_target(source, _reasons(failed), lacking)
    for line in (*(f"left out {reason}" for reason in _reasons(failed)), *sorted(warnings)):
        session.say(line)
    if not any(solved.values()):
        raise messages.malformed(source, "it asks for no package")

    wheels, entries = assemble.gather(
        solved, sources.home, session.wheels, session.pool, session.say, with_index=True
    )
    pin = ProjectPin(request, wheels, entries)
    if previous:
        safeguards.refuse_new_hashes(wheels, [(output, previous.wheels)])
        if not prune:
            safeguards.refuse_lost_targets(entries, previous.targets, output)
    return Outcome(pin, pinfile.write_text(output, file.render(pin)), previous)


def read(path: Path, extras: Sequence[str], groups: Sequence[str]) -> Wants:
    """The kind of file is told from its content: people rename them."""
    text = text_of(path)
    if path.suffix.lower() in (".json", ".yaml", ".yml", ".py", ".cfg") or text.lstrip()[:1] == "{":
        raise messages.foreign_format(path)
    lines = [line.replace(" ", "") for line in text.split("\n")]
    if path.suffix.lower() != ".toml" and not any(
        line.startswith(("[", "lock-version=")) for line in lines
    ):
        if extras or groups:
            raise UsageError(f"{path} has no extras or groups. Leave --extra and --group out.")
        return requirements_txt.read(path)
    document = toml_of(path)
    if "lock-version" in document:
        reader = locks.read_pylock
    elif "version" in document and "requires-python" in document:
        reader = locks.read_uv_lock
    elif document.keys() & {"project", "dependency-groups", "tool"}:
        reader = pyproject.read
    else:
        raise messages.foreign_format(path)
    try:
        return reader(path, document, extras, groups)
    except ValueError as error:
        raise messages.malformed(path, str(error).partition("\n")[0]) from None
    except KeyError as error:
        raise messages.malformed(path, f"an entry lacks {error}") from None
    except (AttributeError, TypeError):
        raise messages.malformed(path, "a value is of the wrong type") from None


def _existing(path: Path) -> ProjectPin | None:
    if not safeguards.holds_something(path):
        return None
    if not file.holds_project(path):
        raise UsageError(f"{path} pins one release, not a project. Choose another --output.")
    return file.read(path)


def _targets(
    source: Path, wants: Wants, systems: Sequence[str], pythons: Sequence[str]
) -> list[Target]:
    usual = [f"3.{minor}" for minor in range(_OLDEST_USUAL_PYTHON, uv.newest_python() + 1)]
    found = [targets.parse(s, p) for s in systems or _USUAL_SYSTEMS for p in pythons or usual]
    fitting = [target for target in found if target.runs(wants.requires_python)]
    if not fitting or (pythons and fitting != found):
        raise UsageError(
            f"{source} needs Python {wants.requires_python}. Choose one with --python."
        )
    return fitting


def _reasons(failed: Mapping[Target, Unpinnable]) -> list[str]:
    alike = defaultdict(list)
    for target, error in failed.items():
        alike[str(error)].append(str(target))
    return [f"{', '.join(where)}: {reason}" for reason, where in alike.items()]
