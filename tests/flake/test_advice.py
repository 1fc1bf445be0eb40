"""The lines that end a failed build's log mend it when they are pasted."""

import json
import re
import shutil
import textwrap

import pytest

NEEDS_GONE = """
    library ../libgone.so 'int gone;'
    library libplugin.so 'int x;' -Wl,--no-as-needed ../libgone.so
"""
FAULTS = {
    "a missing library": NEEDS_GONE,
    "data at a file's end": """
        library libsigned.so 'int x;' -Wl,--no-as-needed -lstdc++
        patchelf --remove-rpath libsigned.so
        echo 'a signature' >>libsigned.so
    """,
    "a bound": "echo 'Requires-Dist: pyyaml<1' >>$info/METADATA",
    "a side module": "echo 'raise ImportError(\"only on Windows\")' >side.py",
    "a library opened by name": """
        printf 'import ctypes\\ntry: ctypes.CDLL("6.os.ECIbil"[::-1])
        except OSError: pass\\nelse: found = 1\\nfound' | sed 's/^ *//' >>$name.py
    """,
}


@pytest.mark.parametrize("where", ["demo", "part"])
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_pasting_mends_the_build(nix, root, tmp_path, fault, where):
    def build(pasted, status):
        (tmp_path / "fault.sh").write_text(fault)
        (tmp_path / "package.nix").write_text(f"""
            let
              pkgs = import {root}/tests/nix/nixpkgs.nix <nixpkgs>;
              madeUp = import {root}/tests/nix/made-up.nix {{ inherit pkgs; }};
              wheel = name: madeUp.wheel name (
                "name=${{name}}; touch $name.py; "
                + (if name == "{where}" then "source ${{./fault.sh}}" else ""));
              pasted = {{ {pasted} }};
            in
            pkgs.python313.pkgs.buildPinnedWheel (pasted // {{
              pins = madeUp.release "demo" {{
                demo.requires = [ "part" ]; part.requires = [ "pyyaml" ]; }};
              src = wheel "demo";
              overrides = pkgs.lib.composeManyExtensions [
                (madeUp.sources {{ part = wheel "part"; }}) pasted.overrides or (_: _: {{ }}) ];
            }})""")
        return nix("build", "--no-link", "--file", tmp_path / "package.nix", status=status).stderr

    log = "\n".join(re.findall(r"^ +> (.*)", build("", 1), re.MULTILINE))
    assert not re.search(r"\s--[a-z]", log)
    build(textwrap.dedent(log.partition("give the package:\n")[2]), 0)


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
