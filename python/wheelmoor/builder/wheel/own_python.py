"""A small venv inside a single package, for the Pythons that its commands start.

nixpkgs' wrapper gives a command the packages that it needs, but leaves `sys.executable` the bare
interpreter. So torchrun's workers would have no torch. pkgs/builder/wheel/release.nix has the
wrapper name this venv's Python instead, unless a `withPackages` environment has named its own.
"""

import os
from pathlib import Path

from wheelmoor.builder.environment import venv
from wheelmoor.core.settings import Settings


def write(settings: Settings, root: Path) -> None:
    site = root / os.path.relpath(settings.site, settings.prefix)
    site.mkdir(parents=True)
    venv.configure(root, site, settings.python)
    (root / "bin").mkdir()
    (root / "bin/python").symlink_to(settings.python)
    folders = [settings.site, *settings.dependencies]
    # The folders are listed before `addsitedir` runs their own .pth files, because those files may
    # import from any of the folders.
    lines = [*folders, f"import site; list(map(site.addsitedir, {folders!a}))"]
    (site / "packages.pth").write_text("".join(f"{line}\n" for line in lines))
