"""`wheelmoor init`: pin the project in this folder, and write its flake."""

import argparse
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.cli import pin_output
from wheelmoor.tools.init import flake, pinning, survey
from wheelmoor.tools.pins import inputs, pinfile, targets
from wheelmoor.tools.pins.request import Options

PIN, FLAKE = Path("wheels.json"), Path("flake.nix")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-r", "--requirement", type=Path, action="append", metavar="FILE", help="as for `pin`")
    add("--python", choices=sorted(survey.PYTHONS), help="default: the one that fits best")
    add("--system", action="append", help="a Nix system; repeatable. Default: this machine's")
    add("--group", action="append", metavar="NAME", help="for the shell and the tests; '' for none")
    add("--extra", action="append", metavar="NAME", help="for production too; '' for none")
    add("--wheelmoor", metavar="REFERENCE", help="the flake's input. Default: $WHEELMOOR")
    add("--known-licences", action="store_true", help="refuse wheels of other unfree licences")


def run(args: argparse.Namespace) -> int:
    if os.path.lexists(PIN):
        raise UsageError(
            f"{PIN} exists. To update it, run `wheelmoor pin -r FILE`; to start anew, remove it."
        )
    wheelmoor = flake.origin(args.wheelmoor)
    with inputs.blaming(Path("pyproject.toml")):
        files = args.requirement or [survey.requirements()]
        usual = survey.development(files)
    groups, extras = _names(args.group, usual.groups), _names(args.extra, usual.extras)
    machine = platform.machine().replace("arm64", "aarch64")
    systems = sorted(set(args.system or [f"{machine}-{sys.platform}"]))
    for system in systems:
        targets.parse(system, survey.PYTHONS[0])
    named = args.python or survey.preferred_python()

    options = Options(systems=systems, extras=extras, groups=groups)
    with pin_output.session() as session:
        pythons = [named] if named else survey.PYTHONS
        python, pin = pinning.best(session, files, PIN, options, pythons)
    predicate = "allowUnfreePredicate" if args.known_licences else "allowPinnedPredicate"
    text = flake.text(wheelmoor, systems, python, _names(args.extra, []), predicate)
    has_flake = os.path.lexists(FLAKE)
    in_git = _write({PIN: pinfile.render(pin)} | ({} if has_flake else {FLAKE: text}))

    licences = (
        "only known ones" if args.known_licences else "any that a pinned wheel has, as with pip"
    )
    for what, choice, option in (
        ("requirements", ", ".join(map(str, files)), "-r"),
        ("Python", python, "--python"),
        ("systems", ", ".join(systems), "--system"),
        ("groups", ", ".join(groups) or "none", "--group"),
        ("extras", ", ".join(extras) or "none", "--extra"),
        ("licences", licences, "--known-licences"),
        ("wheelmoor", wheelmoor, "--wheelmoor"),
    ):
        print(f"{what + ':':14}{choice}  ({option})")
    if wheelmoor.startswith("path:/nix/store/"):
        print("That copy of wheelmoor lasts only until Nix collects garbage. Put a lasting")
        print(f"reference into {FLAKE}; next time, export WHEELMOOR first.")
    if has_flake:
        print(f"\nWrote {PIN}. {FLAKE} is as it was: add to it the inputs and outputs of this one.")
        print(f"\n{text}")
    else:
        print(f"\nWrote {PIN} and {FLAKE}. Next: nix develop, nix build, nix run, nix flake check.")
    if not in_git:
        print("This folder is not in git, so Nix will copy all of it, a .venv and data too.")
    elif _git("ls-files", "--error-unmatch", "--", *map(str, files)).returncode:
        print("Nix sees only the files that git tracks: first `git add` the project's.")
    again = shlex.join(word for file in files for word in ("-r", str(file)))
    print(f"When the requirements change: nix run .#pin -- {again}")
    return 0


def _names(given: list[str] | None, default: list[str]) -> list[str]:
    return default if given is None else sorted({canonicalize_name(n) for n in given if n})


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace")


def _write(files: dict[Path, str]) -> bool:
    """Writes all of the files or none, and has git see them. False if the folder is not in git."""
    in_git = any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents))
    if in_git and not shutil.which("git"):
        raise WheelmoorError("this folder is in git, but git is not on PATH. Install it.")
    written = []
    try:
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
        if (
            in_git
            and (added := _git("add", "--force", "--intent-to-add", *map(str, files))).returncode
        ):
            raise WheelmoorError(f"git add failed, so nothing was written: {added.stderr.strip()}")
    except BaseException:
        for path in written:
            path.unlink()
        raise
    return in_git
