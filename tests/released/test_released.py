"""What each release offered must go on working. A release is a folder here, named by its commit.

tests/nix/released.nix does the same for the flake's outputs and the packages' options.
"""

import functools
import importlib
import json
import subprocess
from pathlib import Path

import interface
import pytest
from wheelmoor.pins import pinfile

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def recorded(file, key):
    return [
        pytest.param(name, value, id=f"{path.parent.name}-{name}")
        for path in sorted(HERE.glob(f"*/{file}"))
        for name, value in json.loads(path.read_text())[key].items()
    ]


def accepts_old_calls(old, new):
    positional = [[p.rstrip("=") for p in side if p[0] != "*"] for side in (old, new)]
    optional = {p.strip("*=") for p in new if p.endswith("=")}
    return (
        positional[1][: len(positional[0])] == positional[0]
        and {p.strip("*=") for p in old} <= {p.strip("*=") for p in new}
        and {p.strip("*=") for p in new} - {p.strip("*") for p in old} <= optional
    )


@pytest.mark.parametrize(
    ("old", "new", "fine"),
    [
        ("a b=", "a b= c= *d=", True),
        ("a *b", "a b=", True),
        ("a b=", "a b", False),
        ("a b", "b a", False),
        ("a", "a *b", False),
        ("a *b=", "a", False),
    ],
)
def test_the_comparison_of_signatures(old, new, fine):
    assert accepts_old_calls(old.split(), new.split()) == fine


@pytest.mark.parametrize(("module", "names"), recorded("interface.json", "modules"))
def test_python_names(module, names):
    for name, old in names.items():
        value = functools.reduce(getattr, name.split("."), importlib.import_module(module))
        assert old is None or accepts_old_calls(old.split(), interface.parameters(value)), name


@pytest.mark.parametrize(("command", "flags"), recorded("interface.json", "commands"))
def test_commands_and_flags(command, flags):
    assert flags.items() <= interface.flags(command).items()


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.pin.json")), ids=lambda path: path.name)
def test_pin_files_open_whole(path):
    assert json.loads(pinfile.render(pinfile.read(path))) == json.loads(path.read_text())


def commands_of_the_hooks(tmp_path, setting):
    """What the three hooks would run in a build that has this line of shell."""
    script = f"""
        source {ROOT}/tests/bootstrap/pkgs/stdenv/functions.sh
        set +u
        addEnvHooks() {{ :; }}
        out=$PWD
        {setting}
        for hook in {ROOT}/hooks/{{common,wheel-repair-hook,python-*-hook}}.sh; do
            source <(sed 's/@wheelmoor@/echo/; s/@enabled@/1/; /@common@/d' "$hook")
        done
        runHook postFixup
        for phase in $preDistPhases; do $phase; done
    """
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.replace(str(tmp_path), ".").split()


@pytest.mark.parametrize(("setting", "word"), recorded("hooks.json", "adds"))
def test_hook_attributes(tmp_path, setting, word):
    assert word not in commands_of_the_hooks(tmp_path, "")
    assert word in commands_of_the_hooks(tmp_path, setting)


@pytest.mark.parametrize(("setting", "word"), recorded("hooks.json", "removes"))
def test_hook_switches(tmp_path, setting, word):
    assert word in commands_of_the_hooks(tmp_path, "")
    assert word not in commands_of_the_hooks(tmp_path, setting)
