"""Reads a pyproject.toml: its dependencies, extras and groups, and what it tells uv about them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.pins import urls
from wheelmoor.pins.index import direct_link
from wheelmoor.pins.project import messages, requirements_txt
from wheelmoor.pins.project.wants import Source, Wants
from wheelmoor.pins.request import project

Table = dict[str, Any]


def read(path: Path, document: Table, extras: Sequence[str], groups: Sequence[str]) -> Wants:
    """Raises ValueError, or worse, for a value of the wrong kind."""
    own, uv = document.get("project", {}), document.get("tool", {}).get("uv", {})
    if "dependencies" in own.get("dynamic", ()) or not (own or groups):
        raise messages.malformed(path, "it lists no [project] dependencies; export them to a file")
    wants = Wants(requires_python=SpecifierSet(own.get("requires-python", "")), first_index=True)
    for requirement in _requirements(path, document, extras, groups):
        requirements_txt.add(wants, requirement, str(path))
    wants.constraints += map(Requirement, uv.get("constraint-dependencies", ()))
    wants.overrides += map(Requirement, uv.get("override-dependencies", ()))
    wants.prereleases = uv.get("prerelease") == "allow"

    named = {}
    for index in uv.get("index", ()):
        address = named[index.get("name")] = urls.parse_address(index["url"], f"{path}: an index")
        if index.get("format") == "flat":
            wants.pages.append(address)
        elif index.get("default"):
            wants.index = address
        elif not index.get("explicit"):
            wants.extra_indexes.append(address)
    if "index-url" in uv:
        wants.index = urls.parse_address(uv["index-url"], f"{path}: index-url")
    for key, found in (("extra-index-url", wants.extra_indexes), ("find-links", wants.pages)):
        found += [urls.parse_address(url, f"{path}: {key}") for url in uv.get(key, ())]

    direct = {project(requirement) for requirement in wants.requirements}
    chosen = {"extra": [None, *extras], "group": [None, *groups]}
    for name, sources in _folded(uv.get("sources", {})).items():
        for source in sources if isinstance(sources, list) else [sources]:
            if name not in direct or any(_name(source.get(k)) not in chosen[k] for k in chosen):
                continue
            marker = Marker(source["marker"]) if "marker" in source else None
            if "index" in source:
                if source["index"] not in named:
                    raise messages.unknown_choice(
                        path, "index", source["index"], filter(None, named)
                    )
                wants.sources.append(Source(name, marker, index=named[source["index"]]))
            elif link := direct_link(source.get("url", "")):
                wants.sources.append(Source(name, marker, file=link))
            else:
                kind = "a git repository" if "git" in source else "a folder or an archive"
                wants.unbuilt[name] = f"comes from {kind} (tool.uv.sources)"
    return wants


def _name(text: str | None) -> str | None:
    return text and canonicalize_name(text)


def _folded(table: Table) -> Table:
    return {canonicalize_name(key): value for key, value in table.items()}


def _requirements(
    path: Path, document: Table, extras: Sequence[str], groups: Sequence[str]
) -> Iterator[Requirement]:
    own = document.get("project", {})
    tables = {
        "extra": _folded(own.get("optional-dependencies", {})),
        "group": _folded(document.get("dependency-groups", {})),
    }
    seen = set()

    def listed(kind: str, name: str) -> Iterator[Requirement]:
        if name not in tables[kind]:
            raise messages.unknown_choice(path, kind, name, tables[kind])
        if (kind, name) not in seen:
            seen.add((kind, name))
            yield from expand(tables[kind][name])

    def expand(entries: list[Any]) -> Iterator[Requirement]:
        if not isinstance(entries, list):
            raise ValueError("dependencies must be a list")
        for entry in entries:
            if isinstance(entry, dict):
                yield from listed("group", canonicalize_name(entry["include-group"]))
            elif project(requirement := Requirement(entry)) != _name(own.get("name")):
                yield requirement
            else:  # An extra may ask for others of the project's own.
                for extra in sorted(requirement.extras):
                    yield from listed("extra", canonicalize_name(extra))

    yield from expand(own.get("dependencies", []))
    for kind, names in (("extra", extras), ("group", groups)):
        for name in names:
            yield from listed(kind, name)
