"""Reads a user's text or TOML file, and raises errors that name the file if it is malformed."""

import codecs
from pathlib import Path
from typing import Any

import tomli

from wheelmoor.core.errors import WheelmoorError

Table = dict[str, Any]
LARGEST_FILE = 64 << 20
_TYPE_NAMES: dict[Any, str] = {
    str: "a string",
    bool: "true or false",
    int: "a number",
    list: "a list",
}


class Unreadable(WheelmoorError):
    """A file is missing or malformed."""


def refuse_large(path: Path) -> None:
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise Unreadable(f"{path} is larger than 64 MiB, the limit. Check what it holds.")


def content(path: Path) -> bytes:
    try:
        refuse_large(path)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot read {path}: {error.strerror}. Make it readable.") from None


def text(data: bytes, name: object) -> str:
    """Decodes UTF-8, and like uv also the UTF-16 that PowerShell's `>` writes."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError:
        raise Unreadable(f"{name} is not UTF-8. Save it as UTF-8.") from None


def toml(path: Path, shape: object = dict) -> Table:
    """The file's table, which is empty if there is no such file."""
    return parse_toml(content(path), path, shape) if path.is_file() else {}


def parse_toml(data: bytes, name: object, shape: object = dict) -> Table:
    try:
        document = tomli.loads(data.decode("utf-8-sig"))
    except UnicodeError:
        raise Unreadable(f"{name} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise Unreadable(f"{name} is not valid TOML: {error}. Correct it.") from None
    require_shape(document, shape, name)
    return document


def malformed(name: object, fault: object) -> Unreadable:
    first_line = str(fault).partition("\n")[0]
    return Unreadable(f"{name} is malformed: {first_line}. Correct or restore it.")


def require_shape(value: object, shape: object, name: object) -> None:
    """Raises Unreadable unless the value has the shape, which is one of these:

    - a type;
    - a function that parses a string, such as `Version`, and raises ValueError if it can't;
    - a tuple of alternatives;
    - a list with the shape of each item;
    - a dict with the shape under each key. "!key" must be present, and "*" is any other key.
    """
    if fault := _shape_fault(value, shape, ""):
        raise malformed(name, fault)


def _shape_fault(value: Any, shape: Any, place: str) -> str | None:
    """What is wrong with the value, if anything. `place` is its dotted key."""
    if isinstance(shape, tuple):
        faults = [_shape_fault(value, alternative, place) for alternative in shape]
        return faults[-1] if all(faults) else None
    expected = _type_of(shape)
    if not isinstance(value, expected):
        return f"`{place}` is not {_TYPE_NAMES.get(expected, 'a table')}"
    if isinstance(shape, list):
        for item in value:
            if fault := _shape_fault(item, shape[0], place):
                return fault
    elif isinstance(shape, dict):
        return _table_fault(value, shape, place)
    elif shape is not expected:
        try:
            shape(value)
        except ValueError as error:
            return f"in `{place}`, {error}"
    return None


def _type_of(shape: Any) -> Any:
    """The type of the values that can have this shape."""
    if isinstance(shape, list | dict):
        return type(shape)
    if shape is dict or shape in _TYPE_NAMES:
        return shape
    return str  # The shape is a function that parses a string.


def _table_fault(table: Table, shape: Table, place: str) -> str | None:
    for key in shape:
        if key.startswith("!") and key[1:] not in table:
            subject = f"an entry of `{place}`" if place else "it"
            return f"{subject} lacks '{key[1:]}'"
    for key, value in table.items():
        inner = shape.get(key, shape.get(f"!{key}", shape.get("*")))
        if inner is None:
            continue
        if fault := _shape_fault(value, inner, f"{place}.{key}".lstrip(".")):
            return fault
    return None
