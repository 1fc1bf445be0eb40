"""What the user asked for on the command line."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.index import urls

T = TypeVar("T")

GPU_RUNTIMES = (
    "cuda-*",
    "nvidia-*",
    "pytorch-triton",
    "pytorch-triton-*",
    "rocm",
    "rocm-*",
    "triton",
    "triton-*",
)
"""The dependencies that are pinned with a release unless the user or an earlier pin says."""

_VERSION = r"[vV]?\d+(?:\.[\w*+!]+)+"


@dataclass(frozen=True)
class WantedRelease:
    """A normalised project name and the versions that will do."""

    name: str
    versions: SpecifierSet


@dataclass(frozen=True)
class PinOptions:
    """The command's options. None, or nothing, leaves the choice to the existing pin."""

    index: str | None = field(default=None, repr=False)
    systems: Sequence[str] | None = None
    pythons: Sequence[str] | None = None
    extras: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    usual_groups: bool = False
    """`groups` are not the user's choice but the usual ones, so later pins look for them again."""
    offered_extras: Sequence[str] = ()
    """Where the user has named no extras, those among which the tests' are looked for."""
    group_files: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Requirements files that belong to a group although their names don't say so."""
    are_files_named: bool = False
    """The user has given -r, and so has settled which of the project's files count."""
    bundle: Sequence[str] | None = None
    added: Sequence[str] = ()
    without: Sequence[str] = ()
    output: Path | None = None
    upgrade: bool = False
    upgrade_packages: Sequence[str] = ()
    upgrade_models: Sequence[str] = ()
    prune: bool = False
    all_variants: bool = False
    """Pin each of the project's conflicting extras, even if `extras` names one of them."""
    may_write: bool = True
    """False with --check, which must not even write a uv.lock."""

    @property
    def for_uv(self) -> list[str]:
        """What makes uv read the index anew for the upgrades, in spite of its cache."""
        packages = [f"--refresh-package={name}" for name in self.upgrade_packages]
        return ["--refresh"] if self.upgrade else packages

    def not_upgraded(self, pinned: Mapping[str, T]) -> dict[str, T]:
        """The pinned packages that keep their versions."""
        if self.upgrade:
            return {}
        return {
            name: record for name, record in pinned.items() if name not in self.upgrade_packages
        }


def parse_wanted(words: Sequence[str]) -> list[WantedRelease]:
    """Read `name`, `name==1.2` or `name<2`; also `name=1.2`, `name@v1.2` and `name v1.2`."""
    joined: list[str] = []
    for word in map(str.strip, words):
        if not re.fullmatch(_VERSION, word):
            joined.append(word)
        elif joined:
            joined[-1] += f"=={word}"
        else:
            raise UsageError(f"{word} is a version. Name the project too: NAME=={word}")
    wanted = []
    for word in joined:
        requirement = parse(re.sub(rf"^([\w.-]+)\s*[=@ ]\s*({_VERSION})$", r"\1==\2", word))
        if requirement.extras or requirement.marker:
            raise UsageError(
                f"{word!r}: a release is pinned for all targets and without extras. Give "
                "NAME[==VERSION], and add other wheels with --with."
            )
        wanted.append(WantedRelease(package_name(requirement), requirement.specifier))
    return wanted


def normalise_globs(globs: Iterable[str]) -> list[str]:
    """Globs match normalised names, so they are normalised alike. Empty ones are dropped."""
    found = {re.sub(r"[-_.]+", "-", glob.strip()).lower() for glob in globs} - {""}
    for glob in sorted(found):
        if not re.fullmatch(r"[a-z0-9*?\[\]!-]+", glob):
            raise UsageError(
                f"--bundle {glob!r} can match no project name. Give one name or "
                "glob, such as 'prefix-*', to each --bundle; versions go with --with."
            )
    return sorted(found)


def merge_added(kept: Iterable[str], new: Iterable[str], dropped: Iterable[str]) -> list[str]:
    """The recorded --with requirements, less those dropped or given anew, plus the new ones."""
    old, fresh = [parse(line) for line in kept], [parse(line) for line in new]
    gone = {package_name(parse(name)) for name in dropped}
    if stale := gone - {package_name(requirement) for requirement in old}:
        raise UsageError(f"--without {min(stale)}: no earlier --with added it. Leave it out.")
    gone |= {package_name(requirement) for requirement in fresh}
    merged = [requirement for requirement in old if package_name(requirement) not in gone] + fresh
    for requirement in merged:
        requirement.name = package_name(requirement)
    return sorted({str(requirement) for requirement in merged})


def parse(text: str) -> Requirement:
    if urls.resembles_url(text):
        raise UsageError("a URL is not a project. Give NAME[==VERSION], and the index to --index.")
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url:
        raise UsageError(f"{text!r} is not of the form NAME or NAME==VERSION.")
    return requirement
