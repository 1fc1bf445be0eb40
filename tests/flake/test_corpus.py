"""Widely used projects are built from their pins with no setting, and then do real work."""

import re

import pytest
from conftest import ROOT

pytestmark = pytest.mark.full
GROUPS = sorted(path.name for path in (ROOT / "tests/corpus").iterdir() if path.is_dir())


@pytest.mark.parametrize("group", GROUPS)
def test_group(nix, request, group):
    given = ["--argstr", "model", request.getfixturevalue("model")] if group == "torch" else []
    nix("build", "--no-link", "--keep-going", "--file", "tests/nix/corpus.nix", *given, group)


def test_each_requirement_is_pinned_and_there_are_a_hundred():
    count = 0
    for file in ROOT.glob("tests/corpus/*/requirements.txt"):
        pinned = file.with_name("wheels.json").read_text()
        for name in re.findall(r"^[\w-]+", file.read_text().lower(), re.MULTILINE):
            assert f'"name": "{name}"' in pinned
            count += 1
    assert count >= 100
