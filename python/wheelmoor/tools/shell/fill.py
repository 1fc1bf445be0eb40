"""Brings a project's venv up to date with its pin, and keeps what the user has done to it.

A package that the user has installed in place of a pinned one stays, and one that the user has
removed stays away, until the pin has another version of it.
"""

import contextlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from wheelmoor.core import record
from wheelmoor.tools.shell import installed, uv
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.shell.links import Installer
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv


def fill(shell: Shell, venv: Venv, *, is_reset: bool) -> None:
    """After a kill at any point, the next run finishes the job."""
    last, installer = state.load(venv, "shell.json"), Installer(shell, venv.root)
    infos = installer.info_folders()
    versions = {name: Distribution(Path(info)).version for name, info in infos.items()}
    local = [package.name for package in shell.local]
    now = {
        "pin": [shell.pin],
        "versions": [f"{name} {version}" for name, version in versions.items()],
        "local": [*local, *shell.left_to_uv],
        "libraries": list(shell.libraries),
        "filled": [shell.environment, str(venv.root)],
    }
    if not is_reset and last.get("filled") == now["filled"]:
        state.save(venv, "shell.json", last | now)
        return

    present = installed.in_site(venv.root / shell.site)
    if is_reset:
        wanted, unwanted = list(infos), [name for name in present if name not in now["local"]]
    else:
        wanted = _wanted(versions, present, last)
        unwanted = [name for name, one in present.items() if one.is_from_store or name in wanted]
    no_longer_local = set(last.get("local", ())).difference(now["local"])
    unwanted += sorted(no_longer_local & present.keys())
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted})

    _remove(venv, last.get("unowned", []), [present[name] for name in dict.fromkeys(unwanted)])
    for name in wanted:
        installer.install(name, infos[name])
    unowned = installer.unowned(infos)
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted, "unowned": unowned})
    installer.place(unowned)
    state.save(venv, "shell.json", now | {"unowned": unowned})


def _wanted(
    versions: Mapping[str, str], present: Mapping[str, Distribution], last: state.Lists
) -> list[str]:
    """The pinned packages to take from the store."""
    earlier = dict(line.split() for line in last.get("versions", ()))
    wanted = []
    for name, version in versions.items():
        one, has_moved = present.get(name), earlier.get(name) != version
        is_wanted = (
            has_moved if one is None else one.is_from_store or (has_moved and one.is_from_index)
        )
        if is_wanted or name in last.get("pending", ()):
            wanted.append(name)
    return wanted


def _remove(venv: Venv, unowned: list[str], packages: list[Distribution]) -> None:
    for path in unowned:
        (venv.root / path).unlink(missing_ok=True)
    whole = [package.name for package in packages if (package.info / "METADATA").exists()]
    if whole:
        uv.run(["pip", "uninstall", f"--python={venv.root}", *whole])
    for package in packages:
        with contextlib.suppress(FileNotFoundError):
            _remove_half_installed(package.info)


def _remove_half_installed(info: Path) -> None:
    """uv does not know a package that was left with no METADATA."""
    for row in record.read(info / "RECORD") if (info / "RECORD").exists() else []:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(info.parent / row[0])
    shutil.rmtree(info)
