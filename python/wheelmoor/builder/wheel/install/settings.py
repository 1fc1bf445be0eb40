"""The settings of installing, in the form of core/settings.py."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wheelmoor.core.attributes import Attributes
from wheelmoor.core.settings import many, options_of


@dataclass(frozen=True)
class InstallSettings:
    wheel: str = ""
    leave_out: Sequence[str] = many(
        "--exclude GLOB", "leave out files, below site-packages or as bin/NAME", "exclude"
    )
    leave_out_if_present: Sequence[str] = many(
        "--exclude-if-present GLOB", "like --exclude, but may match nothing"
    )
    changes: Sequence[str] = many("--changes FILE", "a JSON object with `edits` and `addFiles`")
    skip_edits: Sequence[str] = many(
        "--skip-edit NAME", "do not apply the edit of this name", "skipEdits"
    )
    remove_requirements: Sequence[str] = many(
        "--remove-requirement NAME", "take this requirement out of the metadata"
    )


OPTIONS = options_of(InstallSettings)


def from_attributes(given: Attributes) -> InstallSettings:
    return replace(
        InstallSettings(**given.of(OPTIONS, InstallSettings())),
        wheel=given.last("wheel"),
        changes=given["NIX_ATTRS_JSON_FILE"],
        remove_requirements=given.names("pythonRemoveDeps"),
    )
