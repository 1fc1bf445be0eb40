"""The Hugging Face models that a project lists under `[tool.wheelmoor]`."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.fit import Mismatch

NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
"""The oldest models, such as gpt2, are also known by a name with no owner."""
_KEYS = {"name": str, "revision": str, "files": [str], "tests-only": bool, "endpoint": str}
_SHAPE = {"tool": {"wheelmoor": {"models": [(str, _KEYS | {"!name": str})]}}}


def listed(declared: Declared) -> dict[str, Table]:
    """Each model's settings by its name, without default values. Raises Unreadable."""
    files = declared.files
    pyproject = declared.project.path if declared.project else declared.folder / "pyproject.toml"
    table = files.toml(pyproject, _SHAPE).get("tool", {}).get("wheelmoor", {})
    entries = [
        {"name": item} if isinstance(item, str) else item for item in table.get("models", ())
    ]
    if mistake := next(_mistakes(table, entries), None):
        raise documents.Unreadable(f"in {files.name(pyproject)}, {mistake}")
    return {entry["name"]: _settings(entry) for entry in entries}


def mismatches(wanted: Mapping[str, Table], pinned: Mapping[str, Table]) -> Iterator[Mismatch]:
    """How the project's list differs from the `models` of its pin."""
    for name in sorted({*wanted, *pinned}):
        if name not in pinned:
            yield Mismatch(f"model {name}", f"the model {name} is not pinned")
        elif name not in wanted:
            yield Mismatch(f"model {name}", f"the model {name} is no longer listed")
        elif wanted[name] != pinned[name]["request"]:
            yield Mismatch(f"model {name}", f"the settings of the model {name} have changed")


def _settings(entry: Table) -> Table:
    revision = entry.get("revision")
    settings = {
        "revision": None if revision == "main" else revision,
        "files": sorted(set(entry.get("files", ()))),
        "tests-only": entry.get("tests-only"),
        "endpoint": entry.get("endpoint", "").rstrip("/"),
    }
    return {key: value for key, value in settings.items() if value}


def _mistakes(table: Table, entries: list[Table]) -> Iterator[str]:
    for key in sorted(table.keys() - {"models"}):
        yield f"`tool.wheelmoor` has the unknown key `{key}`. It takes only `models`."
    seen = set()
    for entry in entries:
        name = entry["name"]
        if "://" in name:  # It is not quoted, as it may hold a login.
            yield 'a model is given by its URL. Write only its name, as in "owner/name".'
        if not NAME.fullmatch(name):
            yield f'{name!r} is not the name of a model. Write it as "owner/name".'
        if name.lower() in seen:
            yield f"the model {name} is listed twice. An environment has one revision of each."
        seen.add(name.lower())
        for key in sorted(entry.keys() - _KEYS):
            yield f"the model {name} has the unknown key `{key}`. Use {', '.join(_KEYS)}."
        for key in ("revision", "files"):
            if key in entry and not entry[key]:
                yield f"`{key}` of the model {name} is empty. Leave it out to get the default."
        if "endpoint" in entry and not _is_plain_address(entry["endpoint"]):
            yield (
                f"`endpoint` of the model {name} must be an http or https address with no login "
                "and no query. Give a token in HF_TOKEN."
            )


def _is_plain_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    has_forbidden_character = any(character in text for character in "@?#$ ")
    return parts.scheme in ("http", "https") and bool(parts.netloc) and not has_forbidden_character
