"""Print the installed wheelmoor's Python and command-line interface, to record a release.

Usage: python tests/released/interface.py >tests/released/COMMIT/interface.json
"""

import argparse
import importlib
import inspect
import json
import pkgutil

import wheelmoor
from wheelmoor.cli import COMMANDS


def parameters(function):
    """Each as NAME, with `*` before it if it is keyword-only and `=` after it if optional."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # An exception with no __init__ of its own.
        return []
    return [
        "*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in found
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def describe(name, value):
    """Dotted name -> its parameters, or None for what is not called."""
    yield name, " ".join(parameters(value)) if callable(value) else None
    if inspect.isclass(value):
        for key, member in vars(value).items():
            if not key.startswith("_") and inspect.isfunction(member):
                yield from describe(f"{name}.{key}", member)
            elif not key.startswith("_") and isinstance(member, property):
                yield f"{name}.{key}", None


def python_names():
    found = {}
    for info in pkgutil.walk_packages(wheelmoor.__path__, "wheelmoor."):
        if not info.name.endswith("__main__"):
            module = importlib.import_module(info.name)
            if names := getattr(module, "__all__", ()):
                pairs = (pair for name in names for pair in describe(name, getattr(module, name)))
                found[info.name] = dict(pairs)
    return found


def flags(command):
    """Each option or operand, with how many values it takes."""
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"wheelmoor.cli.{command}").configure(parser)
    return {
        name: "repeated" if isinstance(action, argparse._AppendAction) else action.nargs
        for action in parser._actions
        for name in action.option_strings or [action.dest]
    }


def interface():
    return {"commands": {name: flags(name) for name in COMMANDS}, "modules": python_names()}


if __name__ == "__main__":
    print(json.dumps(interface(), indent=1, sort_keys=True))
