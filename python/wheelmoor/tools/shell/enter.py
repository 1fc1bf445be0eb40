"""Prepares a project's venv. enter-shell.sh starts this only if something has changed."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from wheelmoor.builder.pin import documents
from wheelmoor.core import lock
from wheelmoor.core.command import guarded
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.shell import (
    builds,
    changes,
    description,
    fill,
    installed,
    links,
    managed,
    migration,
    pin,
    removal,
    removed,
    sync,
    uv,
)
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.shell.installed import Distribution
from wheelmoor.tools.venv import automatic, environment, hook, roots, settings, state
from wheelmoor.tools.venv.environment import Venv


class Entry(NamedTuple):
    """The arguments that enter-shell.sh gives."""

    description: str
    """The file that describes the shell."""
    venv: str
    top: str
    """The project's top folder, or empty if it was not found."""
    pin_is: str
    """`stale` or `fresh`."""
    lock: str
    """Where the project's uv.lock is or would be. It is empty if uv does not manage the project."""
    has_lock: str
    """Empty if uv.lock is absent. It is passed so that removing the lock counts as a change."""


def main(*arguments: str) -> int:
    return guarded("shell", lambda: _enter(Entry(*arguments), is_reset=False))


def reset(venv: Venv) -> None:
    """`wheelmoor venv --reset`."""
    entered = state.load(venv, "entered.json")
    if "arguments" not in entered:
        raise UsageError(
            f"{venv.root} is not the venv of a pinned project's shell, so it has no pin"
        )
    os.environ[hook.REPAIRING] = "1"
    file, top, install_local = entered["arguments"]
    lock_file = "".join(entered.get("lock", ()))
    _enter(Entry(file, str(venv.root), top, "fresh", lock_file, has_lock=""), is_reset=True)
    local = subprocess.run([install_local, venv.root], cwd=top or "/", check=False)
    automatic.main(str(venv.root))
    if local.returncode:
        raise WheelmoorError(f"{venv.root} has the pinned packages, but not the project's own")
    print(f"wheelmoor venv: {venv.root} has the pinned packages")


def _enter(entry: Entry, *, is_reset: bool) -> int:
    shell, store = description.read(entry.description), settings.built_in().store
    folder = Path(entry.venv)
    folder.mkdir(parents=True, exist_ok=True)
    (folder.parent / ".gitignore").write_text("*\n")
    with lock.holding([folder]):
        for file in ("entered", sync.OPTIONS, sync.LOCAL_OPTIONS):
            (folder / ".wheelmoor" / file).unlink(missing_ok=True)
        migration.from_f0cf5dd(folder, store)
        venv = _ensure_venv(shell, folder)
        home = state.home(venv)
        home.mkdir(exist_ok=True)
        unrooted = roots.keep(home / "shell-roots", store, [entry.description], remove_others=False)
        _update(entry, shell, venv, is_reset=is_reset)
        _drop_old_roots(entry, shell, venv, store)
        changes.note(venv)
        for stamp in ("installed", "seen"):  # So the caller installs and repairs next.
            (home / stamp).unlink(missing_ok=True)
        if unrooted:  # The next entry tries again.
            print(f"wheelmoor: Nix's garbage collection may break {folder}.", file=sys.stderr)
        else:
            (home / "entered").write_text(" ".join(entry))
    return 0


