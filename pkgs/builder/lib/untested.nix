# A package of the Python set, without its tests unless nixpkgs' binary cache has it. It is for those
# that test with torch or jax, which Nix would compile for hours, or refuse as unfree.
{ pkgs, isCached }:
package:
let
  # The cache has only what the default configuration gives.
  hasCache = isCached && !(pkgs.config.cudaSupport or false || pkgs.config.rocmSupport or false);
in
if hasCache then
  package
else
  package.overridePythonAttrs (old: {
    doCheck = false;
    passthru = old.passthru or { } // {
      isUntested = true;
    };
  })
