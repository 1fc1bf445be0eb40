"""Made-up packages in a real venv of this Python, for which the whole file system is the store.

The host's loader finds its own libraries, so these tests use names that it has not. Those that
need Nix's loader are in tests/flake/test_venv.py.
"""

import json
import subprocess
import sys
import venv as stock

import pytest
from wheelmoor.core.settings import Settings
from wheelmoor.tools.cli import main
from wheelmoor.tools.venv import plans, roots, settings


class Bench:
    def __init__(self, folder, capsys):
        self.folder, self.root, self._capsys = folder, folder / "venv", capsys
        stock.create(self.root, symlinks=True)
        (self.site,) = self.root.glob("lib/*/site-packages")
        self.system = folder / "system"
        self.system.mkdir()
        self.know()

    def know(self, **changes):
        """Sets what the Nix package would know of the store."""
        known = {
            "store": "",
            "system": "x86_64-linux",
            "libraries": [str(self.system)],
            "usual": [],
            "driver": "/run/opengl-driver/lib",
            "shell": "/shell/bin/bash",
            "toolchain": {"cc": "/gcc/bin/cc", "cxx": "/gcc/bin/g++", "ninja": "/ninja/bin/ninja"},
        }
        settings.BUILT_IN.write_text(json.dumps(known | changes))

    def library(self, path, value=0, *, needs=None, opens=None, flags=()):
        """Below the site, unless absolute. `entry` adds `value` to that of the other library."""
        path = self.site / path
        path.parent.mkdir(parents=True, exist_ok=True)
        source, other = "#include <dlfcn.h>\nint needed(void);\n", "0"
        if needs:
            other, flags = "needed()", ["-Wl,--no-as-needed", needs, *flags]
        elif opens:
            other = f'((int (*)(void))dlsym(dlopen("{opens}", RTLD_NOW), "entry"))()'
        else:
            source += f"int needed(void) {{ return {value}; }}"
        source += f"int entry(void) {{ return {value} + {other}; }}"
        command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", f"-Wl,-soname,{path.name}"]
        subprocess.run([*command, *flags, "-o", path], input=source, text=True, check=True)
        return path

    def file(self, path, text):
        path = self.site / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def install(self, name, *files, requires=(), version="1"):
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
        files = [*files, self.file(f"{info}/METADATA", "\n".join(lines))]
        rows = [f"{file.relative_to(self.site)},sha256=x,1\n" for file in files]
        return self.file(f"{info}/RECORD", "".join(rows)).parent

    def mend(self, *options, status=0):
        """What the command says."""
        done = main(["venv", str(self.root), *map(str, options)])
        said = "".join(self._capsys.readouterr())
        assert done == status, said
        return said

    def python(self, code):
        """The last line that the code prints, or that of its error."""
        command = [self.root / "bin/python", "-c", code]
        done = subprocess.run(command, env={}, capture_output=True, text=True)
        return (done.stdout + done.stderr).strip().rpartition("\n")[2]

    def value(self, library):
        return self.python(f"import ctypes; print(ctypes.CDLL({str(library)!r}).entry())")


@pytest.fixture
def bench(tmp_path, capsys, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("wheels need mending only on Linux")
    monkeypatch.setattr(settings, "BUILT_IN", tmp_path / "settings.json")
    monkeypatch.setattr(plans, "Settings", lambda **own: Settings(**own | {"store_only": False}))
    monkeypatch.setattr(roots, "keep", lambda *_, **__: [])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for variable in ("WHEELMOOR_LIBS", "WHEELMOOR_ALLOW_MISSING"):
        monkeypatch.delenv(variable, raising=False)
    return Bench(tmp_path, capsys)


@pytest.fixture
def rare(bench):
    """A library that lies where nothing looks."""
    return bench.library(bench.folder / "rare/librare.so.1", 7)


@pytest.fixture
def needy(bench, rare):
    """An installed library that links it."""
    library = bench.library("needy/needy.abi3.so", needs=rare)
    bench.install("needy", library)
    return library
