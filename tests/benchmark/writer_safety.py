#!/usr/bin/env python3
"""Check wheelmoor's in-place writer against patchelf, on every ELF file of some wheels.

Each wheel (or unpacked tree) is repaired twice at the same scratch path, once by each route.

  loader    the real loader resolves and binds each file, and opens each library, alike on both
  readelf   `readelf -a` gives no warning that the original did not
  build id  it is still visible through the program headers
  pages     on Arm, both routes keep it fit for pages of 4, 16 and 64 KiB, as far as it was
  patchelf  a later `patchelf --set-rpath` works, and the file still loads
  strip     a later `strip` breaks no more files than it does on the patchelf route

Libraries are opened, so their constructors run: give it only wheels that you would import.
For another architecture's wheels, give its --python and --strip, and run this under an emulator.
Needs binutils, patchelf and pyelftools. Exits with 1 on a violation.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from wheelmoor.builder.wheel.install.unzip import Reader, is_executable

OPEN = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_LAZY); os._exit(0)"
ARM_PAGES = (4096, 16384, 65536)


@dataclass(frozen=True)
class Tools:
    patchelf: str
    strip: str
    python: str
    loader: str
    libs: list[str]


def run(*command: object, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in command],
        env={"PATH": os.environ["PATH"], "LC_ALL": "C", **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=900,
    )


def interpreter(path: Path) -> str | None:
    with path.open("rb") as stream:
        segments = ELFFile(stream).iter_segments("PT_INTERP")
        return next((segment.get_interp_name() for segment in segments), None)


def build_id(path: Path) -> str | None:
    """As a debugger or crash reporter finds it in a running process."""
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        for segment in elf.iter_segments("PT_NOTE"):
            if segment["p_offset"] not in elf.address_offsets(segment["p_vaddr"]):
                continue
            try:
                for note in segment.iter_notes():
                    if note["n_type"] == "NT_GNU_BUILD_ID":
                        return str(note["n_desc"])
            except (ELFError, ValueError):
                continue
    return None


def page_sizes(path: Path) -> set[int]:
    """The pages of an Arm kernel with which each segment can be mapped, and spoils no other."""
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        if elf["e_machine"] != "EM_AARCH64":
            return set()
        loads = [segment.header for segment in elf.iter_segments("PT_LOAD")]

    def suits(page: int) -> bool:
        for first, second in itertools.combinations(loads, 2):
            if (first.p_vaddr + first.p_memsz - 1) // page < second.p_vaddr // page:
                continue
            # The second is mapped over the first's last page, which must lose nothing by that.
            moved = first.p_vaddr - first.p_offset != second.p_vaddr - second.p_offset
            if moved or first.p_flags & ~second.p_flags or first.p_memsz > first.p_filesz:
                return False
        return all((load.p_vaddr - load.p_offset) % page == 0 for load in loads)

    return set(filter(suits, ARM_PAGES))


def lost_pages(pages: dict[Path, set[int]], route: str) -> list[str]:
    """A violation for each file that no longer suits all the `pages` that it did."""
    lost = {path: sizes - page_sizes(path) for path, sizes in pages.items()}
    return [
        f"{path}: pages: on the {route} route it no longer suits {sorted(sizes)}"
        for path, sizes in lost.items()
        if sizes
    ]


def readelf_warnings(path: Path) -> set[str]:
    done = subprocess.run(
        ["readelf", "-aW", path], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    return set(done.stderr.decode(errors="replace").splitlines())


def loading(path: Path, tools: Tools, name: Path | None = None) -> tuple[object, ...]:
    """What the real loader makes of a file, with `name` standing for its path."""
    trace = run(tools.loader, path, LD_TRACE_LOADED_OBJECTS="1", LD_WARN="1", LD_BIND_NOW="1")
    said = (trace.stdout + trace.stderr).replace(str(path), str(name or path))
    lines = sorted(re.sub(r" \(0x[0-9a-f]+\)", "", said).splitlines())
    if interpreter(path):  # Started by the kernel, whose rules differ; it stops before `main`.
        try:
            status = run(path, LD_TRACE_LOADED_OBJECTS="1").returncode
        except OSError as error:
            status = error.errno or 1
    else:
        status = run(tools.python, "-IS", "-c", OPEN, path).returncode
    return trace.returncode, status, lines


def survives(path: Path, expected: tuple[object, ...], tools: Tools, *command: object) -> bool:
    """Whether a copy beside the file loads as before once `command` has worked on it."""
    probe = path.with_name(path.name + ".probe")
    shutil.copy(path, probe)
    try:
        probe.chmod(0o755)
        return run(*command, probe).returncode == 0 and loading(probe, tools, path) == expected
    except ELFError:
        return False
    finally:
        probe.unlink()


def unpack(source: Path, tree: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, tree, symlinks=True)
        for directory, _, _ in os.walk(tree):
            os.chmod(directory, 0o755)
    else:
        with zipfile.ZipFile(source) as wheel:
            members = [member for member in wheel.infolist() if not member.is_dir()]
            targets = [tree / member.filename for member in members]
            if any(".." in target.parts or tree not in target.parents for target in targets):
                raise RuntimeError("it holds a path that leads out of it")
            for target in targets:
                target.parent.mkdir(parents=True, exist_ok=True)
            pairs = zip(members, targets, strict=True)
            Reader(wheel).extract(((m, str(path), is_executable(m)) for m, path in pairs), jobs=1)


def original_warnings(source: Path, name: Path, scratch: Path) -> set[str]:
    if source.is_dir():
        return readelf_warnings(source / name)
    with zipfile.ZipFile(source) as wheel:
        return readelf_warnings(Path(wheel.extract(str(name), scratch)))


def repair(tree: Path, tools: Tools, *options: str) -> dict[Path, str]:
    """The files that change, each with its method."""
    done = run(
        *(sys.executable, "-m", "wheelmoor", "repair", tree, "--json", "--allow-missing=*"),
        *(f"--lib={lib}" for lib in tools.libs),
        f"--patchelf={tools.patchelf}",
        f"--interpreter={os.path.realpath(tools.loader)}",
        "--driver-dir=/run/opengl-driver/lib",
        *options,
        PYTHONPATH=os.environ.get("PYTHONPATH", ""),
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return {Path(edit["file"]): edit["method"] for edit in json.loads(done.stdout)["edits"]}


def check(source: Path, tree: Path, tools: Tools, totals: Counter[str]) -> list[str]:
    """The violations in one wheel; `strip` is judged later, over all."""
    unpack(source, tree)
    methods = repair(tree, tools, "--dry-run")
    build_ids = {path: build_id(path) for path in methods}
    pages = {path: page_sizes(path) for path in methods}
    totals.update(
        f"fit for pages of {page >> 10} KiB" for sizes in pages.values() for page in sizes
    )
    repair(tree, tools, "--use-patchelf")
    violations = lost_pages(pages, "patchelf")
    reference = {path: loading(path, tools) for path in methods}
    for path in methods:
        totals["broken by strip, patchelf route"] += not survives(
            path, reference[path], tools, tools.strip
        )
    shutil.rmtree(tree)

    unpack(source, tree)
    repair(tree, tools)
    violations += lost_pages(pages, "writer")
    for path, method in methods.items():
        name, loaded = f"{source.name}: {path.relative_to(tree)}", loading(path, tools)
        totals.update({"files": 1, f"written by {method}": 1, "opened": loaded[1] == 0})
        faults = []
        if loaded != reference[path]:
            faults.append(f"loader: {loaded} but on the patchelf route {reference[path]}")
        if new := readelf_warnings(path):  # Slow, so the original is read only if there are any.
            new -= original_warnings(source, path.relative_to(tree), tree.parent / "original")
        if new:
            faults.append(f"readelf: {sorted(new)}")
        if build_ids[path] not in (None, build_id(path)):
            faults.append("build id: no longer visible")
        longer = run(tools.patchelf, "--print-rpath", path).stdout.strip() + ":/later" * 40
        tag = ["--force-rpath"] if "(RPATH)" in run("readelf", "-d", path).stdout else []
        if not survives(path, loaded, tools, tools.patchelf, *tag, "--set-rpath", longer):
            faults.append("patchelf: a later --set-rpath fails or breaks it")
        if not survives(path, loaded, tools, tools.strip):
            totals["broken by strip, writer route"] += 1
            print(f"  strip breaks {name} ({method})")
        if method != "patchelf":
            violations += [f"{name}: {fault}" for fault in faults]
        elif faults:  # Both routes used patchelf, so the writer has no part in it.
            totals["faults in files that patchelf wrote"] += 1
            print(f"  patchelf's own fault in {name}: {'; '.join(faults)}")
    return violations


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL_OR_TREE")
    parser.add_argument("--lib", action="append", default=[], help="passed to repair")
    parser.add_argument("--patchelf", default="patchelf")
    parser.add_argument("--strip", default="strip")
    parser.add_argument("--python", default=sys.executable, help="its loader is the judge")
    args = parser.parse_args()
    if not os.path.isfile(args.python):
        parser.error(f"{args.python} is not a file; give --python a path")
    for program in (args.patchelf, "readelf", args.strip):
        if not shutil.which(program):
            parser.error(f"{program} was not found; install binutils and patchelf")
    for source in args.wheels:
        if not source.is_dir() and not zipfile.is_zipfile(source):
            parser.error(f"{source} is neither a wheel nor a directory")
    loader = interpreter(Path(args.python))
    if loader is None:
        parser.error("this Python is statically linked; use one that can open libraries")
    tools = Tools(args.patchelf, args.strip, args.python, loader, args.lib)

    totals = Counter({f"broken by strip, {route} route": 0 for route in ("writer", "patchelf")})
    violations = []
    for source in args.wheels:
        print(source.name, flush=True)
        with tempfile.TemporaryDirectory(prefix="writer-safety-") as scratch:
            try:
                violations += check(source, Path(scratch).resolve() / "tree", tools, totals)
            except RuntimeError as error:
                violations.append(f"{source.name}: repair failed: {error}")
    if totals["broken by strip, writer route"] > totals["broken by strip, patchelf route"]:
        violations.append("strip: it breaks more files on the writer route")
    if not totals["files"]:
        violations.append("no ELF file was checked")
    print(*(f"{count:6} {what}" for what, count in sorted(totals.items())), sep="\n")
    print(*(f"VIOLATION {text}" for text in violations), f"{len(violations)} violations", sep="\n")
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
