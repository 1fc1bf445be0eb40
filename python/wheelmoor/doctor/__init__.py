"""Explains why a GPU is not found: looks at the host and at one Python environment."""

import sys

from wheelmoor.doctor import cards, compiler, host, library_path, packages, probe, venv
from wheelmoor.doctor.finding import Finding


def examine(python: str | None, root: str = "") -> list[Finding]:
    """Every finding, causes before effects. `root` is a prefix for the host's fixed paths."""
    installed, about_packages = packages.examine(python)
    about_packages = venv.examine(python) + about_packages
    about_packages += compiler.examine(installed)
    if sys.platform != "linux":
        note = "NVIDIA's driver is looked for on Linux only; a Mac's GPU needs none (device `mps`)"
        return [Finding.ok("driver", note), *about_packages]

    library = host.find_library(root)
    answer, about_cards = None, list[Finding]()
    if library:
        loader = next((package.loader for package in installed if package.loader), None)
        try:
            answer = probe.ask_driver(python if loader and python else sys.executable, loader, root)
            about_cards = cards.examine(answer, installed, host.is_wsl(root))
        except probe.ProbeError as error:
            about_cards = [cards.unanswered(error)]
        about_cards = cards.new_enough(library, answer, installed) + about_cards
    return [
        *host.examine(library, root, working=bool(answer and answer.cards)),
        *library_path.examine(has_driver=bool(library)),
        *about_packages,
        *about_cards,
    ]
