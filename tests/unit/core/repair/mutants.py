"""Damages small ELF files at random and repairs them, with the real loader as the judge.

A mutant that ran before repair must run after it, or have been refused untouched. For a long run:
    .venv/bin/python tests/unit/core/repair/mutants.py COUNT [SEED]
"""

import collections
import contextlib
import io
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from wheelmoor.tools.cli import main

LIBRARY = """
#include <string.h>
#include <stdlib.h>
static int ready;
__attribute__((constructor)) static void start(void) { ready = atoi("40"); }
int entry(void) { return ready + strlen(getenv("NONE") ?: "ab"); }
"""
PROGRAM = LIBRARY + '#include <stdio.h>\nint main(void) { return printf("%d\\n", entry()) < 0; }'
OPENER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    return !library || printf("%d\\n", ((int (*)(void))dlsym(library, "entry"))()) < 0;
}
"""
SHARED = ["-shared", "-fPIC"]
SPECIMENS = {
    "plain.so": SHARED,
    "rpath.so": [*SHARED, "-Wl,-rpath,/gone/a/long/way/from/here,--hash-style=both"],
    "lld.so": [*SHARED, "-fuse-ld=lld"],
    "execstack.so": [*SHARED, "-Wl,-z,execstack"],
    "pie": [],
    "fixed": ["-no-pie"],
}


def build(source, output, *flags):
    command = ["gcc", "-x", "c", "-", "-o", output, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def regions(path):
    """The parts that a reader or a writer interprets, as (start, size)."""
    with open(path, "rb") as stream:
        elf = ELFFile(stream)
        dynamic = next(elf.iter_segments("PT_DYNAMIC"))
        sections = (elf["e_shoff"], elf["e_shnum"] * elf["e_shentsize"])
        segments = (elf["e_phoff"], elf["e_phnum"] * elf["e_phentsize"])
        return [(16, 48), segments, sections, sections, (dynamic["p_offset"], dynamic["p_filesz"])]


def mutate(data, parts, chance):
    data = bytearray(data)
    start, size = chance.choice(parts)
    at = start + chance.randrange(size)
    if chance.random() < 0.7:  # Most fields are small, so their first bytes matter most.
        at = at - at % 4 + chance.choice((0, 0, 0, 1))
    steps = (
        data[at] ^ 1 << chance.randrange(8),
        data[at] + 8,
        data[at] - 8,
        0,
        chance.randrange(256),
    )
    data[at] = chance.choice(steps) % 256
    return bytes(data)


def runs(path, opener):
    command = [opener, path] if path.suffix else [path]
    try:
        done = subprocess.run(command, env={}, capture_output=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return (done.returncode, done.stdout) == (0, b"42\n")


def campaign(folder, count, seed):
    """How many mutants had each fate, and the offending ones."""
    opener = build(OPENER, folder / "open")
    with open(opener, "rb") as stream:
        loader = next(ELFFile(stream).iter_segments("PT_INTERP")).get_interp_name()
    other_loader = folder / "a-longer-name-for-the-same-loader.so"
    other_loader.symlink_to(loader)
    originals = {}
    for name, flags in SPECIMENS.items():
        path = build(LIBRARY if "." in name else PROGRAM, folder / name, *flags)
        originals[name] = path.read_bytes(), regions(path)

    chance, fates, offenders = random.Random(seed), collections.Counter(), []
    for _ in range(count):
        name = chance.choice(sorted(originals))
        mutant = mutate(*originals[name], chance)
        shutil.rmtree(folder / "tree", ignore_errors=True)
        (folder / "tree").mkdir()
        path = folder / "tree" / name
        path.write_bytes(mutant)
        path.chmod(0o755)
        ran = runs(path, opener)
        options = [f"--interpreter={other_loader}", f"--append-rpath={folder}/somewhere/else"]
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            status = main(["repair", str(path.parent), "--jobs=1", *options])
        untouched = path.read_bytes() == mutant and len(list(path.parent.iterdir())) == 1
        if status:
            fate = "refused" if untouched else "OFFENCE"
        else:
            fate = "OFFENCE" if ran and not runs(path, opener) else "accepted"
        fates[fate, "ran" if ran else "did not run"] += 1
        if fate == "OFFENCE":
            at = next(i for i, byte in enumerate(originals[name][0]) if mutant[i] != byte)
            offenders.append(f"{name}: byte {at} set to {mutant[at]}")
    return fates, offenders


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fates, offenders = campaign(Path(scratch), int(sys.argv[1]), "".join(sys.argv[2:]))
    print(
        *(f"{n} {fate}, and {before} before" for (fate, before), n in sorted(fates.items())),
        sep="\n",
    )
    print(*offenders, sep="\n")
    sys.exit(bool(offenders))
