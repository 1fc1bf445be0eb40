"""Reads the settings from what the setup hooks hand over: a derivation's attributes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wheelmoor.core.errors import UsageError
from wheelmoor.core.settings import OPTIONS, REPAIR, VERIFY, Option, Settings, add_options

_FLAGS = {"wheelRepairFlags": REPAIR, "pythonVerifyFlags": VERIFY}
_INPUTS = ("_wheelRepairInputs", "autoPatchelfLibs", "extraAutoPatchelfLibs")


class Attributes(dict[str, list[str]]):
    """Maps each of a derivation's attributes to its list of items.

    An attribute that is false or empty has an empty list. One that is unset has no key.
    """

    def __init__(self, words: Sequence[str]) -> None:
        """A word is NAME=ITEM, or NAME alone."""
        for word in words:
            name, _, item = word.partition("=")
            self.setdefault(name, []).extend([item] if item else [])

    def __missing__(self, name: str) -> list[str]:
        return []

    def last(self, name: str) -> str:
        return self[name][-1] if self[name] else ""

    def names(self, name: str) -> list[str]:
        """Reads an attribute that nixpkgs allows to be a list of names or `true`.

        `true` arrives as "1" and means all names, so it becomes the glob `*`.
        """
        return ["*"] if self[name] == ["1"] else self[name]

    def of(self, options: Mapping[str, Option], defaults: object) -> dict[str, Any]:
        """The value of each of these settings whose attribute is set."""
        values: dict[str, Any] = {}
        for name, option in options.items():
            default, items = getattr(defaults, name), self[option.attribute]
            if items and isinstance(default, tuple):
                values[name] = tuple(items)
            elif items:
                try:
                    values[name] = type(default)(items[-1])
                except ValueError:
                    raise UsageError(f"`{option.attribute}` must be a number") from None
        return values


def settings(given: Attributes) -> Settings:
    found = Settings(**given.of(OPTIONS, Settings()))
    found = _for_repair(found, given)
    found = _for_verify(found, given)
    return _with_flags(found, given)


def _for_repair(found: Settings, given: Attributes) -> Settings:
    support = Path(given.last("bintools"), "nix-support")
    interpreter, libc = (_content(support / name) for name in ("dynamic-linker", "orig-libc"))
    inputs = [path for name in (*_INPUTS, "wheelRepairFallbackLibs") for path in given[name]]
    appended = [f"{path}/lib" for path in given["runtimeDependencies"]]
    appended += [*found.append_rpath, *given["appendRunpaths"]]
    # An item may be several directories, as lib.makeLibraryPath joins them.
    appended = [path for item in appended for path in item.split(":") if path]
    return replace(
        found,
        paths=given["path"],
        is_part=bool(given["isPart"]),
        patchelf=given.last("patchelf"),
        driver_dir=given.last("driver") or None,
        interpreter=interpreter,
        libc=libc and f"{libc}/lib",
        libraries=[*found.libraries, *filter(os.path.isdir, inputs)],
        allow_missing=[*found.allow_missing, *given.names("autoPatchelfIgnoreMissingDeps")],
        append_rpath=appended,
        trust=[given.last("store"), *given["driver"], *appended],
        audit=True,
    )


def _for_verify(found: Settings, given: Attributes) -> Settings:
    prefix, site = given.last("prefix"), given.last("sitePackages")
    return replace(
        found,
        prefix=prefix,
        site=os.path.join(prefix, site),
        python=given.last("python"),
        store=given.last("store"),
        dependencies=list(_sites([*given["propagatedBuildInputs"], *given["pythonPath"]], site)),
        relax=[*found.relax, *given.names("pythonRelaxDeps")],
        shallow="pythonVerifyDeep" in given and not given["pythonVerifyDeep"],
    )


def _with_flags(found: Settings, given: Attributes) -> Settings:
    for attribute, names in _FLAGS.items():
        if given[attribute]:
            import argparse  # Slow to import, and seldom needed.

            parser = argparse.ArgumentParser(attribute, add_help=False)
            add_options(parser, names, found)
            # The present modules go into the namespace, and their default is emptied. Otherwise
            # argparse would extend the list with its own default, and name each module twice.
            start = argparse.Namespace(modules=list(found.modules))
            parser.set_defaults(modules=[])
            found = replace(found, **vars(parser.parse_args(given[attribute], start)))
    return found


def _content(file: Path) -> str | None:
    return file.read_text().strip() if file.is_absolute() and file.is_file() else None


def _sites(inputs: list[str], site: str) -> Iterator[str]:
    """The site-packages of these store paths, and of all that they propagate."""
    seen = set()
    # The loop appends propagated inputs to `inputs`, so that they are visited too.
    for path in inputs:
        if path not in seen:
            seen.add(path)
            if site and os.path.isdir(f"{path}/{site}"):
                yield f"{path}/{site}"
            if (listing := Path(path, "nix-support/propagated-build-inputs")).is_file():
                inputs += listing.read_text().split()
