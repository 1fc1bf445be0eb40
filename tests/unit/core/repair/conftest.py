"""Builds small libraries with gcc, and asks the real loader what it makes of them."""

import itertools
import json
import os
import re
import shutil
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from wheelmoor.tools.cli import main

OPENER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return puts(dlerror()), 1;
    printf("%d\n", ((int (*)(void))dlsym(library, "entry"))());
    return 0;
}
"""

# `volatile` keeps dlopen from becoming a tail call, which would search as the caller's caller.
OPENS = r"""
#include <dlfcn.h>
static int opened(const char *name) {
    void *volatile library = dlopen(name, RTLD_NOW);
    return library ? ((int (*)(void))dlsym(library, "entry"))() : -1000;
}
"""


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def kinds(self, key="problems"):
        return sorted({finding["kind"] for finding in self.json[key]})


def gcc(source, output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-x", "c", "-", "-x", "none", "-o", output, *flags]
    done = subprocess.run(command, input=source, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return output


def symbol(path):
    return "f_" + re.sub(r"[^A-Za-z0-9]", "_", Path(path).name.split(".so")[0])


class Bench:
    """A scratch directory in which `pkg` is the tree to repair."""

    gcc = staticmethod(gcc)

    def __init__(self, root, opener, capsys):
        self.root, self.pkg, self._opener, self._capsys = root, root / "pkg", opener, capsys
        self._serial = itertools.count()
        with open(opener, "rb") as stream:
            segment = next(ELFFile(stream).iter_segments("PT_INTERP"))
            self.loader = Path(segment.get_interp_name()).resolve()

    def library(
        self,
        path,
        value=0,
        *,
        needs=(),
        opens=(),
        rpath=None,
        runpath=None,
        soname=None,
        versions=(),
        flags=(),
        source="",
    ):
        """Its `entry` returns `value` plus the values of all that it needs and opens.

        Its own function gets the last of `versions`.
        """
        path = self.root / path
        soname = soname or path.name
        own, calls = symbol(soname), [symbol(need) for need in needs]
        terms = [str(value), *(f"{c}()" for c in calls), *(f'opened("{n}")' for n in opens)]
        source += OPENS if opens else ""
        source += "".join(f"int {call}(void);" for call in calls)
        source += f"int {own}(void) {{ return {' + '.join(terms)}; }}"
        source += f"int entry(void) {{ return {own}(); }}"
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{soname}", "-Wl,--no-as-needed", *needs, *flags]
        for tags, entries in (("--disable-new-dtags", rpath), ("--enable-new-dtags", runpath)):
            if entries is not None:
                flags += [f"-Wl,{tags}", "-Xlinker", "-rpath", "-Xlinker", entries]
        if versions:
            script = self.root / f"versions-{next(self._serial)}"
            older = "".join(f"{version} {{}};" for version in versions[:-1])
            script.write_text(f"{older} {versions[-1]} {{ global: {own}; entry; }};")
            flags.append(f"-Wl,--version-script={script}")
        return gcc(source, path, *flags)

    def program(self, path, needs=(), flags=()):
        """Prints the sum of the values of what it needs."""
        calls = [symbol(need) for need in needs]
        source = "#include <stdio.h>\n" + "".join(f"int {call}(void);" for call in calls)
        source += f'int main(void) {{ printf("%d", 0{"".join(f"+{c}()" for c in calls)}); }}'
        return gcc(source, self.root / path, *needs, *flags)

    def load(self, path, cwd="/"):
        """The library's value in a fresh process, or the loader's complaint."""
        command = [self._opener, self.root / path]
        done = subprocess.run(command, env={}, cwd=cwd, capture_output=True, timeout=30)
        said = done.stdout.decode(errors="replace")
        return int(said) if done.returncode == 0 else said or f"died: {done.returncode}"

    def run(self, path):
        done = subprocess.run([self.root / path], env={}, capture_output=True, timeout=30)
        assert done.returncode == 0, done.stderr
        return int(done.stdout)

    def wheelmoor(self, *words):
        self._capsys.readouterr()
        status = main([str(word) for word in words])
        return Result(status, *self._capsys.readouterr())

    def repair(self, *options, paths=None):
        """Repair with success, and check that a second run finds nothing to do."""
        words = ("repair", *(paths or [self.pkg]), *options)
        result = self.wheelmoor(*words)
        assert result.status == 0, result.err
        before = self.snapshot()
        again = self.wheelmoor(*words, "--json")
        assert (again.status, again.json["edits"], self.snapshot()) == (0, [], before)
        return result

    def refused(self, *options, status=1):
        """Fail to repair, and check that nothing changed."""
        before = self.snapshot()
        result = self.wheelmoor("repair", self.pkg, *options)
        assert (result.status, self.snapshot()) == (status, before), result.err
        return result

    def audit(self, *options):
        return self.wheelmoor("audit", self.pkg, "--json", *options)

    def unprivileged(self, *words):
        """Run the command where file modes bind, as they do not for root."""
        drop = []
        if os.geteuid() == 0:
            drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
            if not shutil.which("setpriv") or subprocess.run([*drop, "true"]).returncode:
                pytest.skip("root can't give up its right to ignore file modes here (setpriv)")
        command = [*drop, sys.executable, "-m", "wheelmoor", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        return Result(done.returncode, done.stdout, done.stderr)

    def snapshot(self, top=None):
        found = {}
        for directory, directories, files in os.walk(top or self.root):
            for path in (Path(directory, name) for name in directories + files):
                mode = path.lstat().st_mode
                content = path.read_bytes() if stat.S_ISREG(mode) else None
                found[path] = (mode, os.readlink(path) if stat.S_ISLNK(mode) else content)
        return found

    def search_path(self, path):
        """The entries as readelf shows them."""
        shown = self.readelf("-d", path)
        (entries,) = re.findall(r"Library r(?:un)?path: \[(.*)\]", shown)
        return entries.split(":")

    def readelf(self, option, path):
        command = ["readelf", "-W", option, self.root / path]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert not done.stderr
        return done.stdout

    def edit_segment(self, path, kind, offset, data):
        """Overwrite part of the last program header of a kind."""
        with open(self.root / path, "r+b") as stream:
            elf = ELFFile(stream)
            index = max(i for i, s in enumerate(elf.iter_segments()) if s["p_type"] == kind)
            stream.seek(elf["e_phoff"] + index * elf["e_phentsize"] + offset)
            stream.write(data)


@pytest.fixture(scope="session")
def opener(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs glibc's loader")
    return gcc(OPENER, tmp_path_factory.mktemp("opener") / "open", "-ldl")


@pytest.fixture
def bench(tmp_path, opener, capsys):
    return Bench(tmp_path.resolve(), opener, capsys)
