"""What a wheel or a source says of itself: requirements, licence, and the libraries it holds."""

import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from typing import IO

from packaging.markers import Marker
from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record

_LARGEST = 16 << 20
_SHORT_LICENSE = 80
_LIBRARY = re.compile(r"(^|/)(lib[^/]*\.(so|dylib)|[^/]+\.so(\.\d+)+)$")
# Extension modules, and the copies that auditwheel and delocate make for one wheel's own use.
_PRIVATE = re.compile(r"\.(cpython-[^/]*|abi3)\.so$|-[0-9a-f]{8}\.[^/]*$|/\.dylibs/")
_COMPARISON = re.compile(r'(\w+|"[^"]*") (?:not in|in|[<>=!~]+) (\w+|"[^"]*")')


@dataclass(frozen=True)
class Metadata:
    fields: RawMetadata
    libraries: bool = False
    """Whether the wheel holds libraries that others can link."""

    @property
    def requires(self) -> list[Requirement]:
        return [self._requirement(line) for line in self.fields.get("requires_dist", [])]

    @property
    def optional(self) -> list[str]:
        """The other projects that it requires only under some extra."""
        requires = self.requires
        plain = {package_name(item) for item in requires if not takes_an_extra(item.marker)}
        own = canonicalize_name(self.fields.get("name", ""))
        return sorted(set(map(package_name, requires)) - plain - {own})

    @property
    def requires_python(self) -> SpecifierSet:
        return python_range(self.fields.get("requires_python", ""))

    @property
    def licence(self) -> Record:
        """A record's `license`, and `license_hints` where that is no SPDX expression."""
        if expression := self.fields.get("license_expression"):
            return {"license": expression.strip()}
        hints = sorted(c for c in self.fields.get("classifiers", []) if c.startswith("License ::"))
        named = ", ".join(sorted(line.rpartition("::")[2].strip() for line in hints))
        title, _, rest = self.fields.get("license", "").strip().partition("\n")
        if len(title) <= _SHORT_LICENSE and rest:
            hints.append(title.strip())
        elif len(title) <= _SHORT_LICENSE and title not in ("", "UNKNOWN"):
            named = title
        return {"license": named or None} | ({"license_hints": hints} if hints else {})

    def linking(self, filename: str) -> Record:
        """A wheel's `libraries`, and its `optional` unless the wheel is pure."""
        optional = [] if filename.endswith("-none-any.whl") else self.optional
        return {"libraries": self.libraries} | ({"optional": optional} if optional else {})

    def _requirement(self, line: str) -> Requirement:
        line = " ".join(line.split())
        # Old releases have bounds such as `>=5.1.*`, which uv reads without the star.
        for text in (line, re.sub(r"([<>~]=?\s*[\d.]+)\.\*", r"\1", line)):
            try:
                return Requirement(text)
            except InvalidRequirement:
                continue
        raise WheelmoorError(
            f"{self.fields.get('name')} {self.fields.get('version')} has the malformed "
            f"requirement {line!r}. Pin another release."
        )


def takes_an_extra(marker: Marker | None) -> bool:
    """Whether the marker needs an extra, on whichever machine."""

    def granted(comparison: re.Match[str]) -> str:
        """Replaces a comparison that is about the machine by one that is true."""
        return comparison[0] if "extra" in comparison.groups() else 'extra == ""'

    return marker is not None and not Marker(_COMPARISON.sub(granted, str(marker))).evaluate()


def python_range(text: str) -> SpecifierSet:
    """Read a Requires-Python value. Like installers, take a malformed one as no limit."""
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return SpecifierSet()


def parse(text: bytes) -> Metadata:
    return Metadata(parse_email(text.decode("utf-8-sig", errors="replace"))[0])


def of_wheel(name: str, where: str, wheel: IO[bytes]) -> Metadata:
    """The wheel's own metadata, and not that of a package which it vendors, as setuptools does."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            files = archive.namelist()
            for path in files:
                match = re.fullmatch(r"([^/]+)-[^/-]+\.dist-info/METADATA", path)
                if match and canonicalize_name(match[1]) == name:
                    with archive.open(path) as file:
                        found = parse(file.read(_LARGEST))
                    found.fields.pop("description", None)  # Long, and of no use here.
                    libraries = any(_LIBRARY.search(f) and not _PRIVATE.search(f) for f in files)
                    return replace(found, libraries=libraries)
        fault = "it has no .dist-info/METADATA"
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        fault = str(error)
    raise WheelmoorError(
        f"{where} is not a valid wheel: {fault}. Pin another release, or tell its publisher."
    )
