"""`wheelmoor verify`: proves that an installed package works with nothing but its closure."""

from wheelmoor.verify.request import Kind, Report, Request, Result
from wheelmoor.verify.run import verify, verify_all

__all__ = ["Kind", "Report", "Request", "Result", "verify", "verify_all"]
