"""The registries that the tests install from have no Nix formatter, so this holds a line length."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
LINE_LENGTH = 120
# An address is not broken across lines, so that it can be searched for and copied.
URL_ALONE = re.compile(r'\s*url = "\S+";')


def test_no_line_of_nix_is_too_long():
    command = ["git", "ls-files", "--", "*.nix", ":!tests/released"]
    files = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert "flake.nix" in files
    too_long = [
        f"{file}:{number}"
        for file in files
        for number, line in enumerate((ROOT / file).read_text("utf-8").splitlines(), start=1)
        if len(line) > LINE_LENGTH and not URL_ALONE.fullmatch(line)
    ]
    assert too_long == []
