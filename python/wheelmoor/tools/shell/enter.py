"""Prepares a project's venv. enter-shell.sh starts this only if something has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from wheelmoor.core import lock
from wheelmoor.core.command import guarded
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.shell import builds, changes, description, fill, migration, uv
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.venv import automatic, environment, hook, roots, settings, state
from wheelmoor.tools.venv.environment import Venv


def main(file: str, folder: str, top: str, pin_is: str) -> int:
    """`file` describes the shell, and `folder` is its venv. `top` is the project's, or empty.

    `pin_is` "stale" or "fresh".
    """
    return guarded("shell", lambda: _enter(file, Path(folder), top, pin_is, is_reset=False))


def reset(venv: Venv) -> None:
    """`wheelmoor venv --reset`."""
    entered = state.load(venv, "entered.json").get("arguments")
    if not entered:
        raise UsageError(
            f"{venv.root} is not the venv of a pinned project's shell, so it has no pin"
        )
    os.environ[hook.REPAIRING] = "1"
    _enter(entered[0], venv.root, entered[1], "fresh", is_reset=True)
    subprocess.run([entered[2], venv.root], cwd=entered[1] or "/", check=False)
    automatic.main(str(venv.root))
    print(f"wheelmoor venv: {venv.root} has the pinned packages")


def _enter(file: str, folder: Path, top: str, pin_is: str, *, is_reset: bool) -> int:
    shell, store = description.read(file), settings.built_in()
    folder.mkdir(parents=True, exist_ok=True)
    (folder.parent / ".gitignore").write_text("*\n")
    with lock.holding([folder]):
        (folder / ".wheelmoor/entered").unlink(missing_ok=True)
        migration.from_f0cf5dd(folder, store.store)
        venv = _made(shell, folder)
        home = state.home(venv)
        home.mkdir(exist_ok=True)
        # The requirements are then newer than the pin, and the user's tool has followed them.
        is_left_alone = pin_is == "stale" and fill.is_filled(venv)
        unrooted = roots.keep(home / "shell-roots", store.store, [file], only=not is_left_alone)
        if not is_left_alone:
            fill.fill(shell, venv, top, is_reset=is_reset)
            builds.write(shell, top, venv.root)
        changes.note(venv)
        for stamp in ("installed", "seen"):  # So the caller installs and repairs next.
            (home / stamp).unlink(missing_ok=True)
        state.save(venv, "entered.json", {"arguments": [file, top, shell.install_local]})
        if unrooted:  # The next entry tries again.
            print(f"wheelmoor: Nix's garbage collection may break {folder}.", file=sys.stderr)
        else:
            (home / "entered").write_text(f"{file} {folder} {top} {pin_is}")
    return 0


def _made(shell: Shell, folder: Path) -> Venv:
    """After an update of nixpkgs, the venv keeps its packages and gets the new Python."""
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
