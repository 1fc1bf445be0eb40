"""Errors that the command line prints as they are, with no traceback."""

from collections.abc import Sequence

Suggestion = tuple[str, str]
"""The name of a list in Settings, and a value to add to it."""


class WheelmoorError(Exception):
    """The thing examined is at fault. The message names the cause and the remedy.

    `suggestions` would get past it. A Nix build ends with them, as lines to paste.
    """

    exit_status = 1

    def __init__(self, *args: object, suggestions: Sequence[Suggestion] = ()) -> None:
        super().__init__(*args)
        self.suggestions = suggestions


class UsageError(WheelmoorError):
    """The command was called wrongly."""

    exit_status = 2
