"""How remedies are worded for the user of a venv."""

from collections.abc import Mapping
from typing import ClassVar

from wheelmoor.builder.verdict.sentences import FOR_INSTALLED_WHEELS, WITHOUT_DLOPEN
from wheelmoor.core.renderer import Renderer
from wheelmoor.core.settings import Option


class VenvRenderer(Renderer):
    sentences: ClassVar[Mapping[str, str]] = {
        **FOR_INSTALLED_WHEELS,
        **WITHOUT_DLOPEN,
        "library-inputs": "the shell's `libraries`, or pass its folder as --lib",
        "requirement-inputs": "the venv",
        "run-repair": "run `wheelmoor venv`",
        # Only a venv has these.
        "exclude-from-venv": "it was left as it is; if it works so, pass --exclude {name}",
        "install-requirements": "{project} requires {names}. Install that.",
        "repair-outside": "it lies outside the venv (an editable install, or a linked folder), so "
        "it was left as it is. Run `{command}`; if it works as it is, pass --exclude {name}",
    }

    def option(self, option: Option) -> str:
        # In a venv, --exclude takes the place of both options, since it applies to every step.
        return "--exclude" if option.name in ("skip_extensions", "keep_execstack") else option.flag
