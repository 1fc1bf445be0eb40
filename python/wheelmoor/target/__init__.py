"""The package's own interpreter and files. The `*_child.py` files run in that interpreter."""

from wheelmoor.target.interpreter import Interpreter, inspect

__all__ = ["Interpreter", "inspect"]
