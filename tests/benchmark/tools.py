"""A second run of `wheelmoor x` and of `wheelmoor run`, beside uv's own commands."""

import argparse
from collections.abc import Callable
from pathlib import Path

from measure import Command, compare, output, realise

SCRIPT = '# /// script\n# dependencies = ["idna"]\n# ///\nimport idna\n'


def second_run(options: argparse.Namespace, scratch: Path) -> None:
    paths = realise(
        "wheelmoor",
        """w: {
          wheelmoor = "${w}/bin/wheelmoor";
          uv = "${w.uv}/bin/uv";
          python = w.pythonModule.interpreter;
        }""",
    )
    wheelmoor, uv, python = paths["wheelmoor"], paths["uv"], f"--python={paths['python']}"
    (script := scratch / "script.py").write_text(SCRIPT)

    def again(*words: str | Path) -> Callable[[], Command]:
        command: Command = ["env", "-C", scratch, f"XDG_CACHE_HOME={scratch}", *words]
        output(command)
        return lambda: command

    tool = {
        "uvx": again(uv, "tool", "run", python, "ruff", "--version"),
        "wheelmoor x": again(wheelmoor, "x", "ruff", "--version"),
    }
    compare("a tool, for the second time", tool, options.repeats * 3)
    run = {
        "uv run --script": again(uv, "run", python, "--script", script),
        "wheelmoor run": again(wheelmoor, "run", script),
    }
    compare("a script, for the second time", run, options.repeats * 3)
