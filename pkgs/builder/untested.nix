# A package of the Python set, without its tests unless nixpkgs' binary cache has it. It is for those
# that test with torch or jax, which Nix would compile for hours, or refuse as unfree.
pythonPackages: package:
let
  inherit (pythonPackages) lib pkgs python;

  # nixpkgs builds the sets that it lists, and only with the default configuration.
  listed = pkgs."${lib.replaceStrings [ "." ] [ "" ] python.libPrefix}Packages".recurseForDerivations or false;
  isCached =
    (listed || python.libPrefix == pkgs.python3.libPrefix)
    && !(pkgs.config.cudaSupport or false || pkgs.config.rocmSupport or false);
in
if isCached then
  package
else
  package.overridePythonAttrs (old: {
    doCheck = false;
    passthru = old.passthru or { } // {
      isUntested = true;
    };
  })
