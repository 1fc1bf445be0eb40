"""Looks at one Python environment and at the host: its warnings, and why no GPU is found."""

import sys
from dataclasses import replace

from wheelmoor.tools.doctor import (
    cards,
    compiler,
    host,
    kernels,
    library_path,
    packages,
    probe,
    venv,
    warnings,
)
from wheelmoor.tools.doctor.finding import Finding

NO_GPU = Finding.ok("GPU", "nothing in this environment uses one")


def examine(python: str | None, root: str = "", named: bool = False) -> list[Finding]:
    """Every finding, causes before effects. `root` is a prefix for the host's fixed paths.

    `named` says that the user chose the interpreter, which did not just happen to be on PATH.
    """
    left = warnings.examine(python) if python else []
    environment = packages.examine(python)
    before, after = _driver(python or sys.executable, environment, root)
    own = environment.findings + compiler.examine(environment.frameworks)

    # Whoever asks about a torch for CPUs, or about a Python that happens to be on PATH, and has
    # no warnings to see, wants to know why there is no GPU.
    if environment.idle and (left or (named and not environment.frameworks)):
        # The driver does not matter then, but a foreign libc does.
        own += [finding for finding in before if finding.topic == "LD_LIBRARY_PATH"]
        rest = [replace(f, status="warning") if f.remedy else f for f in own]
        return [*left, *venv.examine(python), NO_GPU, *rest]
    if environment.idle and not environment.frameworks:
        own = [Finding.problem("python", f"nothing in {python} uses a GPU", packages.NAME_ONE)]
    return [*left, *before, *venv.examine(python), *own, *after]


def _driver(
    python: str, environment: packages.Environment, root: str
) -> tuple[list[Finding], list[Finding]]:
    """The findings about the host, and those from starting CUDA on it."""
    if sys.platform != "linux":
        note = "NVIDIA's driver is looked for on Linux only; a Mac's GPU needs none (device `mps`)"
        return [Finding.ok("driver", note)], []

    library = host.find_library(root)
    answer, about_cards = None, list[Finding]()
    if library:
        loader = environment.loader
        try:
            answer = probe.ask_driver(python if loader else sys.executable, loader, root)
            about_cards = cards.examine(answer, host.is_wsl(root))
            for package in environment.frameworks:
                about_cards += kernels.examine(python, package, answer.cards)
        except probe.ProbeError as error:
            about_cards = [cards.unanswered(error)]
        about_cards = cards.new_enough(library, answer, environment.frameworks) + about_cards
    about_host = host.examine(library, root, working=bool(answer and answer.cards))
    return about_host + library_path.examine(has_driver=bool(library)), about_cards
