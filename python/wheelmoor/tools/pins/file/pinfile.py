"""The pin file: a strict reader, and a writer that is sorted and atomic."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from wheelmoor.builder.pin import documents, layout
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file import conflicts
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls

RELEASE, EARLIER_PROJECT, PROJECT = 1, 2, layout.FORMAT
_FORMATS = (RELEASE, EARLIER_PROJECT, PROJECT)

Record = dict[str, Any]
"""One object of the file. docs/maintainers/formats.md lists the keys of each."""
ByTarget = dict[str, dict[str, Record]]
"""System, then Python version."""
TABLES = ("targets", "tools", "parts", "builds")
"""The keys of a pin that have an entry for each target."""


@dataclass(frozen=True)
class Pin:
    """The fields are the file's keys, as `layout.from_file` gives them."""

    format: int
    request: Record
    wheels: dict[str, Record]
    targets: ByTarget
    name: str = ""
    version: str = ""
    sources: dict[str, Record] = field(default_factory=dict)
    tools: ByTarget = field(default_factory=dict)
    parts: ByTarget = field(default_factory=dict)
    builds: ByTarget = field(default_factory=dict)
    variants: dict[str, dict[str, ByTarget]] = field(default_factory=dict)
    """For each variant but the default one, its own `targets`, `tools`, `parts` and `builds`."""
    models: dict[str, Record] = field(default_factory=dict)
    inputs: dict[str, Record] = field(default_factory=dict)
    """In format 2, the hash of each file that the pin was made from."""
    made_from: Record = field(default_factory=dict)
    """What a build needs to tell whether the pin is stale."""
    has_tests: bool = False
    """Whether the project had a folder of tests, which git may not track yet."""

    @property
    def variant_names(self) -> list[str]:
        """The variants' names, the default one first. A pin without variants gives [""]."""
        return [self.request.get("variant", ""), *self.variants]

    def variant(self, name: str) -> "Pin":
        """The pin with that variant's tables in place of the default one's, if it has them."""
        if name not in self.variants:
            return self
        tables: dict[str, Any] = {key: self.variants[name].get(key, {}) for key in TABLES}
        return replace(self, **tables)

    def record(self, entry: Record) -> Record:
        """The wheel or source that an entry of a target stands for."""
        return layout.record(vars(self), entry)

    def records(self, entries: Mapping[str, Record]) -> dict[str, Record]:
        return {name: self.record(entry) for name, entry in entries.items()}


def at(table: ByTarget, target: PinTarget) -> Record:
    return table.get(target.system, {}).get(target.python, {})


def each(table: ByTarget) -> Iterator[tuple[str, Record]]:
    """Each target's name and content."""
    for system, pythons in table.items():
        for python, content in pythons.items():
            yield f"{system} {python}", content


def nested(found: Mapping[PinTarget, Record]) -> ByTarget:
    table: ByTarget = {}
    for target in sorted(found):
        table.setdefault(target.system, {})[target.python] = found[target]
    return table


def every_target(pin: Pin) -> Iterator[tuple[str, Record]]:
    """Each table of entries, with its target's name: those of `targets`, `tools` and `builds`."""
    for variant in map(pin.variant, pin.variant_names):
        yield from each(variant.targets)
        yield from each(variant.tools)
        for where, by_source in each(variant.builds):
            yield from ((where, entries) for entries in by_source.values())


def render(pin: Pin) -> str:
    keys = {key: value for key, value in vars(pin).items() if value or key == "wheels"}
    return json.dumps(layout.to_file(keys), indent=2, sort_keys=True) + "\n"


def write(path: Path, pin: Pin) -> bool:
    """Replace the file in one step, or leave it as it was. False if it already says this."""
    content = render(pin).encode()
    real = Path(os.path.realpath(path))
    scratch = real.with_name(f".{real.name}.{secrets.token_hex(4)}.tmp")
    try:
        if real.exists() and real.read_bytes() == content:
            return False
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                shutil.copymode(real, scratch)
            scratch.replace(real)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise WheelmoorError(
            f"cannot write {path}: {error.strerror}. Fix that, or choose another --output."
        ) from None
    return True


