"""The lines that end a failed build's log mend it when they are pasted."""

import json
import re
import shutil
import subprocess
import textwrap

import pytest

NEEDS_GONE = """
    library ../libgone.so 'int gone;'
    library libplugin.so 'int x;' -Wl,--no-as-needed ../libgone.so
"""
# Each is a script that makes a wheel's files. One for each setting that a log can suggest.
FAULTS = {
    "a missing library": NEEDS_GONE,
    "data at a file's end": """
        library libsigned.so 'int x;' -Wl,--no-as-needed -lstdc++
        patchelf --remove-rpath libsigned.so
        echo 'a signature' >>libsigned.so
    """,
    "a bound": "echo 'Requires-Dist: pyyaml<1' >>$info/METADATA",
    "a malformed requirement": "echo 'Requires-Dist: pyyaml (>=5.x y)' >>$info/METADATA",
    "an absent requirement": """
        echo 'Requires-Dist: Pygments' >>$info/METADATA
        echo 'import pygments' >$name.py
    """,
    "an absent requirement of a side module": """
        echo 'Requires-Dist: Pygments' >>$info/METADATA
        echo 'import pygments' >side.py
        echo 'def use(): import side' >$name.py
    """,
    "a side module": "echo 'raise ImportError(\"only on Windows\")' >side.py",
    "an undefined symbol": "library libplugin.so 'extern int gone; int *x = &gone;'",
    "a library opened by name": """
        printf 'import ctypes\\ntry: ctypes.CDLL("6.os.ECIbil"[::-1])
        except OSError: pass\\nelse: found = 1\\nfound' | sed 's/^ *//' >>$name.py
    """,
    "a library that ctypes opens": """
        echo 'import ctypes; ctypes.CDLL("libzbar.so.0")' >$name.py
    """,
}
NEEDS_LIBRARY = """
    rm $name.py; mkdir $name
    echo 'import ctypes; ctypes.CDLL(__path__[0] + "/main.abi3.so")' >$name/__init__.py
    library ../{soname} 'int gone;'
    library $name/main.abi3.so 'int x;' -Wl,--no-as-needed ../{soname}
    patchelf --remove-rpath $name/main.abi3.so
"""
WORKS = "import {0}; getattr({0}, 'use', int)()"


@pytest.fixture
def mended(nix, root, tmp_path):
    """Builds an expression, pastes the advice into it, builds it again, and runs the package.

    The expression gives an environment. It has `pasted`, and `wheel`, which makes a wheel from its
    name. The wheel `where` has the fault. Returns the lines that were pasted.
    """

    def build(expression, where, pasted, status):
        (tmp_path / "package.nix").write_text(f"""
            let
              pkgs = import {root}/tests/nix/nixpkgs.nix <nixpkgs>;
              madeUp = import {root}/tests/nix/made-up.nix {{ inherit pkgs; }};
              script = name: "name=${{name}}; touch $name.py; "
                + (if name == "{where}" then "source ${{./fault.sh}}" else "");
              wheel = name: madeUp.wheel name (script name);
              pasted = prev: {{ {pasted} }};
            in
            with pkgs.python313.pkgs; {expression}""")
        options = "--no-link", "--print-out-paths", "--file", tmp_path / "package.nix"
        return nix("build", *options, status=status)

    def run(expression, fault, where="demo", *, after="To follow that advice"):
        (tmp_path / "fault.sh").write_text(fault)
        failed = build(expression, where, "", 1)
        log = "\n".join(re.findall(r"^ +> (.*)", failed.stderr, re.MULTILINE))
        assert not re.search(r"\s--[a-z]", log)
        pasted = textwrap.dedent(re.search(rf"{after}.*:\n((?:  .*\n?)+)", log)[1])
        python = f"{build(expression, where, pasted, 0).stdout.strip()}/bin/python"
        # Without -B, root would write bytecode into the store.
        subprocess.run([python, "-B", "-c", WORKS.format(where)], cwd="/", env={}, check=True)
        return pasted.strip()

    return run


RELEASE = """python.withPackages (_: [ (buildPinnedWheel (pasted null // {
  pins = madeUp.release "demo" { demo.requires = [ "part" ]; part.requires = [ "pyyaml" ]; };
  src = wheel "demo";
  overrides = pkgs.lib.composeManyExtensions [
    (madeUp.sources { part = wheel "part"; }) (pasted null).overrides or (_: _: { }) ];
})) ])"""

