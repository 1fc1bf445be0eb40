"""Read what the dynamic loader reads from an ELF file, into a frozen record.

Only headers are read, with `pread` and `struct`: a file costs the same at 2 GB as at 20 kB, and
every offset and count is checked against the file's size before it is used.
"""

import json
import mmap
import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wheelmoor.core.errors import WheelmoorError

MAGIC = b"\x7fELF"
ET_EXEC, ET_DYN = 2, 3
EM_386, EM_X86_64, EM_AARCH64 = 3, 62, 183
PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_PHDR = 1, 2, 3, 4, 6
PT_GNU_STACK, PT_GNU_PROPERTY = 0x6474E551, 0x6474E553
PF_X, PF_W, PF_R = 1, 2, 4
SHT_NULL, SHT_DYNAMIC, SHT_NOBITS, SHT_DYNSYM = 0, 6, 8, 11
SHF_ALLOC, SHF_EXECINSTR = 2, 4
DT_NEEDED, DT_STRTAB, DT_STRSZ, DT_SONAME, DT_RPATH, DT_DEBUG, DT_RUNPATH = 1, 5, 10, 14, 15, 21, 29
DT_VERSYM, DT_FLAGS_1, DT_VERDEF, DT_VERNEED = 0x6FFFFFF0, 0x6FFFFFFB, 0x6FFFFFFC, 0x6FFFFFFE
DT_AUXILIARY, DT_FILTER = 0x7FFFFFFD, 0x7FFFFFFF
DF_1_PIE = 0x08000000
VER_FLG_WEAK = 2
NT_FDO_DLOPEN_METADATA = 0x407C0C0A
_LINUX_ABIS = (0, 3)  # System V and GNU.

Kind = Literal["library", "program", "static", "object", "debug", "foreign"]


