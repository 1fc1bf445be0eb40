"""`wheelmoor install`: a wheel becomes files below a prefix, with their bytecode."""

from wheelmoor.install.bytecode import compile_site
from wheelmoor.install.edits import Changes
from wheelmoor.install.wheel import Summary, install

__all__ = ["Changes", "Summary", "compile_site", "install"]
