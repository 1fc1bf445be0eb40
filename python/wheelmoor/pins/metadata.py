"""What a wheel's METADATA file says about its requirements and its licence."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from typing import IO

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import urls
from wheelmoor.pins.index import Link, python_range

LARGEST = 16 << 20
_SHORT_LICENSE = 80


@dataclass(frozen=True)
class Metadata:
    requires: tuple[Requirement, ...]
    requires_python: SpecifierSet
    extras: tuple[str, ...]
    license: str | None
    license_hints: tuple[str, ...] = ()


def extract(link: Link, wheel: IO[bytes]) -> bytes:
    """The METADATA file of the wheel itself, not that of anything that it vendors."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.infolist():
                match = re.fullmatch(r"([^/]+)-[^/-]+\.dist-info/METADATA", member.filename)
                if match and canonicalize_name(match[1]) == link.name:
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise ValueError("its METADATA is neither stored nor deflated")
                    with archive.open(member) as file:
                        text = file.read(LARGEST + 1)
                    if len(text) <= LARGEST:
                        return text
        fault = "it has no usable .dist-info/METADATA"
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        fault = str(error)
    raise WheelmoorError(
        f"{link.public_url} is not a valid wheel: {fault}. "
        "Pin another release, or tell the index's operator."
    )


def parse(link: Link, text: bytes) -> Metadata:
    raw, unparsed = parse_email(text.decode("utf-8-sig", errors="replace"))
    if canonicalize_name(raw.get("name", "")) != link.name:
        raise WheelmoorError(
            f"the metadata of {link.public_url} is not that of {link.name}. "
            "Pin another release, or tell the index's operator."
        )
    requires = []
    for line in raw.get("requires_dist", []):
        try:
            requires.append(Requirement(" ".join(line.split())))
        except InvalidRequirement:
            raise WheelmoorError(
                f"{link.filename} has the malformed requirement {urls.redact(line)!r}. "
                "Pin another release."
            ) from None
    return Metadata(
        requires=tuple(requires),
        requires_python=python_range(raw.get("requires_python")),
        extras=tuple(sorted({canonicalize_name(name) for name in raw.get("provides_extra", [])})),
        license=_license(raw, unparsed),
        license_hints=_hints(raw),
    )


def _license(raw: RawMetadata, unparsed: dict[str, list[str]]) -> str | None:
    # packaging knows this field from 24.2 on.
    if expression := raw.get("license_expression") or unparsed.get("license-expression", [""])[0]:
        return expression.strip()
    text = raw.get("license", "").strip()
    if text not in ("", "UNKNOWN") and "\n" not in text and len(text) <= _SHORT_LICENSE:
        return text
    classifiers = [line for line in raw.get("classifiers", []) if line.startswith("License ::")]
    return ", ".join(sorted(line.rpartition("::")[2].strip() for line in classifiers)) or None


def _hints(raw: RawMetadata) -> tuple[str, ...]:
    if raw.get("license_expression"):
        return ()
    classifiers = sorted(c for c in raw.get("classifiers", []) if c.startswith("License ::"))
    title, _, rest = raw.get("license", "").strip().partition("\n")
    return (*classifiers, *([title.strip()] if rest and len(title) <= _SHORT_LICENSE else []))
