"""Garbage-collector roots where only a Nix daemon can make them."""

import pytest
from wheelmoor.tools.venv import roots


@pytest.mark.parametrize("profile", ["default", "system/sw"])
def test_nix_is_found_with_nothing_on_path(tmp_path, monkeypatch, profile):
    """As under `nix develop -i`. There is no `gcroots` folder that we could write to."""
    (package := tmp_path / "store/package").mkdir(parents=True)
    (folder := tmp_path / "var/nix/profiles" / profile / "bin").mkdir(parents=True)
    (folder / "nix-store").write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/asked')
    (folder / "nix-store").chmod(0o755)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("NIX_STATE_DIR", raising=False)
    links = tmp_path / "roots"
    assert roots.keep(links, str(package.parent), [str(package)], only=True) == []
    assert (tmp_path / "asked").read_text() == f"--add-root {links}/package --realise {package}\n"
