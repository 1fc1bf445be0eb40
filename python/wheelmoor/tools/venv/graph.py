"""Works out each project's facts and dependencies, as pkgs/builder/lib/graph.nix does.

Both files are tested on tests/unit/tools/venv/graph-cases.json.
"""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheelmoor.builder.verdict.roles import reach
from wheelmoor.tools.facts import DATA, Facts, facts_for, family


@dataclass(frozen=True)
class Node:
    facts: Facts
    traits: set[str]
    closure: set[str]
    """Itself, and every installed project that it requires, however indirectly."""
    opened: list[str]
    """The projects whose libraries it opens by name."""
    other_cuda: set[str]
    """The variants of this project, and of those in `opened`, for other versions of CUDA.

    This project takes no library from them.
    """


def requirements(
    declared: Mapping[str, Iterable[str]], markers: Mapping[str, str]
) -> dict[str, set[str]]:
    """What each project requires here, with the extras that other projects ask of it."""
    found: dict[str, set[str]] = {name: set() for name in declared}
    wanted = [(name, "") for name in declared]
    for name, extra in wanted:  # It grows meanwhile.
        for text in declared.get(name, ()):
            with contextlib.suppress(ValueError, KeyError):  # A malformed one asks for nothing.
                one = Requirement(text)
                if not one.marker or one.marker.evaluate({**markers, "extra": extra}):
                    found[name].add(other := canonicalize_name(one.name))
                    wanted += [(other, e) for e in one.extras if (other, e) not in wanted]
    return found


def _of_family(names: Iterable[str], asker: str, wanted: str) -> list[str]:
    """Returns the names in the family `wanted`, preferring the one for `asker`'s CUDA version."""
    found = sorted(name for name in names if family(name) == wanted)
    twin = wanted + asker.removeprefix(family(asker))
    return next(([name] for name in (twin, wanted) if name in found), found)


def nodes(
    versions: Mapping[str, str], requires: Mapping[str, Iterable[str]], system: str
) -> dict[str, Node]:
    plain = {name: facts_for(name, version, system) for name, version in versions.items()}
    edges = {name: [*requires[name], *plain[name].get("requires", ())] for name in versions}
    closures = {name: reach(name, edges) for name in versions}

    def node(name: str) -> Node:
        closure = closures[name]
        traits = {"compiler", *(t for other in closure for t in plain[other].get("gives", ()))}
        facts = facts_for(name, versions[name], system, traits)
        opens = [(e, _of_family(versions, name, e.get("from", ""))) for e in facts.get("opens", ())]
        facts["opens"] = [edge for edge, holders in opens if holders or "from" not in edge]
        opened = [holder for _, holders in opens for holder in holders]
        families = set(map(family, [name, *opened]))
        other_cuda = {other for other in versions if family(other) in families} - {
            *closure,
            *opened,
        }
        for glob in facts.get("librariesOnly", ()):
            opened += sorted(o for o in versions.keys() - closure if fnmatchcase(o, glob))
        # The facts' scripts need the packages in the fact `requires`, which no installer adds. So
        # the scripts are kept only if all those packages are installed.
        has_all = versions.keys() >= set(facts.get("requires", ()))
        facts["scripts"] = [str(DATA / script) for script in facts.get("scripts", ()) if has_all]
        return Node(facts, traits, closure, list(dict.fromkeys(opened)), other_cuda)

    return {name: node(name) for name in versions}
