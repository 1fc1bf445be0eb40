"""A project's variants: one for each of the extras that `[tool.uv] conflicts` keeps apart.

That is uv's way to choose a torch, as with a `cpu` and a `gpu` extra.
Each variant is a resolution of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from wheelmoor.builder.environment.declared import Part
from wheelmoor.tools.pins.uv.settings import Table


@dataclass(frozen=True)
class Conflicts:
    sets: Sequence[Sequence[Part]]
    """No two parts of one set may be installed together."""

    @property
    def extras(self) -> list[str]:
        """In the project's order."""
        found = (name for parts in self.sets for kind, name in parts if kind == "extras")
        return list(dict.fromkeys(found))

    def between(self, one: Part, other: Part) -> bool:
        return one != other and any(one in parts and other in parts for parts in self.sets)

    def is_settled_by(self, extras: Sequence[str]) -> bool:
        """Whether these extras take a side, and can all be installed together."""
        named = [("extras", name) for name in extras if name in self.extras]
        return bool(named) and not any(self.between(a, b) for a in named for b in named)

    def default(self, named: Sequence[str], remembered: str) -> tuple[str, str]:
        """The default variant, and why. `named` are the extras that the user has asked for."""
        if len(chosen := [name for name in named if name in self.extras]) == 1:
            return chosen[0], "you named it"
        if remembered in self.extras:
            return remembered, "it was before"
        if on_cpu := [name for name in self.extras if "cpu" in name]:
            return on_cpu[0], "its name has `cpu` in it"
        return self.extras[0], "the project lists it first"


def conflicts_in(document: Table) -> Conflicts:
    """Those between the project's own extras and groups."""
    own = canonicalize_name(document.get("project", {}).get("name", ""))
    return Conflicts(
        [
            [
                (f"{kind}s", canonicalize_name(item[kind]))
                for item in items
                for kind in ("extra", "group")
                if kind in item and canonicalize_name(item.get("package", own)) == own
            ]
            for items in document.get("tool", {}).get("uv", {}).get("conflicts", ())
        ]
    )
