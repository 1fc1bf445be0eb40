"""What a release's docs showed must go on working. Each has a folder here, named by its commit.

tests/nix/released.nix does the same for the flake's outputs and the packages' options.
"""

import argparse
import importlib
import json
import subprocess
from pathlib import Path

import pytest
from wheelmoor.core import attributes
from wheelmoor.core.settings import OPTIONS
from wheelmoor.tools.pins.file import pinfile

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def recorded(file, key):
    return [
        pytest.param(name, value, id=f"{path.parent.name}-{name}")
        for path in sorted(HERE.glob(f"*/{file}"))
        for name, value in json.loads(path.read_text())[key].items()
    ]


@pytest.mark.parametrize(("command", "flags"), recorded("commands.json", "flags"))
def test_commands_and_flags(command, flags):
    """Each option or operand is recorded with how many values it takes."""
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"wheelmoor.tools.cli.{command}").configure(parser)
    present = {
        name: "repeated" if type(action) is argparse._AppendAction else action.nargs
        for action in parser._actions
        for name in action.option_strings or [action.dest]
    }
    assert flags.items() <= present.items()


PINS = sorted([*HERE.glob("*/*.pin.json"), *HERE.glob("*/project/wheels.json")])


@pytest.mark.parametrize("path", PINS, ids=lambda path: str(path.relative_to(HERE)))
def test_pin_files_open_whole(path):
    assert json.loads(pinfile.render(pinfile.read(path))) == json.loads(path.read_text())


def commands_of_the_hooks(tmp_path, setting):
    """The steps that the three hooks take in a build with this line of shell, and their options."""
    script = f"""
        source {ROOT}/tests/bootstrap/pkgs/stdenv/functions.sh
        set +u
        addEnvHooks() {{ :; }}
        out=$PWD
        {setting}
        for hook in {ROOT}/hooks/{{common,wheel-repair-hook,python-*-hook}}.sh; do
            source <(sed 's/@enabled@/1/; /@common@/d' "$hook")
        done
        _wheelmoorRun() {{ echo "$@"; }}
        runHook postFixup
        for phase in $preDistPhases; do $phase; done
    """
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = []
    for program, steps, *words in map(str.split, done.stdout.splitlines()):
        if program == "wheelmoor-hook":
            words = options_of(attributes.settings(attributes.Attributes(words)))
        else:
            steps, words = "unshadow", [steps, *words]
        found += [*steps.split(","), *words]
    return found


def options_of(settings):
    for name, option in OPTIONS.items():
        value = getattr(settings, name)
        for item in value if isinstance(value, list | tuple) else [value] * bool(value):
            shown = f"{item:g}" if isinstance(item, float) else item
            yield {"MODULE": item}.get(option.flag, option.flag + f"={shown}" * (item is not True))


@pytest.mark.parametrize(("setting", "word"), recorded("hooks.json", "adds"))
def test_hook_attributes(tmp_path, setting, word):
    assert word not in commands_of_the_hooks(tmp_path, "")
    assert word in commands_of_the_hooks(tmp_path, setting)


@pytest.mark.parametrize(("setting", "word"), recorded("hooks.json", "removes"))
def test_hook_switches(tmp_path, setting, word):
    assert word in commands_of_the_hooks(tmp_path, "")
    assert word not in commands_of_the_hooks(tmp_path, setting)
