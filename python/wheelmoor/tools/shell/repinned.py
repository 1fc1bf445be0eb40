"""Tells a project's venvs of a new pin.

What the user had installed or removed, and has now pinned, is no longer a change made by hand. So
it must follow the next pin, as after a switch of branches.
"""

from pathlib import Path

from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.shell import changes, installed
from wheelmoor.tools.venv import environment, state
from wheelmoor.tools.venv.environment import Venv


def note(folder: Path, pin_name: str, pin: Pin) -> None:
    """`folder` is where the project was pinned."""
    for venv in filter(None, map(environment.at, folder.glob(".wheelmoor/venv*/"))):
        with environment.holding(venv):
            shell = state.load(venv, "shell.json")
            if shell.get("pin") == [pin_name] and shell.get("filled"):
                _adopt(venv, shell, pin)


def _adopt(venv: Venv, shell: state.Lists, pin: Pin) -> None:
    packages = {(one["name"], one["version"]) for one in (pin.wheels | pin.sources).values()}
    folders = [one["name"] for one in pin.sources.values() if one["kind"] == "local"]
    local = list(dict.fromkeys([*shell["local"], *folders]))
    present = installed.in_venv(venv)
    earlier = installed.pinned_versions(shell)
    pinned_or_present = {name for name, _ in packages}.union(present).difference(local)
    versions = {name: version for name, version in earlier.items() if name in pinned_or_present}
    for name, one in present.items():
        if (name, one.version) in packages and name not in local:
            versions[name] = one.version
    if (versions, local) != (earlier, shell["local"]):
        shell["local"] = local
        moved = [name for name in versions if versions[name] != earlier.get(name)]
        shell["newly_pinned"] = [*shell.get("newly_pinned", ()), *moved]
        shell["versions"] = [f"{name} {version}" for name, version in versions.items()]
        shell["filled"][0] = ""  # The next entry fills it, even from the pin that it last had.
        (state.home(venv) / "entered").unlink(missing_ok=True)
        state.save(venv, "shell.json", shell)
        changes.note(venv)
