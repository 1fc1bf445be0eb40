"""The lines of Nix that end a failed build's log, and mend it when they are pasted."""

import re
from collections.abc import Iterable

from wheelmoor import nix, wording
from wheelmoor.errors import Setting
from wheelmoor.plan.model import Plan
from wheelmoor.settings import OPTIONS


def lines(wanted: Iterable[tuple[Plan, Iterable[Setting]]]) -> list[str]:
    """For a package and for members of its pin. There are none at a prompt."""
    own: list[str] = []
    members: list[str] = []
    is_uv2nix = False
    for plan, settings in wanted if wording.in_nix else ():
        bindings = _bindings(plan, settings)
        if bindings and plan.wheel and plan.is_member:
            is_uv2nix, name = plan.route == "uv2nix", plan.wheel.name
            name = name if re.fullmatch(r"[a-z][\w-]*", name) else nix.string(name)
            method = "overrideAttrs" if is_uv2nix else "overridePythonAttrs"
            members += [f"{name} = prev.{name}.{method} {{", *_indented(bindings), "};"]
        else:
            own += bindings
    if is_uv2nix:
        return ["If that is what you want, add to your overlay:", *_indented(members)]
    if members:
        own += ["overrides = final: prev: {", *_indented(members), "};"]
    return ["If that is what you want, give the package:", *_indented(own)] if own else []


def _bindings(plan: Plan, settings: Iterable[Setting]) -> list[str]:
    """They repeat the present values, so they can take their place."""
    lists: dict[str, list[str]] = {}
    for name, value in settings:
        lists.setdefault(OPTIONS[name].attribute, list(getattr(plan.settings, name))).append(value)
    found = []
    for attribute, values in sorted(lists.items()):
        items = list(map(nix.string, dict.fromkeys(values)))
        line = f"{attribute} = [ {' '.join(items)} ];"
        found += [line] if len(line) <= 90 else [f"{attribute} = [", *_indented(items), "];"]
    return found


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