class BadElf(WheelmoorError):
    """A file that starts like ELF is truncated or contradicts itself."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: damaged ELF file: {reason}")
        self.reason = reason


class Arch(NamedTuple):
    bits: int
    order: str
    machine: int


class Segment(NamedTuple):
    type: int
    flags: int
    offset: int
    address: int
    physical: int
    size: int
    memory: int
    align: int


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int


class DlopenNote(NamedTuple):
    """One entry of `.note.dlopen`, or a DT_AUXILIARY. Any one of `names` will do."""

    names: tuple[str, ...]
    required: bool


@dataclass(frozen=True, slots=True)
class Elf:
    """This records what the loader reads from one ELF file.

    `search_path` is the path that the loader uses. It comes from DT_RUNPATH if `runpath` is true,
    and otherwise from DT_RPATH.
    """

    kind: Kind
    interpreter: str | None = None
    soname: str | None = None
    needed: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    runpath: bool = False
    versions_needed: Mapping[str, frozenset[str]] = field(default_factory=dict)
    versions_defined: frozenset[str] = frozenset()
    has_version_table: bool = False
    dlopen: tuple[DlopenNote, ...] = ()
    executable_stack: bool = False
    misaligned: bool = False
    trailing_data: bool = field(default=False, compare=False)
    """Something other than padding follows all that the headers describe."""

    @property
    def dynamic(self) -> bool:
        return self.kind in ("library", "program")

    def lacks(self, versions: frozenset[str]) -> frozenset[str]:
        """Return those of `versions` whose absence would make the loader refuse this library.

        If the library has a version table but defines no versions, the loader only warns. If it has
        no version table at all, the loader refuses it.
        """
        if self.has_version_table and not self.versions_defined:
            return frozenset()
        return versions - self.versions_defined


class Image:
    """Checked access to the tables of an open ELF file."""

    def __init__(self, path: str, descriptor: int) -> None:
        self.path, self._descriptor = path, descriptor
        self.size = os.fstat(descriptor).st_size
        # Tables may point at the same bytes again and again. This limit on the bytes read keeps the
        # work proportional to the file's size.
        self._allowance = 8 * self.size + 65536
        ident = self.read(0, 20, "the header")
        if ident[4] not in (1, 2) or ident[5] not in (1, 2):
            raise BadElf(path, "the header names no known word size or byte order")
        order = "<" if ident[5] == 1 else ">"
        self.type, machine = struct.unpack_from(order + "HH", ident, 16)
        self.arch, self.abi = Arch(32 * ident[4], order, machine), ident[7]
        self._word = "Q" if self.arch.bits == 64 else "I"
        header = self.unpack(f"3{self._word}I6H", 20 + 4, "the header")
        _, self.segments_at, self.sections_at, _, _, self.segment_size = header[:6]
        self._segment_count, self._section_size, self._section_count, self.names_index = header[6:]

    def read(self, offset: int, size: int, what: str) -> bytes:
        if offset + size > self.size:
            raise BadElf(self.path, f"the file ends before the end of {what}")
        self._allowance -= size
        if self._allowance < 0:
            raise BadElf(self.path, f"{what} refers to more data than the file holds")
        return os.pread(self._descriptor, size, offset)

    def unpack(self, layout: str, offset: int, what: str) -> tuple[int, ...]:
        layout = self.arch.order + layout
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout), what))

    def _table(self, layout: str, at: int, count: int, size: int, what: str) -> list[list[int]]:
        layout = self.arch.order + layout
        if count and size != struct.calcsize(layout):
            raise BadElf(self.path, f"{what} have the wrong entry size")
        data = self.read(at, count * size, what) if count else b""
        return [list(row) for row in struct.iter_unpack(layout, data)]

    def segments(self) -> list[Segment]:
        wide = self.arch.bits == 64
        where = (self.segments_at, self._segment_count, self.segment_size)
        rows = self._table("II6Q" if wide else "8I", *where, "the program headers")
        return [Segment(*r) if wide else Segment(r[0], r[6], *r[1:6], r[7]) for r in rows]  # type: ignore[call-arg]

    def sections(self) -> list[Section]:
        where = (self.sections_at, self._section_count, self._section_size)
        rows = self._table(f"II4{self._word}II2{self._word}", *where, "the section headers")
        return [Section(*row) for row in rows]

    def has_trailing_data(self, segments: list[Segment], sections: list[Section]) -> bool:
        ends = [self.sections_at + len(sections) * self._section_size]
        ends += [s.offset + s.size for s in segments]
        ends += [s.offset + s.size for s in sections if s.type not in (SHT_NULL, SHT_NOBITS)]
        end = max((end for end in ends if end <= self.size), default=0)
        # Padding fills at most one page, so a longer tail counts as data without being read.
        return self.size - end > 65536 or any(self.read(end, self.size - end, "its end"))

    def tags(self, dynamic: Segment) -> list[tuple[int, int]]:
        """The dynamic entries before the first DT_NULL."""
        layout = struct.Struct(f"{self.arch.order}2{self._word}")
        end = dynamic.offset + dynamic.size - dynamic.size % layout.size
        found: list[tuple[int, int]] = []
        for at in range(dynamic.offset, end, 4096):
            data = self.read(at, min(4096, end - at), "the dynamic section")
            for tag, value in layout.iter_unpack(data):
                if tag == 0:
                    return found
                found.append((tag, value))
        raise BadElf(self.path, "the dynamic section has no end mark")

    def locate(self, loads: list[Segment], address: int, size: int, what: str) -> int:
        """The file offset of mapped bytes. After patchelf they may span two segments."""
        for s in reversed(loads):
            offset = s.offset + address - s.address
            if s.address <= address < s.address + s.size and offset + size <= self.size:
                return offset
        raise BadElf(self.path, f"{what} lies in no loaded segment")

    def string(self, offset: int, end: int) -> str:
        """The NUL-terminated string at `offset`, which must stop before `end`."""
        data, step = b"", 64
        while offset < end:
            head, stop, _ = self.read(offset, min(step, end - offset), "a name").partition(b"\0")
            data += head
            if stop:
                return os.fsdecode(data)
            offset, step = offset + step, step * 2
        raise BadElf(self.path, "a name runs past the end of its table")

    def _chain(self, layout: str, offset: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Records whose last field is the distance to the next."""
        while True:
            record = self.unpack(layout, offset, "the symbol versions")
            yield offset, record
            if not record[-1]:
                return
            offset += record[-1]

    def version_needs(self, offset: int) -> Iterator[tuple[int, int, int]]:
        """String offsets of each library and version needed, and the version's flags."""
        for at, (_, _, library, first, _) in self._chain("HHIII", offset):
            for _, (_, flags, _, version, _) in self._chain("IHHII", at + first):
                yield library, version, flags

    def version_definitions(self, offset: int) -> Iterator[int]:
        """String offsets of each version defined, and of the versions that it succeeds."""
        for at, record in self._chain("4H3I", offset):
            for _, (version, _) in self._chain("II", at + record[5]):
                yield version


