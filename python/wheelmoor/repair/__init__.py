"""`wheelmoor repair` and `audit`: ELF files are read, resolved, planned for and written."""

from wheelmoor.repair.findings import Finding
from wheelmoor.repair.plan import Options
from wheelmoor.repair.run import Outcome, repair

__all__ = ["Finding", "Options", "Outcome", "repair"]
