"""Work out the few writes that give a library a new search path or a non-executable stack.

The path overwrites the old one where it fits and no other name shares its bytes. Otherwise a copy
of the string table, with the path at its end, goes into a new segment at the end of the file. That
segment's header needs room: the table of program headers grows where it is, and the notes or
tables just behind it move to the new segment too. `strip` and patchelf both understand that layout.
Where what is behind it cannot move, as with the code that newer linkers put there, the table itself
goes to the new segment. patchelf would move the code, and ruin the file.

Nothing here writes. A layout that is not fully understood raises Unsupported.
"""

import os
import struct
from dataclasses import dataclass, field

from wheelmoor.core.repair import elf
from wheelmoor.core.repair.elf import Image, Section, Segment

_SEGMENT, _SECTION, _TAG = struct.Struct("<II6Q"), struct.Struct("<II4QII2Q"), struct.Struct("<QQ")
# The largest page that a kernel may use. A segment that suits 64 KiB suits Arm's 4 and 16 KiB too.
_PAGES = {elf.Arch(64, "<", elf.EM_X86_64): 4096, elf.Arch(64, "<", elf.EM_AARCH64): 65536}
_SEGMENTS_AT, _SEGMENT_COUNT_AT = 32, 56
_SHT_STRTAB, _SHT_RELA, _SHT_NOTE, _SHT_DYNSYM, _DT_RELASZ = 3, 4, 7, 11, 8
_PATH_TAGS = (elf.DT_RPATH, elf.DT_RUNPATH)
# The values of these tags are offsets of names in the string table. The rare tags are DT_CONFIG,
# DT_DEPAUDIT, DT_AUDIT, DT_AUXILIARY and DT_USED.
_NAME_TAGS = (elf.DT_NEEDED, elf.DT_SONAME, elf.DT_FILTER)
_NAME_TAGS_RARE = (0x6FFFFEFA, 0x6FFFFEFB, 0x6FFFFEFC, 0x7FFFFFFD, 0x7FFFFFFE)
# Tables that only one dynamic entry points at: section type -> that entry's tag.
_MOVABLE = {
    5: 4,  # .hash
    0x6FFFFFF6: 0x6FFFFEF5,  # .gnu.hash
    _SHT_DYNSYM: 6,
    0x6FFFFFFF: elf.DT_VERSYM,
    0x6FFFFFFE: elf.DT_VERNEED,
    0x6FFFFFFD: elf.DT_VERDEF,
    _SHT_RELA: 7,
}


class Unsupported(Exception):
    """The file needs patchelf; the message says why."""


@dataclass(slots=True)
class Rewrite:
    """A rewrite lists the changes to one file.

    The `copies` are made first. Each is (to, from, length), and its target lies beyond the file's
    old end. The `writes` follow, and each is (at, bytes).
    """

    copies: list[tuple[int, int, int]] = field(default_factory=list)
    writes: list[tuple[int, bytes]] = field(default_factory=list)


def prepare(
    path: str,
    search_path: str | None,
    runpath: bool,
    clear_stack: bool,
    interpreter: str | None = None,
) -> Rewrite:
    """The writes that set `search_path` and `interpreter` (None: keep it), and clear the stack."""
    with open(path, "rb", buffering=0) as file:
        image = Image(path, file.fileno())
        segments = image.segments()
        stacks = [i for i, s in enumerate(segments) if s.type == elf.PT_GNU_STACK]
        if search_path is None and interpreter is None and (stacks or not clear_stack):
            return Rewrite(writes=[_stack_flag(image, segments, i) for i in stacks if clear_stack])
        library = _Library(image, segments)
        if search_path is not None:
            library.set_path(os.fsencode(search_path), elf.DT_RUNPATH if runpath else elf.DT_RPATH)
        if clear_stack:
            library.clear_stack()
        if interpreter is not None:
            library.interpreter = os.fsencode(interpreter) + b"\0"
        return library.finish()


def prefers_own_writer(path: str) -> bool:
    """Whether a program is better edited here than by patchelf, going by what follows its headers.

    If that is code, patchelf would move it. If it is free room, as in Go's programs, nothing at
    all need move, and patchelf would still rearrange the file.
    """
    with open(path, "rb", buffering=0) as file:
        image = Image(path, file.fileno())
        sections = image.sections()
        count = len(image.segments()) + 2 + sum(s.type == _SHT_NOTE for s in sections)
        end = image.segments_at + count * image.segment_size
    in_front = [s for s in sections if s.size and s.type != elf.SHT_NOBITS and s.offset < end]
    has_code = any(s.flags & elf.SHF_EXECINSTR for s in in_front)
    return not in_front or (has_code and image.type == elf.ET_DYN)


