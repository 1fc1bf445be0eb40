"""Looks into a source release, commit or folder: its version, licence and build requirements."""

import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from packaging.metadata import RawMetadata

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import metadata, settings, urls
from wheelmoor.pins.metadata import Metadata
from wheelmoor.pins.package import Package
from wheelmoor.pins.records import Records
from wheelmoor.pins.session import Session
from wheelmoor.pins.uv import INTERPRETER, Uv

_DEFAULT_SYSTEM = {
    "requires": ["setuptools>=40.8.0"],
    "build-backend": "setuptools.build_meta:__legacy__",
    "backend-path": [],
}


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
            return metadata.parse(info.read_bytes())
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
        hooks = [f"get_requires_for_build_{kind}" for kind in ["wheel", *["editable"] * editable]]
        # Back ends ask for cmake or ninja only if they find none, and Nix's sandbox has none.
        tools = self._session.folder()
        for program in filter(None, map(shutil.which, ("git", "cc", "gcc", "sh", "uname"))):
            (tools / Path(program).name).symlink_to(program)
        return list(json.loads((self._call(hooks, str(tools)) / "requires.json").read_text()))

    def metadata(self) -> Metadata:
        answers = self._call(["prepare_metadata_for_build_wheel"], os.environ.get("PATH", ""))
        return metadata.parse(next(answers.glob("*.dist-info/METADATA")).read_bytes())

    def _call(self, hooks: Sequence[str], path: str) -> Path:
        answers = self._session.folder()
        question = json.dumps(self._tree.build_system | {"hooks": hooks})
        child = Path(__file__).with_name("backend_child.py")
        done = subprocess.run(
            [self._venv / "bin/python", "-I", "-B", child, question, answers],
            cwd=self._tree.folder,
            env=self._uv.environment | {"PATH": f"{self._venv}/bin:{path}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode or not (answers / "requires.json").exists():
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise WheelmoorError(f"its build back end failed with `{last}`")
        return answers
