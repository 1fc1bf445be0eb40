"""`wheelmoor unshadow`: moves aside the source files that would hide an installed package."""

from wheelmoor.unshadow.search import USUAL_ROOTS, Plan, apply, plan
from wheelmoor.unshadow.stash import restore

__all__ = ["USUAL_ROOTS", "Plan", "apply", "plan", "restore"]