def existing(path: Path) -> Pin | None:
    """The pin about to be replaced. Only a pin is ever overwritten, an empty file aside."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a regular file. Give --output the name of a file.")
    return read(path, repairs=True) if path.exists() and path.stat().st_size else None


def read(path: Path, *, repairs: bool = False) -> Pin:
    """With `repairs`, a file with conflict markers gives what both of its sides say."""
    try:
        content = documents.content(path)
        has_conflicts = conflicts.has_markers(content)
        if has_conflicts and not repairs:
            raise WheelmoorError(f"{path} has conflict markers. Pin it again, which repairs it.")
        if has_conflicts:
            document = conflicts.resolved(content)
        else:
            document = json.loads(content, object_pairs_hook=_no_repeats)
        if not isinstance(document, dict) or "format" not in document:
            raise ValueError('it has no "format" key')
        if type(document["format"]) is not int or document["format"] not in _FORMATS:
            raise WheelmoorError(
                f"{path} has pin format {json.dumps(document['format'])}, and this wheelmoor "
                "reads formats 1 to 3. Update wheelmoor, or move the file away and pin again."
            )
        document = document if has_conflicts else layout.from_file(document)
        required = {key: document[key] for key in ("request", "wheels", "targets")}
        pin = Pin(**required | {k: v for k, v in document.items() if k in Pin.__annotations__})
        _validate(pin)
        return pin
    except KeyError as error:
        fault = f"an entry lacks {error}"
    except (TypeError, AttributeError, RecursionError):
        fault = "a value is of the wrong type"
    except ValueError as error:
        fault = str(error).partition("\n")[0]
    raise WheelmoorError(
        f"{path} is not a usable pin file: {fault}. Restore it, or move it away and pin again."
    )


def _no_repeats(pairs: list[tuple[str, Any]]) -> Record:
    found: Record = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" occurs twice')
        found[key] = value
    return found


def _validate(pin: Pin) -> None:
    """Raises ValueError, or the error that using a missing or mistyped value gives."""
    for key in ("bundle", "extras", "files", "groups", "pythons", "systems", "with", "without"):
        _strings(pin.request.get(key, []), f'"{key}" in request')
    _strings([pin.request.get("folder", ""), *pin.variant_names], "a name in request")
    for line in pin.request.get("with", []):
        Requirement(line)
    if (index := pin.request.get("index")) and (not urls.is_web(index) or urls.login(index)):
        raise ValueError('"index" in request is not a plain http or https URL with no login')

    for key, record in (*pin.wheels.items(), *pin.sources.items()):
        Requirement(f"{record['name']}=={Version(record['version'])}")
        if key in pin.wheels or record["kind"] == "sdist":
            if not re.fullmatch(r"[0-9a-fA-F]{64}", record["sha256"]):
                raise ValueError(f'"sha256" in {key} is not 64 hexadecimal digits')
            if ("path" in record) == ("url" in record):
                raise ValueError(f'{key} needs either "path" or "url"')

    for name, record in pin.models.items():
        validate_model(name, record)

    if not pin.targets:
        raise ValueError("it has no targets")
    for where, entries in every_target(pin):
        if not re.fullmatch(r"\S+ 3\.\d{1,2}t?", where):
            raise ValueError(f"the target {where} names no Python version")
        for name, entry in entries.items():
            _strings(entry["requires"], f'"requires" of {name}')
            table, key = (pin.wheels, "wheel") if "wheel" in entry else (pin.sources, "source")
            if entry[key] not in table:
                raise ValueError(f'the target {where} uses {entry[key]}, which "{key}s" lacks')
    if pin.format == RELEASE:
        for where, entries in each(pin.targets):
            if Version(pin.record(entries[pin.name])["version"]) != Version(pin.version):
                raise ValueError(f'"version" is {pin.version}, which is not that of {where}')


def validate_model(name: str, record: Record) -> None:
    """Raises what `_validate` does. Nix makes paths of the commit and of the files' names."""
    if not re.fullmatch("[0-9a-f]{40,64}", record["commit"] or ""):
        raise ValueError(f'the "commit" of {name} is not a commit\'s hash')
    _strings(list(record["request"].keys()), f'"request" of {name}')
    for path, file in record["files"].items():
        if {"", ".", ".."} & set(path.split("/")) or "\0" in path:
            raise ValueError(f"{name} has the file {path!r}, which is not within its folder")
        if not re.fullmatch("[0-9a-f]{64}", file["sha256"]):
            raise ValueError(f'"sha256" of {path} in {name} is not 64 hexadecimal digits')
        if not urls.is_web(file["url"]) or type(file["size"]) is not int:
            raise ValueError(f'{path} in {name} needs a "url" and a "size"')


def _strings(values: object, what: str) -> None:
    if not (isinstance(values, list) and all(isinstance(value, str) for value in values)):
        raise ValueError(f"{what} is not a list of strings")