def _stack_flag(image: Image, segments: list[Segment], index: int) -> tuple[int, bytes]:
    at = image.segments_at + index * image.segment_size + (4 if image.arch.bits == 64 else 24)
    return at, struct.pack(image.arch.order + "I", segments[index].flags & ~elf.PF_X)


def _round_up(value: int, unit: int) -> int:
    return value + -value % unit


class _Library:
    """A library's tables, changed in memory; `finish` turns the changes into writes."""

    def __init__(self, image: Image, segments: list[Segment]) -> None:
        if image.arch not in _PAGES:
            raise Unsupported("it is not for 64-bit x86 or Arm")
        self.image, self.segments, self.sections = image, segments, image.sections()
        self.loads = [s for s in segments if s.type == elf.PT_LOAD]
        self.old_segments, self.old_sections = list(segments), list(self.sections)
        dynamics = [s for s in segments if s.type == elf.PT_DYNAMIC]
        if len(dynamics) != 1 or len(segments) > 256:
            raise Unsupported("its program headers are unusual")
        self.dynamic = self._section(elf.SHT_DYNAMIC, dynamics[0].address)
        if self.sections[self.dynamic][4:6] != (dynamics[0].offset, dynamics[0].size):
            raise Unsupported("its section and program headers disagree")
        self.tags = image.tags(dynamics[0])
        self.value = dict(self.tags)
        self.strings = self._section(_SHT_STRTAB, self.value.get(elf.DT_STRTAB))
        if self.sections[self.strings].size != self.value.get(elf.DT_STRSZ):
            raise Unsupported("its section headers and dynamic section disagree")
        self.string_writes: list[tuple[int, bytes]] = []
        self.new_string = self.interpreter = b""
        self.table_at = image.segments_at
        self.result = Rewrite()

    def _section(self, kind: int, address: int | None) -> int:
        for index, s in enumerate(self.sections):
            if (
                s.type == kind
                and s.address == address
                and any(
                    load.address - load.offset == s.address - s.offset
                    and load.offset <= s.offset <= load.offset + load.size - s.size
                    for load in self.loads
                )
            ):
                return index
        raise Unsupported("its section headers are missing or do not match its contents")

    def set_path(self, path: bytes, tag: int) -> None:
        table = self.sections[self.strings]
        olds = {value for kind, value in self.tags if kind in _PATH_TAGS}
        start = None
        if len(olds) == 1:
            (old,) = olds
            room = len(
                os.fsencode(self.image.string(table.offset + old, table.offset + table.size))
            )
            if room and not self._shared(old, old + room):
                # The old path is blanked even if the new one does not fit there, because Nix would
                # take the stale path for a reference.
                start = old if len(path) <= room else None
                self.string_writes.append(
                    (old, (b"" if start is None else path).ljust(room, b"\0"))
                )
        if start is None:
            start, self.new_string = table.size, path + b"\0"
        others = [entry for entry in self.tags if entry[0] not in _PATH_TAGS]
        place = next(
            (i for i, (kind, _) in enumerate(self.tags) if kind in _PATH_TAGS), len(others)
        )
        self.tags = [*others[:place], (tag, start), *others[place:]]

    def _shared(self, start: int, end: int) -> bool:
        """Say whether another name uses these bytes of the string table.

        That can happen because a linker stores a name that is the suffix of a longer one inside the
        longer one.
        """
        image = self.image
        if not start or image.read(self.sections[self.strings].offset + start - 1, 1, "a name")[0]:
            return True
        names = [value for tag, value in self.tags if tag in _NAME_TAGS + _NAME_TAGS_RARE]
        if elf.DT_VERNEED in self.value:
            at = image.locate(self.loads, self.value[elf.DT_VERNEED], 16, "the version table")
            names += [name for need in image.version_needs(at) for name in need[:2]]
        if elf.DT_VERDEF in self.value:
            at = image.locate(self.loads, self.value[elf.DT_VERDEF], 20, "the version table")
            names += image.version_definitions(at)
        span = range(start, end)
        if any(name in span for name in names):
            return True
        symbols = self.sections[self._section(_SHT_DYNSYM, self.value.get(_MOVABLE[_SHT_DYNSYM]))]
        size, step = symbols.size - symbols.size % 24, 24 << 15
        for at in range(0, size, step):
            data = image.read(symbols.offset + at, min(step, size - at), "the symbols")
            if not set(span).isdisjoint(struct.unpack("<" + "I20x" * (len(data) // 24), data)):
                return True
        return False

    def clear_stack(self) -> None:
        if not any(s.type == elf.PT_GNU_STACK for s in self.segments):
            self.segments.append(Segment(elf.PT_GNU_STACK, elf.PF_R | elf.PF_W, 0, 0, 0, 0, 0, 16))
        self.segments = [
            s._replace(flags=s.flags & ~elf.PF_X) if s.type == elf.PT_GNU_STACK else s
            for s in self.segments
        ]

    def finish(self) -> Rewrite:
        image, writes = self.image, self.result.writes
        crowded = (len(self.tags) + 1) * _TAG.size > self.sections[self.dynamic].size
        grown = len(self.segments) > len(self.old_segments)
        if self.new_string or self.interpreter or crowded or grown:
            self._append(crowded)
        for table in dict.fromkeys((self.old_sections[self.strings], self.sections[self.strings])):
            writes += [(table.offset + at, data) for at, data in self.string_writes]
        dynamic = self.sections[self.dynamic]
        entries = b"".join(_TAG.pack(*entry) for entry in self.tags)
        writes.append((dynamic.offset, entries.ljust(min(dynamic.size, len(entries) + 64), b"\0")))
        for index, (old, new) in enumerate(zip(self.old_sections, self.sections, strict=True)):
            if old != new:
                writes.append((image.sections_at + index * _SECTION.size, _SECTION.pack(*new)))
        if self.segments != self.old_segments:
            writes.append((self.table_at, b"".join(_SEGMENT.pack(*s) for s in self.segments)))
            writes.append((_SEGMENTS_AT, struct.pack("<Q", self.table_at)))
            writes.append((_SEGMENT_COUNT_AT, struct.pack("<H", len(self.segments))))
        return self.result

    def _append(self, move_dynamic: bool) -> None:
        """Add a loaded segment for whatever is in the way or has outgrown its place."""
        image = self.image
        # `strip` drops a segment that has no section left. That shifts the program headers, which
        # ruins a library that BOLT has optimised, such as torch's for Arm. So we drop it ourselves.
        self.segments = [s for s in self.segments if not self._holds_only_the_strings(s)]
        table_size = (len(self.segments) + 1) * _SEGMENT.size
        # If patchelf edits this file later, it adds one program header, and one more for each note.
        # It looks for what is in their way in the order of the section headers. We do not reorder
        # those, so we must leave the room for its headers free.
        spare = (1 + sum(s.type == _SHT_NOTE for s in self.sections)) * _SEGMENT.size
        is_program = any(s.type == elf.PT_INTERP for s in self.segments)
        way = self._in_the_way(image.segments_at + table_size + spare)
        if way is None and image.type != elf.ET_DYN:
            raise Unsupported("its program headers have no room to grow")
        low, high = way or (0, 0)
        align = max(_PAGES[image.arch], *(s.align for s in self.loads))
        top = _round_up(max(s.address + s.memory for s in self.loads), align)
        if (
            align & (align - 1)
            or top >= 1 << 47
            or any((s.address - s.offset) % 4096 for s in self.loads)
        ):
            raise Unsupported("its segments are oddly aligned")
        start = end = _round_up(image.size, 64) + low % 64
        bias = top + start % align - start  # Address minus offset, in the new segment.
        if way is None:
            # Older kernels assume that the program headers lie as far into the program's memory as
            # into its file, so the new segment takes the first one's bias.
            if is_program:
                bias = self.loads[0].address - self.loads[0].offset
                start = max(top - bias, _round_up(image.size, align))
            self.table_at, end = start, start + table_size

        def move(index: int, offset: int, size: int) -> Section:
            old = self.sections[index]
            self.sections[index] = old._replace(offset=offset, address=offset + bias, size=size)
            return old

        def retarget(tag: int, value: int) -> None:
            self.tags = [(t, value if t == tag else v) for t, v in self.tags]

        if high > low:
            self.result.copies.append((start, low, high - low))
            end += high - low
        for index, s in enumerate(self.old_sections):
            if s.size and low <= s.offset < high and s.type not in (elf.SHT_NOBITS, _SHT_STRTAB):
                move(index, s.offset - low + start, s.size)
                if s.type != _SHT_NOTE:
                    retarget(_MOVABLE[s.type], self.sections[index].address)
        old = move(self.strings, end, self.sections[self.strings].size + len(self.new_string))
        self.result.copies.append((end, old.offset, old.size))
        self.result.writes.append((end + old.size, self.new_string))
        retarget(elf.DT_STRTAB, end + bias)
        retarget(elf.DT_STRSZ, old.size + len(self.new_string))
        end += old.size + len(self.new_string)
        interpreter_at = end
        if self.interpreter:
            self.result.writes.append((end, self.interpreter))
            old_one = next(s for s in self.segments if s.type == elf.PT_INTERP)
            for index, s in enumerate(self.old_sections):
                if (s.offset, s.size) == (old_one.offset, old_one.size):
                    move(index, end, len(self.interpreter))
                    self.result.writes.append((s.offset, bytes(s.size)))
            end += len(self.interpreter)
        if move_dynamic:
            end, size = _round_up(end, 16), (len(self.tags) + 1) * _TAG.size
            move(self.dynamic, end, size)
            end += size

        for index, segment in enumerate(self.segments):
            offset, size = segment.offset, segment.size
            if segment.type == elf.PT_PHDR and way:
                self.segments[index] = segment._replace(size=table_size, memory=table_size)
                continue
            if segment.type == elf.PT_PHDR:
                offset, size = self.table_at, table_size
            elif segment.type == elf.PT_INTERP and self.interpreter:
                offset, size = interpreter_at, len(self.interpreter)
            elif segment.type == elf.PT_DYNAMIC and move_dynamic:
                offset, size = self.sections[self.dynamic][4:6]
            elif segment.type != elf.PT_LOAD and size and low <= offset < high:
                offset += start - low
            else:
                continue
            where = (offset, offset + bias, offset + bias, size, size)
            self.segments[index] = Segment(segment.type, segment.flags, *where, segment.align)
        # The new segment must be writable if it holds the dynamic section, because the loader
        # relocates that section in place.
        flags = elf.PF_R | (elf.PF_W if move_dynamic else 0)
        where = (start, start + bias, start + bias, end - start, end - start)
        last = max(i for i, s in enumerate(self.segments) if s.type == elf.PT_LOAD)
        self.segments.insert(last + 1, Segment(elf.PT_LOAD, flags, *where, align))

    def _holds_only_the_strings(self, segment: Segment) -> bool:
        """Whether this is a loaded segment that an earlier edit added for the string table."""
        if segment.type != elf.PT_LOAD or segment.memory != segment.size:
            return False
        start, end = segment.address, segment.address + segment.size
        sections = [
            index
            for index, s in enumerate(self.sections)
            if s.flags & elf.SHF_ALLOC and start <= s.address < end
        ]
        others = (s for s in self.old_segments if s.type != elf.PT_LOAD and s.memory)
        return (
            sections == [self.strings]
            and not segment.offset <= self.image.segments_at < segment.offset + segment.size
            and not any(start <= s.address < end for s in others)
        )

    def _in_the_way(self, table_end: int) -> tuple[int, int] | None:
        """Return the range of the file that must move for the program headers to reach `table_end`.

        The result is (0, 0) if nothing need move, and None if the room can't be made.
        """
        image = self.image
        free = image.segments_at + len(self.old_segments) * _SEGMENT.size
        homes = [s for s in self.loads if s.offset < table_end and free < s.offset + s.size]
        if len(homes) != 1 or not (
            homes[0].offset <= image.segments_at and table_end <= homes[0].offset + homes[0].size
        ):
            return None
        notes = (elf.PT_NOTE, elf.PT_GNU_PROPERTY)
        spans = [(image.sections_at, len(self.sections) * _SECTION.size, False)]
        spans += [
            (s.offset, s.size, s.type in notes)
            for s in self.old_segments
            if s.type not in (elf.PT_LOAD, elf.PT_PHDR)
        ]
        for index, s in enumerate(self.sections):
            if s.type != elf.SHT_NOBITS and index != self.strings:
                known = s.type == _SHT_NOTE or self.value.get(_MOVABLE.get(s.type, 0)) == s.address
                known &= s.type != _SHT_RELA or self.value.get(_DT_RELASZ) == s.size
                spans.append(
                    (s.offset, s.size, known and s.align <= 64 and s.flags == elf.SHF_ALLOC)
                )
        low = high = 0
        for offset, size, movable in sorted(spans):
            if size and offset + size > free and offset < max(table_end, high):
                if self._holds_data(max(free, high), offset):
                    return None
                if not movable or offset < free or offset + size > image.size:
                    return None
                low, high = low or offset, max(high, offset + size)
        strings = self.sections[self.strings]
        after = [offset for offset, size, _ in spans if size and offset >= max(free, high)]
        following = min(
            homes[0].offset + homes[0].size,
            strings.offset if strings.offset >= high else image.size,
            *after,
        )
        return None if self._holds_data(max(free, high), following) else (low, high)

    def _holds_data(self, start: int, end: int) -> bool:
        """Whether more than padding lies between two things that the headers describe.

        patchelf fills the place of a table that it has moved with X, or in newer releases with Z.
        auditwheel runs it on most wheels, such as Pillow's.
        """
        return end > start and bool(self.image.read(start, end - start, "a gap").strip(b"\0XZ"))
