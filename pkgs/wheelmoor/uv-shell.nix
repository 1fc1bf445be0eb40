# devShells.uv: uv and pip on Nix's Pythons, with venvs that repair themselves.
pkgs:
{
  python ? pkgs.python313,
  # Another uv, for a project whose `required-version` rules ours out.
  uv ? pkgs.wheelmoor.uv,
  # Packages whose libraries the wheels may use, beyond those that wheelmoor knows.
  libraries ? [ ],
  # Globs of libraries that the wheels may lack.
  allowMissing ? [ ],
  packages ? [ ],
}:
let
  inherit ((import ../python-packages.nix pkgs.python3.pkgs).programs) repairingPython uvFor;
in
pkgs.mkShell {
  packages = [
    (repairingPython python)
    (uvFor python { inherit uv; })
    pkgs.wheelmoor
  ]
  ++ packages;

  # stdenv would add $PWD/outputs/out/lib to the linker's flags, which breaks if $PWD has a space.
  NIX_NO_SELF_RPATH = true;
  hardeningDisable = [ "format" ]; # It refuses code that compiles elsewhere, such as `printf(text)`.
  WHEELMOOR_LIBS = pkgs.lib.makeLibraryPath libraries;
  WHEELMOOR_ALLOW_MISSING = pkgs.lib.concatStringsSep ":" allowMissing;

  shellHook = ''
    # Nix has put the shell's own Python packages on PYTHONPATH, where they would hide the venv's.
    unset PYTHONPATH
    unset SOURCE_DATE_EPOCH # Or Sphinx and others would take this year for 1980.
    # No installer notices a change of `libraries` or `allowMissing`, so the venv is repaired on entry.
    if [[ -f .venv/pyvenv.cfg ]]; then wheelmoor venv --quiet .venv >&2 || true; fi
  '';
}
