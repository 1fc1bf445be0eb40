"""Brings a project's venv up to date with its pin, and keeps what the user has done to it.

A package that the user has installed in place of a pinned one stays, and one that the user has
removed stays away, until a later pin has another version of it.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Collection, Mapping
from math import inf
from pathlib import Path

from wheelmoor.core import record
from wheelmoor.tools.shell import installed, uv
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.shell.links import Installer
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.environment import Venv


def is_filled(venv: Venv) -> bool:
    """Whether some pin has filled it, in the place where it is now."""
    return state.load(venv, "shell.json").get("filled", [])[1:] == [str(venv.root)]


def fill(shell: Shell, venv: Venv, top: str, *, is_reset: bool) -> None:
    """`top` is the project's folder, or empty. After a kill, the next run finishes the job."""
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
    no_longer_local = sorted(present.keys() & set(last.get("local", ())).difference(now["local"]))
    still_required: list[str] = []
    if is_reset:
        wanted = list(infos)
        unwanted = [name for name in present if name in wanted or name not in now["local"]]
    else:
        pinned_at = Path(top, shell.pin_file).stat().st_mtime if top and shell.pin_file else inf
        wanted = _wanted(versions, present, last, pinned_at)
        wanted += [name for name in no_longer_local if name in versions and name not in wanted]
        unwanted = [name for name, one in present.items() if one.is_from_store or name in wanted]
        unwanted += [
            *no_longer_local,
            *_no_longer_pinned([*versions, *now["local"]], present, last),
        ]
        by_hand = present.keys() - {*unwanted, *versions, *now["local"]}
        dropped = set(unwanted).difference(versions, no_longer_local)
        still_required = _required_by(by_hand, dropped, present, shell)
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted})

    _remove(venv, last.get("unowned", []), [present[name] for name in dict.fromkeys(unwanted)])
    for name in wanted:
        installer.install(name, infos[name])
    unowned = installer.unowned(infos)
    state.save(venv, "shell.json", last | {"filled": [], "pending": wanted, "unowned": unowned})
    installer.place(unowned)
    state.save(venv, "shell.json", now | {"unowned": unowned})
    if still_required:
        # Only the user's own tool knows which index they may come from, so they are not fetched.
        print(
            f"wheelmoor: the pin no longer has {', '.join(still_required)}, which packages that "
            "you installed need. Install those packages again.",
            file=sys.stderr,
        )


def _wanted(
    versions: Mapping[str, str],
    present: Mapping[str, Distribution],
    last: state.Lists,
    pinned_at: float,
) -> list[str]:
    """The pinned packages to take from the store."""
    earlier = installed.pinned_versions(last)
    wanted = []
    for name, version in versions.items():
        one, has_moved = present.get(name), earlier.get(name) != version
        if one is None:
            is_wanted = has_moved
        elif one.is_from_store:
            is_wanted = True
        else:
            is_later_choice = one.version != version and one.info.stat().st_mtime > pinned_at
            is_newly_pinned = one.version == version and name in last.get("newly_pinned", ())
            is_wanted = one.is_from_index and (
                is_newly_pinned or (has_moved and not is_later_choice)
            )
        if is_wanted or name in last.get("pending", ()):
            wanted.append(name)
    return wanted


def _no_longer_pinned(
    pinned: Collection[str], present: Mapping[str, Distribution], last: state.Lists
) -> list[str]:
    """Those that uv has installed just as the last pin had them, and that this pin lacks."""
    earlier = installed.pinned_versions(last)
    return [
        name
        for name, one in present.items()
        if name not in pinned and earlier.get(name) == one.version and one.is_from_index
    ]


def _required_by(
    users: Collection[str],
    dropped: Collection[str],
    present: Mapping[str, Distribution],
    shell: Shell,
) -> list[str]:
    """Those of the dropped packages that `users` need."""
    if not (users and dropped):
        return []
    from importlib import metadata  # Slow to import, and seldom needed.

    from wheelmoor.builder.verdict.roles import reach
    from wheelmoor.tools.venv import graph

    declared = {
        name: metadata.Distribution.at(one.info).requires or [] for name, one in present.items()
    }
    requires = graph.requirements(declared, shell.markers)
    return sorted({name for user in users for name in reach(user, requires)}.intersection(dropped))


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