def _update(entry: Entry, shell: Shell, venv: Venv, *, is_reset: bool) -> None:
    pin_file = os.path.join(entry.top, shell.pin_file) if entry.top and shell.pin_file else ""
    entered = {
        "arguments": [entry.description, entry.top, shell.install_local],
        "pin": [pin_file] if pin_file else [],
        "lock": [entry.lock] if entry.lock else [],
    }
    state.save(venv, "entered.json", entered)
    was_filled = fill.is_filled(venv)
    # A stale pin fills only a venv that is not filled yet. Such a pin is older than the
    # requirements, and the user's tool may have installed the newer ones already.
    if entry.pin_is == "fresh" or not was_filled:
        fill.fill(shell, venv, entry.top, pin_file, is_reset=is_reset)
    present, locked = installed.in_venv(venv), managed.lock_entries(venv)
    by_hand = _changed_by_hand(entry, shell, venv, present, locked)
    if is_reset or not was_filled:  # In a moved project, they would run the old folder's code.
        by_hand -= {package.name for package in shell.local}
    local = [package for package in shell.local if package.name not in by_hand]
    if pin_file and locked:
        in_lock = [package for package in local if managed.is_local(locked, package.name)]
        if entry.pin_is == "stale":
            # The sync is inexact, so it would not remove any package itself.
            _remove_unlocked(shell, venv, Path(entry.lock), present, locked, by_hand)
            sync.request(venv, pin_file, without=sorted(by_hand & locked.keys()))
            local = in_lock
        runtime = builds.matching_runtime(shell, entry.top, venv.root)
        # A sync installs the local packages only if the lock has them all. A lock that git ignores
        # may be another branch's. And for `match-runtime`, a sync would replace the user's torch.
        if local and local == in_lock and by_hand.isdisjoint(runtime):
            sync.request_local(venv, pin_file, [*(package.name for package in local), *runtime])
    builds.write(shell, entry.top, venv.root)
    builds.write_requirements(shell, local, entry.top, venv.root)


def _changed_by_hand(
    entry: Entry,
    shell: Shell,
    venv: Venv,
    present: Mapping[str, Distribution],
    locked: managed.Entries | None,
) -> set[str]:
    """The packages that the user has installed, built or removed in a way of their own."""
    names = set(managed.by_hand(present, managed.load(venv, present)))
    if not builds.has_config_settings(shell, entry.top):
        names |= {name for name, package in present.items() if package.has_config_settings}
    pinned = pin.identities(venv, state.load(venv, "shell.json"))
    absent = removed.by_hand(venv, removed.wanted(locked, pinned)) - present.keys()
    # The project's own packages are installed again, whoever removed them.
    absent -= {package.name for package in shell.local}
    return names | {name for name in absent if not managed.is_local(locked or {}, name)}


def _remove_unlocked(
    shell: Shell,
    venv: Venv,
    lock_file: Path,
    present: Mapping[str, Distribution],
    locked: Collection[str],
    by_hand: set[str],
) -> None:
    """Removes the packages that uv.lock has dropped."""
    dropped = present.keys() - {*by_hand, *locked}
    if needless := dropped - removal.required_by(by_hand & present.keys(), dropped, present, shell):
        # A lock with conflict markers only seems to lack packages. The sync reports it.
        with contextlib.suppress(documents.Unreadable):
            documents.toml(lock_file)
            removal.remove(venv, [present[name] for name in sorted(needless)])
            removal.announce(needless, lock_file.name)


def _drop_old_roots(entry: Entry, shell: Shell, venv: Venv, store: str) -> None:
    """Removes the garbage-collector roots that the venv no longer needs.

    A package of an earlier pin keeps its roots for as long as it stays in the venv.
    """
    if state.load(venv, "shell.json")["filled"][0] != shell.environment:
        return  # The pin is stale, and the venv's links lead to an earlier pin's environment.
    used = [entry.description]
    for name, package in installed.in_venv(venv).items():
        if package.is_from_store and name not in shell.pinned:
            used += links.store_paths(package)
    roots.keep(state.home(venv) / "shell-roots", store, used, remove_others=True)


def _ensure_venv(shell: Shell, folder: Path) -> Venv:
    """Returns the venv in `folder`, after making it or updating its Python if necessary.

    After an update of nixpkgs, the venv keeps its packages and gets the new Python.
    """
    python = folder / "bin/python"
    is_whole = (folder / "pyvenv.cfg").exists() and (folder / shell.site).is_dir()
    if not (is_whole and python.resolve() == Path(shell.python).resolve()):
        if not (folder / shell.site).is_dir():  # Its packages are for another version of Python.
            for entry in folder.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
        uv.run(
            ["venv", "--no-project", "--allow-existing", f"--python={shell.python}", str(folder)]
        )
    venv = environment.at(folder)
    assert venv
    return venv
