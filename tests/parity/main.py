"""The judge: installs a project with and without wheelmoor, and prints each difference."""

import argparse
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import commands
import copies
import development
import hosts
import outcomes
import own_code
import packages
import pages
import plain
import relay
from environment import BrokenPython, Environment, inspect
from flake import Flake
from isolation import Isolation
from options import parse
from report import CannotJudge, Section, progress, with_log


def judge(options: argparse.Namespace, isolation: Isolation) -> Iterator[Section]:
    isolation.check()
    source = copies.snapshot(options.folder, isolation)
    hosts.check_project(source, isolation.relay.allowed)
    tool = options.tool or plain.tool_of(source)
    empty = isolation.new_folder("empty")
    python = plain.host_python(options.python, empty) if options.python else None

    flake = Flake(copies.duplicate(source, "nix", isolation), options.wheelmoor, isolation)
    init = flake.init(minor_version(python) if python else None)
    if python is None:
        allowed = hosts.table(hosts.read_toml(source / "pyproject.toml"), "project.requires-python")
        python = plain.host_python(
            (allowed or "3") if init.failed else flake.pinned_python(), empty
        )

    # A failure of init is a difference only if the project installs without it.
    venv = plain.Venv(copies.duplicate(source, "plain", isolation), tool, python, isolation)
    production = venv.install_production([] if init.failed else flake.build_tools())
    summary = f"{tool} on Python {minor_version(python)}"
    if init.failed:
        yield Section("install", summary, [with_log("init failed", init.log)])
        return
    if options.only != "tests":
        build = flake.build()
        if build.failed:
            yield Section("install", summary, [with_log("nix build failed", build.log)])
            return
        try:
            built = inspect(flake.result.resolve(), isolation, [own.name for own in production.own])
        except BrokenPython as error:
            yield Section("install", summary, [str(error)])
            return
        yield Section("install", summary)
        yield from compare(production, built, source, options, isolation)
    if options.only != "environment":
        venv = plain.Venv(copies.duplicate(source, "tests", isolation), tool, python, isolation)
        django_manager = development.install(venv, production)
        yield outcomes.compare(venv, flake, django_manager)


def compare(
    venv: Environment,
    built: Environment,
    source: Path,
    options: argparse.Namespace,
    isolation: Isolation,
) -> Iterator[Section]:
    variables = dict(options.env)
    yield packages.compare(venv, built, isolation)
    yield own_code.compare(venv, built, source)
    yield commands.compare(venv, built, variables, isolation)
    if options.serve:
        site = pages.Site(options.serve, options.before, options.request, variables)
        yield pages.compare(venv.folder, built.folder, site, isolation)


def minor_version(python: Path) -> str:
    code = "import sys; print(*sys.version_info[:2], sep='.')"
    return subprocess.check_output([python, "-Ic", code], text=True).strip()


def count_differences(options: argparse.Namespace, scratch: Path) -> int:
    count = 0
    with relay.serving(scratch / "relay", hosts.of_default_index(scratch)) as running:
        for section in judge(options, Isolation(scratch, running, options.timeout)):
            section.show()
            count += len(section.differences)
    return count


def main() -> int:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scratch = Path(tempfile.mkdtemp(prefix="parity-")).resolve()
    try:
        count = count_differences(options, scratch)
    except CannotJudge as error:
        progress(f"could not judge: {error}")
        return 2
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()  # Python's own exit status would be 1, which means differences.
        return 2
    finally:
        if options.keep:
            progress(f"kept {scratch}")
        else:
            subprocess.run(["chmod", "-R", "u+rwX", scratch])
            subprocess.run(["rm", "-rf", scratch])
    print({0: "No difference.", 1: "1 difference."}.get(count, f"{count} differences."))
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
