"""`wheelmoor init`: pin the project in this folder, and write its flake."""

import argparse
import os
import platform
import sys
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.cli import pin_output
from wheelmoor.tools.init import first_pin, flake, pythons
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs.selector import OutdatedLock
from wheelmoor.tools.pins.request import PinOptions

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
        choices=sorted(pythons.PYTHONS),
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
        "(default: the tool's default groups, and those for tests)",
    )
    add(
        "--extra",
        action="append",
        metavar="NAME",
        help="an extra for the shell, the tests and production; repeatable, or '' for none "
        "(default: the test extras, for the shell and the tests only)",
    )
    add("--index", metavar="URL", help="an index to use instead of the default one")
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
    machine = platform.machine().replace("arm64", "aarch64")
    systems = sorted(set(args.system or [f"{machine}-{sys.platform}"]))
    for system in systems:
        targets.parse(system, pythons.PYTHONS[0])

    options = PinOptions(
        index=args.index and urls.checked_index(args.index, "--index"),
        systems=systems,
        extras=_names(args.extra),
        groups=_names(args.group),
        usual_groups=args.group is None,
        all_variants=True,
        are_files_named=bool(args.requirement),
    )
    with pin_output.session() as session:
        named = args.python or pythons.preferred(session.say)
        try:
            first = first_pin.make(
                session, args.requirement or (), PIN, [named] if named else pythons.PYTHONS, options
            )
        except OutdatedLock as error:
            raise WheelmoorError(f"{error.first_step}, then `wheelmoor init` again.") from None
    pin = first.pin
    outside = _outside_the_flake(pin)
    extras = pin.request["extras"]
    for_production = [name for name in options.extras or () if name in extras]
    text = flake.text(wheelmoor, pin, for_production, known_licences=args.known_licences)
    has_flake = os.path.lexists(FLAKE)
    new_files = {PIN: pinfile.render(pin), FLAKE: text, ENVRC: _FOR_DIRENV}
    new_files = {path: text for path, text in new_files.items() if not os.path.lexists(path)}
    repository.create(new_files, may_be_ignored=[ENVRC])

    licences = (
        "free ones, CUDA's and MKL's" if args.known_licences else "all are accepted, as with pip"
    )
    for what, choice, option in (
        ("requirements", ", ".join(pin.request["files"]), "-r"),
        ("Python", pin.request["pythons"][0], "--python"),
        ("systems", ", ".join(systems), "--system"),
        ("groups", _groups(pin), "--group"),
        ("extras", ", ".join(extras) or "none", "--extra"),
        ("licences", licences, "--known-licences"),
        ("wheelmoor", wheelmoor, "--wheelmoor"),
    ):
        print(f"{what + ':':14}{choice}  ({option})")
    if first.passed_over:
        unread = ", ".join(map(str, first.passed_over))
        print(f"Passed over: {unread}. To pin one of them, see -r and --group.")
    pin_output.variants(pin, first.why_default)
    if wheelmoor.startswith("path:/nix/store/"):
        print("That copy of wheelmoor lasts only until Nix collects garbage. Put a lasting")
        print(f"reference into {FLAKE}; next time, export WHEELMOOR first.")
    written = ", ".join(map(str, new_files))
    if has_flake:
        print(f"\nWrote {written}. Your {FLAKE} is unchanged: add these inputs and outputs to it.")
        print(f"\n{text}")
    elif outside or pin_output.built_with_rust(pin):
        print(f"\nWrote {written}. Next: nix develop.")
    else:
        print(f"\nWrote {written}. Next: nix develop, nix build, nix run, nix flake check.")
    is_package = any(source.get("project") for source in pin.sources.values())
    if is_package and (changed := repository.ignore(".wheelmoor")):
        print(f"Added .wheelmoor/, the shell's venv, to {os.path.relpath(changed)}.")
    pin_output.rust(pin)
    if outside:
        print(f"The shell uses {', '.join(outside)}, but a build sees only the flake's files.")
        print("Before `nix build`, depend on a release or a git URL instead. Or put all of it into")
        print(f"one git repository, run `wheelmoor pin`, and let `src` in {FLAKE} hold it all.")
    _say_what_nix_sees(pin)
    print("When the requirements change, run `wheelmoor pin` in the shell, or `nix run .#pin`.")
    return 0


def _groups(pin: Pin) -> str:
    files = pin.request.get("group_files", {})
    names = pin.request["groups"]
    shown = [
        f"{name} from {' and '.join(files[name])}" if name in files else name for name in names
    ]
    return ", ".join(shown) or "none"


def _outside_the_flake(pin: Pin) -> list[str]:
    """The local folders and files that the flake can't see. The shell uses those, but no build."""
    places = (source["location"] for source in pin.sources.values() if source["kind"] == "local")
    return sorted(place for place in places if not flake.can_see(place))


def _say_what_nix_sees(pin: Pin) -> None:
    if not repository.top():
        print("This folder is not in git, so Nix will copy all of it into the store, where every")
        print("user of this machine can read it: secrets such as .env too, whatever .gitignore")
        print("says. First run `git init`, and `git add` the project's files.")
    elif repository.untracked(pin.made_from.get("files", ())):
        print("Nix sees only the files that git tracks, so `git add` the project's files first.")
    if any(repository.submodules().values()):
        print("Nix leaves git submodules out. If the build needs them, add the line")
        print(f"`inputs.self.submodules = true;` to {FLAKE} (Nix 2.27 or later), or name the")
        print("flake as in `nix build '.?submodules=1'`.")


def _names(given: list[str] | None) -> list[str] | None:
    return None if given is None else sorted({canonicalize_name(name) for name in given if name})
