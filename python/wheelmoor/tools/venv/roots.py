"""Protects the store paths that a venv uses from garbage collection while the venv exists."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path


def keep(links: Path, store: str, paths: Iterable[str], *, remove_others: bool) -> list[str]:
    """Makes a garbage-collector root in `links` for each store path that holds one of `paths`.

    Returns the store paths for which that failed. With `remove_others`, other roots in `links` are
    removed.
    """
    reals = map(os.path.realpath, paths)
    names = {
        Path(real).relative_to(store).parts[0] for real in reals if real.startswith(f"{store}/")
    }
    links.mkdir(exist_ok=True)
    failed = [name for name in sorted(names) if not _root(links / name, Path(store, name))]
    for link in links.iterdir():
        if remove_others and link.name not in names:
            link.unlink()
    return [f"{store}/{name}" for name in failed]


def _root(link: Path, target: Path) -> bool:
    nix = Path(os.environ.get("NIX_STATE_DIR") or target.parent.parent / "var/nix")
    if os.access(nix / "gcroots", os.W_OK):  # A single-user Nix, whose programs may be anywhere.
        name = hashlib.sha256(os.fsencode(link)).hexdigest()[:32]
        for new, old in ((link, target), (nix / "gcroots/auto" / name, link)):
            new.parent.mkdir(exist_ok=True)
            if not new.is_symlink():
                new.symlink_to(old)
        return True
    # `nix develop -i` leaves no Nix on PATH.
    usual = [f"{nix}/profiles/default/bin", f"{nix}/profiles/system/sw/bin", os.defpath]
    program = shutil.which("nix-store", path=os.pathsep.join([*os.get_exec_path(), *usual]))
    command = [program or "", "--add-root", str(link), "--realise", str(target)]
    return bool(program) and subprocess.run(command, capture_output=True).returncode == 0
