"""Each doc comment in pkgs/builder/lib has a type, and examples that are true.

An example is an expression, and then a line with `=>` and its value. It may use the names of the
builder's scope and of names.nix.
"""

import re
from pathlib import Path

import pytest

LIB = Path(__file__).parents[2] / "pkgs/builder/lib"
SCOPE = """
    let
      pkgs = import <nixpkgs> { };
      builder = import ../. { inherit pkgs; python = pkgs.python3; };
    in
    with builder; with builder.names;
"""


@pytest.mark.parametrize("file", sorted(LIB.glob("*.nix")), ids=lambda file: file.name)
def test_the_examples_are_true(nix, file):
    comments = re.findall(r"/\*\*(.*?)\*/", file.read_text(), re.DOTALL)
    assert comments
    for comment in comments:
        assert "# Type" in comment
        [block] = re.findall(r"```nix\n(.*?)```", comment, re.DOTALL)
        for example in block.split("\n\n"):
            expression, value = example.split("=> ")
            code = f"{SCOPE} ({expression}) == ({value})"
            assert nix("eval", "--impure", "--expr", code, cwd=LIB).stdout == "true\n", example
