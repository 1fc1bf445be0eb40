"""What the user asked for: a project, its versions, and which dependencies to pin with it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.errors import UsageError
from wheelmoor.pins import urls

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
class Wanted:
    """A normalised project name and the versions that will do."""

    name: str
    versions: SpecifierSet


@dataclass(frozen=True)
class Request:
    """All that is needed, beside name and version, to make the same pin again."""

    index: str | None = None
    bundle: tuple[str, ...] = GPU_RUNTIMES
    added: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    """With `pythons`, the targets to keep to. Empty means all."""
    pythons: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Projects that are never pinned."""

    def bundles(self, name: str) -> bool:
        """Whether this normalised name is pinned, as opposed to left to the Python set."""
        if name in self.left_out:
            return False
        return any(fnmatchcase(name, glob) for glob in self.bundle) or any(
            project(Requirement(line)) == name for line in self.added
        )


def project(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def parse_wanted(words: Sequence[str]) -> list[Wanted]:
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
        requirement = _parse(re.sub(rf"^([\w.-]+)\s*[=@ ]\s*({_VERSION})$", r"\1==\2", word))
        if requirement.extras or requirement.marker:
            raise UsageError(
                f"{word!r}: a release is pinned for all targets and without extras. Give "
                "NAME[==VERSION], and add other wheels with --with."
            )
        wanted.append(Wanted(project(requirement), requirement.specifier))
    return wanted


def normalise_globs(globs: Iterable[str]) -> tuple[str, ...]:
    """Globs match normalised names, so they are normalised alike. Empty ones are dropped."""
    found = {re.sub(r"[-_.]+", "-", glob.strip()).lower() for glob in globs} - {""}
    for glob in sorted(found):
        if not re.fullmatch(r"[a-z0-9*?\[\]!-]+", glob):
            raise UsageError(
                f"--bundle {urls.redact(glob)!r} can match no project name. Give one name or "
                "glob, such as 'prefix-*', to each --bundle; versions go with --with."
            )
    return tuple(sorted(found))


def merge_added(kept: Iterable[str], new: Iterable[str], dropped: Iterable[str]) -> tuple[str, ...]:
    """The recorded --with requirements, less those dropped or given anew, plus the new ones."""
    old, fresh = [_parse(line) for line in kept], [_parse(line) for line in new]
    gone = {project(_parse(name)) for name in dropped}
    if stale := gone - {project(requirement) for requirement in old}:
        raise UsageError(f"--without {min(stale)}: no earlier --with added it. Leave it out.")
    gone |= {project(requirement) for requirement in fresh}
    merged = [requirement for requirement in old if project(requirement) not in gone] + fresh
    for requirement in merged:
        requirement.name = project(requirement)
    return tuple(sorted({str(requirement) for requirement in merged}))


def _parse(text: str) -> Requirement:
    if urls.resembles_url(text):
        raise UsageError("a URL is not a project. Give NAME[==VERSION], and the index to --index.")
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url:
        raise UsageError(f"{text!r} is not of the form NAME or NAME==VERSION.")
    return requirement