HOOKS = """python.withPackages (_: [ (buildPythonPackage (pasted null // {
  pname = "demo";
  version = "1.0";
  pyproject = false;
  dontUnpack = true;
  nativeBuildInputs = [ wheelRepairHook pythonVerifyImportsHook ];
  propagatedBuildInputs = [ pyyaml ];
  installPhase = "python -m zipfile -e ${wheel "demo"} $out/${python.sitePackages}";
})) ])"""

PROJECT = """buildPinnedEnv (pasted null // {
  pins = madeUp.project { demo = { }; };
  overrides = pkgs.lib.composeManyExtensions [
    (madeUp.sources { demo = wheel "demo"; }) (pasted null).overrides or (_: _: { }) ];
})"""

UV2NIX = """let
  self.lib.uv2nixOverlay = (builtins.getFlake "git+file://ROOT").lib.uv2nixOverlay;
  sets = import ROOT/tests/nix/uv2nix-set.nix { inherit self pkgs; } (locked: {
    demo = locked "demo" (madeUp.nativeWheel "demo" (script "demo")) { };
  });
in (sets.withOverlayAnd (_: pasted)).mkVirtualEnv "env" { demo = [ ]; }"""


@pytest.mark.parametrize("where", ["demo", "part"])
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_pasting_mends_a_release(mended, fault, where):
    mended(RELEASE, fault, where)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_pasting_mends_a_package_that_uses_the_hooks(mended, fault):
    mended(HOOKS, fault)


@pytest.mark.parametrize("soname", ["libstdc++.so.6", "libgomp.so.1", "libzbar.so.0"])
def test_pasting_gives_the_hooks_a_library(mended, soname):
    assert mended(HOOKS, NEEDS_LIBRARY.format(soname=soname)).startswith("buildInputs =")


@pytest.mark.parametrize("route", [PROJECT, UV2NIX], ids=["project", "uv2nix"])
@pytest.mark.parametrize(
    "fault",
    [NEEDS_LIBRARY.format(soname="libzbar.so.0"), FAULTS["a library that ctypes opens"]],
    ids=["linked", "opened"],
)
def test_pasting_gives_a_project_a_library(mended, root, route, fault):
    assert "pkgs.zbar" in mended(route.replace("ROOT", str(root)), fault)


@pytest.mark.parametrize("route", [PROJECT, UV2NIX], ids=["project", "uv2nix"])
def test_pasting_excuses_an_import_that_fails_only_in_the_sandbox(mended, root, route):
    fault = """echo 'import os; os.stat("/proc/self/root/usr/lib")' >$name.py"""
    pasted = mended(route.replace("ROOT", str(root)), fault, after="To make these errors warnings")
    assert pasted == 'unchecked = [ "demo" ];'


def test_pasting_skips_an_edit_that_no_longer_fits(mended):
    edit = '{ name = "old"; file = "demo.py"; from = "gone"; to = "new"; }'
    expression = RELEASE.replace("src = ", f"edits = [ {edit} ]; src = ")
    assert mended(expression, "") == 'skipEdits = [ "old" ];'


def test_a_change_rebuilds_only_what_runs_that_code(nix, root, tmp_path):
    for name in ("hooks", "pkgs", "python"):
        shutil.copytree(root / name, tmp_path / name, symlinks=True)
    for name in ("LICENSE", "flake.lock", "flake.nix", "pyproject.toml"):
        shutil.copy(root / name, tmp_path)
    select = """set: with set; map (drv: drv.drvPath)
        [ wheelRepairHook pythonVerifyImportsHook pythonUnshadowHook pytorch-bin ]"""

    def after_changing(*names):
        """The derivations of the three hooks, and that of a wheel."""
        for name in names:
            with (tmp_path / name).open("a") as file:
                file.write("# A comment.\n")
        found = nix("eval", "--json", ".#python313Packages", "--apply", select, cwd=tmp_path)
        *hooks, wheel = json.loads(found.stdout)
        return hooks, wheel

    hooks, wheel = after_changing()
    others = ("pyproject.toml", "pkgs/facts/torch.toml", "python/wheelmoor/tools/pins/uv/run.py")
    assert after_changing(*others) == (hooks, wheel)
    same_hooks, new_wheel = after_changing("python/wheelmoor/builder/verdict/severity.py")
    assert same_hooks == hooks and new_wheel != wheel
    assert set(after_changing("python/wheelmoor/core/repair/plan.py")[0]).isdisjoint(hooks)
