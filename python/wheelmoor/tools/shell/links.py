"""Installs packages into a project's venv, from the environment that Nix has built.

builder/environment/merge.py has decided what is a link and what is a copy, and has listed each
package's paths. A package's RECORD names those paths, so uv and pip remove a link to a folder, and
nothing behind that link.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelmoor.builder.environment import scripts
from wheelmoor.builder.environment.merge import PLACED
from wheelmoor.core import record
from wheelmoor.tools.shell import copies
from wheelmoor.tools.shell.description import Shell
from wheelmoor.tools.shell.installed import PINNED, Distribution


def store_paths(package: Distribution) -> list[str]:
    """A store package's own path, and the folders that its links lead into."""
    paths = (package.info.parent / row[0] for row in record.read(package.info / "RECORD"))
    folders = {str(path.readlink().parent) for path in paths if path.is_symlink()}
    return [package.store_path or "", *folders]


class Installer:
    def __init__(self, shell: Shell, venv: Path) -> None:
        self._shell, self._venv, self._site = shell, venv, venv / shell.site
        self._paths: Mapping[str, Sequence[str]] = json.loads(
            Path(shell.environment, PLACED).read_bytes()
        )

    def info_folders(self) -> dict[str, str]:
        """The name of each pinned package's dist-info folder."""
        return {
            name: Path(path).parent.name
            for name in self._shell.pinned
            for path in self._paths.get(name, ())
            if path.endswith(".dist-info/METADATA")
            and str(Path(path).parents[1]) == self._shell.site
        }

    def install(self, name: str, info_folder: str) -> None:
        """Installs one pinned package.

        Its RECORD is written first, so that the package can be removed if this process is killed.
        """
        pinned, info = self._shell.pinned[name], self._site / info_folder
        # Without REQUESTED, `uv sync --check` finds the venv outdated.
        written = {"INSTALLER": "wheelmoor\n", "REQUESTED": "", PINNED: pinned.path}
        if pinned.direct_url:
            written["direct_url.json"] = json.dumps(pinned.direct_url)
        info.mkdir()
        own = [f"{self._shell.site}/{info_folder}/{file}" for file in ("RECORD", *written)]
        paths = self._free([path for path in self._paths[name] if path not in own])
        rows = (
            [os.path.relpath(f"/{path}", f"/{self._shell.site}"), "", ""] for path in own + paths
        )
        (info / "RECORD").write_bytes(record.render(rows))
        for file, text in written.items():
            (info / file).write_text(text)
        self.place(paths)

    def unowned(self, owners: Iterable[str]) -> list[str]:
        """The other paths to place: wheelmoor's own files, and commands of nixpkgs' packages."""
        others = self._paths.keys() - set(owners)
        return self._free(
            path
            for name in sorted(others)
            for path in self._paths[name]
            # Packages of nixpkgs are not placed in site-packages, because uv would remove them. A
            # .pth file leads to them instead.
            if not name or not path.startswith(f"{self._shell.site}/")
        )

    def _free(self, paths: Iterable[str]) -> list[str]:
        """Returns the paths that none of the user's packages has taken.

        If such a package has taken a folder, the files inside it that are still free are returned.
        """
        free = []
        for path in paths:
            target, source = self._venv / path, Path(self._shell.environment, path)
            if "/__pycache__/" in path:  # The store's bytecode would hide a change to the copy.
                continue
            if not os.path.lexists(target):
                free.append(path)
            elif target.is_dir() and not target.is_symlink() and source.is_dir():
                free += self._free(f"{path}/{file}" for file in copies.files_in(source))
        return free

    def place(self, paths: Iterable[str]) -> None:
        environment = self._shell.environment
        for path in paths:
            source, target = Path(environment, path), self._venv / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir() or source.is_symlink():  # A package's folder, or a native file.
                target.symlink_to(source)
            elif path.startswith("bin/"):
                python = f"{environment}/bin/python"
                target.write_bytes(scripts.with_python(source.read_bytes(), python, self._venv))
                target.chmod(0o755)
            else:
                copies.copy_file(source, target)