def read(path: str, arch: Arch) -> Elf | None:
    """Describe a file for a loader of `arch`. None: it is not ELF. Raises BadElf."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if os.pread(descriptor, 4, 0) != MAGIC:
            return None
        image = Image(path, descriptor)
        if image.arch != arch or image.abi not in _LINUX_ABIS:
            return Elf("foreign")
        return _describe(image) if image.type in (ET_EXEC, ET_DYN) else Elf("object")
    finally:
        os.close(descriptor)


def is_elf(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == MAGIC


def architecture(path: str) -> Arch | None:
    """The architecture of a file, or None if it is not ELF."""
    with open(path, "rb", buffering=0) as file:
        return Image(path, file.fileno()).arch if file.read(4) == MAGIC else None


def exported_symbols(path: str) -> frozenset[bytes]:
    """The names that a 64-bit file defines for others, going by its section headers."""
    with open(path, "rb", buffering=0) as file:
        image = Image(path, file.fileno())
        sections = image.sections()
        table = next((s for s in sections if s.type == SHT_DYNSYM and s.link < len(sections)), None)
        if table is None or image.arch.bits != 64:
            return frozenset()
        names = image.read(sections[table.link].offset, sections[table.link].size, "the names")
        rows = image.read(table.offset, table.size - table.size % 24, "the symbols")
    symbols = struct.iter_unpack(image.arch.order + "I2xH16x", rows)
    return frozenset(names[at : names.find(b"\0", at)] for at, section in symbols if section)


def constants_if_it_opens(path: str) -> Iterator[bytes]:
    """Overlapping blocks of a file's `.rodata`, if it can call dlopen."""
    with open(path, "rb", buffering=0) as file:
        image = Image(path, file.fileno())
        sections = image.sections()

        def table(index: int) -> bytes:
            found = sections[index : index + 1]
            return image.read(found[0].offset, found[0].size, "the names") if found else b""

        if not any(b"dlopen\0" in table(s.link) for s in sections if s.type == SHT_DYNSYM):
            return
        names, block, overlap = table(image.names_index), 1 << 20, 256
        for section in (s for s in sections if names.startswith(b".rodata\0", s.name)):
            for at in range(0, section.size, block):
                size = min(block + overlap, section.size - at)
                yield image.read(section.offset + at, size, "the constants")


