"""The releases and variants that are not the flake's defaults, one release at a time."""

import re

import pytest
from conftest import ROOT

CHECKS = re.findall(
    r"^  ((?:torch|paddle)-[\w-]+) =", (ROOT / "tests/nix/releases.nix").read_text(), re.M
)
RELEASES = {}
for name in CHECKS:
    RELEASES.setdefault(re.match(r"\w+(-gpu)?-\w+", name)[0], []).append(name)


@pytest.mark.full
@pytest.mark.parametrize("checks", RELEASES.values(), ids=RELEASES)
def test_release(nix, checks):
    nix(
        "build",
        "--no-link",
        "--keep-going",
        "--file",
        "tests/nix",
        *(f"releases.{c}" for c in checks),
    )
