"""`wheelmoor unshadow` is the same command that its hook runs."""

from wheelmoor.core.unshadow.command import configure, run

__all__ = ["configure", "run"]
