"""Lists and counts, for messages."""

from collections.abc import Sequence


def some(names: Sequence[str], most: int) -> str:
    """For example `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def count(number: int, noun: str) -> str:
    """For example `1 file` or `2 files`."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
