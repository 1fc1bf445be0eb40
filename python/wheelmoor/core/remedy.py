"""What can be done about a failure, as data. A renderer puts it into words."""

from typing import NamedTuple


class Remedy(NamedTuple):
    key: str
    """Its key in remedies.toml, which has the sentence."""
    details: tuple[tuple[str, str], ...] = ()
    """The name and the value of each field of that sentence."""

    @classmethod
    def of(cls, key: str, **details: str) -> "Remedy":
        return cls(key, tuple(details.items()))


Remedies = tuple[Remedy, ...]
"""They are printed in this order, as one paragraph."""
