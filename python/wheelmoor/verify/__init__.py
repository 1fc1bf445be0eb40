"""`wheelmoor verify`: proves that an installed package works with nothing but its closure."""

from wheelmoor.verify.run import Kind, Report, Request, Result, verify

__all__ = ["Kind", "Report", "Request", "Result", "verify"]
