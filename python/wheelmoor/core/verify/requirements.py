"""Do the installed versions satisfy what a package's metadata requires?"""

import fnmatch
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.verify import messages


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    requires: tuple[str, ...]
    requires_python: str


class Unmet(NamedTuple):
    requirement: str
    fault: messages.Fault


@dataclass
class Checked:
    checked: int = 0
    unmet: list[Unmet] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    """The project name in each requirement that was read, even if its marker does not apply."""


def distributions(site: Path, files: frozenset[str] | None = None) -> list[Distribution]:
    """The distributions that the `.dist-info` and `.egg-info` entries in `site` describe.

    If `files` is given, only those whose METADATA is among `files` are returned.
    """
    if files is None:
        paths = [*site.glob("*.dist-info"), *site.glob("*.egg-info")]
    else:
        named = (Path(file).parent for file in files if file.endswith(".dist-info/METADATA"))
        paths = [path for path in named if path.parent == site]
    found = []
    for path in sorted(paths):
        if path.is_dir() and not any((path / n).exists() for n in ("METADATA", "PKG-INFO")):
            continue
        try:
            source = metadata.PathDistribution(path)
            # `source.metadata` parses the file on each access, so it is read only once.
            fields = source.metadata
            name, version, python = (
                (fields.get_all(key) or [""])[0] for key in ("Name", "Version", "Requires-Python")
            )
            requires = fields.get_all("Requires-Dist") or source.requires or ()
            found.append(Distribution(name, version, tuple(requires), python))
        except UnicodeDecodeError:
            raise WheelmoorError(f"the metadata in {path} is not UTF-8; re-encode it") from None
    return found


def mentions(distribution: Distribution, names: Sequence[str]) -> bool:
    """Whether the distribution requires any project in `names`. Markers are ignored."""
    return any(matches(_leading_name(text), n) for text in distribution.requires for n in names)


def matches(name: str, glob: str) -> bool:
    """Compare project names as installers do: case and the kind of separator do not count."""
    return fnmatch.fnmatchcase(canonicalize_name(name), canonicalize_name(glob))


def check(
    own: Sequence[Distribution],
    dependencies: Sequence[Distribution],
    markers: Mapping[str, str],
    *,
    relax: Sequence[str] = (),
    ignore: Sequence[str] = (),
    only: Sequence[str] | None = None,
) -> Checked:
    """Checks the requirements of `own`, and those of the extras that these requirements ask for.

    A dependency's unconditional requirements are left to that dependency's own build. If `only` is
    given, requirements on projects that it does not list are skipped too.
    """
    installed = {canonicalize_name(d.name): d for d in reversed([*own, *dependencies])}
    result = Checked()
    for distribution in own:
        result.unmet += _unmet_python(distribution, markers["python_full_version"], relax)
    pending = deque((distribution, "") for distribution in own)
    seen = set(pending)
    while pending:
        distribution, extra = pending.popleft()
        who = f"{distribution.name}[{extra}]" if extra else distribution.name
        for text in distribution.requires:
            name = _leading_name(text)
            result.named.add(name)
            if any(matches(name, glob) for glob in ignore):
                continue
            if only is not None and not any(matches(name, other) for other in only):
                continue
            try:
                requirement = Requirement(text)
                if not _applies(requirement, markers, extra):
                    continue
            except (
                InvalidRequirement,
                InvalidVersion,
                UndefinedComparison,
                UndefinedEnvironmentName,
            ) as error:
                fault = messages.malformed_requirement(who, name, str(error).splitlines()[0])
                result.unmet.append(Unmet(text, fault))
                continue
            result.checked += 1
            provider = installed.get(canonicalize_name(requirement.name))
            result.unmet += _unmet(who, requirement, provider, relax)
            for wanted in sorted(requirement.extras):
                if provider and (provider, wanted) not in seen:
                    seen.add((provider, wanted))
                    pending.append((provider, wanted))
    return result


def _leading_name(text: str) -> str:
    end = next((i for i, c in enumerate(text) if not (c.isalnum() or c in "-_.")), len(text))
    return text[:end]


def _applies(requirement: Requirement, markers: Mapping[str, str], extra: str) -> bool:
    """Whether the requirement applies to this interpreter.

    If `extra` is given, it counts only if it applies with that extra and not without it.
    """
    marker = requirement.marker
    always = marker is None or marker.evaluate({**markers, "extra": ""})
    if not extra:
        return always
    return not always and marker is not None and marker.evaluate({**markers, "extra": extra})


def _satisfies(version: str, bound: SpecifierSet) -> bool:
    try:
        return not bound or bound.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return False


def _unmet(
    who: str, requirement: Requirement, provider: Distribution | None, relax: Sequence[str]
) -> Iterator[Unmet]:
    name, bound = requirement.name, requirement.specifier
    if provider is None:
        yield Unmet(f"{name}{bound}", messages.absent_requirement(who, name))
    elif not _satisfies(provider.version, bound) and not any(matches(name, g) for g in relax):
        yield Unmet(f"{name}{bound}", messages.wrong_version(who, name, provider.version))


def _unmet_python(
    distribution: Distribution, version: str, relax: Sequence[str]
) -> Iterator[Unmet]:
    try:
        bound = SpecifierSet(distribution.requires_python)
    except InvalidSpecifier:
        return  # Installers ignore a malformed Requires-Python too.
    if not _satisfies(version, bound) and "python" not in relax:
        yield Unmet(f"python{bound}", messages.wrong_python(distribution.name, version))
