"""Garbage-collector roots where only a Nix daemon can make them."""

import pytest
from wheelmoor.tools.venv import automatic, environment, roots, settings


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
    assert roots.keep(links, str(package.parent), [str(package)], remove_others=True) == []
    assert (tmp_path / "asked").read_text() == f"--add-root {links}/package --realise {package}\n"


def test_a_venv_of_pure_wheels_says_that_it_has_no_root_until_it_has(tmp_path, monkeypatch):
    (python := tmp_path / "store/python").mkdir(parents=True)
    (tmp_path / "venv/bin").mkdir(parents=True)
    (tmp_path / "venv/bin/python").symlink_to(python)
    (tmp_path / "venv/pyvenv.cfg").touch()
    (nix_store := tmp_path / "nix-store").write_text("#!/bin/sh\nexit 1")
    nix_store.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("NIX_STATE_DIR", raising=False)
    venv = environment.at(tmp_path / "venv")
    store = settings.Store(str(python.parent), "x86_64-linux", [], [], "", "", {})
    for _ in range(2):
        assert "the garbage collector may delete" in automatic.repair(venv, store)
    nix_store.write_text("#!/bin/sh\nexit 0")
    assert automatic.repair(venv, store) is None
