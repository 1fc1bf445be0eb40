"""The pin file: its records, a strict reader, and a writer that is sorted and atomic."""

import codecs
import contextlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from packaging.requirements import Requirement
from packaging.version import Version

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import urls
from wheelmoor.pins.request import Request

FORMAT = 1

T = TypeVar("T")


@dataclass(frozen=True)
class Wheel:
    """One file. It has a `path` on the default index, or else a `url`."""

    name: str
    version: str
    sha256: str
    size: int | None
    license: str | None
    path: str | None = None
    url: str | None = None
    license_hints: tuple[str, ...] | None = None
    """Where `license` is no SPDX expression: the classifiers, and the title of a licence's text."""
    index: str | None = None
    """In a project's pin, the index that lists a wheel with a `url`."""


@dataclass(frozen=True)
class Entry:
    wheel: str
    requires: tuple[str, ...]


Targets = Mapping[str, Mapping[str, Mapping[str, Entry]]]
"""System, then Python version, then project."""


@dataclass(frozen=True)
class Pin:
    name: str
    version: Version
    request: Request
    wheels: Mapping[str, Wheel]
    targets: Targets
    tools: Targets = field(default_factory=dict)
    """Wheels that only compiling against the release takes."""


def render(pin: Pin) -> str:
    request = pin.request
    limits = {"systems": request.systems, "pythons": request.pythons}
    recorded = {"index": request.index, "bundle": request.bundle, "with": request.added}
    recorded |= {key: value for key, value in limits.items() if value}
    head = {"format": FORMAT, "name": pin.name, "version": str(pin.version), "request": recorded}
    return dump(head | ({"tools": pin.tools} if pin.tools else {}), pin.wheels, pin.targets)


def dump(head: Mapping[str, object], wheels: Mapping[str, Wheel], targets: Targets) -> str:
    records = {
        filename: {
            k: v for k, v in asdict(wheel).items() if v is not None or k in ("size", "license")
        }
        for filename, wheel in wheels.items()
    }
    whole = {**head, "wheels": records, "targets": targets}
    return json.dumps(whole, indent=2, sort_keys=True, default=asdict) + "\n"


def write(path: Path, pin: Pin) -> bool:
    return write_text(path, render(pin))


def write_text(path: Path, text: str) -> bool:
    """Replace the file in one step, or leave it as it was. False if it already says this."""
    content = text.encode()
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
            f"cannot write {path}: {error.strerror}. Mend that, or choose another --output."
        ) from None
    return True


def read(path: Path) -> Pin:
    """Read a release's pin file."""
    found = document(path)
    if found["format"] != FORMAT:
        raise WheelmoorError(f"{path} pins a whole project. Write it with `wheelmoor pin -r FILE`.")
    with blaming(path):
        return _pin(found)


def document(path: Path) -> dict[str, Any]:
    """A pin file of a known format, in any Unicode encoding, with any line ends."""
    try:
        found = json.loads(path.read_bytes(), object_pairs_hook=_no_repeats)
    except OSError as error:
        raise WheelmoorError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"it is not valid JSON ({error})") from None
    if not isinstance(found, dict) or "format" not in found:
        raise _damaged(path, 'it has no "format" key')
    if type(found["format"]) is not int or found["format"] not in (1, 2):
        raise WheelmoorError(
            f"{path} has pin format {json.dumps(found['format'])}, and this wheelmoor reads "
            "formats 1 and 2. Update wheelmoor, or move the file away and pin again."
        )
    return found


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """A ValueError within is the file's fault."""
    try:
        yield
    except ValueError as error:
        raise _damaged(path, urls.redact(str(error).partition("\n")[0])) from None


def foreign_encoding(path: Path) -> str | None:
    """The name of the file's encoding, if it is one that only Python reads and Nix does not."""
    encoding = json.detect_encoding(path.read_bytes())
    return None if encoding in ("utf-8", "utf-8-sig") else codecs.lookup(encoding).name.upper()


def _damaged(path: Path, fault: str) -> WheelmoorError:
    return WheelmoorError(
        f"{path} is not a usable pin file: {fault}. "
        "Restore it, or move it away and pin the release again."
    )


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" occurs twice')
        found[key] = value
    return found


