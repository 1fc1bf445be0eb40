"""`copy_venv.py VENV FOLDER...`: makes a venv on this Python, with the torch of those folders.

It gets torch, numpy and what they require, file for file. The rest of a machine's venv can take
longer to copy than there is time.
"""

import os
import shutil
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name
from wheelmoor.builder.verdict.roles import reach
from wheelmoor.tools.venv.graph import requirements


def chosen(folders: list[str]) -> list[metadata.Distribution]:
    installed: dict[str, metadata.Distribution] = {}
    for package in metadata.distributions(path=folders):
        installed.setdefault(canonicalize_name(package.name), package)
    edges = requirements({name: one.requires or () for name, one in installed.items()}, {})
    edges["torch"].add("numpy")
    return [installed[name] for name in sorted(reach("torch", edges))]


def copy(source: Path, target: Path) -> int:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
    return target.stat().st_size


def main(root: str, folders: list[str]) -> None:
    venv.create(root, symlinks=True)
    site = sysconfig.get_path("purelib", "venv", {"base": root})
    packages = chosen(folders)
    sources = {
        Path(os.path.normpath(Path(site, file))): Path(file.locate())
        for package in packages
        for file in package.files or ()
        if "__pycache__" not in file.parts
    }
    with ThreadPoolExecutor() as pool:
        size = sum(pool.map(copy, sources.values(), sources))
    print(f"{len(sources)} files, {size / 1e6:.0f} MB")
    print(", ".join(f"{package.name} {package.version}" for package in packages))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
