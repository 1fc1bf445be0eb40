"""`wheelmoor install`: a wheel becomes files below a prefix, with their bytecode."""

import importlib
from typing import TYPE_CHECKING

from wheelmoor.install.bytecode import compile_site
from wheelmoor.install.edits import Changes

if TYPE_CHECKING:
    from wheelmoor.install.wheel import Summary, install

__all__ = ["Changes", "Summary", "compile_site", "install"]


def __getattr__(name: str) -> object:
    """`installer` is slow to import, and compiling alone does without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.wheel"), name)
