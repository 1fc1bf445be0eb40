"""Compares a lock's files with what their indexes list."""

from collections.abc import Mapping
from dataclasses import replace

from wheelmoor.tools.pins.file.records import Recorder, other_hash
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import UvError


def with_indexes(
    recorder: Recorder, target: PinTarget, packages: Mapping[str, ResolvedPackage]
) -> dict[str, ResolvedPackage]:
    """The packages, with the default index named for those that it has. Raises if a hash differs.

    A pylock.toml need not name indexes. An index that can't be reached is passed over, since Nix
    checks the hashes anyway.
    """
    session, result = recorder.session, dict(packages)
    groups: dict[tuple[str | None, str], list[ResolvedPackage]] = {}
    for package in packages.values():
        if package.index or urls.content_path(package.location):
            place = package.location.partition("/packages/")[0] if not package.index else ""
            groups.setdefault((package.index, place), []).append(package)
    for (index, _), group in groups.items():
        wheels = [p for p in group if p.kind == "wheel"]
        lines = [
            f"{p.name}=={p.version}" for p in wheels if not (index and recorder.previous_record(p))
        ]
        if not lines:
            continue
        try:
            listed = resolve.wheels_for(session, session.uv_for_index(index), lines, target)
        except UvError:
            continue
        twins = [(p, listed[p.filename]) for p in wheels if p.filename in listed]
        if not index and any(p.location == twin.location for p, twin in twins):
            index = session.default_index
            result |= {p.name: replace(p, index=index) for p in group}
        if not index:
            continue
        for package, twin in twins:
            for algorithm in package.hashes.keys() & twin.hashes.keys():
                if package.hashes[algorithm] != twin.hashes[algorithm]:
                    raise other_hash(package, algorithm, twin.hashes[algorithm])
    return result
