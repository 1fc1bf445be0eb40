"""A venv in wheelmoor's cache, for a script or a tool: uv fills it, and we repair it and run it."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import build_venvs, uv_programs
from wheelmoor.tools.venv import command, settings


def prepared(key: Sequence[str], python: str | None, install: Sequence[str]) -> Path:
    """The venv for this key, after uv has run with the arguments `install`, if any.

    It is ours alone: uv's own venvs for scripts and tools may be those of another Python.
    """
    interpreter = shutil.which(python) if python else sys.executable
    if not interpreter:
        raise UsageError(f"--python {python} is not a program. Give the path of a Python of Nix's.")
    if sys.platform == "linux":
        settings.built_in()  # It refuses, before any download, if this wheelmoor is not Nix's.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wheelmoor/venvs")
    cache.mkdir(parents=True, exist_ok=True)
    venv = cache / hashlib.sha256(ascii([python, *key]).encode()).hexdigest()[:24]
    made_with = venv / "made-with"

    with venv.with_suffix(".lock").open("w") as lock, tempfile.TemporaryDirectory() as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        variables = build_venvs.variables(Path(scratch)) | {"VIRTUAL_ENV": str(venv)}
        # After an update of nixpkgs, the venv is made again for the new Python.
        is_new = not made_with.exists() or made_with.read_text() != os.path.realpath(interpreter)
        if is_new:
            _clear(venv)
            arguments = [
                "venv",
                "--quiet",
                "--no-project",
                "--no-config",
                "--allow-existing",
                str(venv),
            ]
            _uv([*arguments, f"--python={interpreter}"], variables)
        if install:
            _uv([*install, f"--python={venv}", *([] if is_new else ["--quiet"])], variables)
        made_with.write_text(os.path.realpath(interpreter))
        if sys.platform == "linux":
            with contextlib.redirect_stdout(sys.stderr):  # The output is the program's alone.
                command.repair_for_running(venv)
    return venv


def _clear(venv: Path) -> None:
    """Deletes all but the options that the user has given to `wheelmoor venv` for it."""
    options = venv / ".wheelmoor/options.json"
    kept = options.read_bytes() if options.is_file() else None
    shutil.rmtree(venv, ignore_errors=True)
    if kept:
        options.parent.mkdir(parents=True)
        options.write_bytes(kept)


def _uv(arguments: Sequence[str], changes: Mapping[str, str | None]) -> None:
    merged = {**os.environ, "UV_PYTHON_DOWNLOADS": "never", **changes}
    done = subprocess.run(
        [next(uv_programs.usable()).path, *arguments],
        env={name: value for name, value in merged.items() if value is not None},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    if done.returncode:
        raise WheelmoorError(
            "uv could not install the requirements: see its message above. If they need another "
            "Python, give one of Nix's to --python."
        )


def become(venv: Path, words: Sequence[str]) -> NoReturn:
    """Replaces this process by a program of the venv, which thus gets our signals and streams."""
    # Under Nix, our launcher has put uv and patchelf first on PATH.
    path = getattr(sys.modules["__main__"], "CALLERS_PATH", os.environ.get("PATH", ""))
    variables = {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{path}".rstrip(":")}
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    sys.stderr.flush()
    program = f"{venv}/bin/{words[0]}"
    os.execve(program, [program, *words[1:]], os.environ | variables)
