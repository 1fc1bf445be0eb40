# devShells.uv: uv and pip on Nix's Python, and `wheelmoor venv` on entry.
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
pkgs.mkShell {
  packages = [
    python
    uv
    pkgs.wheelmoor
  ]
  ++ packages;

  # UV_PYTHON would make `uv pip install` choose that interpreter over the venv.
  UV_PYTHON_DOWNLOADS = "never";
  UV_PYTHON_PREFERENCE = "only-system";
  WHEELMOOR_LIBS = pkgs.lib.makeLibraryPath libraries;
  WHEELMOOR_ALLOW_MISSING = pkgs.lib.concatStringsSep ":" allowMissing;

  shellHook = ''
    # Nix has put the shell's own Python packages there, where they would hide the venv's.
    unset PYTHONPATH
    if [[ -f .venv/pyvenv.cfg ]]; then wheelmoor venv --quiet .venv >&2 || true; fi
  '';
}
