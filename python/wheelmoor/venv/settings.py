"""What the Nix package knows of the store. hooks/wheelmoor.nix writes the file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wheelmoor.venv import messages

BUILT_IN = Path(__file__).with_name("settings.json")


@dataclass(frozen=True)
class Settings:
    store: str
    system: str
    libraries: Sequence[str]
    """Directories, those that are preferred first."""
    driver: str
    shell: str
    toolchain: Mapping[str, str]
    """The programs that facts name as @cc@, @cxx@ and @ninja@."""
    skip_edits: Sequence[str] = ()
    allow_missing: Sequence[str] = ()
    exclude: Sequence[str] = ()


def read(path: Path, libraries: Sequence[str]) -> Settings:
    """The file's settings, with the user's `libraries` in front of its own."""
    try:
        known = Settings(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise messages.no_settings(path, is_default=path == BUILT_IN) from None
    except (ValueError, TypeError) as error:
        raise messages.bad_settings(path, error) from None
    return replace(known, libraries=[*libraries, *known.libraries])
