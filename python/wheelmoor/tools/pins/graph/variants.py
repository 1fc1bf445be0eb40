"""A project's variants: one for each of the extras that `[tool.uv] conflicts` keeps apart.

That is uv's way to choose a torch, as with a `cpu` and a `gpu` extra.
Each variant is a resolution of its own.
"""

from collections.abc import Sequence

from wheelmoor.builder.pin.declared import Declared
from wheelmoor.builder.pin.pyproject import Part
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.file.pinfile import Pin, Record
from wheelmoor.tools.pins.request import PinOptions


class Variants:
    """Finds the variants, and edits `request` to match.

    Its `variant` becomes the default one, and its `extras` lose those that are variants.
    """

    def __init__(
        self, declared: Declared, request: Record, previous: Pin | None, options: PinOptions
    ) -> None:
        self._request = request
        self.names = [""]
        """The variants' names, the default one first. It is [""] if there are no variants."""
        self.why_default = ""
        is_uvs = not declared.lock or declared.lock.path.name == "uv.lock"
        self._sets = declared.project.conflicts() if declared.project and is_uvs else []
        found = (name for parts in self._sets for kind, name in parts if kind == "extras")
        self._extras = list(dict.fromkeys(found))

        extras = request["extras"]
        remembered = previous.request.get("variant", "") if previous else ""
        wants_all = remembered or options.all_variants
        if not self._extras or (self._is_settled_by(extras) and not wants_all):
            return
        default, self.why_default = self._default(extras, remembered)
        if previous and extras == [default]:  # To choose a variant drops no other extra.
            extras = previous.request["extras"]
        request["variant"] = default
        request["extras"] = [name for name in extras if name not in self._extras]
        self.names = [default, *(name for name in self._extras if name != default)]

    def parts(self, variant: str) -> tuple[list[Part], list[Part]]:
        """The parts that the variant always has, and those that an environment may leave out."""
        optional = [
            Part(kind, name) for kind in ("extras", "groups") for name in self._request[kind]
        ]
        if not variant:
            return [], optional
        own = Part("extras", variant)
        return [own], [part for part in optional if not self._conflict(own, part)]

    def _conflict(self, one: Part, other: Part) -> bool:
        return one != other and any(one in parts and other in parts for parts in self._sets)

    def _is_settled_by(self, extras: Sequence[str]) -> bool:
        """Whether the extras include conflicting ones, such as `cpu`, but no two that conflict."""
        named = [Part("extras", name) for name in extras if name in self._extras]
        return bool(named) and not any(self._conflict(a, b) for a in named for b in named)

    def _default(self, named: Sequence[str], remembered: str) -> tuple[str, str]:
        """The default variant, and why. `named` are the extras that the user has asked for."""
        chosen = [name for name in named if name in self._extras]
        if "default" in self._extras:
            if chosen and "default" not in chosen:
                raise UsageError(
                    f"{chosen[0]} can't be the default variant, as `.#default` is the extra that "
                    f"is named default. Use `.#{chosen[0]}`, or rename that extra."
                )
            return "default", "that is its name"
        if len(chosen) == 1:
            return chosen[0], "you named it"
        if remembered in self._extras:
            return remembered, "it was before"
        if on_cpu := [name for name in self._extras if "cpu" in name]:
            return on_cpu[0], "its name has `cpu` in it"
        return self._extras[0], "the project lists it first"
