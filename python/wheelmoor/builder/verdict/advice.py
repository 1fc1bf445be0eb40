"""How advice is worded on each route, and the lines of Nix that end a failed build's log."""

import re
from collections.abc import Mapping, Sequence

from wheelmoor.builder.wheel.install.settings import InstallSettings
from wheelmoor.core import nix, paste, wording
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.settings import Settings

Advice = Mapping[str, tuple[Settings | InstallSettings, Sequence[Suggestion]]]
"""For some wheels, by name: their settings, and what to add to those."""

_IN_A_PROJECT = "add to `settings` in flake.nix, or to the buildPinnedEnv call"


class ReleaseReader(wording.NixReader):
    """The user of buildPinnedWheel, or of one of our packages."""

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        """`release` is the wheel that is the package itself. `failed` are those with errors."""
        own: list[str] = []
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            if name == release:
                own += paste.binding("buildInputs =", paste.packages(suggestions))
                own += paste.attributes(settings, suggestions)
            else:
                lines = _inputs(suggestions) + paste.attributes(settings, suggestions)
                overrides += _override(name, "overridePythonAttrs", lines)
        return paste.under("give the package", own + _as_overrides(overrides))


class ProjectReader(ReleaseReader):
    """The user of buildPinnedEnv."""

    where_tkinter_goes = "`extraPackages`"
    must_declare_dlopen = False
    sees_only_runtime_dependencies = False

    def __init__(self, unchecked: Sequence[str]) -> None:
        self.unchecked = unchecked

    def where_requirements_go(self) -> str:
        return "your requirements"

    def where_libraries_go(self, package: str) -> str:
        return f"`libraries.{package}`"

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        libraries: list[str] = []
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            libraries += paste.binding(f"libraries.{_key(name)} =", paste.packages(suggestions))
            overrides += _override(
                name, "overridePythonAttrs", paste.attributes(settings, suggestions)
            )
        remedies = paste.under(_IN_A_PROJECT, libraries + _as_overrides(overrides))
        return remedies + self._to_uncheck(failed, _IN_A_PROJECT)

    def _to_uncheck(self, failed: Sequence[str], instruction: str) -> list[str]:
        if not failed:
            return []
        names = " ".join(map(nix.string, sorted({*self.unchecked, *failed})))
        return [f"To make these errors warnings, {instruction}:", f"  unchecked = [ {names} ];"]


class Uv2nixReader(ProjectReader):
    where_tkinter_goes = wording.Reader.where_tkinter_goes
    must_declare_dlopen = True

    def where_libraries_go(self, package: str) -> str:
        return "the inputs (`buildInputs`)"

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            lines = _inputs(suggestions) + paste.attributes(settings, suggestions)
            overrides += _override(name, "overrideAttrs", lines)
        remedies = paste.under("add to your overlay", overrides)
        return remedies + self._to_uncheck(failed, "add to your overlay")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[a-z][\w-]*", name) else nix.string(name)


def _inputs(suggestions: Sequence[Suggestion]) -> list[str]:
    return paste.binding("buildInputs = old.buildInputs ++", paste.packages(suggestions))


def _override(name: str, method: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    return [f"{_key(name)} = prev.{_key(name)}.{method} (old: {{", *paste.indented(lines), "});"]


def _as_overrides(lines: Sequence[str]) -> list[str]:
    return ["overrides = final: prev: {", *paste.indented(lines), "};"] if lines else []
