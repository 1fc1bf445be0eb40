"""Runs uv: as the resolver, and to learn the default index and the newest Python."""

import functools
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import urls

_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
_COMPILE = ("pip", "compile", "-", "--no-header", "--no-annotate", "--python", sys.executable)


class NoSolution(WheelmoorError):
    """The requirements conflict, or one has no wheel. The message is uv's explanation."""


def executable() -> str:
    """uv from the Python package if that is installed, else from PATH."""
    try:
        return str(importlib.import_module("uv").find_uv_bin())
    except (ImportError, AttributeError, FileNotFoundError):
        if found := shutil.which("uv"):
            return found
    raise WheelmoorError(
        "pinning needs uv, which was not found. Run `pip install uv` beside wheelmoor, "
        "put uv on PATH, or use `nix run .#pin`, which brings it."
    )


def site_index() -> urls.Address:
    """The default index as this site reaches it: by a variable, uv's settings, or directly."""
    for variable in _INDEX_VARIABLES:
        if value := os.environ.get(variable, "").strip():
            return urls.parse_address(re.sub(r"^[\w.-]+=", "", value), variable)
    return _emitted_index(configured=True)


@functools.cache
def built_in_index() -> urls.Address:
    """The default index's own address, whatever mirror the site has."""
    return _emitted_index(configured=False)


@functools.cache
def newest_python() -> int:
    """The minor number of the newest CPython 3 in uv's built-in list."""
    listing = _run(
        *("python", "list", "--only-downloads", "--all-platforms", "--offline", "--no-config"),
        *("--no-cache", "--output-format", "json"),
    )
    return max(
        int(entry["version_parts"]["minor"])
        for entry in json.loads(listing)
        if entry["implementation"] == "cpython" and entry["version_parts"]["major"] == 3
    )


def resolve(
    requirements: Iterable[str],
    index: str,
    python: str,
    preferred: Mapping[str, str],
    *,
    constraints: Sequence[str] = (),
    overrides: Sequence[str] = (),
    prereleases: bool = False,
) -> dict[str, Version]:
    """One version of each project, from a loopback index; the `preferred` ones where they fit."""
    with tempfile.TemporaryDirectory(prefix="wheelmoor-") as scratch:
        # uv keeps the versions that it finds in its output file.
        output = Path(scratch, "resolved.txt")
        output.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items()))
        options = ["--prerelease=allow"] if prereleases else []
        for name, lines in (("constraint", constraints), ("override", overrides)):
            Path(scratch, f"{name}.txt").write_text("\n".join(lines))
            options += [f"--{name}={scratch}/{name}.txt"] if lines else []
        _run(
            *_COMPILE,
            *options,
            *("--no-config", "--no-cache", "--no-build", "--quiet", "--output-file", str(output)),
            *("--default-index", index, "--python-version", python),
            stdin="\n".join(requirements),
        )
        pins = re.findall(r"^([\w.-]+)==(\S+)", output.read_text(), re.MULTILINE)
    return {name: Version(version) for name, version in pins}


def unavailable(explanation: str) -> list[str]:
    """The projects of which uv, in a NoSolution, says that it has no fitting version."""
    phrases = r"there (?:is|are) no versions? of |only the following versions of |only "
    return re.findall(rf"Because (?:{phrases})([a-z0-9][a-z0-9-]*)", explanation)[:1]


def export(project: Path, extras: Sequence[str], groups: Sequence[str], *, everything: bool) -> str:
    """A project's uv.lock as a pylock.toml, without the project's own packages."""
    options = [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]
    return _run(
        *("export", "--frozen", "--offline", "--no-cache", "--no-config", "--format=pylock.toml"),
        *("--no-default-groups", "--no-emit-workspace", f"--directory={project}", *options),
        *["--all-packages"] * everything,
    )


def _emitted_index(*, configured: bool) -> urls.Address:
    settings = ["--no-config"] if not configured else []
    if configured and (file := os.environ.get("UV_CONFIG_FILE")):
        settings = ["--config-file", file]
    try:
        output = _run(*_COMPILE, "--emit-index-url", "--offline", "--no-cache", *settings)
    except WheelmoorError:
        if not configured:
            raise
        # uv quotes the line at fault, which may hold a password.
        raise WheelmoorError(
            "uv could not read its settings. Run `uv pip list` to see why, or pass --index."
        ) from None
    match = re.search(r"^--index-url (\S+)", output, re.MULTILINE)
    if not match:
        raise WheelmoorError("uv's settings name no default index. Pass --index.")
    return urls.parse_address(match[1], "the default index in uv's settings")


def _run(*arguments: str, stdin: str = "") -> str:
    # uv talks to loopback only, and no setting of the user's may change what is pinned.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("UV_") and not name.lower().endswith("_proxy")
    }
    environment |= {
        "NO_COLOR": "1",
        "NO_PROXY": "*",
        "UV_HTTP_TIMEOUT": "86400",  # A reply may wait for the download of a whole wheel.
        "UV_NO_WRAP": "1",
        "UV_PYTHON_DOWNLOADS": "never",
    }
    done = subprocess.run(
        [executable(), *arguments],
        input=stdin,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode == 0:
        return done.stdout
    message = " ".join(urls.redact(done.stderr).split())
    if match := re.search(r"No solution found.*?(Because .*?)(?: hint:|$)", message):
        raise NoSolution(match[1])
    raise WheelmoorError(f"uv (0.8 or later is needed) exited with {done.returncode}: {message}")
