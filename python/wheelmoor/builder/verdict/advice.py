"""The renderer of each route, with the lines of Nix that end a failed build's log."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from wheelmoor.builder.verdict.sentences import FOR_INSTALLED_WHEELS, WITHOUT_DLOPEN
from wheelmoor.builder.wheel.install.settings import InstallSettings
from wheelmoor.core import nix, paste
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.renderer import HookRenderer
from wheelmoor.core.settings import Settings

Advice = Mapping[str, tuple[Settings | InstallSettings, Sequence[Suggestion]]]
"""Maps a wheel's name to its present settings and the values that it is advised to add to them."""

_IN_A_PROJECT = "add to `settings` in flake.nix, or to the buildPinnedEnv call"


class ReleaseRenderer(HookRenderer):
    """For the user of buildPinnedWheel, or of one of our packages."""

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        """The lines of Nix that apply the advice.

        `release` names the package's main wheel, which is changed directly and needs no override.
        `failed` names the packages with errors, which only the subclasses use.
        """
        own: list[str] = []
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            site = settings.site if isinstance(settings, Settings) else ""
            attributes = paste.attributes(settings, suggestions)
            if name == release:
                own += paste.inputs(site, suggestions) + attributes
            else:
                lines = paste.inputs(site, suggestions, adds_to_old=True) + attributes
                overrides += _override(name, "overridePythonAttrs", lines)
        return paste.under("give the package", own + _as_overrides(overrides))


class ProjectRenderer(ReleaseRenderer):
    """For the user of buildPinnedEnv."""

    sentences: ClassVar[Mapping[str, str]] = {
        **ReleaseRenderer.sentences,
        **FOR_INSTALLED_WHEELS,
        **WITHOUT_DLOPEN,
        "absent-requirement": "Add {name} to your requirements, and pin again.",
        "clear-stack": "Take the library out of {keep_execstack}.",
        "library-inputs": "`libraries.{package}`",
        "requirement-inputs": "your requirements",
        "tkinter-inputs": "`extraPackages`",
    }

    def __init__(self, unchecked: Sequence[str]) -> None:
        self.unchecked = unchecked

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        libraries: list[str] = []
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            libraries += paste.binding(f"libraries.{nix.key(name)} =", paste.packages(suggestions))
            others = [(setting, value) for setting, value in suggestions if setting != "dlopen"]
            overrides += _override(name, "overridePythonAttrs", paste.attributes(settings, others))
        remedies = paste.under(_IN_A_PROJECT, libraries + _as_overrides(overrides))
        return remedies + self._to_uncheck(failed, _IN_A_PROJECT)

    def _to_uncheck(self, failed: Sequence[str], instruction: str) -> list[str]:
        if not failed:
            return []
        names = " ".join(map(nix.string, sorted({*self.unchecked, *failed})))
        return [f"To make these errors warnings, {instruction}:", f"  unchecked = [ {names} ];"]


class Uv2nixRenderer(ProjectRenderer):
    """For the user of the uv2nix overlay."""

    sentences: ClassVar[Mapping[str, str]] = {
        **ReleaseRenderer.sentences,
        **FOR_INSTALLED_WHEELS,
        "clear-stack": ProjectRenderer.sentences["clear-stack"],
        "requirement-inputs": "your requirements",
    }

    def to_paste(self, advice: Advice, release: str = "", failed: Sequence[str] = ()) -> list[str]:
        overrides: list[str] = []
        for name, (settings, suggestions) in advice.items():
            lines = paste.binding("buildInputs = old.buildInputs ++", paste.packages(suggestions))
            lines += paste.attributes(settings, suggestions)
            overrides += _override(name, "overrideAttrs", lines)
        remedies = paste.under("add to your overlay", overrides)
        return remedies + self._to_uncheck(failed, "add to your overlay")


def _override(name: str, method: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    key = nix.key(name)
    return [f"{key} = prev.{key}.{method} (old: {{", *paste.indented(lines), "});"]


def _as_overrides(lines: Sequence[str]) -> list[str]:
    return ["overrides = final: prev: {", *paste.indented(lines), "};"] if lines else []
