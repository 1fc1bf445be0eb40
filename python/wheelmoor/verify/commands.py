"""The commands that a package's entry points declare. Each is imported; none is called."""

import os
from dataclasses import dataclass, field
from importlib import metadata

from wheelmoor.verify import native
from wheelmoor.verify.imports import Target
from wheelmoor.verify.request import Request


@dataclass
class Commands:
    targets: list[Target] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)
    skips_used: set[str] = field(default_factory=set)


def to_import(request: Request) -> Commands:
    found = Commands()
    for distribution in metadata.distributions(path=[str(request.site)]):
        for entry in distribution.entry_points:
            if entry.group not in ("console_scripts", "gui_scripts"):
                continue
            name = f"bin/{entry.name}"
            path = request.prefix.resolve() / name
            function, _, extras = entry.value.replace(" ", "").partition("[")
            if request.prefix != request.site and not os.path.lexists(path):
                continue  # The build has left it out.
            if skips := native.skipped_by(request, name):
                found.skips_used |= skips
                found.excused[name] = "skipped on request"
            elif extras:
                found.excused[name] = f"it is for the extra [{extras}"
            else:
                found.targets.append(Target(request, "command", name, function=function))
    return found
