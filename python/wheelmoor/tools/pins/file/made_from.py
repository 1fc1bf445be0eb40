"""Records what a build needs to tell whether a project's pin has gone stale."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from wheelmoor.builder.pin import requirements
from wheelmoor.builder.pin.documents import Unreadable
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.fit import Mismatch
from wheelmoor.builder.pin.stale import Comparison
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.repository import FlakeView, submodules

Computed = Mapping[str, Sequence[str]]
"""The Requires-Dist of the local packages that have no pyproject.toml which states it."""


def recorded(
    pin: Pin, view: FlakeView, computed: Computed, links: Mapping[str, str | None]
) -> tuple[Pin, list[Mismatch]]:
    """The pin with its `made_from`, and the ways in which it already differs from its project.

    A new pin differs where uv has decided so, as when UV_OVERRIDE replaces a requirement. Pinning
    again would not mend that, so the pin lists it as `overruled`. `links` has the package of each
    path and URL.
    """
    named = {requirements.digest(link): name for link, name in links.items() if name}
    files = Files(view.pin_folder, view.is_hidden)
    comparison = Comparison(vars(replace(pin, made_from={"links": named})), files, computed)
    record = comparison.pin["made_from"]
    record |= {"links": comparison.links(), "settings": comparison.digests()}
    mismatches = comparison.mismatches()
    wheels = [s["location"] for s in pin.sources.values() if s.get("location", "").endswith(".whl")]
    read = {path for name in (*files.read, *wheels) for path in view.with_links(files.path(name))}
    record["files"] = {files.name(path): view.state(path) for path in read}
    record["watched"] = sorted(files.watched - record["files"].keys())
    record["removed_submodules"] = sorted(path for path, kept in submodules().items() if not kept)
    record["overruled"] = sorted(mismatch.key for mismatch in mismatches)
    return replace(
        pin, made_from={key: value for key, value in record.items() if value}
    ), mismatches


def why_stale(previous: Pin, fresh: Pin, view: FlakeView, computed: Computed) -> Iterator[str]:
    """What a build would say of the `previous` pin."""
    try:
        comparison = Comparison(vars(previous), Files(view.pin_folder, view.is_hidden), computed)
        yield from (mismatch.text for mismatch in comparison.not_overruled())
    except Unreadable as error:
        yield str(error)
    if not previous.made_from:
        return
    before, watched = previous.made_from.get("files", {}), previous.made_from.get("watched", ())
    for name, state in fresh.made_from.get("files", {}).items():
        if name not in before and not any(fnmatchcase(name, pattern) for pattern in watched):
            yield f"it was not made from {name}"
        elif before.get(name, state) != state:
            yield f"git now treats {name} otherwise"
