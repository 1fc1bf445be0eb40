"""Each command's --help gives an example that the command accepts, and a page that exists."""

import argparse
import importlib
import shlex
from pathlib import Path

import pytest
from wheelmoor.tools import cli

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help(name, capsys):
    _, example, page = cli.COMMANDS[name]
    with pytest.raises(SystemExit, match="0"):
        cli.main([name, "--help"])
    assert f"example: {example}\nmanual:  docs/{page}" in capsys.readouterr().out
    assert (DOCS / page).is_file()

    parser = argparse.ArgumentParser()
    importlib.import_module(f"{cli.__name__}.{name}").configure(parser)
    _, unknown = parser.parse_known_args(shlex.split(example.partition(f"wheelmoor {name}")[2]))
    assert not unknown
