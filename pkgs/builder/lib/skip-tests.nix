{ pkgs, isCached }:
/**
  Turns off the tests of a package of the Python set, unless nixpkgs' binary cache has that package.
  safetensors tests with torch, for example, which Nix would compile for hours or refuse as unfree.
  A changed package is marked `isUntested`.

  # Type

  ```
  skipTestsUnlessCached :: Derivation -> Derivation
  ```

  # Example

  ```nix
  (import ./skip-tests.nix { inherit pkgs; isCached = false; } pkgs.python3.pkgs.safetensors).isUntested
  => true

  skipTestsUnlessCached pkgs.python3.pkgs.safetensors
  => pkgs.python3.pkgs.safetensors
  ```
*/
package:
let
  # The cache has only what nixpkgs' default configuration builds.
  isDefaultConfig = !(pkgs.config.cudaSupport or false || pkgs.config.rocmSupport or false);
in
if isCached && isDefaultConfig then
  package
else
  package.overridePythonAttrs (old: {
    doCheck = false;
    passthru = old.passthru or { } // {
      isUntested = true;
    };
  })
