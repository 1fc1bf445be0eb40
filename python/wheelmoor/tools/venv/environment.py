"""Describes a virtual environment and its interpreter, without running any installed package."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wheelmoor.core import lock
from wheelmoor.core.repair import searchpath
from wheelmoor.tools.venv import messages

_ASK = """import os, sys
glibc = tuple(map(int, os.confstr('CS_GNU_LIBC_VERSION').split()[1].split('.')[:2]))
markers = {
    'implementation_name': sys.implementation.name,
    'implementation_version': '%d.%d.%d' % sys.implementation.version[:3],
    'platform_python_implementation': 'PyPy' if sys.implementation.name == 'pypy' else 'CPython',
    'python_full_version': sys.version.split()[0].rstrip('+'),
    'python_version': '%d.%d' % sys.version_info[:2],
}
print(ascii((os.readlink('/proc/self/exe'), glibc, markers)))
"""


class Venv(NamedTuple):  # Importing dataclasses would slow every install.
    root: Path
    """Its real path."""
    configuration: dict[str, str]

    @property
    def python(self) -> Path:
        return self.root / "bin/python"

    @property
    def sites(self) -> list[Path]:
        """The venv's site-packages folders. There are several only if its Python was changed."""
        return sorted(self.root.glob("lib/*/site-packages"))

    @property
    def inherited(self) -> list[Path]:
        """The base environment's site-packages folders, if the venv is set to include them."""
        if self.configuration.get("include-system-site-packages", "").lower() != "true":
            return []
        base = Path(self.configuration.get("home", "")).parent
        return [p for site in self.sites if (p := base / site.relative_to(self.root)).is_dir()]

    def is_on(self, store: str) -> bool:
        """Whether its interpreter is, or was copied from, one in the store."""
        source = self.python if self.python.is_symlink() else self.configuration.get("home", "")
        return os.path.realpath(source).startswith(f"{store}/")


def at(directory: str | os.PathLike[str]) -> Venv | None:
    root = Path(os.path.realpath(directory))
    try:
        text = (root / "pyvenv.cfg").read_text("utf-8-sig", "surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    pairs = (line.partition("=") for line in text.splitlines())
    return Venv(root, {key.strip().lower(): value.strip() for key, _, value in pairs})


def find(given: str | None, store: str) -> Venv:
    """Returns the venv in `given`, or else the active venv, or else `.venv`."""
    directory = given or os.environ.get("VIRTUAL_ENV") or ".venv"
    if (venv := at(directory)) is None:
        raise messages.not_a_venv(directory)
    if venv.root.is_relative_to(store):
        raise messages.in_store(venv.root)
    if reason := searchpath.unwritable(
        str(venv.root).replace(":", "")
    ):  # $ORIGIN may hold a colon.
        raise messages.bad_place(venv.root, reason)
    if not venv.is_on(store):
        raise messages.foreign_python(venv.root, os.path.realpath(venv.python))
    if not venv.python.exists():
        raise messages.python_gone(venv.root, os.path.realpath(venv.python))
    return venv


def program(venv: Venv) -> tuple[str, Path, tuple[int, int], dict[str, str]]:
    """Returns the interpreter's real ELF file, site-packages, glibc version and markers.

    The ELF file is the one behind any wrappers. The markers are only those that differ between
    Pythons. The others are the same in this process, and importing `platform` to ask for them would
    slow every `uv add`.
    """
    import ast  # A run with nothing to do never comes here.
    import subprocess

    # The venv's bin/python may be a copy and not a link, so the base interpreter is run instead.
    # With -I and -S, Python reads no .pth file.
    home = Path(venv.configuration.get("home", ""), "python3")
    command = [os.path.realpath(venv.python if venv.python.is_symlink() else home), "-I", "-S"]
    done = subprocess.run([*command, "-c", _ASK], env={}, capture_output=True, errors="replace")
    if done.returncode:
        raise messages.python_fails(venv.root, done.stderr.strip().rpartition("\n")[2])
    executable, glibc, markers = ast.literal_eval(done.stdout)
    name = markers["python_version"]
    sites = [site for site in venv.sites if site.parent.name.removesuffix("t").endswith(name)]
    if not sites:
        raise messages.python_fails(venv.root, f"there is no site-packages for Python {name}")
    return executable, sites[0].resolve(), glibc, markers


def loader(python: str) -> str | None:
    """The dynamic loader that this ELF file names."""
    from wheelmoor.core.repair import elf  # A run with nothing to do never comes here.

    arch = elf.architecture(python)
    record = elf.read(python, arch) if arch else None
    return record.interpreter if record else None


@contextlib.contextmanager
def holding(venv: Venv, *, waits_for_uv: bool = True) -> Iterator[bool]:
    """Locks the venv against other wheelmoor commands and against uv, waiting for both.

    If `waits_for_uv` is false and uv has the lock, this yields False instead of waiting for uv.
    """
    with lock.holding([venv.root]), contextlib.ExitStack() as stack:
        is_held = True
        try:
            file = stack.enter_context(open(venv.root / ".lock", "rb"))
            fcntl.flock(file, fcntl.LOCK_EX | (0 if waits_for_uv else fcntl.LOCK_NB))
        except OSError as error:  # With no such file, uv has never been there.
            is_held = not isinstance(error, BlockingIOError)
        yield is_held
