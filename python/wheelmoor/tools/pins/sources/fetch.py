"""Gets the files of a source release, a commit or a folder, and reads what they state."""

import contextlib
import os
import shutil
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from packaging.metadata import RawMetadata
from packaging.requirements import Requirement

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table, Unreadable
from wheelmoor.builder.pin.files import Files
from wheelmoor.builder.pin.pyproject import BUILD_SYSTEM_SHAPE, DEFAULT_BUILD_SYSTEM, Pyproject
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import ResolvedPackage
from wheelmoor.tools.pins.index import urls, wheel_metadata
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import Session

_SHAPE = {
    "build-system": BUILD_SYSTEM_SHAPE,
    "project": {"classifiers": [str], "license": ({"text": str}, str), "version": str},
}


@dataclass(frozen=True)
class SourceTree:
    """A source's files."""

    folder: Path
    sha256: str = ""
    """The hash of the archive that the files came from."""
    is_checkout: bool = False
    """Whether it is the user's own folder, where a PKG-INFO may be left from an earlier build."""

    @property
    def build_system(self) -> Table:
        return DEFAULT_BUILD_SYSTEM | dict(self._document.get("build-system", {}))

    @property
    def _document(self) -> Table:
        return documents.toml(self.folder / "pyproject.toml", _SHAPE)

    def links(self) -> str:
        """A text with each address that `tool.uv.sources` takes a requirement from."""
        return str(self._document.get("tool", ""))

    def requirements(self) -> list[Requirement] | None:
        """Its Requires-Dist, or None if only its back end can tell."""
        fields = {} if self.is_checkout else self.stated.fields
        is_reliable = fields.get("metadata_version", "1") >= "2.2"
        if is_reliable and "requires-dist" not in map(str.lower, fields.get("dynamic", ())):
            return self.stated.requires
        with contextlib.suppress(Unreadable):
            project = Pyproject(Files(self.folder), self.folder / "pyproject.toml")
            if "project" in project.document and not project.is_dynamic:
                return project.requirements()
        return None

    @property
    def stated(self) -> Metadata:
        """The metadata in PKG-INFO or pyproject.toml, which needs no back end."""
        if (info := self.folder / "PKG-INFO").is_file():
            return wheel_metadata.parse(info.read_bytes())
        table = self._document.get("project", {})
        fields = {key: table[key] for key in ("version", "classifiers") if key in table}
        if isinstance(licence := table.get("license", {}), str):
            fields["license_expression"] = licence
        elif "text" in licence:
            fields["license"] = licence["text"]
        return Metadata(cast(RawMetadata, fields))


def fetch(recorder: Recorder, package: ResolvedPackage) -> SourceTree:
    if package.is_folder:
        return SourceTree(Path(package.location), is_checkout=True)
    folder, sha256 = recorder.session.new_folder(), ""
    if package.kind == "git":
        _check_out(recorder.session, package, folder)
    elif package.kind == "local":
        folder = _unpack(package, package.location, folder)
    else:
        with recorder.downloaded(package) as (file, sha256):
            folder = _unpack(package, file.name, folder)
    return SourceTree(folder / package.subdirectory, sha256)


def _unpack(package: ResolvedPackage, archive: str, folder: Path) -> Path:
    try:
        if tarfile.is_tarfile(archive):
            _unpack_tar(archive, folder)
        else:
            shutil.unpack_archive(archive, folder, "zip")
    except (tarfile.TarError, zipfile.BadZipFile, OSError, EOFError, KeyError) as error:
        raise WheelmoorError(
            f"{package.filename} is not a valid source archive: {error}. Pin another release."
        ) from None
    inside = list(folder.iterdir())
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _unpack_tar(archive: str, folder: Path) -> None:
    """tarfile guards against paths that lead out only from 3.11.4 on. Debian 12 has 3.11.2."""
    with tarfile.open(archive) as members:
        for member in members:
            path = Path(os.path.realpath(folder / member.name))
            if not path.is_relative_to(folder):
                raise tarfile.TarError(f"{member.name} leads out of it")
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                path.symlink_to(member.linkname)
            elif content := members.extractfile(member):
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o755 | 0o600)
                os.utime(path, (member.mtime, member.mtime))


def _check_out(session: Session, package: ResolvedPackage, folder: Path) -> None:
    url = urls.public(package.location)
    environment = repository.git_environment() | {"GIT_TERMINAL_PROMPT": "0"}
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
    # Not every server gives out a single commit by its hash.
    if git("fetch", "--depth=1", "--", url, package.rev).returncode:
        git("fetch", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*")
    if (done := git("checkout", "--detach", package.rev)).returncode:
        raise WheelmoorError(
            f"git could not get commit {package.rev} of {url}: {done.stderr.strip()}. "
            "Check that `git clone` works for that address."
        )
