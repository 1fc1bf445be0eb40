"""Warns of two builds of one module, such as opencv-python and opencv-python-headless."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from wheelmoor.builder.environment.merge import Collision
from wheelmoor.builder.verdict import roles
from wheelmoor.core.target import contents
from wheelmoor.core.verify import names
from wheelmoor.core.verify.log import WarningLine


def warnings(
    collisions: Sequence[Collision], site: str, requires: Mapping[str, Sequence[str]]
) -> list[WarningLine]:
    """One warning for each pair of packages that install the same module.

    `site` is the path of site-packages, relative to the venv's root.
    """
    modules: dict[tuple[str, str], str] = {}
    for collision in collisions:
        winner, loser = collision.winner, collision.loser
        module = _top_level_module(PurePath(collision.path), site)
        # A package may deliberately replace a file of a package that it requires. The same happens
        # with any installer, so it gets no warning.
        is_meant = winner in requires and loser in roles.reach(winner, requires)
        if module and not is_meant and not names.is_stray(module, [winner, loser]):
            modules.setdefault((winner, loser), module)
    return [
        WarningLine(
            loser,
            f"{winner} and {loser} both install `{module}`, and the files of {winner} are used",
            "Keep only one of the two in your requirements. If another package requires the one "
            "that you do not want, list it in uv's `exclude-dependencies`.",
        )
        for (winner, loser), module in modules.items()
    ]


def _top_level_module(path: PurePath, site: str) -> str | None:
    """The top-level module that the file belongs to, if it is Python code or an extension."""
    if not path.is_relative_to(site) or path.suffix not in (".py", ".so"):
        return None
    top, *below = path.relative_to(site).parts
    return top if below else contents.module_stem(top)
