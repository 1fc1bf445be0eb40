# Whether nixpkgs' binary cache has this interpreter's packages. nixpkgs builds the sets that it lists.
{
  lib,
  pkgs,
  python,
}:
pkgs."${lib.replaceStrings [ "." ] [ "" ] python.libPrefix}Packages".recurseForDerivations or false
|| python.libPrefix == pkgs.python3.libPrefix
