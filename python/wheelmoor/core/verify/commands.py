"""The commands that a package's entry points declare. Each is imported; none is called."""

import os
from dataclasses import dataclass, field
from importlib import metadata

from wheelmoor.core.verify import native
from wheelmoor.core.verify.imports import Target
from wheelmoor.core.verify.package import Package


@dataclass
class Commands:
    targets: list[Target] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)
    skips_used: set[str] = field(default_factory=set)


def to_import(package: Package) -> Commands:
    found = Commands()
    for distribution in metadata.distributions(path=[str(package.site)]):
        for entry in distribution.entry_points:
            if entry.group not in ("console_scripts", "gui_scripts"):
                continue
            name = f"bin/{entry.name}"
            path = package.prefix.resolve() / name
            function, _, extras = entry.value.replace(" ", "").partition("[")
            if package.prefix != package.site and not os.path.lexists(path):
                continue  # The build did not install this command, so there is nothing to check.
            if skips := native.skipped_by(package, name):
                found.skips_used |= skips
                found.excused[name] = "skipped on request"
            elif extras:
                found.excused[name] = f"it is for the extra [{extras}"
            else:
                found.targets.append(Target(package, "command", name, function=function))
    return found
