"""The line that says how a project's venv differs from its pin."""

from collections.abc import Collection, Mapping

from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv

_MOST_SHOWN = 4


def note(
    venv: Venv, shell: state.Lists, present: Mapping[str, Distribution], versions: Mapping[str, str]
) -> str | None:
    """Keeps the line in a file, which enter-shell.sh prints. Returns it if it is new."""
    found = _differences(present, versions, shell["local"])
    line = _line(found, shell["pin"][0]) if found else ""
    file = state.home(venv) / "differences"
    if file.exists() and file.read_text() == line:
        return None
    file.write_text(line)
    return line


def _differences(
    present: Mapping[str, Distribution], versions: Mapping[str, str], local: Collection[str]
) -> list[str]:
    found = []
    for name in sorted({*present, *versions}.difference(local)):
        one = present.get(name)
        if one is None:
            found.append(f"no {name}")
        elif name not in versions:
            found.append(f"{name} {one.version} added")
        elif one.version != versions[name]:
            found.append(f"{name} {one.version} in place of {versions[name]}")
        elif not (one.is_from_store or one.is_from_index):
            found.append(f"{name} from another source")
    return found


def _line(found: list[str], pin: str) -> str:
    if len(found) > _MOST_SHOWN:
        found = [*found[: _MOST_SHOWN - 1], f"{len(found) - _MOST_SHOWN + 1} more"]
    return (
        f"the venv differs from {pin}: {', '.join(found)}. If your requirements have changed, "
        "`nix build` will want `wheelmoor pin`. To go back to the pin: `wheelmoor venv --reset`."
    )
