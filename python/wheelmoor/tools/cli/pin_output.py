"""What `wheelmoor pin` prints: its progress, what a file holds, and how to use it."""

import contextlib
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.version import Version

from wheelmoor.builder.pin import layout
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.wording import count
from wheelmoor.tools import facts
from wheelmoor.tools.pins import check, repository
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.models.hub import size_text
from wheelmoor.tools.pins.release import ReleasePin
from wheelmoor.tools.pins.session import Session

_TOOL = "the build tool "


@contextlib.contextmanager
def session() -> Iterator[Session]:
    """A session that prints its progress, and takes secrets out of the errors that leave it."""
    with Session(_say) as started:
        try:
            yield started
        except WheelmoorError as error:
            error.args = (started.redact(str(error)),)
            raise


def _say(line: str) -> None:
    sys.stdout.flush()  # Keeps the order where both streams go to one log.
    sys.stderr.write(f"{line}\n")  # One write, so that threads' lines do not mix.


def release(made: ReleasePin, written: bool) -> None:
    pin, path, previous = made.pin, made.path, made.previous
    _heading(written, path, f"{pin.name} {pin.version}, {_count(pin)}", pin)
    if previous:
        _print_changes(pin, previous)
    if previous and previous.version == pin.version:
        for filename in sorted(previous.wheels.keys() - pin.wheels.keys()):
            print(f"  no longer pinned: {filename}")
    print(f"Add the file to git and use it as: {_builder(pin)} {{ pins = {_nix_path(path)}; }}")
    if names := _from_python_set(pin):
        print(f"It takes these from the Python set: {names}.")
        print("If the set lacks one or has the wrong version, pin it too: --with NAME.")


def project(path: Path, pin: Pin, previous: Pin | None, written: bool) -> None:
    _heading(written, path, _count(pin) + _for_builds(pin), pin)
    if previous:
        _print_changes(pin, previous)
    else:
        print(
            f"Add the file to git and use it as: ps.buildPinnedEnv {{ pins = {_nix_path(path)}; }}"
        )
    if names := _from_python_set(pin):
        print(f"It takes these from the Python set: {names}.")
    if not previous and (local := sorted(_local_versions(pin))):
        print(f"Give it `src = ./.;` too, so that it builds {', '.join(local)}.")
    read = [str(path.parent / name) for name in pin.made_from.get("files", ())]
    if previous and (unseen := repository.untracked(read)):
        print(f"Nix sees only the files that git tracks. Run: git add {shlex.join(unseen)}")
    rust(pin)


def built_with_rust(pin: Pin) -> list[str]:
    """The sources whose build requirements show that they need a Rust toolchain."""
    found = {
        pin.sources[key]["name"]
        for name in pin.variant_names
        for _, builds in pinfile.each(pin.variant(name).builds)
        for key, tools in builds.items()
        if any(facts.facts_for(tool).get("buildsRust") for tool in tools)
    }
    return sorted(found)


def rust(pin: Pin) -> None:
    if names := built_with_rust(pin):
        print(
            f"warning: `nix build` can't build {', '.join(names)}, which must be built with Rust."
        )
        print("Its sandbox can't fetch crates. Pin a release that has a wheel, or build it with")
        print("uv2nix: see docs/tasks/use-uv2nix.md.")


def variants(pin: Pin, why_default: str) -> None:
    default, *others = pin.variant_names
    if default:
        example = [*others, default][0]
        print(f"The extras {', '.join([default, *others])} conflict, so each is a variant.")
        print(f"The default is {default}, as {why_default}. To change that, pin with --extra NAME.")
        print(f"To use another, name it: nix develop .#{example}, nix build .#{example}")


def compared(path: Path, pin: Pin, previous: Pin, why_stale: Sequence[str]) -> bool:
    """Prints how the pins differ. True if they don't, and a build would accept the previous one."""

    # A local package's version that comes from git changes with each commit between tags. So a new
    # development or local version does not make the pin out of date.
    old_versions = _local_versions(previous)
    is_released_anew = any(
        old_versions.get(name) != version and not (version.is_devrelease or version.local)
        for name, version in _local_versions(pin).items()
    )
    is_same = _what_is_built(pin) == _what_is_built(previous)
    is_same = is_same and not why_stale and not is_released_anew
    print(f"{path}: {'ok' if is_same else 'OUT OF DATE'} ({_count(previous)})")
    for reason in why_stale:
        print(f"  {reason}")
    if not is_same and not _print_changes(pin, previous) and not why_stale:
        print("  the versions stay, but targets, files, extras or groups differ")
    return is_same


def _what_is_built(pin: Pin) -> object:
    """All that decides which files an environment gets, as a value to compare."""
    packages, parts = {}, {}
    for variant in pin.variant_names:
        tables = pin.variant(variant)
        for where, entries in pinfile.each(tables.targets):
            for name, entry in entries.items():
                packages[variant, where, name] = layout.record_key(entry)
        for where, found in pinfile.each(tables.parts):
            for part, names in _added_by_parts(found):
                parts[variant, where, part] = names
    records = pin.wheels | pin.sources
    places = {key: (record.get("url"), record.get("path")) for key, record in records.items()}
    commits = {name: record["commit"] for name, record in pin.models.items()}
    return packages, parts, places, commits, set(pin.request.get("without", ()))


