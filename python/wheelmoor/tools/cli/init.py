"""`wheelmoor init`: pin the project in this folder, and write its flake."""

import argparse
import os
import platform
import sys
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.cli import pin_output
from wheelmoor.tools.init import flake, pinning, repository, survey
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.inputs import files as inputs
from wheelmoor.tools.pins.inputs.reader import LockBehind
from wheelmoor.tools.pins.project import Project
from wheelmoor.tools.pins.request import Options

PIN, FLAKE, ENVRC = Path("wheels.json"), Path("flake.nix"), Path(".envrc")
_FOR_DIRENV = f"""\
# After `direnv allow`, the shell is entered by itself, and again after each `wheelmoor pin`.
watch_file {PIN}
use flake
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        *("-r", "--requirement"),
        type=Path,
        action="append",
        metavar="FILE",
        help="the lock, pyproject.toml or requirements file to pin (default: found in this folder)",
    )
    add(
        "--python",
        choices=sorted(survey.PYTHONS),
        help="the Python version (default: .python-version, or the one with the most wheels)",
    )
    add(
        "--system",
        action="append",
        help="a Nix system to pin for, such as aarch64-darwin; repeatable (default: this one)",
    )
    add(
        "--group",
        action="append",
        metavar="NAME",
        help="a dependency group for the shell and the tests; repeatable, or '' for none "
        "(default: dev and the test groups)",
    )
    add(
        "--extra",
        action="append",
        metavar="NAME",
        help="an extra for the shell, the tests and production; repeatable, or '' for none "
        "(default: the test extras, for the shell and the tests only)",
    )
    add(
        "--wheelmoor",
        metavar="REFERENCE",
        help="where the flake gets wheelmoor from (default: $WHEELMOOR)",
    )
    add(
        "--known-licences",
        action="store_true",
        help="refuse unfree and unknown licences, except for CUDA's and MKL's",
    )


def run(args: argparse.Namespace) -> int:
    if os.path.lexists(PIN):
        raise UsageError(
            f"{PIN} exists. To update it, run `wheelmoor pin`; to start anew, remove it."
        )
    wheelmoor = flake.origin(args.wheelmoor)
    with inputs.blaming(Path("pyproject.toml")):
        files = args.requirement or survey.files()
        usual = survey.development(files)
    groups, extras = _names(args.group, usual.groups), _names(args.extra, usual.extras)
    machine = platform.machine().replace("arm64", "aarch64")
    systems = sorted(set(args.system or [f"{machine}-{sys.platform}"]))
    for system in systems:
        targets.parse(system, survey.PYTHONS[0])

    options = Options(
        systems=systems,
        extras=extras,
        groups=groups,
        usual_groups=args.group is None,
        all_variants=True,
    )
    with pin_output.session() as session:
        named = args.python or survey.preferred_python(session.say)
        pythons = [named] if named else survey.PYTHONS
        try:
            project = Project(session, files, PIN, None, options)
            solved = pinning.best(session, project, systems[0], pythons)
        except LockBehind as error:
            raise WheelmoorError(f"{error.first_step}, then `wheelmoor init` again.") from None
        pin = project.pin(solved)
    _require_visible(pin)
    extras = pin.request["extras"]
    for_production = [name for name in _names(args.extra, []) if name in extras]
    predicate = "allowUnfreePredicate" if args.known_licences else "allowPinnedPredicate"
    text = flake.text(wheelmoor, pin, for_production, predicate)
    has_flake = os.path.lexists(FLAKE)
    new_files = {PIN: pinfile.render(pin), FLAKE: text, ENVRC: _FOR_DIRENV}
    new_files = {path: text for path, text in new_files.items() if not os.path.lexists(path)}
    repository.create(new_files, may_be_ignored=[ENVRC])

    licences = (
        "free ones, CUDA's and MKL's" if args.known_licences else "all are accepted, as with pip"
    )
    for what, choice, option in (
        ("requirements", ", ".join(map(str, files)), "-r"),
        ("Python", pin.request["pythons"][0], "--python"),
        ("systems", ", ".join(systems), "--system"),
        ("groups", ", ".join(groups) or "none", "--group"),
        ("extras", ", ".join(extras) or "none", "--extra"),
        ("licences", licences, "--known-licences"),
        ("wheelmoor", wheelmoor, "--wheelmoor"),
    ):
        print(f"{what + ':':14}{choice}  ({option})")
    pin_output.variants(pin, project.why_default)
    if wheelmoor.startswith("path:/nix/store/"):
        print("That copy of wheelmoor lasts only until Nix collects garbage. Put a lasting")
        print(f"reference into {FLAKE}; next time, export WHEELMOOR first.")
    written = ", ".join(map(str, new_files))
    if has_flake:
        print(f"\nWrote {written}. Your {FLAKE} is unchanged: add these inputs and outputs to it.")
        print(f"\n{text}")
    else:
        print(f"\nWrote {written}. Next: nix develop, nix build, nix run, nix flake check.")
    _say_what_nix_sees(pin)
    print("When the requirements change, run `wheelmoor pin` in the shell, or `nix run .#pin`.")
    return 0


def _require_visible(pin: Pin) -> None:
    """A flake sees its git repository, or else its own folder."""
    needed = Path(os.path.normpath(Path.cwd() / ("../" * flake.levels_up(pin))))
    if not needed.is_relative_to(repository.top() or Path.cwd()):
        places = [source.get("location", "") for source in pin.sources.values()]
        outside = ", ".join(sorted(place for place in places if place.startswith("..")))
        raise UsageError(
            f"the project needs {outside}, which a flake in this folder could not see. Put them "
            f"into one git repository, with `git init` in {needed}, and run this again. "
            "Nothing was written."
        )


def _say_what_nix_sees(pin: Pin) -> None:
    if not repository.top():
        print("This folder is not in git, so Nix will copy all of it into the store, where every")
        print("user of this machine can read it: secrets such as .env too, whatever .gitignore")
        print("says. First run `git init`, and `git add` the project's files.")
    elif repository.untracked(pin.inputs):
        print("Nix sees only the files that git tracks, so `git add` the project's files first.")
    if repository.has_submodules():
        print("Nix leaves git submodules out. If the build needs them, add the line")
        print(f"`inputs.self.submodules = true;` to {FLAKE} (Nix 2.27 or later), or name the")
        print("flake as in `nix build '.?submodules=1'`.")


def _names(given: list[str] | None, default: list[str]) -> list[str]:
    return default if given is None else sorted({canonicalize_name(n) for n in given if n})
