"""A wheel with its facts. This is the only module of a build that interprets the facts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from wheelmoor.builder.gpu import inject
from wheelmoor.builder.wheel.install.edits import Edit, parse_edit
from wheelmoor.core.settings import Settings


@dataclass(frozen=True)
class Wheel:
    """A wheel and its facts.

    Their paths and globs are relative to site-packages, or are bin/NAME.
    """

    name: str
    version: str
    facts: Mapping[str, Any]
    """The facts that apply to this wheel. docs/maintainers/facts.md lists the keys.

    Nix has made the paths in `scripts` absolute, and has dropped each entry of `opens` whose `from`
    project is absent.
    """
    tools: Mapping[str, str] = field(default_factory=dict)
    """The programs that its facts name as @cc@, @cxx@ and @ninja@."""
    is_own: bool = False
    """Whether it is built from the user's own folder."""

    def _fact(self, key: str, default: Any = ()) -> Any:
        return self.facts.get(key, default)

    def _with_tools(self, text: str) -> str:
        for name, path in self.tools.items():
            text = text.replace(f"@{name}@", path)
        return text

    def added_to(self, settings: Settings) -> Settings:
        """The user's settings, with what the facts add to them."""
        names = [name for edge in self._fact("opens") for name in edge.get("names", ())]
        return replace(
            settings,
            allow_missing=[*settings.allow_missing, *self._fact("optional")],
            dlopen=[*(f"{self._fact('opener')}={name}" for name in names), *settings.dlopen],
            modules=settings.modules or self._fact("imports"),
            relax=[*self.relax, *settings.relax],
            scripts=[*self._fact("scripts"), *settings.scripts],
            skip_extensions=[*self._fact("excused"), *settings.skip_extensions],
            # The GPU driver is turned off, because without a sandbox a check would load the build
            # machine's driver, which lies outside the store.
            environment=["WHEELMOOR_DRIVER=off", *settings.environment],
        )

    @property
    def edits(self) -> list[Edit]:
        def prepared(record: Mapping[str, Any]) -> dict[str, Any]:
            changed = {"to": self._with_tools(record["to"])} if "to" in record else {}
            return {**record, **changed}

        return [
            parse_edit(
                prepared(edit)
                | {"alternatives": list(map(prepared, edit.get("alternatives", [{}])))}
                | {"note": self._why_edits_may_not_fit()}
            )
            for edit in self._fact("edits")
        ]

    def _why_edits_may_not_fit(self) -> str:
        if not (checked := self._fact("checked")):
            return ""
        first, last, own = (
            [int(number) for number in re.findall(r"\d+", version)[:2]]
            for version in (*checked, self.version)
        )
        if first <= own <= last:
            return ""
        return (
            f"{self.name} {self.version} is {'newer' if own > last else 'older'} than "
            f"the releases that wheelmoor's edits were checked against, {' to '.join(checked)}."
        )

    @property
    def files(self) -> dict[str, bytes]:
        """The files that the facts add to the wheel: each one's path and content."""
        texts = self._fact("files", {})
        files = {name: self._with_tools(text).encode() for name, text in texts.items()}
        if name := self._fact("driver"):
            files[name] = inject.finder()
        return files

    @property
    def loads_driver(self) -> bool:
        """Whether the facts' edits load the GPU driver, so that repair need not arrange it."""
        return bool(self._fact("driver"))

    @property
    def is_headless(self) -> bool:
        return bool(self._fact("headless"))

    @property
    def leave_out(self) -> list[str]:
        """Files that are not to be installed, if the wheel has them."""
        return list(self._fact("exclude"))

    @property
    def relax(self) -> list[str]:
        return list(self._fact("relax"))

    @property
    def sonames(self) -> dict[str, str]:
        """Libraries, each with the soname that it is to have."""
        return dict(self._fact("sonames", {}))

    @property
    def large_libraries(self) -> list[str]:
        """The nixpkgs packages that a Nix build gives this wheel automatically.

        The user of a venv must add them by hand.
        """
        return list(self._fact("largeLibraries"))