def _added_by_parts(parts: Record) -> Iterator[tuple[str, set[str]]]:
    """What each extra and group adds to the base. One that adds nothing changes no environment."""
    for kind in ("extras", "groups"):
        for name, needed in parts[kind].items():
            if added := set(needed) - set(parts["base"]):
                yield f"{kind}.{name}", added


def _local_versions(pin: Pin) -> dict[str, Version]:
    sources = pin.sources.values()
    return {one["name"]: Version(one["version"]) for one in sources if one["kind"] == "local"}


def _print_changes(pin: Pin, previous: Pin) -> bool:
    """Prints the packages that were added, dropped or moved. False if there are none."""
    old, new = _versions(previous), _versions(pin)
    changed = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    # A build tool that has become one of the project's packages is not reported as dropped.
    changed = [name for name in changed if name in new or name.removeprefix(_TOOL) not in new]
    for name in changed:
        if name in old and name in new:
            print(f"  {name} {old[name]} -> {new[name]}")
        else:
            print(f"  {'added' if name in new else 'dropped'}: {name} {(old | new)[name]}")
    return bool(changed)


def _versions(pin: Pin) -> dict[str, str]:
    def label(record: Record) -> str:
        if "rev" in record:
            return f"{record['version']} ({record['rev'][:12]})"
        return str(record["version"])

    found: dict[str, set[str]] = {}
    installed = _installed(pin)
    for key, record in (pin.wheels | pin.sources).items():
        name = record["name"] if key in installed else _TOOL + record["name"]
        found.setdefault(name, set()).add(label(record))
    for name, record in pin.models.items():
        found[f"the model {name}"] = {record["commit"][:12]}
    return {name: ", ".join(sorted(versions)) for name, versions in found.items()}


def checked(path: Path, pin: Pin, changes: Sequence[check.IndexChange]) -> bool:
    """Prints the result of `--check` for a pin file. True if the pin can still be built."""
    sound = not any(change.breaks_builds for change in changes)
    print(f"{path}: {'ok' if sound else 'BROKEN'} ({_count(pin)})")
    for change in changes:
        print(f"  {change.kind}: {change.detail}")
    if not sound:
        print("  Pin it again (with --prune if files vanished), or pin another release.")
        print("  Trust no changed file until its publisher has explained it.")
    return sound


def _heading(written: bool, path: Path, summary: str, pin: Pin) -> None:
    print(f"{'wrote' if written else 'unchanged:'} {path} ({summary})")
    for system, pythons in pin.targets.items():
        print(f"  {system}: {' '.join(pythons)}")
    for name, record in pin.models.items():
        print(f"  {name}: {_about_model(record)}")


def _about_model(record: Record) -> str:
    files = record["files"]
    size = size_text(sum(file["size"] for file in files.values()))
    largest = max(files, key=lambda path: files[path]["size"])
    about = f"{count(len(files), 'file')}, {size}, with {largest}"
    about += f"; licence: {record.get('license', 'not stated')}"
    return f"{about}; Nix needs HF_TOKEN to fetch it" if record.get("needs_token") else about


def _builder(pin: Pin) -> str:
    """Names the Nix function that takes this pin.

    That is the `override` of our own package, such as pytorch-bin, or else buildPinnedWheel.
    """
    ours = {
        index: name for name, (project, index) in facts.packages().items() if project == pin.name
    }
    package = ours.get(pin.request["index"]) or ours.get(None)
    return f"ps.{package}.override" if package else "ps.buildPinnedWheel"


def _from_python_set(pin: Pin) -> str:
    names = {
        name
        for _, entries in pinfile.each(pin.targets)
        for entry in entries.values()
        for name in entry["requires"]
        if name not in entries
    }
    return ", ".join(sorted(names.union(pin.request.get("without", ()))))


def _nix_path(path: Path) -> str:
    """A Nix expression for the path. A literal can hold only some characters."""
    base, rest = ("/", str(path)[1:]) if path.is_absolute() else ("./", str(path))
    if re.fullmatch(r"[A-Za-z0-9._+/-]+", rest):
        return base + rest
    escaped = re.sub(r'["\\$]', r"\\\g<0>", rest)
    return f'{base}. + "/{escaped}"'


def _installed(pin: Pin) -> set[str]:
    """The keys of the wheels and sources that an environment gets. The others are build tools."""
    return {
        layout.record_key(entry)
        for name in pin.variant_names
        for _, entries in pinfile.each(pin.variant(name).targets)
        for entry in entries.values()
    }


def _for_builds(pin: Pin) -> str:
    """Says why the pin has more files than the project has packages."""
    tools = (pin.wheels | pin.sources).keys() - _installed(pin)
    return f", including {count(len(tools), 'build tool')}" if tools else ""


def _count(pin: Pin) -> str:
    wheels = count(len(pin.wheels), "wheel")
    return f"{wheels}, {count(len(pin.sources), 'source')}" if pin.sources else wheels
