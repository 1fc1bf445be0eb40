"""What a file's section headers say. The loader ignores them, but every ELF writer goes by them."""

import itertools

from wheelmoor.core.repair import elf
from wheelmoor.core.repair.elf import Image, Section, Segment

_PT_NULL, _PT_TLS = 0, 7
# For each table that a dynamic entry points at: its name, its section type, and the entry that
# has its size, if one does.
_TABLES = {
    elf.DT_STRTAB: ("string table", 3, elf.DT_STRSZ),
    4: ("hash table", 5, None),
    6: ("symbol table", elf.SHT_DYNSYM, None),
    7: ("relocations", 4, None),
    0x6FFFFEF5: ("hash table", 0x6FFFFFF6, None),
    elf.DT_VERSYM: ("symbol versions", 0x6FFFFFFF, None),
    elf.DT_VERNEED: ("needed versions", 0x6FFFFFFE, None),
    elf.DT_VERDEF: ("defined versions", 0x6FFFFFFD, None),
}


def code(path: str) -> list[tuple[int, int]]:
    """Where the code lies in memory. No edit may change that."""
    with open(path, "rb", buffering=0) as file:
        sections = Image(path, file.fileno()).sections()
    return sorted((s.address, s.size) for s in sections if s.flags & elf.SHF_EXECINSTR)


def contradiction(path: str) -> str | None:
    """Say how the file's headers disagree with what the loader reads, or return None.

    The file must be one that `elf.read` has accepted.
    """
    with open(path, "rb", buffering=0) as file:
        image = Image(path, file.fileno())
        segments, sections = image.segments(), image.sections()
        loads = [s for s in segments if s.type == elf.PT_LOAD]
        dynamic = [s for s in segments if s.type == elf.PT_DYNAMIC][-1]
        at = image.locate(loads, dynamic.address, dynamic.size, "the dynamic section")
        value = dict(image.tags(dynamic._replace(offset=at)))
    top = max(s.address + s.memory for s in loads) + (1 << 16)
    parts = [s for s in segments if s.type not in (_PT_NULL, _PT_TLS, elf.PT_GNU_STACK)]
    if any(s.address + s.memory > top for s in parts):
        return "a program header describes memory that no segment loads"
    if any(s.type == elf.PT_PHDR and s.offset != image.segments_at for s in segments):
        return "its program headers give two places for themselves"
    if not sections:
        return None

    filled = [s for s in sections[1:] if s.size and s.type != elf.SHT_NOBITS]
    mapped = [s for s in filled if s.flags & elf.SHF_ALLOC]
    if not all(_is_mapped(section, loads) for section in mapped):
        return "a section does not lie where the program headers put it"
    spans = sorted((s.offset, s.offset + s.size) for s in mapped)
    if any(end > start for (_, end), (start, _) in itertools.pairwise(spans)):
        return "two sections overlap"
    by_address = {s.address: s for s in mapped}
    own = by_address.get(dynamic.address)
    if own is None or own.type != elf.SHT_DYNAMIC or own.offset != dynamic.offset:
        return "its section headers contradict its program headers on the dynamic section"
    for tag, (name, kind, size_tag) in _TABLES.items():
        table = by_address.get(value.get(tag, 0))
        if value.get(tag) and not (
            (table and table.type == kind and value.get(size_tag or 0, table.size) == table.size)
            or (tag == 7 and not value.get(8))  # DT_RELASZ (8) says there are no relocations.
        ):
            return f"its section headers contradict its dynamic section on the {name}"
    return None


def _is_mapped(section: Section, loads: list[Segment]) -> bool:
    return any(
        load.address - load.offset == section.address - section.offset
        and load.offset <= section.offset < load.offset + load.size
        for load in loads
    )
