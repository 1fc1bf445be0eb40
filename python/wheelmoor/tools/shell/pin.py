"""The pin as it is in the project's folder now.

After `git checkout` or `wheelmoor pin` inside the shell, that is not the pin that filled the venv.
"""

import contextlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wheelmoor.tools.shell import installed
from wheelmoor.tools.venv import settings, state
from wheelmoor.tools.venv.environment import Venv


def checksum(file: str) -> str:
    """It is empty if the file can't be read."""
    with contextlib.suppress(OSError):
        return str(zlib.crc32(Path(file).read_bytes()))
    return ""


def identities(venv: Venv, shell: state.Lists) -> dict[str, str]:
    """Each pinned package's identity, by name. `shell` is the venv's shell.json."""
    for file in state.load(venv, "entered.json").get("pin", ()):
        if shell.get("checksum") != [checksum(file)]:
            # In the middle of a merge, the file has conflict markers.
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                return _identities_in(file, venv)
    return installed.pinned_identities(shell) | installed.local_identities(shell)


def _identities_in(file: str, venv: Venv) -> dict[str, str]:
    pin = json.loads(Path(file).read_bytes())
    variant = _variant(venv)
    targets = (pin["variants"][variant] if variant else pin)["targets"]
    python = venv.sites[-1].parent.name.removeprefix("python")
    found = {}
    for name, entry in targets[settings.built_in().system][python].items():
        file_record = (
            pin["wheels"][entry["wheel"]] if "wheel" in entry else pin["sources"][entry["source"]]
        )
        found[name] = _identity(file_record, Path(file).parent)
    return found


def _identity(record: Mapping[str, Any], pin_folder: Path) -> str:
    if record.get("kind") == "local":
        is_editable = bool(record.get("editable") or record.get("project"))
        origin = installed.local_origin(pin_folder / record["location"], is_editable=is_editable)
        return installed.identity(installed.LOCAL, origin)
    url = "" if "index" in record else record.get("url", "")
    return installed.identity(record["version"], record.get("rev") or installed.place(url))


def sync_options(file: str, venv: Venv) -> list[str]:
    """The options that make `uv sync` choose the pin's extras and groups."""
    pin = json.loads(Path(file).read_bytes())
    request = pin.get("request", {})
    variants = {request.get("variant"), *pin.get("variants", ())}
    extras = [extra for extra in request.get("extras", ()) if extra not in variants]
    if variant := _variant(venv) or request.get("variant"):
        extras.append(variant)
    groups = request.get("groups", ())
    return [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]


def _variant(venv: Venv) -> str:
    """`gpu` for `venv-gpu`. It is empty for the default variant."""
    return venv.root.name.partition("-")[2]
