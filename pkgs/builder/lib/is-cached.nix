/**
  Whether nixpkgs' binary cache has the packages of `python`. It has those of the default Python, and
  of each set that nixpkgs marks with `recurseForDerivations`.

  # Type

  ```
  isCached :: Bool
  ```

  # Example

  ```nix
  import ./is-cached.nix { inherit lib pkgs; python = pkgs.python3; }
  => true

  import ./is-cached.nix { inherit lib pkgs; python = pkgs.python311; }
  => false
  ```
*/
{
  lib,
  pkgs,
  python,
}:
let
  attribute = "${lib.replaceStrings [ "." ] [ "" ] python.libPrefix}Packages"; # As in "python313Packages".
in
(pkgs.${attribute}.recurseForDerivations or false) || python.libPrefix == pkgs.python3.libPrefix
