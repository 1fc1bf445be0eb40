"""Compares a lock's files with what their indexes list."""

from collections.abc import Mapping
from dataclasses import replace

from wheelmoor.tools.pins.file.records import Records, other_hash
from wheelmoor.tools.pins.graph.package import Package
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.uv import resolve
from wheelmoor.tools.pins.uv.run import Failed


def with_indexes(
    records: Records, target: Target, packages: Mapping[str, Package]
) -> dict[str, Package]:
    """The packages, with the default index named for those that it has. Raises if a hash differs.

    A pylock need not name indexes. One that can't be asked is no fault: Nix checks the hashes.
    """
    session, result = records.session, dict(packages)
    groups: dict[tuple[str | None, str], list[Package]] = {}
    for package in packages.values():
        if package.index or urls.content_path(package.location):
            place = package.location.partition("/packages/")[0] if not package.index else ""
            groups.setdefault((package.index, place), []).append(package)
    for (index, _), group in groups.items():
        wheels = [p for p in group if p.kind == "wheel"]
        lines = [f"{p.name}=={p.version}" for p in wheels if not (index and records.held(p))]
        if not lines:
            continue
        try:
            listed = resolve.wheels_for(session, session.only(index), lines, target)
        except Failed:
            continue
        twins = [(p, listed[p.filename]) for p in wheels if p.filename in listed]
        if not index and any(p.location == twin.location for p, twin in twins):
            index = session.site[1].urls[0]
            result |= {p.name: replace(p, index=index) for p in group}
        for package, twin in twins if index else ():
            for algorithm in package.hashes.keys() & twin.hashes.keys():
                if package.hashes[algorithm] != twin.hashes[algorithm]:
                    raise other_hash(package, algorithm, twin.hashes[algorithm])
    return result
