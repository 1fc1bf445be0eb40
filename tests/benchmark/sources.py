"""A source release beside its wheel, and a build after an edit of the user's own code."""

import argparse
import json
import re
import shutil
import uuid
from functools import partial
from pathlib import Path
from subprocess import STDOUT, check_output

from builds import PROJECT
from measure import NIX, ROOT, WHEELMOOR, Command, checkouts, compare, output
from pinning import ONE_TARGET

RELEASES = {"six": "1.17.0", "idna": "3.10"}
"""Small and pure. setuptools builds the first, and flit the second."""

MODULES = {
    "imports torch": "import torch\n\n\ndef main():\n    print(torch.ones(1))\n",
    "imports it later": "def main():\n    import torch\n\n    print(torch.ones(1))\n",
}

# A new `salt` makes each package, and each wheel that is built from a source, a new derivation.
ENVIRONMENT = """
let
  pkgs = import <nixpkgs> {
    overlays = [ (import (builtins.getEnv "CHECKOUT" + "/pkgs")).overlays.default ];
    config.allowUnfree = true;
  };
  inherit (pkgs) lib;
  src = /. + builtins.getEnv "FOLDER";
  salt = builtins.getEnv "SALT";
  pins = src + "/wheels.json";
  salted =
    entry: old:
    { inherit salt; }
    // lib.optionalAttrs (entry ? source) { src = old.src.overrideAttrs { inherit salt; }; };
in
pkgs.python313.pkgs.buildPinnedEnv {
  inherit pins src;
  overrides =
    _: prev:
    lib.mapAttrs (name: entry: prev.${name}.overridePythonAttrs (salted entry)) (
      lib.optionalAttrs (salt != "") (lib.importJSON pins).targets.x86_64-linux."3.13"
    );
}
"""


class EnvironmentBuilds:
    """Prepares builds of a folder's environment, or of one `package`. Evaluation is not timed."""

    def __init__(self, package: str | None = None, checkout: Path = ROOT) -> None:
        self._checkout = checkout
        self._attribute = f"wheels.{package}.drvPath" if package else "drvPath"
        self._made: list[str] = []

    def plain(self, folder: Path, salt: str = "") -> Command:
        """What this builds is kept."""
        evaluate = [NIX, "eval", "--impure", "--raw", "--expr", ENVIRONMENT, self._attribute]
        derivation = output(
            ["env", f"CHECKOUT={self._checkout}", f"FOLDER={folder}", f"SALT={salt}", *evaluate]
        )
        return [NIX, "build", "--no-link", f"{derivation}^*"]

    def timed(self, folder: Path, *, anew: bool) -> Command:
        """What this builds goes again, before the next one or at `forget`."""
        self.forget()
        command = self.plain(folder, str(uuid.uuid4()) if anew else "")
        plan = check_output([*command, "--dry-run"], cwd=ROOT, stderr=STDOUT, text=True)
        self._made = [f"{path}^*" for path in re.findall(r"(?m)^ +(/\S+\.drv)$", plan)]
        return command

    def forget(self) -> None:
        if self._made:
            plan = json.loads(output([NIX, "build", "--dry-run", "--json", *self._made]))
            paths = [path for item in plan for path in item["outputs"].values()]
            output([NIX, "store", "delete", "--option", "keep-derivations", "false", *paths])
        self._made = []


def _pin(file: Path) -> None:
    output([WHEELMOOR, "pin", "-r", file, "--output", file.with_name("wheels.json"), *ONE_TARGET])


def _release(name: str, version: str, scratch: Path, repeats: int) -> None:
    builds = EnvironmentBuilds(name)
    wheel, source = scratch / f"{name}-wheel", scratch / f"{name}-source"
    for folder, option in ((wheel, "--only-binary"), (source, "--no-binary")):
        folder.mkdir()
        (folder / "requirements.txt").write_text(f"{option} {name}\n{name}=={version}\n")
        _pin(folder / "requirements.txt")
        output(builds.plain(folder))  # It fetches the file, and builds the tools.
    variants = {
        "from its wheel": lambda: builds.timed(wheel, anew=True),
        "from its source": lambda: builds.timed(source, anew=True),
    }
    try:
        compare(f"building {name} {version}", variants, repeats)
    finally:
        builds.forget()


def _own_project(folder: Path, checkout: Path) -> Path:
    """Each release pins for itself, since it may not read a later one's format."""
    folder.mkdir()
    (folder / "pyproject.toml").write_text(f"""
        [build-system]
        requires = ["setuptools"]
        build-backend = "setuptools.build_meta"

        [project]
        name = "mine"
        version = "1"
        dependencies = {json.dumps((PROJECT / "requirements.txt").read_text().split())}
        scripts.mine = "mine:main"
    """)
    (folder / "mine.py").touch()
    shutil.copy(PROJECT / "wheels.json", folder)  # Its versions stay.
    pin = [NIX, "run", f"git+file://{checkout}?shallow=1#pin", "--", "-r", "pyproject.toml"]
    output(["env", "-C", folder, *pin, "--output", "wheels.json", *ONE_TARGET])
    return folder


def after_an_edit(options: argparse.Namespace, scratch: Path) -> None:
    ways = {
        label: (EnvironmentBuilds(checkout=path), _own_project(scratch / f"own{number}", path))
        for number, (label, path) in enumerate(checkouts(options.against, scratch).items())
    }

    def edited(builds: EnvironmentBuilds, folder: Path, code: str) -> Command:
        (folder / "mine.py").write_text(f"{code}# {uuid.uuid4()}\n")
        return builds.timed(folder, anew=False)

    for title, code in MODULES.items():
        try:
            for builds, folder in ways.values():
                output(builds.plain(folder))
            variants = {
                f"`nix build`{label}": partial(edited, *way, code) for label, way in ways.items()
            }
            compare(f"after an edit of a module that {title}", variants, options.repeats)
        finally:
            for builds, _ in ways.values():
                builds.forget()


def building(options: argparse.Namespace, scratch: Path) -> None:
    for name, version in RELEASES.items():
        _release(name, version, scratch, options.repeats)
