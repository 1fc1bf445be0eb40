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
    by_name: dict[str, tuple[Plan, list[Setting]]] = {}
    for plan, settings in wanted if wording.in_nix() else ():
        by_name.setdefault(plan.name, (plan, []))[1].extend(settings)
    for plan, settings in by_name.values():
        lists: dict[str, list[str]] = {}
        for setting, value in settings:
            # They repeat the present values, so they can take their place.
            present = [] if setting == "libraries" else getattr(plan.settings, setting)
            lists.setdefault(setting, list(present)).append(value)
        packages = [f"pkgs.{attribute}" for attribute in lists.pop("libraries", ())]
        bindings = [
            line
            for setting, values in sorted(lists.items())
            for line in _binding(f"{OPTIONS[setting].attribute} =", map(nix.string, values))
        ]
        if not plan.is_member:
            own += _binding("buildInputs =", packages) + bindings
            continue
        name = plan.name if re.fullmatch(r"[a-z][\w-]*", plan.name) else nix.string(plan.name)
        if wording.reader == "project":
            own += _binding(f"libraries.{name} =", packages)
        else:
            bindings = _binding("buildInputs = old.buildInputs ++", packages) + bindings
        if bindings:
            method = "overrideAttrs" if wording.reader == "uv2nix" else "overridePythonAttrs"
            members += [f"{name} = prev.{name}.{method} (old: {{", *_indented(bindings), "});"]
    if members and wording.reader == "uv2nix":
        return ["If that is what you want, add to your overlay:", *_indented(members)]
    if members:
        own += ["overrides = final: prev: {", *_indented(members), "};"]
    what = "buildPinnedEnv" if wording.reader == "project" else "the package"
    return [f"If that is what you want, give {what}:", *_indented(own)] if own else []


def _binding(start: str, values: Iterable[str]) -> list[str]:
    items = list(dict.fromkeys(values))
    line = f"{start} [ {' '.join(items)} ];"
    if len(line) > 90:
        return [f"{start} [", *_indented(items), "];"]
    return [line] if items else []


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
