"""Runs the real uv, with none of the user's settings."""

import os
import subprocess
from collections.abc import Sequence

from wheelmoor.core.errors import WheelmoorError


def run(arguments: Sequence[str]) -> None:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    done = subprocess.run(
        ["uv", "--no-config", "--no-cache", "--quiet", *arguments],
        env=variables,
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise WheelmoorError(f"`uv {arguments[0]}` failed: {done.stderr.strip()}")
