"""Errors that the command line prints as they are, with no traceback."""

from collections.abc import Sequence

Suggestion = tuple[str, str]
"""The name of a list in Settings, and a value to add to it."""


class WheelmoorError(Exception):
    """An error in what wheelmoor was asked to examine. The message names the cause and the remedy.

    The message is given in parts. A part may be a setting's `Option`, which a renderer prints as a
    flag or as a Nix attribute.

    `suggestions` are values that avoid the error if they are added to the settings. A Nix build
    prints them last, as lines to paste.
    """

    exit_status = 1

    def __init__(self, *parts: object, suggestions: Sequence[Suggestion] = ()) -> None:
        super().__init__(*parts)
        self.suggestions = suggestions

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class UsageError(WheelmoorError):
    """The command was called wrongly."""

    exit_status = 2
