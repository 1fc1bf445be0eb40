"""The line that says how a project's venv differs from its pin."""

import re
from collections.abc import Collection, Mapping

from wheelmoor.tools.shell import installed, staleness
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_MOST_SHOWN = 3


def note(
    venv: Venv,
    pin_name: str,
    present: Mapping[str, Distribution],
    pinned: Mapping[str, str],
    from_lock: Collection[str],
) -> str | None:
    """Saves the line on how the venv differs from its pin, for enter-shell.sh to print.

    Returns the line if a difference is new. The latest differences come first, and among those the
    packages that the user asked for.
    """
    found = _differences(present, pinned)
    earlier = state.load(venv, "differences.json")
    old = [name for name in earlier if earlier[name] == [found.get(name)]]
    new = [name for name in found if name not in old]
    dependencies = _dependencies([present[name] for name in new if name in present])
    names = [*sorted(new, key=lambda name: (name in dependencies, name not in present)), *old]
    line = ""
    if names:
        is_stale = names[0] in from_lock and staleness.is_stale_for(venv, names[0])
        line = _line([found[name] for name in names], pin_name, is_stale=is_stale)
    (state.home(venv) / "differences").write_text(line)
    state.save(venv, "differences.json", {name: [found[name]] for name in names})
    return line if new else None


def _differences(present: Mapping[str, Distribution], pinned: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for name in sorted({*present, *pinned}):
        package, identity = present.get(name), pinned.get(name, "")
        version = identity.partition(" ")[0]
        if version == installed.LOCAL:
            has_folder = identity != version
            # One that is absent is about to be installed.
            if package and has_folder and not (package.is_from_store or package.matches(identity)):
                found[name] = f"another install of {name}"
        elif package is None:
            found[name] = f"no {name}"
        elif not identity:
            found[name] = f"{name} {package.version} added"
        elif package.version != version:
            found[name] = f"{name} {package.version} in place of {version}"
        elif not package.matches(identity):
            found[name] = f"{name} from another source"
    return found


def _dependencies(packages: Collection[Distribution]) -> set[str]:
    """Returns the names that these packages require, leaving out what only their extras require.

    The result only decides the order of the differences in the line.
    """
    requirements = (text for package in packages for text in package.requires)
    names = (re.split(r"[^\w.-]", text)[0] for text in requirements if "extra ==" not in text)
    return set(map(installed.normalized, names))


def _line(found: list[str], pin_name: str, *, is_stale: bool) -> str:
    if len(found) > _MOST_SHOWN:
        found = [*found[: _MOST_SHOWN - 1], f"{len(found) - _MOST_SHOWN + 1} more"]
    advice = "To undo: `wheelmoor venv --reset`"
    if is_stale:
        advice = "`nix build` will want `wheelmoor pin`"
    return f"the venv differs from {pin_name}: {', '.join(found)}. {advice}."
