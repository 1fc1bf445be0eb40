"""The repository's own pin files are exactly what the tool writes."""

import fnmatch
import shutil
from pathlib import Path

import pytest
from wheelmoor.tools.cli import main
from wheelmoor.tools.pins.file import pinfile

ROOT = Path(__file__).parents[4]
SHIPPED = sorted([*ROOT.glob("pkgs/*/pins/*.json"), *ROOT.glob("tests/nix/user-pins/*.json")])
DEFAULT_INDEX = [p for p in ROOT.glob("pkgs/*/pins/*.json") if "://" not in p.read_text()]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: str(path.relative_to(ROOT)))
def test_file_is_canonical_and_closed(path):
    pin = pinfile.read(path)
    assert pinfile.render(pin) == path.read_text()
    assert path.stem.endswith(str(pin.version))
    assert ("://" in path.read_text()) == (pin.request["index"] is not None)
    used = {e["wheel"] for _, entries in pinfile.every_target(pin) for e in entries.values()}
    assert used == set(pin.wheels)
    for _, entries in pinfile.each(pin.targets):
        required = [name for entry in entries.values() for name in entry["requires"]]
        bundled = {
            name for glob in pin.request["bundle"] for name in fnmatch.filter(required, glob)
        }
        assert bundled <= set(entries)


@pytest.mark.full
@pytest.mark.parametrize("path", DEFAULT_INDEX, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_real_index_gives_the_same_wheels_and_edges(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(path, "pin.json")
    old = pinfile.read(path)
    assert main(["pin", f"{old.name}=={old.version}", "--output", "pin.json"]) == 0
    assert "downloaded " not in capsys.readouterr().err
    # Upstream may add wheels to a release, but none that is pinned may differ.
    fresh = pinfile.read(Path("pin.json"))
    for key in ("targets", "tools"):
        now = dict(pinfile.each(getattr(fresh, key)))
        for where, entries in pinfile.each(getattr(old, key)):
            assert now[where] == entries, where
    assert all(old.wheels[name].items() <= fresh.wheels[name].items() for name in old.wheels)
