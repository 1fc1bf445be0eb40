"""Looks into a source release, commit or folder: its version, licence and build requirements."""

import contextlib
import os
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from packaging.metadata import RawMetadata
from pyproject_hooks import BackendUnavailable, BuildBackendHookCaller

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Package
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER, Uv

_DEFAULT_SYSTEM = {
    "requires": ["setuptools>=40.8.0"],
    "build-backend": "setuptools.build_meta:__legacy__",
    "backend-path": [],
}
_BUILD_TOOLS = {"cmake", "cmake3", "gmake", "make", "ninja", "ninja-build", "patchelf", "samu"}


@dataclass(frozen=True)
class Tree:
    """A source's files."""

    folder: Path
    sha256: str = ""
    """Of the archive that they came from."""

    @property
    def build_system(self) -> settings.Table:
        declared = settings.toml(self.folder / "pyproject.toml").get("build-system", {})
        return _DEFAULT_SYSTEM | dict(declared)

    @property
    def stated(self) -> Metadata:
        """What it says of itself with no code run."""
        if (info := self.folder / "PKG-INFO").is_file():
            return wheel_metadata.parse(info.read_bytes())
        table = settings.toml(self.folder / "pyproject.toml").get("project", {})
        fields = {key: table[key] for key in ("version", "classifiers") if key in table}
        if isinstance(licence := table.get("license", {}), str):
            fields["license_expression"] = licence
        elif "text" in licence:
            fields["license"] = licence["text"]
        return Metadata(cast(RawMetadata, fields))


def fetch(records: Records, package: Package) -> Tree:
    if package.kind == "local" and not package.filename:
        return Tree(Path(package.location))
    folder, sha256 = records.session.folder(), ""
    if package.kind == "git":
        _check_out(records.session, package, folder)
    elif package.kind == "local":
        folder = _unpack(package, package.location, folder)
    else:
        with records.whole(package) as (file, sha256):
            folder = _unpack(package, file.name, folder)
    return Tree(folder / package.subdirectory, sha256)


def _unpack(package: Package, archive: str, folder: Path) -> Path:
    try:
        if tarfile.is_tarfile(archive):
            shutil.unpack_archive(archive, folder, "tar", filter="tar")
        else:
            shutil.unpack_archive(archive, folder, "zip")
    except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError) as error:
        raise WheelmoorError(
            f"{package.filename} is not a valid source archive: {error}. Pin another release."
        ) from None
    inside = list(folder.iterdir())
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _check_out(session: Session, package: Package, folder: Path) -> None:
    url = urls.public(package.location)
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    if urls.is_web(url) and (header := session.logins.header(url)):
        count = int(environment.get("GIT_CONFIG_COUNT", 0))
        environment |= {
            "GIT_CONFIG_COUNT": str(count + 1),
            f"GIT_CONFIG_KEY_{count}": f"http.{url}.extraHeader",
            f"GIT_CONFIG_VALUE_{count}": f"Authorization: {header}",
        }

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    git("init")
    if git("fetch", "--depth=1", "--", url, package.rev).returncode:  # Not all servers can.
        git("fetch", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*")
    if (done := git("checkout", "--detach", package.rev)).returncode:
        raise WheelmoorError(
            f"git could not get commit {package.rev} of {url}: {done.stderr.strip()}. "
            "Check that `git clone` works for that address."
        )


class Backend:
    """A source's build back end, run on this machine, as uv would. Raises WheelmoorError."""

    def __init__(self, session: Session, uv: Uv, tree: Tree, index_lines: Sequence[str]) -> None:
        self._session, self._uv, self._tree, self._index_lines = session, uv, tree, index_lines
        self._venv = session.folder()
        uv.run("venv", "--no-project", INTERPRETER, str(self._venv))

    def install(self, requirements: Sequence[str]) -> None:
        lines = "\n".join([*self._index_lines, *requirements]).encode()
        if requirements:
            self._uv.run("pip", "install", f"--python={self._venv}", "-r", "-", stdin=lines)

    def requires(self, *, editable: bool) -> list[str]:
        """What it asks for beyond `build-system.requires`."""
        with self._hooks(self._path_without_build_tools()) as hooks:
            requires = list(hooks.get_requires_for_build_wheel())
            if editable:
                requires += hooks.get_requires_for_build_editable()
        return requires

    def metadata(self) -> Metadata:
        """If the back end can't give it alone, as PEP 517 allows, this builds the wheel."""
        folder = self._session.folder()
        with self._hooks(self._path) as hooks:
            name = hooks.prepare_metadata_for_build_wheel(str(folder))
        return wheel_metadata.parse((folder / name / "METADATA").read_bytes())

    @property
    def _path(self) -> str:
        return self._uv.environment.get("PATH", "")

    def _path_without_build_tools(self) -> str:
        """A back end asks for a wheel of these tools only if it finds none on PATH.

        The pin must not depend on which of them this machine happens to have.
        """
        links = self._session.folder()
        for folder in filter(os.path.isdir, self._path.split(os.pathsep)):
            with contextlib.suppress(PermissionError):
                for name in set(os.listdir(folder)) - _BUILD_TOOLS:
                    with contextlib.suppress(FileExistsError):
                        os.symlink(os.path.abspath(f"{folder}/{name}"), links / name)
        return str(links)

    @contextlib.contextmanager
    def _hooks(self, path: str) -> Iterator[BuildBackendHookCaller]:
        """The back end's hooks, which find programs in the venv and then on `path`."""
        variables = self._uv.environment | {"PATH": f"{self._venv}/bin:{path}"}
        variables["PYTHONWARNINGS"] = "ignore"  # They are for the source's authors.

        def run(
            cmd: Sequence[str],
            cwd: str | None = None,
            extra_environ: Mapping[str, str] | None = None,
        ) -> None:
            done = subprocess.run(
                cmd,
                cwd=cwd,
                env={**variables, **(extra_environ or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            if done.returncode:
                raise _failure(done.stdout)

        system, python = self._tree.build_system, str(self._venv / "bin/python")
        try:
            yield BuildBackendHookCaller(
                str(self._tree.folder), system["build-backend"], system["backend-path"], run, python
            )
        except BackendUnavailable as error:
            raise _failure(error.traceback or str(error)) from None
        except FileNotFoundError:  # The hook ended the process, so nothing wrote its answer.
            raise WheelmoorError("its build back end exited without an answer") from None


def _failure(output: str) -> WheelmoorError:
    """The last line is often a summary, with the cause some way above it."""
    *before, last = output.strip().splitlines()[-25:] or ["no message"]
    # Python's own "Traceback" line is left out, or this would read as a crash of wheelmoor's.
    quoted = [f"  | {line}" for line in before if not line.startswith("Traceback")]
    return WheelmoorError("\n".join([f"its build back end failed with `{last}`", *quoted]))