def _describe(image: Image) -> Elf:
    segments, sections = image.segments(), image.sections()
    last = {segment.type: segment for segment in segments}
    dynamic = last.get(PT_DYNAMIC)
    # A separate debug file keeps the headers of its original, but not the contents.
    hollow = any(s.type == SHT_NOBITS and s.flags & SHF_EXECINSTR for s in sections)
    if dynamic and not any(s.type == SHT_DYNAMIC for s in sections):
        hollow |= any(s.type == SHT_NOBITS and s.address == dynamic.address for s in sections)
    if hollow:
        return Elf("debug")
    loads = [s for s in segments if s.type == PT_LOAD]
    if not loads:
        raise BadElf(image.path, "it has no loaded segment")
    if any(s.size and s.offset + s.size > image.size for s in loads):
        raise BadElf(image.path, "the file ends before the end of a loaded segment")
    if any(s.size > s.memory for s in loads):
        raise BadElf(image.path, "a segment is larger in the file than in memory")
    if any(
        s.type not in (SHT_NULL, SHT_NOBITS) and s.offset + s.size > image.size for s in sections
    ):
        raise BadElf(image.path, "the file ends before the end of a section")
    if dynamic is None:
        return Elf("static")

    at = image.locate(loads, dynamic.address, dynamic.size, "the dynamic section")
    homes = [s for s in loads if s.address <= dynamic.address < s.address + s.size]
    if dynamic.flags & PF_W and not any(s.flags & PF_W for s in homes):
        raise BadElf(image.path, "the dynamic section is to be written, in a read-only segment")
    tags = image.tags(dynamic._replace(offset=at))
    value = dict(tags)
    interpreter = None
    if segment := last.get(PT_INTERP):
        interpreter = image.string(segment.offset, segment.offset + segment.size)
    elif image.type == ET_EXEC or (
        DT_NEEDED not in value and (DT_DEBUG in value or value.get(DT_FLAGS_1, 0) & DF_1_PIE)
    ):
        return Elf("static")
    if DT_STRTAB not in value or DT_STRSZ not in value:
        raise BadElf(image.path, "the dynamic section names no string table")
    strings = image.locate(loads, value[DT_STRTAB], value[DT_STRSZ], "the string table")

    def text(offset: int) -> str:
        return image.string(strings + offset, strings + value[DT_STRSZ])

    needs: dict[int, set[str]] = {}
    if DT_VERNEED in value:
        at = image.locate(loads, value[DT_VERNEED], 16, "the version table")
        for library, version, flags in image.version_needs(at):
            if not flags & VER_FLG_WEAK:
                needs.setdefault(library, set()).add(text(version))
    defined: set[int] = set()
    if DT_VERDEF in value:
        at = image.locate(loads, value[DT_VERDEF], 20, "the version table")
        defined = set(image.version_definitions(at))

    soname = text(value[DT_SONAME]) if DT_SONAME in value else None
    path_at = value.get(DT_RUNPATH, value.get(DT_RPATH))
    path = "" if path_at is None else text(path_at)
    # Some libraries can be run too (libcap, Qt); they have an interpreter and stay libraries.
    program = image.type == ET_EXEC or bool(value.get(DT_FLAGS_1, 0) & DF_1_PIE)
    program |= interpreter is not None and soname is None and DT_DEBUG in value
    if stack := last.get(PT_GNU_STACK):
        executable_stack = bool(stack.flags & PF_X)
    else:
        # On x86 the loader takes a library with no PT_GNU_STACK to need an executable stack.
        executable_stack = not program and image.arch.machine in (EM_386, EM_X86_64)
    notes = [note for s in segments if s.type == PT_NOTE for note in _dlopen_notes(image, s)]
    notes += [DlopenNote((text(v),), required=False) for t, v in tags if t == DT_AUXILIARY]
    return Elf(
        kind="program" if program else "library",
        interpreter=interpreter,
        soname=soname,
        needed=tuple(dict.fromkeys(text(v) for t, v in tags if t in (DT_NEEDED, DT_FILTER))),
        search_path=tuple(path.split(":")) if path else (),
        runpath=DT_RUNPATH in value,
        versions_needed={text(name): frozenset(found) for name, found in needs.items()},
        versions_defined=frozenset(map(text, defined)),
        has_version_table=DT_VERSYM in value,
        dlopen=tuple(notes),
        executable_stack=executable_stack,
        misaligned=any((s.address - s.offset) % mmap.PAGESIZE for s in loads),
        trailing_data=image.has_trailing_data(segments, sections),
    )


def _dlopen_notes(image: Image, segment: Segment) -> Iterator[DlopenNote]:
    data = image.read(segment.offset, min(segment.size, 1 << 20), "a note")
    mark = struct.pack(image.arch.order + "I", NT_FDO_DLOPEN_METADATA) + b"FDO\0"
    # The notes are found by searching for their type and owner, because older versions of patchelf
    # leave note segments that can't be read one note after another.
    at = data.find(mark, 8)
    while at >= 0:
        (size,) = struct.unpack_from(image.arch.order + "I", data, at - 4)
        try:
            for entry in json.loads(data[at + 8 : at + 8 + size].rstrip(b"\0")):
                names = entry["soname"]
                if (
                    not isinstance(names, list)
                    or not names
                    or b"\0" in b"".join(map(os.fsencode, names))
                ):
                    raise ValueError
                yield DlopenNote(tuple(names), entry.get("priority") == "required")
        except (ValueError, TypeError, KeyError, RecursionError):
            raise BadElf(image.path, ".note.dlopen is not a JSON list of sonames") from None
        at = data.find(mark, at + 8 + size)
