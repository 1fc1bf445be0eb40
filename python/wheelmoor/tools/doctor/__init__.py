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
from wheelmoor.tools.doctor.finding import DoctorFinding

NO_GPU = DoctorFinding.ok("GPU", "nothing in this environment uses one")


def examine(python: str | None, root: str = "", named: bool = False) -> list[DoctorFinding]:
    """Returns all findings, with causes before their effects.

    `root` is a prefix for the host's fixed paths. `named` is true if the user chose the
    interpreter, and false if it was only found on PATH.
    """
    from_builds = warnings.examine(python) if python else []
    environment = packages.examine(python)
    about_host, about_cards = _driver(python or sys.executable, environment, root)
    about_packages = environment.findings + compiler.examine(environment.frameworks)
    about_venv = venv.examine(python)
    # An environment that uses no GPU is not a problem if the user came to see the build's warnings,
    # or named a Python with neither torch nor Paddle. Any other user wants to know why there is no
    # GPU.
    expects_no_gpu = from_builds or (named and not environment.frameworks)
    if environment.uses_no_gpu and expects_no_gpu:
        # The driver does not matter then, but a foreign libc on LD_LIBRARY_PATH does.
        about_path = [finding for finding in about_host if finding.topic == library_path.TOPIC]
        softened = map(_at_most_a_warning, [*about_packages, *about_path])
        return [*from_builds, *about_venv, NO_GPU, *softened]
    if environment.uses_no_gpu and not environment.frameworks:
        message = f"nothing in {python} uses a GPU"
        about_packages = [DoctorFinding.problem("python", message, packages.NAME_THE_PYTHON)]
    return [*from_builds, *about_host, *about_venv, *about_packages, *about_cards]


def _at_most_a_warning(finding: DoctorFinding) -> DoctorFinding:
    return replace(finding, status="warning") if finding.remedy else finding


def _driver(
    python: str, environment: packages.GpuPackages, root: str
) -> tuple[list[DoctorFinding], list[DoctorFinding]]:
    """The findings about the host, and those from starting CUDA on it."""
    if sys.platform != "linux":
        note = "NVIDIA's driver is looked for on Linux only; a Mac's GPU needs none (device `mps`)"
        return [DoctorFinding.ok("driver", note)], []

    library = host.find_library(root)
    answer = None
    about_cards: list[DoctorFinding] = []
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
