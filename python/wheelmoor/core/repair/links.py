"""Private links that give a library the name by which one caller opens it.

They lie in `.wheelmoor-links/<caller's name>/` beside the caller. No two packages in one merged
tree can hold the same caller, so none can hold the same links.
"""

import os
from collections.abc import Iterable, Mapping

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.core.repair import searchpath
from wheelmoor.core.repair.libraries import Directories, Offer
from wheelmoor.core.repair.tree import LINKS


def home(caller: str) -> str:
    directory, name = os.path.split(caller)
    return os.path.join(directory, LINKS, name)


def surroundings(base: str, target: Offer, directories: Directories) -> tuple[str, dict[str, str]]:
    """Where below `base` to put a link to `target`, and the further links that it needs there.

    The loader takes `$ORIGIN` from the link, not from its target. So whatever the target, and the
    neighbours that it opens, reach through `$ORIGIN` must be found from the link as well.
    """
    origin = os.path.dirname(target.real)

    def libraries(directory: str) -> list[Offer]:
        names = sorted(name for name in directories.listing(directory) if ".so" in name)
        return [o for name in names if (o := directories.at(directory, name)) and o.elf]

    def steps(offers: Iterable[Offer]) -> set[str]:
        entries = (entry for o in offers if o.elf for entry in o.elf.search_path)
        return {step for entry in entries if (step := searchpath.from_origin(entry))}

    wanted = steps([target])
    if "." in wanted:
        wanted |= steps(libraries(origin))
    wanted = {step for step in wanted if directories.real(os.path.join(origin, step))}
    above = searchpath.ancestors(origin)
    mirrored_parents = above[: 1 + max((step.split("/").count("..") for step in wanted), default=0)]

    def mirrored(path: str) -> str:
        return os.path.normpath(os.path.join(base, os.path.relpath(path, mirrored_parents[-1])))

    links: dict[str, str] = {}
    for step in sorted(wanted):
        reached = os.path.normpath(os.path.join(origin, step))
        if reached in mirrored_parents:
            links.update({mirrored(offer.path): offer.path for offer in libraries(reached)})
        else:
            branch = next(
                p for p in searchpath.ancestors(reached) if os.path.dirname(p) in mirrored_parents
            )
            links[mirrored(branch)] = branch
    return mirrored(origin), links


def present(caller: str) -> dict[str, str]:
    """The links that a caller has now."""
    top = home(caller)
    for path in (os.path.dirname(top), top):
        if not os.path.lexists(path):
            return {}
        if os.path.islink(path) or not os.path.isdir(path):
            raise WheelmoorError(f"{path} is in the way of repair's own links; remove it")
    paths = (os.path.join(at, name) for at, dirs, files in os.walk(top) for name in dirs + files)
    return {path: os.readlink(path) for path in paths if os.path.islink(path)}


def establish(caller: str, links: Mapping[str, str]) -> None:
    """Make a caller's links exactly these."""
    top = home(caller)
    for directory, directories, files in os.walk(top, topdown=False):
        for path in (os.path.join(directory, name) for name in directories + files):
            if os.path.islink(path):
                os.unlink(path)
        if not os.listdir(directory):
            os.rmdir(directory)
    for path, target in sorted(links.items()):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(target, path)
    if os.path.isdir(os.path.dirname(top)) and not os.listdir(os.path.dirname(top)):
        os.rmdir(os.path.dirname(top))
