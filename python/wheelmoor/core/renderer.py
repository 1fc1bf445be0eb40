"""Turns remedies and errors into text, naming each setting by its flag or its Nix attribute.

The code that observes a failure does not know how wheelmoor was started. The entry point does, so
it chooses the renderer and passes it to the code that prints.
"""

import functools
import string
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.settings import OPTIONS, REPAIR, VERIFY, Option


@functools.cache
def usual_sentences() -> dict[str, str]:
    import tomllib  # This module is slow to import, and a build with no failure does not need it.

    return tomllib.loads(Path(__file__).with_name("remedies.toml").read_text("utf-8"))


class Renderer:
    """Words messages for a user of the command line, and names settings by their flags."""

    sentences: ClassVar[Mapping[str, str]] = {}
    """Sentences that replace those of remedies.toml with the same key, or add new keys."""
    files_shown: ClassVar[int | None] = None
    """How many files a message lists for one problem."""

    def option(self, option: Option) -> str:
        return option.flag

    def error(self, error: WheelmoorError) -> str:
        return "".join(self.option(p) if isinstance(p, Option) else str(p) for p in error.args)

    def remedies(self, remedies: Iterable[Remedy], package: str = "") -> str:
        """`package` is the name of the package that they are for, if that is known."""
        return " ".join(
            self._sentence(key, {"package": package or "NAME", **dict(details)})
            for key, details in remedies
        )

    def _sentence(self, key: str, details: Mapping[str, str]) -> str:
        template = self.sentences[key] if key in self.sentences else usual_sentences()[key]
        return "".join(
            text + (self._field(name, form, details) if name else "")
            for text, name, form, _ in string.Formatter().parse(template)
        )

    def _field(self, name: str, form: str | None, details: Mapping[str, str]) -> str:
        """The text for one `{field}` of a sentence. The top of remedies.toml lists the kinds."""
        if form == "option":
            return self.option(OPTIONS[details[name]])
        if name in details:
            return details[name]
        if name in OPTIONS:
            return self.option(OPTIONS[name])
        return self._sentence(name, details)


class HookRenderer(Renderer):
    """For the author of a derivation that uses the hooks."""

    sentences: ClassVar[Mapping[str, str]] = {"run-repair": "use wheelRepairHook"}
    # Nix shows only the end of a log, so a message lists one file for each problem.
    files_shown = 1

    def option(self, option: Option) -> str:
        # The hooks fill these two settings from a derivation's usual inputs.
        usual = {"libraries": "buildInputs", "dependencies": "dependencies"}
        if attribute := usual.get(option.name, option.attribute):
            return f"`{attribute}`"
        if option.name in REPAIR:
            return f'"{option.flag}" in `wheelRepairFlags`'
        if option.name in VERIFY:
            return f'"{option.flag}" in `pythonVerifyFlags`'
        return option.flag
