"""Makes a plan of what the setup hooks hand over: a derivation's attributes, and a few paths."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelmoor import settings as options
from wheelmoor.errors import UsageError
from wheelmoor.plan import model
from wheelmoor.plan.model import Plan, Route, Wheel
from wheelmoor.settings import OPTIONS, Settings

# Attributes of nixpkgs' own hooks that mean one of our settings. There `true` stands for all names.
_SYNONYMS = {
    "autoPatchelfIgnoreMissingDeps": "allow_missing",
    "pythonRelaxDeps": "relax",
    "pythonRemoveDeps": "remove_requirements",
}
_FLAGS = {"wheelRepairFlags": options.REPAIR, "pythonVerifyFlags": options.VERIFY}


class Attributes(dict[str, list[str]]):
    """Each variable's items. One that is false or empty has none, and one that is unset no key."""

    def __init__(self, words: Sequence[str]) -> None:
        """A word is NAME=ITEM, or NAME alone."""
        for word in words:
            name, _, item = word.partition("=")
            self.setdefault(name, []).extend([item] if item else [])

    def __missing__(self, name: str) -> list[str]:
        return []

    def last(self, name: str) -> str:
        return self[name][-1] if self[name] else ""


def plan(given: Attributes) -> Plan:
    settings = _settings(given)
    _add_what_repair_needs(settings, given)
    for attribute, names in _FLAGS.items():
        if given[attribute]:
            import argparse  # Slow to import, and seldom needed.

            parser = argparse.ArgumentParser(attribute, add_help=False)
            options.add_options(parser, names)
            parser.parse_args(given[attribute], settings)

    route: Route = "environment" if "environment" in given else "package"
    wheel = None
    if text := given.last("wheelPlan"):
        document = json.loads(text)
        route, wheel = document.pop("route"), Wheel(**document)
    members = list(filter(None, map(model.load, given["wheelMembers"])))
    return Plan(
        settings,
        wheel,
        route,
        members,
        unsettled=given["unsettled"],
        asked=given["asked"],
        helpers=given["helpers"],
        deferred=given["deferred"],
        base=given.last("base"),
        tkinter=given.last("tkinter"),
    )


def _settings(given: Attributes) -> Settings:
    prefix, site = given.last("prefix"), given.last("sitePackages")
    settings = Settings(
        paths=given["path"],
        prefix=prefix,
        site=os.path.join(prefix, site),
        python=given.last("python"),
        store=given.last("store"),
        wheel=given.last("wheel"),
        changes=given["NIX_ATTRS_JSON_FILE"],
        dependencies=list(_sites([*given["propagatedBuildInputs"], *given["pythonPath"]], site)),
        shallow="pythonVerifyDeep" in given and not given["pythonVerifyDeep"],
        audit=True,
        seal=True,
    )
    for name, option in OPTIONS.items():
        default, items = getattr(settings, name), given[option.attribute]
        if items and option.attribute not in _SYNONYMS:
            try:
                value = list(items) if isinstance(default, list) else type(default)(items[-1])
            except ValueError:
                raise UsageError(f"`{option.attribute}` must be a number") from None
            setattr(settings, name, value)
    for attribute, name in _SYNONYMS.items():
        getattr(settings, name).extend(["*"] if given[attribute] == ["1"] else given[attribute])
    return settings


def _add_what_repair_needs(settings: Settings, given: Attributes) -> None:
    settings.patchelf = given.last("patchelf")
    settings.driver_dir = given.last("driver") or None
    if bintools := given.last("bintools"):
        support = Path(bintools, "nix-support")
        if (support / "dynamic-linker").is_file():
            settings.interpreter = (support / "dynamic-linker").read_text().strip()
        if (support / "orig-libc").is_file():
            settings.libc = (support / "orig-libc").read_text().strip() + "/lib"

    inputs = ("_wheelRepairInputs", "autoPatchelfLibs", "extraAutoPatchelfLibs")
    for attribute in (*inputs, "wheelCycleLibs", "wheelRepairFallbackLibs"):
        settings.libraries += filter(os.path.isdir, given[attribute])
    appended = [f"{path}/lib" for path in given["runtimeDependencies"]]
    appended += [*settings.append_rpath, *given["appendRunpaths"]]
    # An item may be several directories, as lib.makeLibraryPath joins them.
    settings.append_rpath = [path for item in appended for path in item.split(":") if path]
    settings.trust = [settings.store, *given["driver"], *settings.append_rpath]


def _sites(inputs: list[str], site: str) -> Iterator[str]:
    """The site-packages of these store paths, and of all that they propagate."""
    seen = set()
    for path in inputs:  # It grows meanwhile.
        if path not in seen:
            seen.add(path)
            if site and os.path.isdir(f"{path}/{site}"):
                yield f"{path}/{site}"
            if (listing := Path(path, "nix-support/propagated-build-inputs")).is_file():
                inputs += listing.read_text().split()
