"""Errors that the command line prints as they are, with no traceback."""

from collections.abc import Sequence

Suggestion = tuple[str, str]
"""The name of a list in Settings, and a value to add to it."""


class WheelmoorError(Exception):
    """The thing examined is at fault. The message names the cause and the remedy.

    The message is given in parts. A part may be the `Option` of a setting, which a renderer then
    names as the user knows it.

    `suggestions` would get past the error. A Nix build ends with them, as lines to paste.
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
