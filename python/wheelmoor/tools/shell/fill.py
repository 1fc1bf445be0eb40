"""Brings a project's venv up to date with its pin, and keeps what the user has done to it.

A package that the user has installed by hand stays. So does one that uv installed and that matches
the pin, since the user may have edited it. One that the user has removed stays away, until a later
pin has another version of it.
"""

from pathlib import Path

from wheelmoor.tools.shell import installed, managed, pin, removal
from wheelmoor.tools.shell.description import Local, Shell
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.shell.links import Installer
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv


def is_filled(venv: Venv) -> bool:
    """Whether a pin has filled the venv, and the venv has not been moved since."""
    return state.load(venv, "shell.json").get("filled", [])[1:] == [str(venv.root)]


def fill(shell: Shell, venv: Venv, top: str, pin_file: str, *, is_reset: bool) -> None:
    """Installs the pinned packages that the venv should have, and removes outdated ones.

    The project's `top` folder and `pin_file` are empty if they are not known. If this run is
    killed, the next one finishes the job.
    """
    last, installer = state.load(venv, "shell.json"), Installer(shell, venv.root)
    infos = installer.info_folders()
    identities = {
        name: installed.identity(
            Distribution(Path(info)).version, installed.origin(shell.pinned[name].direct_url or {})
        )
        for name, info in infos.items()
    }
    local = dict.fromkeys(shell.left_to_uv, installed.LOCAL)
    local |= {package.name: _local_identity(package, top) for package in shell.local}
    now = {
        "pin": [shell.pin],
        # A reset keeps the old checksum. It runs inside the shell, where the pin file may have
        # changed since the shell was built.
        "checksum": last.get("checksum", []) if is_reset else [pin.checksum(pin_file)],
        "versions": [f"{name} {identity}" for name, identity in identities.items()],
        "local": [f"{name} {identity}" for name, identity in local.items()],
        "libraries": list(shell.libraries),
        "filled": [shell.environment, str(venv.root)],
    }
    present = installed.in_site(venv.root / shell.site)
    outdated = managed.outdated(venv, present, identities | local)
    outdated += sorted(present.keys() & installed.local_identities(last))
    outdated = [name for name in outdated if name not in local]
    has_leftovers = any(p.is_from_store and n not in identities for n, p in present.items())
    if last.get("filled") == now["filled"] and not (is_reset or outdated or has_leftovers):
        state.save(venv, "shell.json", last | now)
        return

    if is_reset:
        wanted = list(infos)
        unwanted = {name for name in present if name in wanted or name not in local}
        needless: set[str] = set()
        managed.compare_anew(venv)
    else:
        forced = {*outdated, *last.get("pending", ())}
        earlier = installed.pinned_identities(last)
        wanted = [
            name
            for name, identity in identities.items()
            if name in forced
            or (present[name].is_from_store if name in present else identity != earlier.get(name))
        ]
        unwanted = {name for name, package in present.items() if package.is_from_store}
        unwanted |= present.keys() & {*wanted, *outdated}
        by_hand = present.keys() - {*unwanted, *local}
        dropped = unwanted.difference(identities, local)
        needless = dropped - removal.required_by(by_hand, dropped, present, shell)
        unwanted -= dropped - needless
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted})

    for path in last.get("unowned", ()):
        (venv.root / path).unlink(missing_ok=True)
    removal.remove(venv, [present[name] for name in sorted(unwanted)])
    removal.announce(needless, shell.pin)
    for name in wanted:
        installer.install(name, infos[name])
    unowned = installer.unowned(infos)
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted, "unowned": unowned})
    installer.place(unowned)
    state.save(venv, "shell.json", now | {"unowned": unowned})


def _local_identity(package: Local, top: str) -> str:
    origin = installed.local_origin(Path(top, package.location), is_editable=package.is_editable)
    return installed.identity(installed.LOCAL, origin if top else "")