def get(record: Mapping[str, Any], key: str, kind: type[T], where: str) -> T:
    value = record.get(key)
    if type(value) is not kind:
        noun = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}
        raise ValueError(f'"{key}" in {where} is missing or is not {noun[kind]}')
    return value


def _optional(record: Mapping[str, Any], key: str, kind: type[T], where: str) -> T | None:
    return None if record.get(key) is None else get(record, key, kind, where)


def strings(record: Mapping[str, Any], key: str, where: str) -> tuple[str, ...]:
    values = get(record, key, list, where)
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f'"{key}" in {where} is not a list of strings')
    return tuple(values)


def _name(record: Mapping[str, Any], where: str) -> str:
    name = get(record, "name", str, where)
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        raise ValueError(f'"name" in {where} is {name!r}, which is not a normalised project name')
    return name


def contents(document: dict[str, Any]) -> tuple[dict[str, Wheel], Targets]:
    listed = get(document, "wheels", dict, "the file")
    wheels = {file: _wheel(get(listed, file, dict, "wheels"), file) for file in listed}
    if not (targets := _targets(document, "targets", wheels)):
        raise ValueError("it has no targets")
    return wheels, targets


def _targets(document: dict[str, Any], key: str, wheels: Mapping[str, Wheel]) -> Targets:
    targets: dict[str, dict[str, dict[str, Entry]]] = {}
    for system in (systems := get(document, key, dict, "the file")):
        for python in (pythons := get(systems, system, dict, key)):
            where = f"the target {system} {python}"
            members = get(pythons, python, dict, system)
            if not re.fullmatch(r"3\.\d{1,2}t?", python):
                raise ValueError(f"{where} names no Python version")
            targets.setdefault(system, {})[python] = {
                member: _entry(get(members, member, dict, where), wheels, where)
                for member in members
            }
    return targets


def _pin(document: dict[str, Any]) -> Pin:
    name = _name(document, "the file")
    wheels, targets = contents(document)
    for system, pythons in targets.items():
        if python := next((python for python in pythons if name not in pythons[python]), None):
            raise ValueError(f"the target {system} {python} lacks {name}")
    version = Version(get(document, "version", str, "the file"))
    if any(Version(item.version) != version for item in wheels.values() if item.name == name):
        raise ValueError(f'"version" is {version}, which is not that of its {name} wheels')
    request = _request(get(document, "request", dict, "the file"))
    tools = _targets(document, "tools", wheels) if "tools" in document else {}
    return Pin(name, version, request, wheels, targets, tools)


def _request(record: dict[str, Any]) -> Request:
    index = _optional(record, "index", str, "request")
    if index is not None and not (urls.is_web(index) and urls.public(index) == index):
        raise ValueError('"index" in request is not a plain http or https URL with no login')
    added = strings(record, "with", "request")
    for line in added:
        Requirement(line)
    limits = [strings(record, k, "request") if k in record else () for k in ("systems", "pythons")]
    bundle = strings(record, "bundle", "request")
    return Request(index and index.rstrip("/"), bundle, added, *limits)


def _wheel(record: dict[str, Any], filename: str) -> Wheel:
    wheel = Wheel(
        name=_name(record, filename),
        version=str(Version(get(record, "version", str, filename))),
        sha256=get(record, "sha256", str, filename).lower(),
        size=_optional(record, "size", int, filename),
        license=_optional(record, "license", str, filename),
        path=_optional(record, "path", str, filename),
        url=_optional(record, "url", str, filename),
        license_hints=strings(record, hints, filename)
        if (hints := "license_hints") in record
        else None,
        index=_optional(record, "index", str, filename),
    )
    if not re.fullmatch(r"[0-9a-f]{64}", wheel.sha256):
        raise ValueError(f'"sha256" in {filename} is not 64 hexadecimal digits')
    if (wheel.path is None) == (wheel.url is None):
        raise ValueError(f'{filename} needs either "path" or "url"')
    return wheel


def _entry(record: dict[str, Any], wheels: Mapping[str, Wheel], where: str) -> Entry:
    entry = Entry(get(record, "wheel", str, where), strings(record, "requires", where))
    if entry.wheel not in wheels:
        raise ValueError(f'{where} uses {entry.wheel}, which "wheels" does not list')
    return entry
