"""The repository's own pin files are exactly what the tool writes."""

import shutil
from pathlib import Path

import pytest
from wheelmoor.cli import main
from wheelmoor.pins import pinfile

ROOT = Path(__file__).parents[3]
SHIPPED = sorted([*ROOT.glob("pkgs/*/pins/*.json"), *ROOT.glob("tests/nix/user-pins/*.json")])


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: str(path.relative_to(ROOT)))
def test_file_is_canonical_and_closed(path):
    pin = pinfile.read(path)
    assert pinfile.render(pin) == path.read_text()
    assert path.stem.endswith(str(pin.version))
    assert ("://" in path.read_text()) == (pin.request.index is not None)
    used = {e.wheel for by in pin.tools.values() for tools in by.values() for e in tools.values()}
    for pythons in pin.targets.values():
        for members in pythons.values():
            used |= {entry.wheel for entry in members.values()}
            required = {name for entry in members.values() for name in entry.requires}
            assert set(filter(pin.request.bundles, required)) <= set(members)
    assert used == set(pin.wheels)


@pytest.mark.full
def test_the_real_index_gives_the_same_torch_pin(tmp_path, monkeypatch, capsys):
    shipped = ROOT / "pkgs/pytorch-bin/pins/2.16.0.json"
    monkeypatch.chdir(tmp_path)
    shutil.copy(shipped, "torch.json")
    assert main(["pin", "torch==2.16.0", "--output", "torch.json"]) == 0
    log = capsys.readouterr().err
    assert "downloading all" not in log
    assert float(log.split("fetched ")[1].split()[0]) < 200
    # Upstream may add wheels to a release, but none that is pinned may differ.
    fresh, old = pinfile.read(Path("torch.json")), pinfile.read(shipped)
    assert fresh.targets["x86_64-linux"]["3.13"] == old.targets["x86_64-linux"]["3.13"]
    assert all(fresh.wheels[name] == old.wheels[name] for name in fresh.wheels.keys() & old.wheels)
    assert main(["pin", "--check", "torch.json"]) == 0
