"""Walks a project's requirements transitively.

`wheelmoor pin` uses this to record a pin's dependency edges, and a build uses it to check them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin import requirements
from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.pyproject import Part, Pyproject
from wheelmoor.builder.pin.requirements import package_name

Node = tuple[str, str]
"""A package and one of its extras. The extra "" is the package itself."""
Walked = dict[Node, Sequence[Requirement]]
Holds = Callable[..., bool]
"""Evaluates a marker for one target, with `extra=` if one is asked for."""


def walk(
    roots: Iterable[Requirement], needs: Callable[[str, str], Sequence[Requirement]]
) -> Walked:
    """Each package and extra that the roots lead to, with what it requires."""
    found: Walked = {}
    pending = list(roots)
    while pending:
        requirement = pending.pop()
        name = package_name(requirement)
        for extra in ("", *map(canonicalize_name, requirement.extras)):
            if (name, extra) not in found:
                found[name, extra] = needs(name, extra)
                pending += found[name, extra]
    return found


def edges(walked: Walked) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for (name, _), needed in walked.items():
        found.setdefault(name, set()).update(map(package_name, needed))
    return found


def for_extra(declared: Iterable[Requirement], extra: str, holds: Holds) -> list[Requirement]:
    """The requirements that the extra adds to a package. For the extra "", its plain ones."""
    return [
        item
        for item in declared
        if holds(item.marker, extra=extra) and not (extra and holds(item.marker, extra=""))
    ]


class ProjectWalk:
    """Walks a project on one target, with the overrides of its settings.

    `versions` has the version of each of the target's packages, and `folders` says where the local
    ones are. `links` gives the name of the package at a path or URL. `metadata` gives what a
    package requires under an extra, or None if that is not known. It is called only if neither a
    pyproject.toml nor `dependency-metadata` states the requirements.
    """

    def __init__(
        self,
        declared: Declared,
        holds: Holds,
        versions: Mapping[str, str],
        folders: Mapping[str, Path],
        links: Callable[[str], str | None],
        metadata: Callable[[str, str], Sequence[Requirement] | None],
    ) -> None:
        self._declared, self._holds, self._versions = declared, holds, versions
        self._links, self._metadata = links, metadata
        self.projects = {n: one for n, one in declared.projects.items() if n not in versions}
        """The local projects by name, including those that are not installed as packages."""
        for name, folder in folders.items():
            self.projects[name] = Pyproject(declared.files, folder / "pyproject.toml")
        if own := declared.project:
            names = (name for name, folder in folders.items() if folder == own.folder)
            self.own_name = next(names, own.name)
            self.projects[self.own_name] = own
        else:
            self.own_name = ""
        self.is_complete = declared.is_complete
        """False once some requirements could not be read."""
        self.unknown: set[Node] = set()
        self.links: dict[str, str | None] = {}
        """Each path or URL in the requirements walked so far, and its package's name if known."""
        self._needs: Walked = {}

    def roots(self, part: Part) -> list[Requirement]:
        """The requirements that the walk starts from for BASE, an extra or a group."""
        listed = self._declared.listed(part)
        self.is_complete &= listed.is_complete
        stated = [item for item in listed.requirements if self._holds(item.marker)]
        own = self._declared.project
        kind, name = part
        # A workspace whose root is no project stands for all of its members.
        members = own.members() if own and not self.own_name else []
        names = [self.own_name] if self.own_name else [one.name for one in members if one.name]
        if kind == "extras":
            return [item for owner in names for item in self.needs(owner, name)]
        if own and kind == "groups":
            groups = [own.group(name)]
            if self._declared.lock:
                groups += [member.group(name) for member in members]
            if None in groups or name in own.poetry_groups:
                self.is_complete = False
            lines = self._declared.tool_groups.get(name, ())
            groups.append(list(map(requirements.parse, lines)))
            stated += [item for group in groups for item in group or () if self._holds(item.marker)]
        if own and part == BASE:
            if not self.own_name and own.is_dynamic:
                self.is_complete = False
            return [*self._named_and_overridden(stated), *map(requirements.by_name, names)]
        return self._named_and_overridden(stated)

    def needs(self, name: str, extra: str) -> Sequence[Requirement]:
        """What the package requires under the extra, after overrides."""
        if (name, extra) not in self._needs:
            stated = self._stated(name, extra)
            if stated is None:
                self.unknown.add((name, extra))
                self.is_complete = False
            self._needs[name, extra] = self._named_and_overridden(stated or ())
        return self._needs[name, extra]

    def _stated(self, name: str, extra: str) -> Sequence[Requirement] | None:
        replaced = self._declared.settings.metadata(name, self._versions.get(name, ""))
        if replaced is not None:
            return for_extra(replaced, extra, self._holds)
        local = self.projects.get(name)
        if local and local.name and not local.is_dynamic:
            return for_extra(local.requirements(), extra, self._holds)
        if name in self._versions:
            return self._metadata(name, extra)
        return None if local else []

    def _named_and_overridden(self, stated: Iterable[Requirement]) -> list[Requirement]:
        """The requirements with a name for each bare path or URL, and with overrides applied."""
        found = []
        for item in stated:
            if item.url:
                name = self.links[item.url] = package_name(item) or self._links(item.url)
                if not name:
                    self.is_complete = False
                    continue
                if not item.name:
                    item = requirements.parse(f"{name}[{','.join(item.extras)}]")
            applied = self._declared.settings.applied(item)
            found += [one for one in applied if one is item or self._holds(one.marker)]
        return found
