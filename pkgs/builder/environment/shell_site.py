"""Every Python of a project's shell imports this as it starts. PYTEST_DONT_REWRITE

shell.nix appends a call of `start`.
"""

import os
import site
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from typing import Any


def start() -> None:
    # The store's permissions do not stop root.
    is_store_writable = os.access(__file__, os.W_OK)
    if is_store_writable:
        sys.dont_write_bytecode = True

    if not __file__.startswith(sys.prefix):  # This is the project's venv.
        return

    if venv_site := os.environ.get("WHEELMOOR_EDITABLE"):
        site.addsitedir(venv_site)
        started_as = map(os.path.basename, getattr(sys, "orig_argv", [])[1:3])
        if any(word.lstrip(".").startswith("pip") for word in started_as):
            venv = os.path.normpath(os.path.join(venv_site, "../../.."))
            os.environ.setdefault("PIP_PYTHON", venv)  # Or else pip would install into the store.


def pytest_configure(config: "Any") -> None:
    """Keeps pytest out of `result`, the link that `nix build` leaves. It holds every package."""
    for folder in {str(config.rootdir), os.getcwd()}:
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            if name.partition("-")[0] == "result" and os.path.islink(path):
                config.option.ignore = [*(config.option.ignore or ()), path]
